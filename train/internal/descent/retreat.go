package descent

import (
	"cmp"
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// Some runs start from good weights: the linear solution, or an earlier model. Where a few rows are far
// heavier than the rest, those fit them so closely that steps of the usual size undo more than they gain.
// And no one rate suits every loss. Such runs keep their start, to go back to with a lower rate.
const (
	tolerableRise = 0.05
	retreatFactor = 3
	// mostRetreats leave a rate of two millionths of the default. If that is too high, no rate is to blame.
	mostRetreats = 12
)

// startsWell reports whether the first weights may be hard to beat. A sparse code starts as rows, and on a table
// in mixed units those leave little error.
func (d *optimizer[T]) startsWell() bool { return d.run.Plan.StartsTrained() || d.run.Plan.Sparse() }

// noisy reports whether training may see another loss than judging does.
func (d *optimizer[T]) noisy() bool {
	return d.run.Plan.DropoutShare() > 0 || d.run.Plan.OwnGraph() || d.run.Plan.Form.Random
}

// loss is the one that training minimises, with any penalty, in the units of the batches.
// Any noise is part of it, with the same draws each time.
func (d *optimizer[T]) loss(ctx context.Context) (float64, error) {
	columns := d.run.Source.Cols
	switch {
	case d.noisy():
		return d.total(ctx, ofBatch(flow.NewNoisyValue(d.penalized(), columns, d.width, d.weights.byName)))
	case !d.scalable():
		return d.total(ctx, ofBatch(flow.NewValue(d.penalized(), columns, d.width, d.weights.byName)))
	}
	network, err := d.current()
	if err != nil {
		return 0, err
	}
	squares, _, err := network.BoundedError(ctx, d.run.Source) // a good start leaves less than float32 resolves
	return (squares + d.l2()*d.squaredWeights()) * d.scale * d.scale, err
}

// squaredWeights leaves out the biases, as the penalty does.
func (d *optimizer[T]) squaredWeights() (total float64) {
	for _, spec := range d.specs {
		if w := d.weights.byName[spec.Name]; !spec.Bias {
			total += kernel.Inner(w, w)
		}
	}
	return total
}

// begin sets the first weights, and keeps them if the run may go back to them.
func (d *optimizer[T]) begin(ctx context.Context) error {
	err := d.initialize(ctx)
	if err != nil || !d.startsWell() && d.run.Plan.Form.Quadratic {
		return err
	}
	loss, err := d.loss(ctx)
	if kernel.Finite([]float64{loss}) {
		d.start, d.state.StartLoss = d.weights.Clone(), cmp.Or(loss, math.SmallestNonzeroFloat64)
	}
	return err
}

func (d *optimizer[T]) rate() float64 {
	return d.run.Plan.LearningRate / math.Pow(retreatFactor, float64(d.state.Retreats))
}

// mayRetreat reports whether there is a start to go back to, and the rate is ours to lower.
func (d *optimizer[T]) mayRetreat() bool {
	return d.run.Plan.Asked.LearningRate == 0 && d.solver == nil && d.state.StartLoss != 0
}

// overflow gives up the epoch, or else the run.
func (d *optimizer[T]) overflow() error {
	if !d.mayRetreat() {
		return stage.ErrDiverged
	}
	d.weights.CopyFrom(d.start)
	d.state.Overflowed = true
	return nil
}

// retreat goes back to the start, with a lower rate, after an epoch that was clearly worse than it.
func (d *optimizer[T]) retreat(ctx context.Context, epoch int) error {
	state := &d.state
	tolerable := state.StartLoss + tolerableRise*math.Abs(state.StartLoss)
	if !d.mayRetreat() || !state.Overflowed && state.LastLoss <= tolerable {
		return nil
	}
	if d.noisy() && !state.Overflowed { // on few rows, an epoch's loss is mostly the luck of the draws
		loss, err := d.loss(context.WithoutCancel(ctx))
		if err != nil || loss <= tolerable {
			return err
		}
	}
	if state.Overflowed {
		state.LastLoss, state.Overflowed = state.StartLoss, false
	}
	d.weights.CopyFrom(d.start)
	for _, moment := range d.moments {
		moment.Zero()
	}
	state.Retreats, state.Skipped, state.Calm = state.Retreats+1, (epoch+1)*d.set.Len(), 0
	return nil
}

// endNoWorse looks at the last weights of a run. If they are no better than a trained start, that is the
// result. If they are far worse than a random one, the run has diverged.
func (d *optimizer[T]) endNoWorse(ctx context.Context) error {
	p := &d.run.Plan
	beatsZeros := p.Form.Quadratic && d.state.LastLoss < d.run.Source.Norm*d.scale*d.scale
	if !d.startsWell() && beatsZeros {
		return nil
	}
	reached, err := d.loss(ctx)
	if err != nil {
		return err
	}
	start := d.state.StartLoss
	if start == 0 {
		if start, err = d.firstLoss(ctx); err != nil {
			return err
		}
	}
	trained := d.startsWell() && d.state.StartLoss != 0
	if trained && p.StartsTrained() && p.Form.Quadratic && p.DropoutShare() > 0 {
		units := d.scale * d.scale
		d.run.UnderDropout = []float64{start / units, min(start, reached) / units}
	}
	switch {
	case reached < start:
	case trained:
		d.run.Notice(wording.Sprintf("training did not improve on its start, so that is the result; " +
			"try a lower Settings.LearningRate or a larger Settings.BatchSize"))
		d.weights.CopyFrom(d.start)
	case !(reached < start+math.Abs(start)) || d.state.Retreats > 0:
		return stage.ErrDiverged
	}
	return nil
}

// firstLoss makes the first weights again, to measure them.
func (d *optimizer[T]) firstLoss(ctx context.Context) (float64, error) {
	last := d.weights.Clone()
	defer d.weights.CopyFrom(last)
	if err := d.initialize(ctx); err != nil {
		return 0, err
	}
	return d.loss(ctx)
}
