package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/svd"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Grid is a set of training runs: every combination of its ranks, axes and seeds. An empty list means the value
// in Settings, or for Ranks the default. A run is not repeated for a setting that it does not have.
type Grid struct {
	Settings train.Settings
	Ranks    []int // one may be train.AutoRank
	Axes     []Axis
	// Seeds repeat each run. They do not move the rows that are set apart, which follow Settings.SplitSeed.
	Seeds []uint64
	// Solver is that of the exact SVD, as in evaluate.NewBaseline.
	Solver string
	// Holdout is the share of rows that only judge: they take no part in the weighting, the training, the SVD or any choice.
	// It is 0.2 by default if a run has Layers or Active units; NoHoldout asks for none. HeldOut gives such rows instead.
	Holdout float64
	HeldOut *data.Matrix
	// Classes, if not nil, has one for each row, and then for each of HeldOut. They score the codes, and never reach training.
	Classes []string
	// OnEpoch, if not nil, is called after each epoch of run number run, from 0, of runs.
	OnEpoch func(run, runs int, p train.Progress)
}

// NoHoldout is the Holdout that stands for none.
const NoHoldout = -1

// Axis is the values of one setting of the network or its training, each as the change that gives it.
type Axis []func(*train.Settings)

// Vary returns the axis on which set gives the settings each of the values.
func Vary[V any](set func(*train.Settings, V), values ...V) (changes Axis) {
	for _, value := range values {
		changes = append(changes, func(s *train.Settings) { set(s, value) })
	}
	return changes
}

// point is one run of a grid.
type point struct {
	rank, group int
	settings    train.Settings
}

func (p point) svdRank() int { return cmp.Or(p.settings.Form().Code.Active, p.rank) }

// combinations lists the settings of the runs, each without those that it has no use for. One that no run uses is an error.
func (g *Grid) combinations() (kept []train.Settings, err error) {
	all := []train.Settings{g.Settings}
	all[0].Inherit()
	all[0].ExactHistory = true
	for _, changes := range slices.DeleteFunc(slices.Clone(g.Axes), func(a Axis) bool { return len(a) == 0 }) {
		var varied []train.Settings
		for _, s := range all {
			for _, change := range changes {
				varied = append(varied, s)
				change(&varied[len(varied)-1])
			}
		}
		all = varied
	}
	// Which settings a run uses depends on its network and its optimiser.
	kindOf := func(s train.Settings) string {
		return fmt.Sprint(s.Layers, s.Active, s.Bias, s.Tied, s.Activation, s.Optimizer, s.Start, s.Noise > 0)
	}
	kinds, unusedBy := map[string]bool{}, map[string][]string{}
	for _, s := range all {
		kinds[kindOf(s)] = true
	}
	for i := range all {
		kind := kindOf(all[i])
		for err = train.Validate(nil, 0, &all[i]); err != nil; err = train.Validate(nil, 0, &all[i]) {
			unused, droppable := errors.AsType[*fault.Unused](err)
			if !droppable {
				return nil, err
			}
			if !slices.Contains(unusedBy[unused.Field], kind) {
				unusedBy[unused.Field] = append(unusedBy[unused.Field], kind)
			}
			if len(unusedBy[unused.Field]) == len(kinds) {
				return nil, err
			}
			reflect.ValueOf(&all[i]).Elem().FieldByName(unused.Field).SetZero()
		}
		if !slices.ContainsFunc(kept, func(s train.Settings) bool { return sameRun(s, all[i]) }) {
			kept = append(kept, all[i])
		}
	}
	return kept, nil
}

// sameRun leaves out the functions, which no axis tells apart.
func sameRun(a, b train.Settings) bool {
	for _, s := range []*train.Settings{&a, &b} {
		s.LossFunc, s.Monitor, s.OnEpoch, s.OnNotice = nil, nil, nil, nil
	}
	return reflect.DeepEqual(a, b)
}

func (g *Grid) seeds() []uint64 {
	if len(g.Seeds) == 0 {
		return []uint64{g.Settings.Seed}
	}
	return g.Seeds
}

// points lists the runs at those ranks, with those that differ only in their seed side by side.
func (g *Grid) points(ranks []int) (points []point) {
	combinations, _ := g.combinations() // Validate has the error
	for r, rank := range ranks {
		for c, s := range combinations {
			for _, s.Seed = range g.seeds() {
				points = append(points, point{rank, r*len(combinations) + c, s})
			}
		}
	}
	return points
}

