package model

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/batch/flow"
	"github.com/lowrank-go/lowrank/internal/batch/measure"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/model/graph"
)

// forward runs the network's definition. The linear one is two products, which need no graph.
func (a *Autoencoder) forward() (measure.Network, error) {
	definition, weights := a.Network, flow.Weights[float64]{}
	for name, w := range a.Weights {
		weights[name] = kernel.FromGonum(w).Contiguous()
	}
	if a.Activation != Custom {
		w := measure.FromGonum(a.Encoder, a.Decoder)
		if a.Activation == Linear {
			return w, nil
		}
		definition, weights[graph.EncoderWeights], weights[graph.DecoderWeights] = a.Activation.Network(), w.Encoder.Contiguous(), w.Basis.Contiguous()
	}
	rank, columns := a.Decoder.Dims()
	return flow.NewForward(definition.Encode, definition.Decode, columns, rank, weights)
}

// with calls use with the network and x, prepared.
func (a *Autoencoder) with(x mat.Matrix, use func(n measure.Network, s *batch.Source) error) error {
	p, err := a.Prepare(x)
	if err != nil {
		return err
	}
	defer p.Close()
	s, err := batch.NewSource(p)
	if err != nil {
		return err
	}
	n, err := a.forward()
	if err != nil {
		return err
	}
	return use(n, s)
}

// Encode returns the codes of the rows of x, rows x rank. x is not weighted: Encode does that.
func (a *Autoencoder) Encode(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	var all linalg.Matrix
	err := a.with(x, func(n measure.Network, s *batch.Source) error {
		if err := memory.Check(fmt.Sprintf("the codes of %d rows", s.Rows), 8*float64(s.Rows)*float64(a.Rank())); err != nil {
			return err
		}
		all = kernel.NewDense[float64](s.Rows, a.Rank())
		return measure.EachCodes(ctx, s, n, func(first int, _ *batch.Batch[float64], codes linalg.Matrix) error {
			all.RowRange(first, first+codes.Rows).CopyFrom(codes)
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return kernel.ToGonum(all), nil
}

// Decode returns the network's output for those codes, rows x rank, with any mean added back.
// It is in weighted units, and dense.
func (a *Autoencoder) Decode(ctx context.Context, codes *mat.Dense) (*mat.Dense, error) {
	if err := a.Validate(); err != nil {
		return nil, err
	}
	rows, units := codes.Dims()
	rank, columns := a.Decoder.Dims()
	if units != rank {
		return nil, fault.Errorf(data.ErrMismatch, "the model has %d units and the codes %d", rank, units)
	}
	n, err := a.forward()
	if err = cmp.Or(err, memory.Check(fmt.Sprintf("a dense %d x %d reconstruction", rows, columns), 8*float64(rows)*float64(columns))); err != nil {
		return nil, err
	}
	out := kernel.NewDense[float64](rows, columns)
	err = measure.EachOutput(ctx, n.Decode, kernel.FromGonum(codes), columns, func(first int, block linalg.Matrix) {
		for i := range block.Rows {
			row := out.Row(first + i)
			copy(row, a.Transform.Mean)
			kernel.Axpy(row, 1, block.Row(i), row)
		}
	})
	return kernel.ToGonum(out), err
}

// Reconstruct is Encode and then Decode.
func (a *Autoencoder) Reconstruct(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	codes, err := a.Encode(ctx, x)
	if err != nil {
		return nil, err
	}
	return a.Decode(ctx, codes)
}

// SquaredError returns the sum of squared differences between x, weighted and centred, and the
// network's output for it. It is NaN where rounding hides it.
func (a *Autoencoder) SquaredError(ctx context.Context, x mat.Matrix) (float64, error) {
	var amount measure.Amount
	err := a.with(x, func(n measure.Network, s *batch.Source) (err error) {
		amount, err = measure.Error(ctx, s, n)
		return err
	})
	return amount.Reported(), err
}
