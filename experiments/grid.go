// Package experiments asks questions of models: whether training reaches the SVD, which empty
// cells the factors fill, and how rows and columns cluster. The methods are in its internal packages.
package experiments

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Grid is a set of training runs: every combination of its lists. An empty list means the value
// in Settings, or for Ranks the default. Runs that have no learning rate are not repeated for each.
type Grid struct {
	Ranks         []int
	Activations   []model.Activation
	Optimizers    []train.Optimizer
	BatchSizes    []int
	LearningRates []float64
	Settings      train.Settings
	Solver        evaluate.Solver
	// Holdout is the share of rows kept out of the weighting, the training and the SVD.
	Holdout float64
	// OnEpoch, if not nil, is called after each epoch of run number run, from 0, of runs.
	OnEpoch func(run, runs int, p train.Progress)
}

// point is one run of a grid.
type point struct {
	rank     int
	settings train.Settings
}

func (p point) activation() model.Activation {
	if p.settings.Network != nil {
		return model.Custom
	}
	return p.settings.Activation
}

func orElse[V any](list []V, single V) []V {
	if len(list) == 0 {
		return []V{single}
	}
	return list
}

func (g *Grid) points(defaultRank int) []point {
	var points []point
	for _, rank := range orElse(g.Ranks, defaultRank) {
		for _, activation := range orElse(g.Activations, g.Settings.Activation) {
			for _, optimizer := range orElse(g.Optimizers, g.Settings.Optimizer) {
				s := g.Settings
				s.Activation, s.Optimizer, s.ExactHistory = activation, optimizer, true
				rates := []float64{0}
				if s.UsesLearningRate() {
					rates = orElse(g.LearningRates, g.Settings.LearningRate)
				}
				for _, s.BatchSize = range orElse(g.BatchSizes, g.Settings.BatchSize) {
					for _, s.LearningRate = range rates {
						points = append(points, point{rank, s})
					}
				}
			}
		}
	}
	return points
}

// Validate reports a setting that is out of range, or that every run would ignore.
func (g *Grid) Validate() error {
	if !(g.Holdout >= 0 && g.Holdout < 1) {
		return fault.Settingf("the holdout must be a share below 1, not %g", g.Holdout)
	}
	if g.Settings.Solver != nil && len(g.points(1)) > 1 {
		return fault.Settingf("a gorgonia.Solver keeps the state of one run, so a grid with one can have no other")
	}
	usesRate := false
	for _, p := range g.points(1) {
		if err := p.settings.Validate(); err != nil {
			return err
		}
		usesRate = usesRate || p.settings.UsesLearningRate()
	}
	if !usesRate && (len(g.LearningRates) > 0 || g.Settings.LearningRate != 0) {
		return fault.Settingf("newton needs no learning rate; leave it out, or choose the optimizer adam or sgd")
	}
	return nil
}

// Run trains and judges every point against one SVD. A point that diverges is a Run that says so.
// If the context ends, the runs finished so far are returned with its error.
func (g *Grid) Run(ctx context.Context, x *data.Matrix) (*Comparison, error) {
	if err := g.Validate(); err != nil {
		return nil, err
	}
	x, heldOut, err := splitRows(x, g.Holdout, g.Settings.Seed)
	if err != nil {
		return nil, err
	}
	points, largest := g.points(train.DefaultRank(x.Dims())), 0
	for _, p := range points {
		largest = max(largest, p.rank)
	}
	prepared, err := g.Settings.Preparation.Prepare(x)
	if err != nil {
		return nil, err
	}
	c, err := newComparison(ctx, prepared, heldOut, largest, g.Solver)
	if err != nil {
		return nil, err
	}
	for i, p := range points {
		if g.OnEpoch != nil {
			p.settings.OnEpoch = func(progress train.Progress) { g.OnEpoch(i, len(points), progress) }
		}
		network, err := train.Fit(ctx, prepared, p.rank, &p.settings)
		if diverged, ok := errors.AsType[*train.DivergedError](err); ok {
			err = c.addDiverged(ctx, p.rank, p.activation(), diverged)
		} else if err == nil {
			err = c.add(ctx, network)
		}
		if err != nil {
			return c, err
		}
	}
	return c, nil
}

// splitRows sets a random share of the rows apart. heldOut is nil for a share of 0.
func splitRows(x *data.Matrix, share float64, seed uint64) (kept, heldOut *data.Matrix, err error) {
	if share == 0 {
		return x, nil, nil
	}
	rows, _ := x.Dims()
	n := int(math.Round(share * float64(rows)))
	if n == 0 || n == rows {
		return nil, nil, fault.Settingf("a holdout of %g takes %d of %d rows; both sides need at least one", share, n, rows)
	}
	order := rand.New(rand.NewPCG(seed, 0)).Perm(rows)
	slices.Sort(order[:n])
	slices.Sort(order[n:])
	if heldOut, err = x.SelectRows(order[:n]); err != nil {
		return nil, nil, err
	}
	kept, err = x.SelectRows(order[n:])
	return kept, heldOut, err
}