// Validate reports a setting that is out of range, or that every run would ignore.
func (g *Grid) Validate() error {
	combinations, err := g.combinations()
	for i := 0; i < len(combinations) && err == nil && slices.Contains(g.Ranks, train.AutoRank); i++ {
		err = train.Validate(nil, train.AutoRank, &combinations[i])
	}
	for _, settings := range combinations {
		err = cmp.Or(err, svd.CheckRival(settings.Form().Partial))
	}
	switch {
	case err != nil:
		return err
	case g.Holdout > 0 && g.HeldOut != nil:
		return fault.Settingf("a grid takes a share to hold out, or the rows, and not both")
	case !(g.Holdout >= 0 && g.Holdout < 1) && g.Holdout != NoHoldout:
		return fault.Settingf("the holdout must be a share below 1, not %g", g.Holdout)
	case g.Settings.Solver != nil && max(len(g.Ranks), len(g.Seeds), len(combinations)) > 1:
		return fault.Settingf("a gorgonia.Solver keeps the state of one run, so a grid with one can have no other")
	}
	return nil
}

// check refuses what Fit would, before the SVD is taken and while the rows still have their numbers.
func (g *Grid) check(x *data.Matrix) error {
	if err := cmp.Or(g.Validate(), checkClasses(x, g.HeldOut, g.Classes)); err != nil {
		return err
	}
	ranks := g.Ranks
	if len(ranks) == 0 {
		ranks = []int{0}
	}
	for _, p := range slices.CompactFunc(g.points(ranks), func(a, b point) bool { return a.group == b.group }) {
		if err := train.Validate(x, p.rank, &p.settings); err != nil {
			return err
		}
	}
	return nil
}

// ranks settles the default and any that is train.AutoRank.
func (g *Grid) ranks(ctx context.Context, x *data.Matrix) (ranks []int, choice *model.RankChoice, err error) {
	asked := g.Ranks
	if len(asked) == 0 {
		asked = []int{0}
	}
	for _, rank := range asked {
		rank, chosen, err := train.SettleRank(ctx, x, rank, &g.points(asked)[0].settings)
		if err != nil {
			return nil, nil, err
		}
		choice = cmp.Or(chosen, choice)
		if !slices.Contains(ranks, rank) {
			ranks = append(ranks, rank)
		}
	}
	return ranks, choice, nil
}

// Run trains and judges every point against one SVD. A point that diverges is a Run that says so.
// If the context ends, the runs finished so far are returned with its error.
func (g *Grid) Run(ctx context.Context, x *data.Matrix) (*Comparison, error) {
	if err := g.check(x); err != nil {
		return nil, err
	}
	x, heldOut, classes, share, err := g.split(x)
	if err == nil {
		x, classes.trained, err = g.withoutLoudRows(x, classes.trained, "the comparison")
	}
	if err == nil && heldOut != nil {
		heldOut, classes.heldOut, err = g.withoutLoudRows(heldOut, classes.heldOut, "the held-out rows")
	}
	if err != nil {
		return nil, err
	}
	ranks, choice, err := g.ranks(ctx, x)
	if err != nil {
		return nil, err
	}
	points := g.points(ranks)
	level(points, x)
	preparation := points[0].settings.Preparation()
	preparation.Center = preparation.Center || preparation.Scale // which is valid with biases
	prepared, err := preparation.Prepare(x)
	if err != nil {
		return nil, err
	}
	widest := slices.MaxFunc(points, func(a, b point) int { return a.svdRank() - b.svdRank() })
	c, err := newComparison(ctx, prepared, heldOut, widest.svdRank(), points[0].settings.Form().Biases, g.Solver)
	if err != nil {
		return nil, err
	}
	c.RankChoice, c.classes, c.Holdout = choice, classes, share
	for i, p := range points {
		if g.OnEpoch != nil {
			p.settings.OnEpoch = func(progress train.Progress) { g.OnEpoch(i, len(points), progress) }
		}
		network, err := train.Fit(ctx, prepared, p.rank, &p.settings)
		if diverged, ok := errors.AsType[*train.DivergedError](err); ok {
			err = c.addDiverged(ctx, p, diverged)
		} else if err == nil {
			run := newRun(network, p.group)
			run.Settings = points[i].settings
			err = c.judge(ctx, run)
		}
		if err != nil {
			return c, err
		}
	}
	return c, nil
}
