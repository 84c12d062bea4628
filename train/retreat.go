package train

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/batch/measure"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// A network with a ReLU starts from the linear solution. Where a few rows are far heavier than the
// rest, that fits them so closely that steps of the usual size undo more than they gain.
const (
	tolerableRise = 1.05
	retreatFactor = 3
)

// objective is the error plus any penalty, in the units of the batches.
func (d *descent) objective(ctx context.Context, weights kernel.Dense[float32]) (float64, error) {
	amount, err := measure.Error(ctx, d.run.source, d.network(weights))
	return (amount.Value + d.run.plan.L2*kernel.Inner(weights, weights)) * d.scale * d.scale, err
}

func (d *descent) rate() float64 {
	return d.run.plan.LearningRate / math.Pow(retreatFactor, float64(d.state.Retreats))
}

// retreat goes back to the start, with a lower default rate, after an epoch that was clearly worse than it.
func (d *descent) retreat(epoch int) {
	state := &d.state
	if d.run.settings.LearningRate != 0 || state.StartLoss == 0 || state.LastLoss <= tolerableRise*state.StartLoss {
		return
	}
	d.weights.CopyFrom(d.start)
	d.mean.Zero()
	d.variance.Zero()
	state.Retreats, state.Skipped, state.Calm = state.Retreats+1, (epoch+1)*d.set.Len(), 0
}

// result returns the weights as they stand or, at the end of a run that did not improve on it, the start.
func (d *descent) result(ctx context.Context) (kernel.Dense[float32], error) {
	if d.run.stop == "" || d.state.StartLoss == 0 {
		return d.weights, nil
	}
	d.run.lastRate = d.rate()
	reached, err := d.objective(ctx, d.weights)
	if err != nil || reached < d.state.StartLoss {
		return d.weights, err
	}
	d.run.notice("training did not improve on the linear start, so that is the result; try a lower Settings.LearningRate or a larger Settings.BatchSize")
	return d.start, nil
}
