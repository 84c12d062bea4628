package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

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

// errorText has four digits, and no exponent unless it needs many zeros.
func errorText(value float64) string {
	if size := math.Abs(value); size >= 1e4 && size < 1e7 {
		rounded, _ := strconv.ParseFloat(label.Figure(value, 4), 64) // it is a number
		return fmt.Sprintf("%.0f", rounded)
	}
	return label.Figure(value, 4)
}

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

// measured shows the mean of a figure over the finished runs that have it.
func measured(name string, text func(float64) string, figure func(r experiments.Run) (float64, bool)) tableColumn {
	return tableColumn{name, func(g group) string {
		runs := slices.DeleteFunc(slices.Clone(g.finished), func(r experiments.Run) bool { _, has := figure(r); return !has })
		if len(runs) == 0 {
			return ""
		}
		mean := 0.0
		for _, r := range runs {
			value, _ := figure(r)
			mean += value / float64(len(runs))
		}
		return text(mean)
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

var settingColumns = []tableColumn{
	setting("rank", func(r experiments.Run) int { return r.Rank }),
	setting("active", func(r experiments.Run) int { return r.Active }),
	setting("layers", func(r experiments.Run) string { return label.Sizes(r.Layers) }),
	setting("activation", func(r experiments.Run) model.Activation { return r.Activation }),
	setting("beta", func(r experiments.Run) float64 { return r.Beta }),
	setting("noise", func(r experiments.Run) float64 { return r.Noise }),
	setting("start", func(r experiments.Run) string { return r.Start }),
	// The rest show only where they were asked for, since their defaults follow from those above.
	setting("optimizer", func(r experiments.Run) model.Optimizer { return r.Settings.Optimizer }),
	setting("batch", func(r experiments.Run) int { return r.Settings.BatchSize }),
	setting("max epochs", func(r experiments.Run) int { return r.Settings.Epochs }),
	setting("rate", func(r experiments.Run) float64 { return r.Settings.LearningRate }),
	setting("schedule", func(r experiments.Run) string { return r.Settings.Schedule }),
	setting("variance reduction", func(r experiments.Run) string {
		return when(r.Settings.VarianceReduction != nil && reducesVariance(r), func() string { return "on" })
	}),
	setting("init scale", func(r experiments.Run) float64 { return r.Settings.InitScale }),
	setting("dropout", dropout),
	setting("L2", func(r experiments.Run) float64 { return r.L2 }),
	setting("extra units", func(r experiments.Run) string {
		return when(r.Settings.ExtraUnits != 0, func() string { return fmt.Sprint(r.ExtraUnits) })
	}),
}

// varying returns the settings in which the groups differ. Of those that follow from the layers alone, it has none.
func varying(groups []group) (columns []tableColumn) {
	for _, column := range settingColumns {
		values := map[string]bool{}
		for _, g := range groups {
			if value := column.value(g); value != "" || column.name != "start" {
				values[value] = true
			}
		}
		if len(values) > 1 {
			columns = append(columns, column)
		}
	}
	if columns == nil {
		return []tableColumn{settingColumns[0], setting("optimizer", func(r experiments.Run) model.Optimizer { return r.Optimizer })}
	}
	return columns
}

// figureColumns are on the held-out rows if there are any. The errors are means for a cell.
func figureColumns(c *experiments.Comparison) []tableColumn {
	type run = experiments.Run
	rows, cells := "", float64(c.Matrix.Rows)*float64(c.Matrix.Columns)
	errors := func(r run) (own, svd float64) { return r.AutoencoderError, r.SVDError }
	if c.HeldOut != nil {
		rows, errors = "held-out ", func(r run) (own, svd float64) { return r.HeldOut.AutoencoderError, r.HeldOut.SVDError }
		for _, r := range c.Runs {
			cells = cmp.Or(float64(r.HeldOut.Rows)*float64(c.Matrix.Columns)-float64(c.HeldOut.Unknown()), cells)
			if r.HeldOut.Rows > 0 {
				break
			}
		}
	}
	byLoss := func(r run) bool { return hasLoss(r) && !math.IsNaN(r.Result.Loss.SVD) }
	return []tableColumn{
		measured("epochs", printed("%.0f"), func(r run) (float64, bool) { return float64(r.EpochsRun), r.BatchSize > 0 && !chosen(r) }),
		measured("kept epoch", printed("%.0f"), func(r run) (float64, bool) { return float64(r.Validated.Epoch), chosen(r) }),
		measured("seconds", printed("%.3f"), func(r run) (float64, bool) { return r.Seconds, r.Seconds > 0 }),
		measured(rows+"error", errorText, func(r run) (float64, bool) { own, _ := errors(r); return own / cells, !byLoss(r) }),
		measured(rows+"loss a row", errorText, func(r run) (float64, bool) { return judgedLosses(r).Autoencoder, hasLoss(r) }),
		measured("PCA's", errorText, func(r run) (float64, bool) { return judgedLosses(r).SVD, r.Form().Gaussian }),
		measured("/ SVD's", printed("%.3f"), func(r run) (float64, bool) {
			own, svd := errors(r)
			if byLoss(r) {
				own, svd = judgedLosses(r).Autoencoder, judgedLosses(r).SVD
			}
			return own / svd, svd > 0 && !r.Variational
		}),
		measured("excess", excessText, func(r run) (float64, bool) { excess, has := r.Excess(); return excess, has && r.AimsAtSVD() }),
		measured("angle°", printed("%.2g"), func(r run) (float64, bool) { return r.MaxAngleDegrees, r.AimsAtSVD() }),
		measured("SVD's rank for that error", printed("%.0f"), func(r run) (float64, bool) { return pointed(r.EqualSVDRank) }),
		measured("dead units", printed("%.0f"), func(r run) (float64, bool) { return pointed(r.DeadUnits) }),
		measured("collapsed units", printed("%.4g"), func(r run) (float64, bool) { return pointed(r.CollapsedUnits) }),
		measured("class accuracy", printed("%.3f"), func(r run) (float64, bool) { return r.Classes.Autoencoder, r.Classes.Metric != "" }),
		measured("SVD's", printed("%.3f"), func(r run) (float64, bool) { return r.Classes.SVD, r.Classes.Metric != "" }),
	}
}

// chosen reports whether validation rows chose the run's epoch.
func chosen(r experiments.Run) bool { return r.Validated.Rows > 0 && !r.AimsAtSVD() }

func standingColumn(groups []group) tableColumn {
	return tableColumn{"behind the best", func(g group) string {
		r := g.runs[0]
		hasRivals := slices.ContainsFunc(groups, func(o group) bool { return o.runs[0].Group != r.Group && o.runs[0].SVDRank() == r.SVDRank() })
		s, text := r.Standing, ""
		switch {
		case !hasRivals || g.finished == nil:
			return ""
		case s.Best:
			return "best"
		case math.Abs(s.Behind) >= 5e-4:
			text = fmt.Sprintf("%+.1f%%", 100*s.Behind) + when(s.Margin >= 5e-4, func() string { return fmt.Sprintf(" ± %.1f", 100*s.Margin) })
		case !s.Tied:
			text = fmt.Sprintf("%+.0e", s.Behind)
		}
		return strings.TrimSpace(text + when(s.Tied, func() string { return " tie" }))
	}}
}

// Table returns the runs for people to read: a row of names, then a row for each run or, where runs differ only in
// their seed, for their mean. It has the settings that vary, and as many figures as fit 120 columns.
func Table(c *experiments.Comparison) [][]string {
	const mostWidth = 120
	groups := groupsOf(c)
	rows := tabulate(groups, varying(groups), figureColumns(c), []tableColumn{standingColumn(groups), verdictColumn()})
	for _, name := range []string{"angle°", "dead units", "epochs", "excess", "kept epoch", "verdict", "seconds"} {
		if at := slices.Index(rows[0], name); at >= 0 && widthOf(rows) > mostWidth {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], at, at+1)
			}
		}
	}
	return rows
}

