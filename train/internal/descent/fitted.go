package descent

import (
	"cmp"
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// current has all units as they stand, in float64, for the rows as they are.
func (d *optimizer) current() *network.Network {
	p := d.run.Plan
	n := &network.Network{Description: p.Network, Loss: p.Loss, Columns: d.run.Source.Cols,
		Rank: d.width, Weights: flow.Weights[float64]{}}
	for name, w := range d.weights.byName {
		n.Weights[name] = kernel.Convert[float64](w)
	}
	return n
}

func (d *optimizer) Network(ctx context.Context) (*network.Network, error) {
	if d.width == d.run.Plan.Rank {
		return d.current(), nil
	}
	f, err := d.Fitted(ctx)
	return f.Network, err
}

func (d *optimizer) Loss(ctx context.Context) (float64, error) {
	p := d.run.Plan
	// no small excess hangs on it, so float32 will do, unless an error is near its rounding
	if !p.Network.Linear() || !p.Loss.Quadratic {
		if d.value == nil {
			d.value = new(flow.NewValue(objective(p, 0), d.run.Source.Cols, d.width, d.weights.byName))
		}
		total, err := d.total(ctx, ofBatch(*d.value))
		total /= d.scale * d.scale
		if err != nil || !p.Loss.Quadratic || total > 1e-4*d.run.Source.Norm {
			return total, err
		}
	}
	n, err := d.Network(ctx)
	if err != nil {
		return 0, err
	}
	return n.TotalLoss(ctx, d.run.Source)
}

// total adds up an objective over the batches of all processes.
func (d *optimizer) total(ctx context.Context, loss batchLoss) (total float64, err error) {
	failed := d.set.Each(ctx, func(first int, x *batch.Batch[float32]) {
		if x.Rows == 0 {
			return
		}
		part, cause := loss(first, x)
		total, err = total+part, cmp.Or(err, cause)
	})
	if err = cmp.Or(err, failed); err == nil {
		err = d.run.Source.Processes.Add(&total)
	}
	return total, err
}

type batchLoss func(firstRow int, x *batch.Batch[float32]) (float64, error)

func ofBatch(value flow.Value[float32]) batchLoss {
	return func(_ int, x *batch.Batch[float32]) (float64, error) { return value.Run(x) }
}
func (d *optimizer) Fitted(ctx context.Context) (stage.Fitted, error) {
	f := stage.Fitted{Network: d.current()}
	n := f.Network
	output, err := n.Output()
	if err != nil {
		return f, err
	}
	_, lastLinear := output.LastLayer()
	describe, measured := d.describe, false
	switch {
	case n.TwoMatrices():
		describe = d.standardize
	case n.Sparse():
		describe = d.orderUnits
	case n.Loss.Plain() && !n.Linear() && !lastLinear:
		describe, measured = d.describeAndMeasure, true
	}
	err = describe(ctx, &f, output)
	if err == nil && !measured {
		f.Error, err = n.SquaredError(ctx, d.run.Source)
	}
	if errors.Is(err, measure.ErrNotFinite) || err == nil && !kernel.Finite([]float64{f.Error.Value}) {
		err = stage.ErrDiverged
	}
	return f, err
}

// standardize puts two matrices in standard form, unless they are to stay raw, and drops the extra units.
func (d *optimizer) standardize(ctx context.Context, f *stage.Fitted, output measure.Network) (err error) {
	n, raw := f.Network, f.Network.Matrices()
	f.Factors, err = measure.Standardize(ctx, d.run.Source, output, raw, n.FreeCodes(), d.run.Plan.Rank)
	if d.run.Plan.RawWeights {
		f.Weights = raw
	}
	f.Trained, n.Rank, n.Tied = raw.Basis, d.run.Plan.Rank, false
	n.Weights[graph.EncoderWeights], n.Weights[graph.DecoderWeights] = f.Encoder, f.Basis
	return err
}

// orderUnits describes a sparse code by its own decoder. It has no singular values, so its units' norms stand for them.
func (d *optimizer) orderUnits(ctx context.Context, f *stage.Fitted, _ measure.Network) (err error) {
	f.SingularValues, err = f.Network.OrderUnits(ctx, d.run.Source)
	f.Basis = f.Network.Matrices().Basis
	return err
}

// describeAndMeasure is describe and the squared error in one pass, where that decodes every row once.
func (d *optimizer) describeAndMeasure(ctx context.Context, f *stage.Fitted, output measure.Network) (err error) {
	n, s := f.Network, d.run.Source
	linearizer := measure.NewLinearizer(output, n.Columns, n.Rank, n.Bias)
	if f.Error, err = measure.Error(ctx, s, linearizer); err != nil {
		return err
	}
	basis, codeGram, err := linearizer.Result(s)
	if err == nil {
		f.Basis, f.SingularValues = basis, measure.Values(s, codeGram, basis)
	}
	return err
}

// describe gives any other network its linear description. A linear one with biases can also be turned to ordered axes.
func (d *optimizer) describe(ctx context.Context, f *stage.Fitted, output measure.Network) error {
	n, s := f.Network, d.run.Source
	if n.LowRank() {
		basis := n.Matrices().Basis.Clone()
		floats.Scale(cmp.Or(n.Unit, 1), basis.Data)
		output = measure.WithBasis(output, basis)
	}
	linearizer := measure.NewLinearizer(output, n.Columns, n.Rank, n.Bias)
	if err := linearizer.Visit(ctx, s); err != nil {
		return err
	}
	basis, codeGram, err := linearizer.Result(s)
	if err != nil {
		return err
	}
	f.Basis, f.SingularValues = basis, measure.Values(s, codeGram, basis)
	if !n.Linear() {
		return nil
	}
	// The network divides by its unit on the way in and multiplies on the way out.
	if !d.run.Plan.RawWeights {
		turn, axes, _ := measure.Axes(s, codeGram, basis, n.Rank)
		f.Trained, f.Basis, n.Tied = basis, axes, false
		n.Weights[graph.DecoderWeights] = n.InUnits(axes)
		for _, name := range []string{graph.EncoderWeights, network.BiasName(graph.EncoderWeights)} {
			n.Weights[name] = kernel.Mul(n.Weights[name], turn)
		}
	}
	f.Encoder = n.InUnits(n.Matrices().Encoder)
	return nil
}
