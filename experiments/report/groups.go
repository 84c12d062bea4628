package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/model"
)

// group is the runs that differ only in their seed. It has one name and one line style on a whole page.
type group struct {
	runs     []experiments.Run
	finished []experiments.Run
	name     string
	style    draw.LineStyle
}

func groupsOf(c *experiments.Comparison) (groups []group) {
	for i, r := range c.Runs {
		if i == 0 || r.Group != c.Runs[i-1].Group || r.Seed == c.Runs[i-1].Seed {
			groups = append(groups, group{style: lineStyle(len(groups))})
		}
		g := &groups[len(groups)-1]
		g.runs = append(g.runs, r)
		if !r.Diverged() {
			g.finished = append(g.finished, r)
		}
	}
	for i := range groups {
		groups[i].name = groupName(groups, groups[i].runs[0])
	}
	for i, g := range slices.Clone(groups) { // settings that were asked to differ may have come out the same
		if slices.ContainsFunc(groups[:i], func(other group) bool { return other.name == g.name }) {
			groups[i].name += fmt.Sprintf(" (%d)", i+1)
		}
	}
	return groups
}

// networks returns that of the group's first finished run, and the SVD of its rank. Both are nil if it was not kept.
func (g group) networks(c *experiments.Comparison) (network, svd *model.Autoencoder) {
	if len(g.finished) == 0 || g.finished[0].Model == nil {
		return nil, nil
	}
	svd, _ = c.Baseline.Network(g.finished[0].SVDRank(), 0) // the run was judged at that rank
	return g.finished[0].Model, svd
}

// groupName gives the optimiser, and every other setting in which the groups differ. One that is the
// same wherever the optimiser and the network are, as a default batch size is, is left out.
func groupName(groups []group, run experiments.Run) string {
	parts, rivals := slices.Concat(run.Form().Relatives, []string{string(run.Optimizer)}), slices.Clone(groups)
	for k, setting := range []func(experiments.Run) string{
		func(r experiments.Run) string { return fmt.Sprint("rank ", r.Rank) },
		func(r experiments.Run) string {
			return when(r.Active > 0, func() string { return fmt.Sprint(r.Active, " active") })
		},
		func(r experiments.Run) string {
			if len(r.Layers) == 0 {
				return string(r.Activation)
			}
			return "layers " + label.Sizes(r.Layers)
		},
		func(r experiments.Run) string { return string(r.Activation) },
		func(r experiments.Run) string { return fmt.Sprintf("beta %g", r.Beta) },
		func(r experiments.Run) string { return fmt.Sprintf("noise %g", r.Noise) },
		func(r experiments.Run) string { return string(r.Optimizer) },
		func(r experiments.Run) string {
			return when(r.Start != "", func() string { return r.Start + " start" })
		},
		func(r experiments.Run) string {
			return when(reducesVariance(r), func() string { return "variance reduced" })
		},
		func(r experiments.Run) string { return r.Schedule },
		func(r experiments.Run) string { return fmt.Sprintf("dropout %g", dropout(r)) },
		func(r experiments.Run) string { return fmt.Sprintf("L2 %g", r.L2) },
		func(r experiments.Run) string { return fmt.Sprint("batch ", r.BatchSize) },
		func(r experiments.Run) string { return fmt.Sprint(r.Settings.Epochs, " epochs") },
		func(r experiments.Run) string { return fmt.Sprintf("rate %.3g", r.LearningRate) },
		func(r experiments.Run) string { return fmt.Sprintf("start %g", cmp.Or(r.InitScale, 1)) },
		func(r experiments.Run) string { return fmt.Sprint(r.ExtraUnits, " extra units") },
	} {
		const optimizer = 6 // and those before it, from which the defaults of the others follow
		differs := func(g group) bool { return setting(g.runs[0]) != setting(run) }
		compared := rivals
		if k <= optimizer {
			compared = groups
		}
		if slices.ContainsFunc(compared, differs) && k != optimizer && setting(run) != "" && !slices.Contains(parts, setting(run)) {
			parts = append(parts, setting(run))
		}
		if k <= optimizer {
			rivals = slices.DeleteFunc(rivals, differs)
		}
	}
	return strings.Join(parts, ", ")
}

// series draws the mean of a curve over the seeds, and its range. A run that has ended stays at its last point.
func (g group) series(curve func(r experiments.Run) plotter.XYs) series {
	s := series{name: g.name, line: g.style}
	var curves []plotter.XYs
	for _, r := range g.finished {
		if points := curve(r); len(points) > 0 {
			curves = append(curves, points)
		}
	}
	for i := 0; slices.ContainsFunc(curves, func(c plotter.XYs) bool { return i < len(c) }); i++ {
		var xs, ys []float64
		for _, c := range curves {
			ys = append(ys, c[min(i, len(c)-1)].Y)
			if i < len(c) {
				xs = append(xs, c[i].X)
			}
		}
		x := floats.Sum(xs) / float64(len(xs))
		if i > 0 {
			x = max(x, s.points[i-1].X)
		}
		s.points = append(s.points, plotter.XY{X: x, Y: floats.Sum(ys) / float64(len(ys))})
		if len(curves) > 1 {
			s.ranges = append(s.ranges, [2]float64{floats.Min(ys), floats.Max(ys)})
		}
	}
	return s
}

func reducesVariance(r experiments.Run) bool {
	return r.VarianceReduction != nil && *r.VarianceReduction
}

// descending returns the groups of gradient descent.
func descending(groups []group) []group {
	return slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return g.runs[0].LearningRate == 0 })
}

// withSubspace returns the groups whose networks have singular values and a subspace.
func withSubspace(groups []group) []group {
	return slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return len(g.runs[0].Layers) > 0 || g.runs[0].Active > 0 })
}
