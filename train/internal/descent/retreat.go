package descent

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/model"
)

// Some runs start from good weights: the linear solution, or an earlier model. Where a few rows are far
// heavier than the rest, those fit them so closely that steps of the usual size undo more than they gain.
const (
	tolerableRise = 1.05
	retreatFactor = 3
)

// loss is the error plus any penalty, in the units of the batches.
func (d *optimizer) loss(ctx context.Context) (float64, error) {
	amount, err := d.errorOfAll(ctx)
	return (amount.Value + d.run.Plan.L2*kernel.Inner(d.weights.Dense, d.weights.Dense)) * d.scale * d.scale, err
}

func (d *optimizer) markStart(ctx context.Context) error {
	loss, err := d.loss(ctx)
	d.start, d.state.StartLoss = d.weights.Clone(), max(loss, math.SmallestNonzeroFloat64)
	return err
}

func (d *optimizer) rate() float64 {
	return d.run.Plan.LearningRate / math.Pow(retreatFactor, float64(d.state.Retreats))
}

// retreat goes back to the start, with a lower default rate, after an epoch that was clearly worse than it.
func (d *optimizer) retreat(epoch int) {
	state := &d.state
	if d.run.Plan.AskedRate != 0 || d.Solver != nil || state.StartLoss == 0 || state.LastLoss <= tolerableRise*state.StartLoss {
		return
	}
	d.weights.CopyFrom(d.start)
	for _, moment := range d.rule.moments {
		moment.Zero()
	}
	state.Retreats, state.Skipped, state.Calm = state.Retreats+1, (epoch+1)*d.set.Len(), 0
}

// endNoWorse goes back to the start at the end of a run that did not improve on it. A monitor gets the network that it stopped at.
func (d *optimizer) endNoWorse(ctx context.Context) error {
	if d.run.LastRate = d.rate(); d.run.Stop == "" || d.run.Stop == model.ByMonitor || d.state.StartLoss == 0 {
		return nil
	}
	reached, err := d.loss(ctx)
	if err != nil || reached < d.state.StartLoss {
		return err
	}
	d.run.Notice("training did not improve on its start, so that is the result; try a lower Settings.LearningRate or a larger Settings.BatchSize")
	d.weights.CopyFrom(d.start)
	return nil
}
