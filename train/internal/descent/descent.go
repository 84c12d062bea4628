// Package descent trains any network under any loss, by gorgonia's gradients and a solver, in float32.
package descent

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// BatchSize is the default.
const BatchSize = 256

// Parts are what is trained, for what, and how.
type Parts struct {
	// Network takes the rows over the plan's unit.
	Network *graph.Network
	Loss    graph.LossFunc
	// Solver takes the steps, or if it is nil Rule does, at a rate that falls along a cosine.
	Solver gorgonia.Solver
	Rule   Rule
}

// Outline builds the parts once, to check them and to learn their weights.
func (p Parts) Outline(rows, columns, width int) (flow.Outline, error) {
	return p.objective(0).Outline(rows, columns, width)
}

func (p Parts) objective(penalty float64) flow.Objective {
	return flow.NewObjective(p.Network.Encode, p.Network.Decode, p.Loss, penalty)
}

type optimizer struct {
	Parts
	run   *stage.Run
	width int
	set   *batch.Set[float32]
	scale float64 // of the batches
	order []int

	specs      []flow.Spec
	gradient   *flow.Gradient[float32]
	weights    store
	summed     store // the gradient, among several processes
	parameters []gorgonia.ValueGrad
	rule       ruleSolver
	start      kernel.Dense[float32] // the weights that it was given, if it may go back to them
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

// New starts from the checkpoint, or else from the run's starting weights, or else at random.
func New(ctx context.Context, r *stage.Run, parts Parts, saved *safetensors.File) (stage.Optimizer, error) {
	s, d := r.Source, &optimizer{Parts: parts, run: r, width: r.Plan.Width(), scale: 1}
	if r.Plan.Activation != model.Linear {
		d.width = r.Plan.Rank // extra units serve only the linear start
	}
	if unit := r.Plan.Scaling.Unit; unit != 0 {
		d.scale = 1 / unit
	} else if d.builtIn() && d.Solver == nil { // a program's own parts see the rows as they are
		d.scale = s.UnitScale()
	}
	outline, err := parts.Outline(min(s.Rows, cmp.Or(r.Plan.AskedBatchSize, BatchSize)), s.Cols, d.width)
	if err != nil {
		return nil, err
	}
	// For each weight: seven float32 while training, and its float64 copies at the end. For each cell of a row: it and its gradient.
	size, err := r.BatchSize(BatchSize, r.Need(4, 48*float64(weightCount(outline.Weights)), 8*float64(outline.RowCells+2*d.width)))
	if err != nil {
		return nil, err
	}
	if d.set, err = batch.NewSet[float32](ctx, s, size, d.scale, r.Random(stage.DealingStream)); err != nil {
		return nil, err
	}
	d.build(outline.Weights)
	if err = d.findHeaviest(ctx); err == nil && saved != nil {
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

func (d *optimizer) findHeaviest(ctx context.Context) error {
	norms := make([]float64, d.set.Len())
	if err := d.set.Each(ctx, func(first int, x *batch.Batch[float32]) { norms[first/d.set.Size] = x.SquaredNorm() }); err != nil {
		return err
	}
	err := processes.Sum(d.run.Source.Processes, norms)
	d.rule.schedule.Heaviest = slices.Max(norms)
	return err
}

// builtIn reports whether a built-in network is trained for the squared error.
func (d *optimizer) builtIn() bool {
	return d.run.Plan.Activation != model.Custom && d.run.Plan.Loss == ""
}

// l2 is the penalty on each squared weight. A tied matrix pays for both of its layers.
func (d *optimizer) l2() float64 {
	if d.run.Plan.Tied {
		return 2 * d.run.Plan.L2
	}
	return d.run.Plan.L2
}

func (d *optimizer) build(specs []flow.Spec) {
	d.specs = specs
	d.weights, d.rule.Rule, d.rule.schedule.Momentum = newStore(specs), d.Rule, *cmp.Or(d.run.Plan.Momentum, new(0.0))
	if d.run.Source.Processes != nil {
		d.summed = newStore(specs)
	}
	for range d.Rule.Moments {
		d.rule.moments = append(d.rule.moments, newStore(specs))
	}
	for _, spec := range specs {
		d.parameters = append(d.parameters, &parameter{name: spec.Name, weights: d.weights.byName[spec.Name]})
	}
	d.gradient = flow.NewGradient(d.penalized(), d.run.Source.Cols, d.width, d.weights.byName)
}

func (d *optimizer) penalized() flow.Objective {
	return d.objective(d.l2() * d.scale * d.scale / float64(d.run.Source.Rows))
}

func (d *optimizer) initialize(ctx context.Context) error {
	rng := d.run.Random(stage.WeightStream)
	d.weights.Zero()
	for _, spec := range d.specs {
		w := d.weights.byName[spec.Name]
		if !spec.Bias {
			kernel.AddScaled(w, float32(cmp.Or(d.run.Plan.InitScale, 1)/math.Sqrt(float64(max(w.Rows, w.Cols)))), linalg.Uniform[float32](w.Rows, w.Cols, rng), w)
		}
		if given, found := d.run.Start[spec.Name]; found {
			units := min(given.Cols, w.Cols)
			kernel.ConvertInto(w.ColRange(0, units), given.ColRange(0, units))
		}
	}
	switch {
	case d.run.Start != nil:
		return nil
	case d.run.Plan.Activation == model.Sigmoid && d.run.Plan.Bias:
		return d.startAtTheMean(ctx)
	case d.run.Plan.Loss != "" && d.run.Plan.InitScale == 0:
		return d.shrinkStart(ctx)
	}
	return nil
}

// shrinkStart halves the random weights for as long as that lowers the loss by much. A loss with an exponential
// has huge slopes at a large output, and Adam would remember those for a thousand steps.
func (d *optimizer) shrinkStart(ctx context.Context) error {
	const mostHalvings, clearGain = 20, 0.1
	resize := func(factor float32) { kernel.AddScaled(d.weights.Dense, factor-1, d.weights.Dense, d.weights.Dense) }
	loss, err := d.loss(ctx)
	for range mostHalvings {
		if err != nil {
			return err
		}
		before := loss
		resize(0.5)
		loss, err = d.loss(ctx)
		if before < loss+clearGain*math.Abs(loss) && !math.IsInf(loss, 0) {
			resize(2)
			break
		}
	}
	return err
}

// startAtTheMean sets an output sigmoid's bias to give each column's mean. From zero, the first
// steps would all push towards that, and saturate the layers below.
func (d *optimizer) startAtTheMean(ctx context.Context) error {
	const margin = 0.01
	s, sums := d.run.Plan.Scaling, kernel.NewDense[float32](d.run.Source.Cols, 1)
	ones := slices.Repeat([]float32{1 / float32(d.run.Source.Rows)}, d.set.Size)
	err := d.set.Sum(ctx, sums, func(_ int, x *batch.Batch[float32]) { x.AddTransposed(sums, kernel.Shape(ones, x.Rows, 1)) })
	for j, mean := range sums.Data {
		share := min(1-margin, max(margin, (float64(mean)-s.Low)/(s.High-s.Low)))
		d.weights.byName[graph.DecoderWeights+".bias"].Data[j] = float32(math.Log(share / (1 - share)))
	}
	return err
}

func (d *optimizer) Batches() int { return d.set.Len() }

func (d *optimizer) Close() { d.set.Close() }

func (d *optimizer) Step(_ context.Context, epoch, i int) error {
	if d.state.Overflowed {
		return nil
	}
	if i == 0 || d.order == nil {
		d.order = d.run.Random(stage.FirstEpochStream + epoch).Perm(d.set.Len())
	}
	x, err := d.set.At(d.order[i])
	if err != nil {
		return err
	}
	loss, err := d.differentiate(x)
	if err != nil {
		return err
	}
	schedule := &d.rule.schedule
	if !(math.Abs(loss) < d.bound(schedule.Heaviest+d.run.Plan.L2*d.scale*d.scale*float64(d.width))) {
		return d.overflow()
	}
	d.state.Loss += loss
	done := float64(epoch*d.set.Len() + i)
	schedule.Rate = d.rate() * (1 + math.Cos(math.Pi*done/(float64(d.run.Plan.Epochs)*float64(d.set.Len())))) / 2
	schedule.Done = done - float64(d.state.Skipped)
	if d.Solver != nil {
		return step(d.Solver, d.parameters)
	}
	return d.rule.Step(d.parameters)
}

// step lets a program's solver move the weights. Some of gorgonia's fail on float32, and AdamW panics on all but its own nodes.
func step(solver gorgonia.Solver, parameters []gorgonia.ValueGrad) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.Settingf("the solver %T cannot take these weights (%v); use another, such as gorgonia.NewAdamSolver", solver, cause)
		}
	}()
	return fault.Mark(fault.ErrSettings, solver.Step(parameters))
}