func widthOf(rows [][]string) (width int) {
	const gap = 2
	for j := range rows[0] {
		widest := slices.MaxFunc(rows, func(a, b []string) int { return utf8.RuneCountInString(a[j]) - utf8.RuneCountInString(b[j]) })
		width += utf8.RuneCountInString(widest[j]) + gap
	}
	return width - gap
}

func tabulate(groups []group, columns ...[]tableColumn) [][]string {
	rows := make([][]string, 1+len(groups))
	for _, column := range slices.Concat(columns...) {
		if !slices.ContainsFunc(groups,
			func(g group) bool { return column.value(g) != "" }) {
			continue
		}
		rows[0] = append(rows[0], column.name)
		for i, g := range groups {
			rows[1+i] = append(rows[1+i], cmp.Or(column.value(g), "-"))
		}
	}
	return rows
}

func verdictColumn() tableColumn {
	return tableColumn{"verdict", func(g group) string {
		if len(g.runs) == 1 {
			return shortVerdict(g.runs[0])
		}
		counts := map[string]int{}
		for _, r := range g.runs {
			counts[shortVerdict(r)]++
		}
		if counts["equivalent"]+counts["not equivalent"] == len(g.runs) {
			return fmt.Sprintf("%d of %d equivalent", counts["equivalent"], len(g.runs))
		}
		if len(counts) == 1 {
			return shortVerdict(g.runs[0])
		}
		var parts []string
		for _, verdict := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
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
	case r.Variational && !r.Form().Gaussian:
		return ""
	case chosen(r) && r.Validated.Epoch == 0:
		return "kept the linear start"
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
