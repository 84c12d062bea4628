package model

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model/graph"
)

// forward runs the network's definition. The linear one is two products, which need no graph.
func (a *Autoencoder) forward() (measure.Network, error) {
	if a.Activation == Observed {
		return a.solved(), nil
	}
	definition, weights := a.Network, flow.Weights[float64]{}
	for name, w := range a.Weights {
		weights[name] = kernel.FromGonum(w).Contiguous()
	}
	if a.Encoder != nil {
		w := measure.FromGonum(a.Encoder, a.Decoder)
		if a.Activation == Linear {
			return w, nil
		}
		definition = Architecture{}.Network(a.Activation, Scaling{})
		weights[graph.EncoderWeights], weights[graph.DecoderWeights] = w.Encoder.Contiguous(), w.Basis.Contiguous()
	} else if a.Activation != Custom {
		architecture := a.Training.Architecture
		architecture.Tied = a.Weights[graph.DecoderWeights] == nil // turning the units to ordered axes unties them
		definition = architecture.Network(a.Activation, a.Scaling)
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
	codes, err := a.encode(ctx, x)
	if err != nil {
		return nil, err
	}
	return kernel.ToGonum(codes.ColRange(0, a.Rank()).Contiguous()), nil
}

// encode keeps the row's bias, where the network has one, as a last unit.
func (a *Autoencoder) encode(ctx context.Context, x mat.Matrix) (all linalg.Matrix, err error) {
	err = a.with(x, func(n measure.Network, s *batch.Source) error {
		if err := memory.Check(fmt.Sprintf("the codes of %d rows", s.Rows), 8*float64(s.Rows)*float64(a.Rank())); err != nil {
			return err
		}
		return measure.EachCodes(ctx, s, n, func(first int, _ *batch.Batch[float64], codes linalg.Matrix) error {
			if !kernel.Finite(codes.Data) {
				return fault.Mark(data.ErrValues, measure.ErrNotFinite)
			}
			if first == 0 {
				all = kernel.NewDense[float64](s.Rows, codes.Cols)
			}
			all.RowRange(first, first+codes.Rows).CopyFrom(codes)
			return nil
		})
	})
	return all, err
}

// Decode returns the network's output for those codes, rows x rank, in the units of Reconstruct. Two things
// belong to a row and not to its code, and so are left out: its divisor under a row power, and its bias under the observed loss.
func (a *Autoencoder) Decode(ctx context.Context, codes *mat.Dense) (*mat.Dense, error) {
	if err := a.Validate(); err != nil {
		return nil, err
	}
	if _, units := codes.Dims(); units != a.Rank() {
		return nil, fault.Errorf(data.ErrMismatch, "the model has %d units and the codes %d", a.Rank(), units)
	}
	return a.decode(ctx, kernel.FromGonum(codes))
}

func (a *Autoencoder) decode(ctx context.Context, codes linalg.Matrix) (*mat.Dense, error) {
	_, columns := a.Decoder.Dims()
	n, err := a.forward()
	if err = cmp.Or(err, memory.Check(fmt.Sprintf("a dense %d x %d reconstruction", codes.Rows, columns), 8*float64(codes.Rows)*float64(columns))); err != nil {
		return nil, err
	}
	out := kernel.NewDense[float64](codes.Rows, columns)
	err = measure.EachOutput(ctx, memory.Budget{}, n, codes, columns, func(first int, block linalg.Matrix) {
		for i := range block.Rows {
			row := out.Row(first + i)
			copy(row, a.Transform.Mean)
			kernel.Axpy(row, 1, block.Row(i), row)
		}
	})
	if divisors := a.Transform.ColumnDivisors; divisors != nil {
		out.ScaleColumns(divisors)
	}
	if err == nil && a.Activation == Custom && !kernel.Finite(out.Data) {
		return nil, fault.Mark(data.ErrValues, measure.ErrNotFinite)
	}
	return kernel.ToGonum(out), err
}

// Reconstruct returns the network's output for the rows of x, with any mean added back and any
// scale and powers undone. It is in weighted units, and dense.
func (a *Autoencoder) Reconstruct(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	p, err := a.Prepare(x)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	codes, err := a.encode(ctx, p)
	if err != nil {
		return nil, err
	}
	out, err := a.decode(ctx, codes)
	if err != nil || a.Transform.RowPower == 0 {
		return out, err
	}
	return out, p.EachRow(func(i int, _ []int32, values []float64) {
		floats.Scale(weigh.By(a.Transform).RowDivisor(values), out.RawRowView(i))
	})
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
