package descent

import (
	"cmp"
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// widened returns the weights in float64.
func (d *optimizer) widened() flow.Weights[float64] {
	weights := flow.Weights[float64]{}
	for name, w := range d.weights.byName {
		weights[name] = kernel.Convert[float64](w)
	}
	return weights
}

// forward runs the network on the rows as they are, with those weights, which have that many units.
func (d *optimizer) forward(weights flow.Weights[float64], units int) (measure.Network, error) {
	p, network := d.run.Plan, d.Network
	if p.Plain(p.Activation) && p.Linear() {
		return layers(weights), nil
	}
	if _, untied := weights[graph.DecoderWeights]; p.Activation != model.Custom {
		p.Tied = !untied
		network = p.Network(p.Activation, p.Scaling)
	}
	return flow.NewForward(network.Encode, network.Decode, d.run.Source.Cols, units, weights)
}

// layers are the outer weights. A tied network has only the first.
func layers(weights flow.Weights[float64]) measure.Weights {
	w := measure.Projection(weights[graph.EncoderWeights])
	if basis, untied := weights[graph.DecoderWeights]; untied {
		w.Basis = basis
	}
	return w
}

func (d *optimizer) Fitted(ctx context.Context) (f stage.Fitted, err error) {
	describe, weights := d.describe, d.widened()
	if d.run.Plan.Plain(d.run.Plan.Activation) {
		describe = d.standardize
	}
	network, err := d.forward(weights, d.width)
	if err == nil {
		f, err = describe(ctx, network, weights)
	}
	if err == nil {
		network, err = d.forward(weights, d.run.Plan.Rank)
	}
	if err == nil {
		f.Error, err = measure.Error(ctx, d.run.Source, network)
	}
	if errors.Is(err, measure.ErrNotFinite) || err == nil && !kernel.Finite([]float64{f.Error.Value}) {
		err = stage.ErrDiverged
	}
	return f, err
}

// Error is that of all units as they stand, without the passes that describe them.
func (d *optimizer) Error(ctx context.Context) (measure.Amount, error) {
	if d.width > d.run.Plan.Rank {
		f, err := d.Fitted(ctx)
		return f.Error, err
	}
	if !d.run.Plan.Linear() { // no small excess hangs on it, so float32 will do, unless the error is near its rounding
		total, err := flow.Total(ctx, flow.NewObjective(d.Network.Encode, d.Network.Decode, graph.SquaredError, 0), d.run.Source.Cols, d.width, d.weights.byName, d.set)
		if err == nil {
			err = d.run.Source.Processes.Add(&total)
		}
		if total /= d.scale * d.scale; err != nil || total > 1e-3*d.run.Source.Norm {
			return measure.Amount{Value: total}, err
		}
	}
	return d.errorOfAll(ctx)
}

func (d *optimizer) errorOfAll(ctx context.Context) (measure.Amount, error) {
	network, err := d.forward(d.widened(), d.width)
	if err != nil {
		return measure.Amount{}, err
	}
	return measure.Error(ctx, d.run.Source, network)
}

// standardize puts the weights of a plain network in standard form, unless they are to stay raw.
func (d *optimizer) standardize(ctx context.Context, network measure.Network, weights flow.Weights[float64]) (f stage.Fitted, err error) {
	p, raw := d.run.Plan, layers(weights)
	if f.Factors, err = measure.Standardize(ctx, d.run.Source, network, raw, p.Activation != model.HiddenReLU, p.Rank); p.RawWeights {
		f.Weights = raw
	}
	f.Trained, weights[graph.EncoderWeights], weights[graph.DecoderWeights] = raw.Basis, f.Encoder, f.Basis
	return f, err
}

// describe gives any other network its linear description. A linear one with biases can also be turned to ordered axes.
func (d *optimizer) describe(ctx context.Context, network measure.Network, weights flow.Weights[float64]) (f stage.Fitted, err error) {
	p, raw := d.run.Plan, layers(weights)
	basis, codeGram, err := measure.Linearize(ctx, d.run.Source, network, p.Rank, p.Bias)
	if err != nil {
		return f, err
	}
	turn, axes, values := measure.Axes(d.run.Source, codeGram, basis, p.Rank)
	f = stage.Fitted{Factors: measure.Factors{Weights: measure.Weights{Basis: basis}, SingularValues: values}, Named: weights}
	if !p.Linear() {
		return f, nil
	}
	// The network divides by its unit on the way in and multiplies on the way out.
	unit := cmp.Or(p.Scaling.Unit, 1)
	if !p.RawWeights {
		f.Trained, f.Basis, weights[graph.DecoderWeights] = basis, axes, scaled(axes, 1/unit)
		for _, name := range []string{graph.EncoderWeights, graph.EncoderWeights + ".bias"} {
			weights[name] = kernel.Mul(weights[name], turn)
		}
		raw = layers(weights)
	}
	f.Encoder = scaled(raw.Encoder, 1/unit)
	return f, nil
}

func scaled(m linalg.Matrix, factor float64) linalg.Matrix {
	m = m.Clone()
	floats.Scale(factor, m.Data)
	return m
}
