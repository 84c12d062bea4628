package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/model"
)

// tableColumn is shown if some run has a value in it.
type tableColumn struct {
	name  string
	value func(r experiments.Run) string
}

func judged(value func(r experiments.Run) string) func(experiments.Run) string {
	return func(r experiments.Run) string {
		if r.Diverged() {
			return ""
		}
		return value(r)
	}
}

func errorText(value float64) string { return label.Figure(value, 8) }

func when(condition bool, text func() string) string {
	if !condition {
		return ""
	}
	return text()
}

var tableColumns = []tableColumn{
	{"rank", func(r experiments.Run) string { return strconv.Itoa(r.Rank) }},
	{"activation", func(r experiments.Run) string { return string(r.Activation) }},
	{"optimizer", func(r experiments.Run) string { return r.Optimizer }},
	{"batch", func(r experiments.Run) string {
		return when(r.BatchSize > 0, func() string { return strconv.Itoa(r.BatchSize) })
	}},
	{"rate", func(r experiments.Run) string {
		return when(r.LearningRate > 0, func() string { return fmt.Sprintf("%.3g", r.LearningRate) })
	}},
	{"extra units", func(r experiments.Run) string {
		return when(r.ExtraUnits > 0, func() string { return strconv.Itoa(r.ExtraUnits) })
	}},
	{"epochs", func(r experiments.Run) string {
		return when(r.BatchSize > 0, func() string { return strconv.Itoa(r.Epochs) })
	}},
	{"seconds", func(r experiments.Run) string {
		return when(r.Seconds > 0, func() string { return fmt.Sprintf("%.3f", r.Seconds) })
	}},
	{"error", judged(func(r experiments.Run) string { return errorText(r.AutoencoderError) })},
	{"SVD error", judged(func(r experiments.Run) string { return errorText(r.SVDError) })},
	{"clipped SVD error", judged(func(r experiments.Run) string {
		return when(r.ClippedSVDError != nil, func() string { return errorText(*r.ClippedSVDError) })
	})},
	{"L2 optimum error", judged(func(r experiments.Run) string {
		return when(r.Penalized != nil, func() string { return errorText(r.Penalized.OptimalError) })
	})},
	{"excess", judged(func(r experiments.Run) string {
		excess, defined := r.Excess()
		if math.Abs(excess) > 0.01 {
			return fmt.Sprintf("%.3g", excess)
		}
		return when(defined, func() string { return fmt.Sprintf("%.1e", excess) })
	})},
	{"angle°", judged(func(r experiments.Run) string { return fmt.Sprintf("%.2g", r.MaxAngleDegrees) })},
	{"held-out error", func(r experiments.Run) string {
		return when(r.HeldOut != nil && !r.Diverged(), func() string { return errorText(r.HeldOut.AutoencoderError) })
	}},
	{"held-out SVD error", func(r experiments.Run) string {
		return when(r.HeldOut != nil && !r.Diverged(), func() string { return errorText(r.HeldOut.SVDError) })
	}},
}

// Table returns the runs for people to read: a row of names, then a row for each run.
// Columns that no run has a value in are left out.
func Table(c *experiments.Comparison) [][]string {
	rows := make([][]string, 1+len(c.Runs))
	for _, column := range append(slices.Clip(tableColumns), tableColumn{"verdict", func(r experiments.Run) string { return shortVerdict(r, len(c.Runs)) }}) {
		if !slices.ContainsFunc(c.Runs, func(r experiments.Run) bool { return column.value(r) != "" && column.value(r) != string(model.Linear) }) {
			continue
		}
		rows[0] = append(rows[0], column.name)
		for i, r := range c.Runs {
			rows[1+i] = append(rows[1+i], cmp.Or(column.value(r), "-"))
		}
	}
	return rows
}

func shortVerdict(r experiments.Run, runs int) string {
	switch {
	case r.Diverged():
		return "diverged"
	case r.Undecided, r.Activation != model.Linear && math.IsNaN(r.AutoencoderError+r.SVDError):
		return "unknown"
	case r.Activation != model.Linear && r.AutoencoderError < r.SVDError:
		return "below the SVD"
	case r.Activation != model.Linear:
		return "not below the SVD"
	case r.Fastest && runs > 1:
		return "equivalent, fastest"
	case r.Equivalent:
		return "equivalent"
	}
	return "not equivalent"
}
