package network

import (
	"cmp"
	"context"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// SetDirect gives the network that direct term, which is in memory, or none for nil.
func (n *Network) SetDirect(weights *data.Matrix) {
	n.Direct = nil
	if weights == nil {
		return
	}
	b, _ := weights.Gather(indices.Range(0, n.Columns)) // only a disk can fail
	n.Direct = &kernel.Sparse[float64]{Start: b.Start, Index: b.Index, Values: b.Values}
	if b.Start == nil {
		*n.Direct = kernel.Sparse[float64]{Start: []int{0}, Values: b.Values}
		for i := range b.Rows {
			columns, _ := b.Row(i)
			n.Direct.Index = append(n.Direct.Index, columns...)
			n.Direct.Start = append(n.Direct.Start, len(n.Direct.Index))
		}
	}
}

// DirectMatrix returns the direct term, or nil. They may share their memory.
func (n *Network) DirectMatrix() *data.Matrix {
	if n.Direct == nil {
		return nil
	}
	b := data.Block{Rows: n.Columns, Columns: n.Columns, Start: n.Direct.Start, Index: n.Direct.Index, Values: n.Direct.Values}
	m, _ := data.New(b) // training has checked it
	return m
}

// AddDirect adds what the direct term makes of a weighted row to that row's dense output.
func (n *Network) AddDirect(output []float64, columns []int32, values []float64) {
	for p, j := range columns {
		n.Direct.AddRow(output, values[p], int(j))
	}
}

// directChange is what the direct term S adds to the squared error of X C W', less own times each cell, with no dense row:
// |X S|² - 2 <X + own X, X S> + 2 <X C, X S W>.
func (n *Network) directChange(ctx context.Context, s *batch.Source, own []float64) (change float64, err error) {
	if n.Direct == nil {
		return 0, nil
	}
	outputs := sync.Pool{New: func() any { return new(make([]float64, n.Columns)) }}
	err = s.Matrix.EachBlock(func(_ int, b data.Block) error {
		const rowsInATask = 64
		changes := make([]float64, b.Rows)
		parallel.Ranges(b.Rows, rowsInATask, func(from, to int) {
			output := outputs.Get().(*[]float64)
			defer outputs.Put(output)
			for i := from; i < to; i++ {
				columns, values := b.Row(i)
				changes[i] = n.rowChange(*output, columns, values, own)
			}
		})
		change += floats.Sum(changes)
		return ctx.Err()
	})
	if err != nil {
		return 0, err
	}
	low := n.Matrices()
	through := measure.Weights{Encoder: kernel.NewDense[float64](n.Columns, n.Rank)}
	kernel.SparseMul(through.Encoder, *n.Direct, low.Basis, false)
	err = measure.EachCodes(ctx, s, low, func(_ int, x *batch.Batch[float64], codes linalg.Matrix) error {
		others, err := through.Encode(x)
		change += 2 * floats.Dot(codes.Data, others.Data)
		return err
	})
	err = cmp.Or(err, s.Processes.Add(&change))
	return change, err
}

// rowChange is a row's part of the first two terms of directChange. It takes zeros in output, and leaves them.
func (n *Network) rowChange(output []float64, columns []int32, values, own []float64) (change float64) {
	n.AddDirect(output, columns, values)
	for p, j := range columns {
		change -= 2 * values[p] * output[j]
		if own != nil {
			change -= 2 * own[j] * values[p] * output[j]
		}
	}
	if n.Direct.Entries()/n.Columns*len(columns) > n.Columns/16 { // a sweep is quicker than finding the cells again
		change += kernel.Dot(output, output)
		clear(output)
		return change
	}
	for _, j := range columns {
		targets, _ := n.Direct.Row(int(j))
		for _, target := range targets {
			change += output[target] * output[target]
			output[target] = 0
		}
	}
	return change
}
