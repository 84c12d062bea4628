package model

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

// on gives use the network, and x prepared.
func on[R any](ctx context.Context, a *Autoencoder, x mat.Matrix, use func(*network.Network, context.Context, *batch.Source) (R, error)) (result R, err error) {
	p, err := a.Prepare(x)
	if err != nil {
		return result, err
	}
	defer p.Close()
	return network.On(ctx, a.network(), a.Transform, nil, p, use)
}

// Encode returns the codes of the rows of x, rows x rank. x is not weighted: Encode does that.
func (a *Autoencoder) Encode(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	codes, err := on(ctx, a, x, (*network.Network).Encode)
	if err != nil {
		return nil, err
	}
	return kernel.ToGonum(codes.ColRange(0, a.Rank()).Contiguous()), nil
}

// EncodeSparse is Encode without the zeros, for a network with Active units.
func (a *Autoencoder) EncodeSparse(ctx context.Context, x mat.Matrix) (*data.Matrix, error) {
	return on(ctx, a, x, (*network.Network).EncodeSparse)
}

// Decode returns the network's prediction for those codes, rows x rank, in the units of Reconstruct. What belongs
// to a row and not to its code is left out: its divisor under a row power, its bias under the observed loss, and the Direct term.
func (a *Autoencoder) Decode(ctx context.Context, codes *mat.Dense) (*mat.Dense, error) {
	if err := a.Validate(); err != nil {
		return nil, err
	}
	if _, units := codes.Dims(); units != a.Rank() {
		return nil, fault.Errorf(data.ErrMismatch, "the model has %d units and the codes %d", a.Rank(), units)
	}
	return a.decode(ctx, kernel.FromGonum(codes), nil)
}

// decode adds any direct term if it has the weighted rows that the codes came from.
func (a *Autoencoder) decode(ctx context.Context, codes linalg.Matrix, weighted *data.Matrix) (*mat.Dense, error) {
	n := a.network()
	out, err := n.Decode(ctx, codes)
	if err == nil && n.Direct != nil && weighted != nil {
		err = weighted.EachRow(func(i int, columns []int32, values []float64) { n.AddDirect(out.Row(i), columns, values) })
	}
	if err != nil {
		return nil, err
	}
	for i := 0; a.Transform.Mean != nil && i < out.Rows; i++ {
		floats.Add(out.Row(i), a.Transform.Mean)
	}
	if a.Transform.ColumnDivisors != nil {
		out.ScaleColumns(a.Transform.ColumnDivisors)
	}
	return kernel.ToGonum(out), nil
}

// Reconstruct returns the network's prediction of the rows of x: its output through the loss's link, with any
// mean added back and any scale and powers undone. It is in weighted units, and dense.
func (a *Autoencoder) Reconstruct(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	p, err := a.Prepare(x)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	codes, err := on(ctx, a, p, (*network.Network).Encode)
	if err != nil {
		return nil, err
	}
	out, err := a.decode(ctx, codes, p.Weighted)
	if err != nil || a.Transform.RowPower == 0 {
		return out, err
	}
	return out, p.EachRow(func(i int, _ []int32, values []float64) {
		floats.Scale(weigh.By(a.Transform).RowDivisor(values), out.RawRowView(i))
	})
}

// SquaredError returns the sum of squared differences between x, weighted and centred, and the
// network's prediction of it: under the observed loss, in the known cells. It is NaN where rounding hides it.
func (a *Autoencoder) SquaredError(ctx context.Context, x mat.Matrix) (float64, error) {
	amount, err := on(ctx, a, x, (*network.Network).SquaredError)
	return amount.Reported(), err
}

// Loss returns the loss that the network was trained for, summed over the rows of x, without any penalty.
func (a *Autoencoder) Loss(ctx context.Context, x mat.Matrix) (float64, error) {
	return on(ctx, a, x, (*network.Network).TotalLoss)
}

// Misfit says how badly a row fits a network.
type Misfit struct {
	Loss float64
	// WorstColumn is the place of the model's column whose loss is furthest above that of a perfect prediction, or -1 if none is.
	WorstColumn int
	// Leverage is how far out the row's code lies, for the plain linear network, and otherwise 0. The training rows' add up to
	// the rank. One near 1 has a component to itself, and so a small Loss however odd it is.
	Leverage float64
}

// Misfits returns each row's part of Loss, without holding the reconstruction. For a program's own loss with no
// Measure, it uses the squared error.
func (a *Autoencoder) Misfits(ctx context.Context, x mat.Matrix) ([]Misfit, error) {
	return on(ctx, a, x, func(n *network.Network, ctx context.Context, s *batch.Source) ([]Misfit, error) {
		rows, err := n.Misfits(ctx, s)
		if err == nil && n.Linear() && n.Loss.Quadratic && a.Encoder != nil && !a.Training.RawWeights {
			err = n.AddLeverage(ctx, s, a.SingularValues, rows)
		}
		if err != nil {
			return nil, err
		}
		misfits := make([]Misfit, len(rows))
		for i, row := range rows {
			misfits[i] = Misfit(row)
		}
		return misfits, nil
	})
}