// differentiate gives the parameters their gradients on all processes' parts of a batch, and returns its loss.
func (d *optimizer) differentiate(x *batch.Batch[float32]) (loss float64, err error) {
	var gradients []kernel.Dense[float32]
	if x.Rows == 0 {
		d.summed.Zero()
	} else if loss, gradients, err = d.gradient.Run(x); err != nil {
		return 0, err
	}
	t := d.run.Source.Processes
	for k, p := range d.parameters {
		p := p.(*parameter)
		if t == nil {
			p.gradient = gradients[k]
		} else if p.gradient = d.summed.byName[p.name]; x.Rows > 0 {
			p.gradient.CopyFrom(gradients[k])
		}
	}
	err = cmp.Or(batch.Sum(t, d.summed.Dense), t.Add(&loss))
	return loss, err
}

// bound is the value past which a quantity of that usual size has diverged. For a program's own parts no size is usual.
func (d *optimizer) bound(usual float64) float64 {
	if !d.builtIn() {
		return math.Inf(1)
	}
	return 1e8 * usual
}

func (d *optimizer) EndEpoch(ctx context.Context, epoch int) (stage.Status, error) {
	const calmEpochs = 3
	if !(kernel.Inner(d.weights.Dense, d.weights.Dense) < d.bound(float64(d.width)*math.Pow(max(1, d.run.Plan.InitScale), 2))) {
		if err := d.overflow(); err != nil {
			return stage.Status{}, err
		}
	}
	state, left := &d.state, d.run.Plan.Epochs-epoch
	if state.Calm++; math.Abs(state.Loss-state.LastLoss)*float64(max(calmEpochs, left)) > d.run.Plan.Tolerance*math.Abs(state.Loss) {
		state.Calm = 0
	}
	state.LastLoss, state.Loss = state.Loss, 0
	d.retreat(epoch)
	d.run.LastRate = d.rate()
	status := stage.Status{Loss: state.LastLoss / (d.scale * d.scale), EpochsLeft: left - 1}
	if state.Calm >= calmEpochs {
		status.Stop, status.EpochsLeft = model.Stalled, 0
	}
	if status.EpochsLeft > 0 {
		return status, nil
	}
	return status, d.endNoWorse(ctx)
}

func (d *optimizer) Save(f *safetensors.File) {
	safetensors.PutMatrix(f, "weights", d.weights.Dense)
	for i, name := range d.Rule.Moments {
		safetensors.PutMatrix(f, name, d.rule.moments[i].Dense)
	}
	if d.state.StartLoss != 0 {
		safetensors.PutMatrix(f, "start", d.start)
	}
	safetensors.PutJSON(f, "descent", d.state)
}

func (d *optimizer) restore(f *safetensors.File) error {
	safetensors.GetJSON(f, "descent", &d.state)
	fits := stage.Restore(f, "weights", d.weights.Dense)
	for i, name := range d.Rule.Moments {
		fits = fits && stage.Restore(f, name, d.rule.moments[i].Dense)
	}
	if d.state.StartLoss != 0 {
		d.start = d.weights.Clone()
		fits = fits && stage.Restore(f, "start", d.start)
	}
	return stage.Intact(f, fits)
}
