// Package experiments asks questions of models: whether training reaches the SVD, which empty
// cells the factors fill, and how rows and columns cluster. The methods are in its internal packages.
package experiments

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Grid is a set of training runs: every combination of its lists. An empty list means the value
// in Settings, or for Ranks the default. A run is not repeated for a setting that it does not have.
type Grid struct {
	Ranks         []int
	Activations   []model.Activation
	Optimizers    []train.Optimizer
	BatchSizes    []int
	LearningRates []float64
	L2s           []float64 // under the denoising loss, its penalties
	ExtraUnits    []int
	InitScales    []float64
	Layers        [][]int
	// Seeds repeat each run. The held-out rows are those of the first.
	Seeds    []uint64
	Settings train.Settings
	Solver   evaluate.Solver
	// Holdout is the share of rows kept out of the weighting, the training and the SVD.
	Holdout float64
	// OnEpoch, if not nil, is called after each epoch of run number run, from 0, of runs.
	OnEpoch func(run, runs int, p train.Progress)
}

// point is one run of a grid.
type point struct {
	rank, group int
	settings    train.Settings
}

func (p point) activation() model.Activation {
	if p.settings.Network != nil {
		return model.Custom
	}
	return p.settings.Activation
}

// vary repeats each point that a setting applies to for each of its values.
func vary[V any](points []point, values []V, applies func(*train.Settings) bool, set func(*point, V)) (varied []point) {
	for _, p := range points {
		if len(values) == 0 || applies != nil && !applies(&p.settings) {
			varied = append(varied, p)
			continue
		}
		for _, value := range values {
			set(&p, value)
			varied = append(varied, p)
		}
	}
	return varied
}

// takesInitScale reports whether a run that is valid without one starts from random weights.
func takesInitScale(s *train.Settings) bool {
	scaled := *s
	scaled.InitScale = 1
	return scaled.Validate() == nil
}

// orSingle is the list, or else the one value if that is set.
func orSingle(list []float64, single float64) []float64 {
	if len(list) == 0 && single != 0 {
		return []float64{single}
	}
	return list
}

// points lists the runs, with those that differ only in their seed side by side.
func (g *Grid) points(defaultRank int) []point {
	first := point{rank: defaultRank, settings: g.Settings}
	first.settings.ExactHistory, first.settings.LearningRate, first.settings.InitScale, first.settings.Momentum = true, 0, 0, nil
	points := vary([]point{first}, g.Ranks, nil, func(p *point, v int) { p.rank = v })
	points = vary(points, g.Layers, nil, func(p *point, v []int) { p.settings.Architecture.Layers = v })
	points = vary(points, g.Activations, nil, func(p *point, v model.Activation) { p.settings.Activation = v })
	points = vary(points, g.Optimizers, nil, func(p *point, v train.Optimizer) { p.settings.Optimizer = v })
	points = vary(points, g.BatchSizes, nil, func(p *point, v int) { p.settings.BatchSize = v })
	points = vary(points, orSingle(g.LearningRates, g.Settings.LearningRate), (*train.Settings).UsesLearningRate, func(p *point, v float64) { p.settings.LearningRate = v })
	points = vary(points, orSingle(g.InitScales, g.Settings.InitScale), takesInitScale, func(p *point, v float64) { p.settings.InitScale = v })
	points = vary(points, []*float64{g.Settings.Momentum}, func(s *train.Settings) bool { return s.Optimizer == train.SGD }, func(p *point, v *float64) { p.settings.Momentum = v })
	points = vary(points, g.ExtraUnits, nil, func(p *point, v int) { p.settings.ExtraUnits = v })
	points = vary(points, g.L2s, nil, func(p *point, v float64) {
		if p.settings.Loss != train.Denoising {
			p.settings.L2 = v
			return
		}
		p.settings.Denoising = &model.Denoising{Dropout: cmp.Or(p.settings.Denoising, new(train.DefaultDenoising())).Dropout, Penalty: v}
	})
	for i := range points {
		points[i].group = i
	}
	return vary(points, g.Seeds, nil, func(p *point, v uint64) { p.settings.Seed = v })
}

// Validate reports a setting that is out of range, or that every run would ignore.
func (g *Grid) Validate() error {
	points := g.points(1)
	for _, p := range points {
		if err := p.settings.Validate(); err != nil {
			return err
		}
	}
	some := func(has func(s *train.Settings) bool) bool {
		return slices.ContainsFunc(points, func(p point) bool { return has(&p.settings) })
	}
	switch {
	case !(g.Holdout >= 0 && g.Holdout < 1):
		return fault.Settingf("the holdout must be a share below 1, not %g", g.Holdout)
	case g.Settings.Solver != nil && len(points) > 1:
		return fault.Settingf("a gorgonia.Solver keeps the state of one run, so a grid with one can have no other")
	case len(orSingle(g.LearningRates, g.Settings.LearningRate)) > 0 && !some((*train.Settings).UsesLearningRate):
		return fault.Settingf("newton needs no learning rate; leave it out, or choose the optimizer adam or sgd")
	case len(orSingle(g.InitScales, g.Settings.InitScale)) > 0 && !some(takesInitScale):
		return fault.Settingf("no run starts from random weights, so none has a scale for them; choose the optimizer adam or sgd")
	case g.Settings.Momentum != nil && !some(func(s *train.Settings) bool { return s.Momentum != nil }):
		return fault.Settingf("momentum is for the optimizer sgd alone")
	}
	return nil
}

// Run trains and judges every point against one SVD. A point that diverges is a Run that says so.
// If the context ends, the runs finished so far are returned with its error.
func (g *Grid) Run(ctx context.Context, x *data.Matrix) (*Comparison, error) {
	if err := g.Validate(); err != nil {
		return nil, err
	}
	var heldOut *data.Matrix
	if g.Holdout > 0 {
		var err error
		if x, heldOut, _, err = holdout.Rows(x, g.Holdout, g.points(1)[0].settings.Seed); err != nil {
			return nil, err
		}
	}
	rows, columns, _, err := processes.Shape(x)
	if err != nil {
		return nil, err
	}
	points, largest := g.points(train.DefaultRank(rows, columns)), 0
	for _, p := range points {
		largest = max(largest, p.rank)
	}
	preparation := g.Settings.Preparation
	preparation.Center = preparation.Center || preparation.Scale // which is valid with biases
	prepared, err := preparation.Prepare(x)
	if err != nil {
		return nil, err
	}
	c, err := newComparison(ctx, prepared, heldOut, largest, g.Settings.Architecture.Bias, g.Solver)
	if err != nil {
		return nil, err
	}
	for i, p := range points {
		if g.OnEpoch != nil {
			p.settings.OnEpoch = func(progress train.Progress) { g.OnEpoch(i, len(points), progress) }
		}
		network, err := train.Fit(ctx, prepared, p.rank, &p.settings)
		if diverged, ok := errors.AsType[*train.DivergedError](err); ok {
			err = c.addDiverged(ctx, p, diverged)
		} else if err == nil {
			err = c.add(ctx, p.group, network)
		}
		if err != nil {
			return c, err
		}
	}
	return c, nil
}
