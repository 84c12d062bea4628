package model

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// directTerm is Autoencoder.Direct in the kernels' form.
type directTerm struct{ kernel.Sparse[float64] }

func (a *Autoencoder) direct() directTerm {
	if a.Direct == nil {
		return directTerm{}
	}
	return directTerm{batch.Sparse(a.Direct)}
}

func (a *Autoencoder) checkDirect(form Form) error {
	if a.Direct == nil {
		return nil
	}
	if r, c := a.Direct.Dims(); r != a.columns || c != a.columns || a.Direct.MemoryLimit() != 0 {
		return errors.New("the direct term must be in memory, with a row and a column for each of the model's columns")
	}
	if !form.Linear || !form.TwoMatrices || !form.LeaveOneOut || a.Transform.Mean != nil {
		return errors.New("only a denoising network that is not centred can have a direct term")
	}
	return nil
}

// add adds what the term makes of a weighted row to that row's dense output.
func (d directTerm) add(output []float64, columns []int32, values []float64) {
	for p, j := range columns {
		d.AddRow(output, values[p], int(j))
	}
}

// directChange is what the direct term S adds to the squared error of X C W', less own times each cell, with no dense row:
// |X S|² - 2 <X + own X, X S> + 2 <X C, X S W>.
func (a *Autoencoder) directChange(ctx context.Context, s *batch.Source, own []float64) (change float64, err error) {
	if a.Direct == nil {
		return 0, nil
	}
	direct := a.direct()
	outputs := sync.Pool{New: func() any { return new(make([]float64, a.columns)) }}
	err = s.Matrix.EachBlock(func(_ int, b data.Block) error {
		const rowsInATask = 64
		changes := make([]float64, b.Rows)
		parallel.Ranges(b.Rows, rowsInATask, func(from, to int) {
			output := outputs.Get().(*[]float64)
			defer outputs.Put(output)
			for i := from; i < to; i++ {
				columns, values := b.Row(i)
				changes[i] = direct.rowChange(*output, columns, values, own)
			}
		})
		change += floats.Sum(changes)
		return ctx.Err()
	})
	if err != nil {
		return 0, err
	}
	low := a.outer()
	through := measure.Weights{Encoder: kernel.NewDense[float64](a.columns, a.rank)}
	kernel.SparseMul(through.Encoder, direct.Sparse, low.Basis, false)
	err = measure.EachCodes(ctx, s, low, func(_ int, x *batch.Batch[float64], codes linalg.Matrix) error {
		others, err := through.Encode(x)
		change += 2 * floats.Dot(codes.Data, others.Data)
		return err
	})
	err = cmp.Or(err, s.Processes.Add(&change))
	return change, err
}

// rowChange is a row's part of the first two terms of directChange. It takes zeros in output, and leaves them.
func (d directTerm) rowChange(output []float64, columns []int32, values, own []float64) (change float64) {
	d.add(output, columns, values)
	for p, j := range columns {
		change -= 2 * values[p] * output[j]
		if own != nil {
			change -= 2 * own[j] * values[p] * output[j]
		}
	}
	if d.Entries()/len(output)*len(columns) > len(output)/16 { // a sweep is quicker than finding the cells again
		change += kernel.Dot(output, output)
		clear(output)
		return change
	}
	for _, j := range columns {
		targets, _ := d.Row(int(j))
		for _, target := range targets {
			change += output[target] * output[target]
			output[target] = 0
		}
	}
	return change
}
