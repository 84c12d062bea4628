package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/model"
)

// tableColumn is shown if some group has a value in it.
type tableColumn struct {
	name  string
	value func(g group) string
}

func errorText(value float64) string { return label.Figure(value, 8) }

func when(condition bool, text func() string) string {
	if !condition {
		return ""
	}
	return text()
}

// setting shows what a group's runs share, unless that is zero or the plain choice.
func setting[V comparable](name string, value func(r experiments.Run) V) tableColumn {
	return tableColumn{name, func(g group) string {
		var zero V
		return when(value(g.runs[0]) != zero, func() string { return fmt.Sprint(value(g.runs[0])) })
	}}
}

// measured shows a figure of the finished runs that have it: its mean, and over several seeds its range.
func measured(name string, text func(float64) string, figure func(r experiments.Run) (float64, bool)) tableColumn {
	return tableColumn{name, func(g group) string {
		runs := slices.DeleteFunc(slices.Clone(g.finished), func(r experiments.Run) bool { _, has := figure(r); return !has })
		if len(runs) == 0 {
			return ""
		}
		s := spreadOf(runs, func(r experiments.Run) float64 { value, _ := figure(r); return value })
		if text(s.low) == text(s.high) {
			return text(s.low)
		}
		return fmt.Sprintf("%s (%s to %s)", text(s.mean), text(s.low), text(s.high))
	}}
}

func printed(format string) func(float64) string {
	return func(value float64) string { return fmt.Sprintf(format, value) }
}

func excessText(excess float64) string {
	if math.Abs(excess) > 0.01 {
		return fmt.Sprintf("%.3g", excess)
	}
	return fmt.Sprintf("%.1e", excess)
}

func pointed(value *int) (float64, bool) {
	return float64(*cmp.Or(value, new(0))), value != nil
}

func dropout(r experiments.Run) float64 { return *cmp.Or(r.Dropout, new(0.0)) }

func hasLoss(r experiments.Run) bool { return r.Result.Loss != evaluate.Losses{} }

func judgedLosses(r experiments.Run) evaluate.Losses { return cmp.Or(r.HeldOut.Loss, r.Result.Loss) }

var (
	settingColumns = []tableColumn{
		setting("rank", func(r experiments.Run) int { return r.Rank }),
		setting("active", func(r experiments.Run) int { return r.Active }),
		setting("layers", func(r experiments.Run) string { return label.Sizes(r.Layers) }),
		setting("activation", func(r experiments.Run) model.Activation { return r.Activation }),
		setting("optimizer", func(r experiments.Run) model.Optimizer { return r.Optimizer }),
		setting("batch", func(r experiments.Run) int { return r.BatchSize }),
		setting("rate", func(r experiments.Run) string {
			return when(r.LearningRate > 0, func() string { return fmt.Sprintf("%.3g", r.LearningRate) })
		}),
		setting("schedule", func(r experiments.Run) string {
			return when(r.Schedule != "cosine", func() string { return r.Schedule })
		}),
		setting("variance reduction",
			func(r experiments.Run) string { return when(reducesVariance(r), func() string { return "on" }) }),
		setting("initial weights", func(r experiments.Run) string {
			if r.LinearStart {
				return "linear solution"
			}
			return when(r.InitScale > 0, func() string { return fmt.Sprintf("random x %g", r.InitScale) })
		}),
		setting("dropout", dropout),
		setting("L2", func(r experiments.Run) float64 { return r.L2 }),
		measured("extra units", printed("%.0f"),
			func(r experiments.Run) (float64, bool) { return float64(r.ExtraUnits), r.ExtraUnits > 0 }),
	}
	costColumns = []tableColumn{
		measured("epochs", printed("%.0f"), func(r experiments.Run) (float64, bool) { return float64(r.EpochsRun), r.BatchSize > 0 }),
		measured("seconds", printed("%.3f"), func(r experiments.Run) (float64, bool) { return r.Seconds, r.Seconds > 0 }),
	}
	errorColumns = []tableColumn{
		measured("error", errorText, func(r experiments.Run) (float64, bool) { return r.AutoencoderError, true }),
		measured("SVD error", errorText, func(r experiments.Run) (float64, bool) { return r.SVDError, true }),
		measured("clipped SVD error", errorText, func(r experiments.Run) (float64, bool) { return r.ClippedSVDError, r.ClippedSVDError != 0 }),
		measured("L2 optimum error", errorText, func(r experiments.Run) (float64, bool) {
			return r.Penalized.OptimalError, r.Penalized.L2 > 0
		}),
	}
	distanceColumns = []tableColumn{
		measured("excess", excessText, func(r experiments.Run) (float64, bool) { return r.Excess() }),
		measured("angle°", printed("%.2g"), func(r experiments.Run) (float64, bool) {
			return r.MaxAngleDegrees, len(r.AnglesDegrees) > 0 || r.Active == 0
		}),
		measured("SVD's rank for that error", printed("%.0f"),
			func(r experiments.Run) (float64, bool) { return pointed(r.EqualSVDRank) }),
		measured("dead units", printed("%.0f"), func(r experiments.Run) (float64, bool) { return pointed(r.DeadUnits) }),
	}
	heldOutColumns = []tableColumn{
		measured("held-out error", errorText,
			func(r experiments.Run) (float64, bool) { return r.HeldOut.AutoencoderError, r.HeldOut.Rows > 0 }),
		measured("held-out SVD error", errorText,
			func(r experiments.Run) (float64, bool) { return r.HeldOut.SVDError, r.HeldOut.Rows > 0 }),
	}
	// lossColumns are on the held-out rows, if there are any.
	lossColumns = []tableColumn{
		measured("loss a row", printed("%.6g"),
			func(r experiments.Run) (float64, bool) { return judgedLosses(r).Autoencoder, hasLoss(r) }),
		measured("SVD's loss", printed("%.6g"), func(r experiments.Run) (float64, bool) {
			return judgedLosses(r).SVD, hasLoss(r) && !math.IsNaN(r.Result.Loss.SVD)
		}),
		measured("means' loss", printed("%.6g"), func(r experiments.Run) (float64, bool) {
			return judgedLosses(r).Means, hasLoss(r) && !math.IsNaN(r.Result.Loss.Means)
		}),
	}
	classColumns = []tableColumn{
		measured("class accuracy", printed("%.4f"),
			func(r experiments.Run) (float64, bool) { return r.Classes.Autoencoder, r.Classes.Metric != "" }),
		measured("SVD's accuracy", printed("%.4f"),
			func(r experiments.Run) (float64, bool) { return r.Classes.SVD, r.Classes.Metric != "" }),
	}
	nameColumn         = tableColumn{"run", func(g group) string { return g.name }}
	heldOutRatioColumn = measured("held-out error / SVD's", printed("%.4f"), func(r experiments.Run) (float64, bool) {
		return r.HeldOut.AutoencoderError / r.HeldOut.SVDError, r.HeldOut.SVDError > 0
	})
)

