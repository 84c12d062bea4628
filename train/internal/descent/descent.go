// Package descent trains any network under any loss, by gorgonia's gradients and a solver.
package descent

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

type optimizer[T kernel.Float] struct {
	solver gorgonia.Solver // nil if the rule takes the steps
	run    *stage.Run
	width  int
	set    *batch.Set[T]
	scale  float64 // of the batches
	order  []int
	noise  uint64 // plus a batch's number, the seed of its noise in this epoch

	specs      []flow.Spec
	gradient   *flow.Gradient[T]
	weights    store[T]
	summed     store[T]       // the gradient, where it has several terms
	value      *flow.Value[T] // of the loss alone, once it has been measured
	snapshot   *snapshot[T]   // nil without variance reduction
	parameters []gorgonia.ValueGrad
	rule       *graph.Rule
	step       graph.Step
	moments    []store[T]
	start      kernel.Dense[T] // the weights that it was given, if it may go back to them
	state      state
}

// state is the optimiser's state beside its matrices.
type state struct {
	Loss, LastLoss float64 // summed over the batches of this epoch, and of the last
	Calm           int     // epochs in a row at whose pace all the rest would change the loss by less than the tolerance
	StartLoss      float64 // of start, or 0 without one
	Overflowed     bool    `json:",omitzero"` // in this epoch, whose other steps are then left out
	Retreats       int     // how often training went back to that, with a lower rate
	Skipped        int     // the steps before it last did
}

