package descent

import (
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/internal/batch/flow"
	"github.com/lowrank-go/lowrank/internal/batch/measure"
	"github.com/lowrank-go/lowrank/internal/kernel"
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

// forward runs the network on those weights, which have that many units.
func (d *optimizer) forward(weights flow.Weights[float64], units int) (measure.Network, error) {
	if d.run.Plan.Activation == model.Linear {
		return layers(weights), nil
	}
	return flow.NewForward(d.Network.Encode, d.Network.Decode, d.run.Source.Cols, units, weights)
}

func layers(weights flow.Weights[float64]) measure.Weights {
	return measure.Weights{Encoder: weights[graph.EncoderWeights], Basis: weights[graph.DecoderWeights]}
}

// Fitted puts a built-in network in standard form, and leaves a program's own as it was trained.
func (d *optimizer) Fitted(ctx context.Context) (f stage.Fitted, err error) {
	if err := d.endNoWorse(ctx); err != nil {
		return f, err
	}
	s, rank, weights := d.run.Source, d.run.Plan.Rank, d.widened()
	network, err := d.forward(weights, d.width)
	if err != nil {
		return f, err
	}
	if activation := d.run.Plan.Activation; activation == model.Custom {
		f.Own = weights
		f.Factors, err = measure.Linearize(ctx, s, network, rank)
	} else if f.Factors, err = measure.Standardize(ctx, s, network, layers(weights), activation != model.HiddenReLU, rank); err == nil {
		network, err = d.forward(flow.Weights[float64]{graph.EncoderWeights: f.Encoder, graph.DecoderWeights: f.Basis}, rank)
	}
	if err == nil {
		f.Error, err = measure.Error(ctx, s, network)
	}
	if errors.Is(err, measure.ErrNotFinite) || err == nil && !kernel.Finite([]float64{f.Error.Value}) {
		err = stage.ErrDiverged
	}
	return f, err
}