// Table returns the runs for people to read: a row of names, then a row for each run or, where runs differ only in
// their seed, for all of those. Under another loss than the squared error it has that loss, on any held-out rows.
// Columns that no run has a value in are left out.
func Table(c *experiments.Comparison) [][]string {
	groups := groupsOf(c)
	var measures []tableColumn
	switch {
	case slices.ContainsFunc(c.Runs,
		func(r experiments.Run) bool { return !r.Diverged() && hasLoss(r) && !math.IsNaN(r.Result.Loss.SVD) }):
		measures = lossColumns
	case len(groups) < len(c.Runs): // the ranges take the room of the errors, which the excess implies
		measures = slices.Concat(distanceColumns, []tableColumn{heldOutRatioColumn})
	default:
		measures = slices.Concat(errorColumns, distanceColumns, heldOutColumns)
	}
	return tabulate(groups, settingColumns, costColumns, measures, classColumns, []tableColumn{verdictColumn(c)})
}

func tabulate(groups []group, columns ...[]tableColumn) [][]string {
	rows := make([][]string, 1+len(groups))
	for _, column := range slices.Concat(columns...) {
		if !slices.ContainsFunc(groups,
			func(g group) bool { return column.value(g) != "" && column.value(g) != string(model.Linear) }) {
			continue
		}
		rows[0] = append(rows[0], column.name)
		for i, g := range groups {
			rows[1+i] = append(rows[1+i], cmp.Or(column.value(g), "-"))
		}
	}
	return rows
}

func verdictColumn(c *experiments.Comparison) tableColumn {
	return tableColumn{"verdict", func(g group) string {
		if len(g.runs) == 1 {
			run := g.runs[0]
			hasRival := slices.ContainsFunc(c.Runs,
				func(r experiments.Run) bool { return r.Equivalent && !r.Fastest && r.Rank == run.Rank })
			return shortVerdict(run) + when(run.Fastest && hasRival, func() string { return ", fastest" })
		}
		counts := map[string]int{}
		for _, r := range g.runs {
			counts[shortVerdict(r)]++
		}
		if counts["equivalent"]+counts["not equivalent"] == len(g.runs) {
			return fmt.Sprintf("%d of %d equivalent", counts["equivalent"], len(g.runs))
		}
		var parts []string
		for _, verdict := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, fmt.Sprintf("%d of %d %s", counts[verdict], len(g.runs), verdict))
		}
		return strings.Join(parts, ", ")
	}}
}

func shortVerdict(r experiments.Run) string {
	switch {
	case r.Diverged():
		return "diverged"
	case r.Undecided, !r.AimsAtSVD() && math.IsNaN(r.AutoencoderError+r.SVDError):
		return "unknown"
	case r.Overfitted():
		return "overfitted"
	case !r.AimsAtSVD() && r.Beats():
		return "beats the SVD"
	case !r.AimsAtSVD():
		return "does not beat the SVD"
	case r.Equivalent:
		return "equivalent"
	}
	return "not equivalent"
}