// open starts from the checkpoint, or else from the run's starting weights, or else at random.
func open[T kernel.Float](ctx context.Context, d *optimizer[T], saved *safetensors.File) (stage.Optimizer, error) {
	r, s := d.run, d.run.Source
	d.width, d.scale = r.Plan.Width(), 1
	if r.Plan.LinearStart { // which is all that the extra units are for
		d.width = r.Plan.Rank
	}
	if unit := r.Plan.Scaling.Unit; unit != 0 {
		d.scale = 1 / unit
	} else if d.scalable() && d.solver == nil { // a program's own parts see the rows as they are
		d.scale = s.UnitScale()
	}
	outline, err := Outline(r, s.Cols, d.width)
	if err != nil {
		return nil, err
	}
	// For each weight: seven numbers while training, and its float64 copies at the end. For each cell of a
	// row: it and its gradient.
	number := float64(kernel.SizeOf[T]())
	weightBytes, cellBytes := 7*number+20, 2*number
	if d.reducesVariance() {
		weightBytes, cellBytes = 13*number+20, 4*number
	}
	size, err := r.BatchSize(batchSize(&r.Plan, s.Rows),
		r.Need(kernel.SizeOf[T](), weightBytes*float64(weightCount(outline.Weights)), cellBytes*float64(outline.RowCells+2*d.width)))
	if err != nil {
		return nil, err
	}
	if d.set, err = batch.NewSet[T](ctx, s, size, d.scale, r.Random(stage.DealingStream)); err != nil {
		return nil, err
	}
	r.AddsTerms = outline.AddsTerms || r.Plan.Form.Random
	d.build(outline.Weights)
	err = d.findHeaviest(ctx)
	if err == nil && saved != nil {
		err = d.restore(saved)
	} else if err == nil {
		err = d.begin(ctx)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *optimizer[T]) findHeaviest(ctx context.Context) error {
	norms := make([]float64, d.set.Len())
	if err := d.set.Each(ctx, func(first int, x *batch.Batch[T]) { norms[first/d.set.Size] = x.SquaredNorm() }); err != nil {
		return err
	}
	err := processes.Sum(d.run.Source.Processes, norms)
	d.step.Heaviest = slices.Max(norms)
	return err
}

// scalable reports whether the loss follows the rows' scale in a known way, as a built-in network's squared error does.
func (d *optimizer[T]) scalable() bool { return d.run.Plan.Form.Quadratic && !d.run.Plan.OwnGraph() }

// unscaled turns the loss of all batches into that of the rows as they are.
func (d *optimizer[T]) unscaled(loss float64) float64 {
	if s := d.run.Source; d.run.Plan.Form.Gaussian {
		return loss - float64(s.Rows)*float64(s.Cols)*math.Log(d.scale)
	}
	return loss / (d.scale * d.scale)
}

// l2 is the penalty on each squared weight. A tied matrix pays for both of its layers.
func (d *optimizer[T]) l2() float64 {
	if d.run.Plan.Tied {
		return 2 * d.run.Plan.L2
	}
	return d.run.Plan.L2
}

func (d *optimizer[T]) build(specs []flow.Spec) {
	d.specs = specs
	d.weights, d.step.Momentum = newStore[T](specs), *cmp.Or(d.run.Plan.Momentum, new(0.0))
	if d.reducesVariance() && d.set.Len() > 1 {
		d.snapshot = d.newSnapshot()
	}
	if d.run.Source.Processes != nil || d.snapshot != nil {
		d.summed = newStore[T](specs)
	}
	for range d.rule.Moments {
		d.moments = append(d.moments, newStore[T](specs))
	}
	for _, spec := range specs {
		d.parameters = append(d.parameters,
			&parameter[T]{name: spec.Name, weights: d.weights.byName[spec.Name], gradient: d.summed.byName[spec.Name]})
	}
	d.gradient = flow.NewGradient(d.penalized(), d.run.Source.Cols, d.width, d.weights.byName)
}

func (d *optimizer[T]) reducesVariance() bool {
	return *cmp.Or(d.run.Plan.VarianceReduction, new(false))
}

func (d *optimizer[T]) penalized() flow.Objective {
	return objective(&d.run.Plan, d.scale, d.l2()*d.scale*d.scale/float64(d.run.Source.Rows))
}

func (d *optimizer[T]) Batches() int { return d.set.Len() }

func (d *optimizer[T]) Close() { d.set.Close() }

func (d *optimizer[T]) Step(ctx context.Context, epoch, i int) error {
	if d.state.Overflowed {
		return nil
	}
	if i == 0 || d.order == nil {
		d.order = d.run.Random(stage.FirstEpochStream + epoch).Perm(d.set.Len())
		d.noise = d.run.OwnRandom(stage.NoiseStream + epoch).Uint64()
	}
	if i == 0 && epoch > 0 && d.run.Plan.Sparse() {
		if err := d.revive(epoch); err != nil {
			return err
		}
	}
	if i == 0 && d.snapshot != nil {
		if err := d.takeSnapshot(ctx); err != nil {
			return err
		}
	}
	x, err := d.set.At(d.order[i])
	if err != nil {
		return err
	}
	loss, err := d.differentiate(x, d.order[i])
	if err != nil {
		return err
	}
	schedule := &d.step
	if !(math.Abs(loss) < d.bound(schedule.Heaviest+d.run.Plan.L2*d.scale*d.scale*float64(d.width))) {
		return d.overflow()
	}
	d.state.Loss += loss
	done := float64(epoch*d.set.Len() + i)
	schedule.Rate, schedule.Left = d.rate(), 1
	if steps := float64(d.run.Plan.Epochs) * float64(d.set.Len()); d.run.Plan.Schedule != "constant" {
		schedule.Rate, schedule.Left = d.rate()*(1+math.Cos(math.Pi*done/steps))/2, 1-done/steps
	}
	schedule.Done = done - float64(d.state.Skipped)
	if d.run.Plan.Sparse() {
		defer d.normalizeParts()
	}
	if d.run.Plan.Nonnegative {
		defer d.weights.byName[flow.Decoder].Rectify()
	}
	if d.solver != nil {
		return step(d.solver, d.parameters)
	}
	d.update()
	if d.run.Plan.KeepsLayersAlike() {
		d.averageLayers()
	}
	return nil
}

// averageLayers gives the encoder and the decoder their mean. An optimum has them equal, and apart they drift in the
// weak directions, where only the product is held.
func (d *optimizer[T]) averageLayers() {
	encoder, decoder := d.weights.byName[flow.Encoder], d.weights.byName[flow.Decoder]
	kernel.AddScaled(encoder, 1, decoder, encoder)
	kernel.AddScaled(encoder, -0.5, encoder, encoder)
	decoder.CopyFrom(encoder)
}

// step lets a program's solver move the weights. Some of gorgonia's fail on float32, and AdamW panics on all but its own nodes.
func step(solver gorgonia.Solver, parameters []gorgonia.ValueGrad) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.Settingf("the solver %T cannot take these weights (%v); use another, such as gorgonia.NewAdamSolver",
				solver, cause)
		}
	}()
	return fault.Mark(fault.ErrSettings, solver.Step(parameters))
}

// differentiate gives the parameters their gradients on all processes' parts of batch i, and returns its loss.
func (d *optimizer[T]) differentiate(x *batch.Batch[T], i int) (loss float64, err error) {
	if d.summed.Rows == 0 { // the graph's own arrays serve
		d.gradient.Seed(d.noise + uint64(i))
		loss, gradients, err := d.gradient.Run(x)
		for k, gradient := range gradients {
			d.parameters[k].(*parameter[T]).gradient = gradient
		}
		return loss, err
	}
	d.summed.Zero()
	loss, err = d.addGradient(d.summed, 1, d.gradient, x, i)
	if err == nil && d.snapshot != nil {
		_, err = d.addGradient(d.summed, -1, d.snapshot.gradient, x, i)
	}
	if err != nil {
		return 0, err
	}
	t := d.run.Source.Processes
	err = cmp.Or(batch.Sum(t, d.summed.Dense), t.Add(&loss))
	if d.snapshot != nil {
		kernel.AddScaled(d.summed.Dense, 1, d.snapshot.mean.Dense, d.summed.Dense)
	}
	return loss, err
}

// addGradient adds a multiple of the gradient of batch i to sum, and returns its loss.
func (d *optimizer[T]) addGradient(sum store[T], factor T, g *flow.Gradient[T], x *batch.Batch[T], i int) (float64, error) {
	if x.Rows == 0 {
		return 0, nil
	}
	g.Seed(d.noise + uint64(i))
	loss, gradients, err := g.Run(x)
	for k, gradient := range gradients {
		part := sum.byName[d.specs[k].Name]
		kernel.AddScaled(part, factor, gradient, part)
	}
	return loss, err
}

// bound is the value past which a quantity of that usual size has diverged. For a program's own parts no size is usual.
func (d *optimizer[T]) bound(usual float64) float64 {
	if !d.scalable() {
		return math.Inf(1)
	}
	return 1e8 * usual
}

func (d *optimizer[T]) EndEpoch(ctx context.Context, epoch int) (stage.Status, error) {
	const calmEpochs = 3
	if !(kernel.Inner(d.weights.Dense, d.weights.Dense) < d.bound(float64(d.width)*math.Pow(max(1, d.run.Plan.InitScale), 2))) {
		if err := d.overflow(); err != nil {
			return stage.Status{}, err
		}
	}
	state, left := &d.state, d.run.Plan.Epochs-epoch
	tolerance := d.run.Plan.Tolerance
	if d.run.Plan.Precise { // its last gains come from the rate's fall, and not at a steady pace
		tolerance /= 100
	}
	state.Calm++
	if math.Abs(state.Loss-state.LastLoss)*float64(max(calmEpochs, left)) > tolerance*math.Abs(state.Loss) {
		state.Calm = 0
	}
	state.LastLoss, state.Loss = state.Loss, 0
	if err := d.retreat(ctx, epoch); err != nil {
		return stage.Status{}, err
	}
	d.run.LastRate = d.rate()
	status := stage.Status{Loss: d.unscaled(state.LastLoss), EpochsLeft: left - 1}
	if state.Calm >= calmEpochs || state.Retreats > mostRetreats {
		status.Stop, status.EpochsLeft = model.Stalled, 0
	}
	if status.EpochsLeft > 0 {
		return status, nil
	}
	return status, d.endNoWorse(ctx)
}
