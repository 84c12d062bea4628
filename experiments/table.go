package experiments

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/model"
)

// tableColumn is shown if some run has a value in it.
type tableColumn struct {
	name  string
	value func(r Run) string
}

func judged(value func(r Run) string) func(Run) string {
	return func(r Run) string {
		if r.Result == nil {
			return ""
		}
		return value(r)
	}
}

func errorText(value float64) string { return strconv.FormatFloat(value, 'g', 8, 64) }

func when(condition bool, text func() string) string {
	if !condition {
		return ""
	}
	return text()
}

var tableColumns = []tableColumn{
	{"rank", func(r Run) string { return strconv.Itoa(r.Rank) }},
	{"activation", func(r Run) string { return string(r.Activation) }},
	{"optimizer", func(r Run) string {
		if r.Optimizer == "newton" && r.Activation != model.Linear {
			return "newton+adam"
		}
		return r.Optimizer
	}},
	{"batch", func(r Run) string { return when(r.BatchSize > 0, func() string { return strconv.Itoa(r.BatchSize) }) }},
	{"rate", func(r Run) string {
		return when(r.LearningRate > 0, func() string { return fmt.Sprintf("%.3g", r.LearningRate) })
	}},
	{"extra units", func(r Run) string { return when(r.ExtraUnits > 0, func() string { return strconv.Itoa(r.ExtraUnits) }) }},
	{"epochs", func(r Run) string { return when(r.BatchSize > 0, func() string { return strconv.Itoa(r.Epochs) }) }},
	{"seconds", func(r Run) string {
		return when(r.Seconds > 0, func() string { return fmt.Sprintf("%.3f", r.Seconds) })
	}},
	{"error", judged(func(r Run) string { return errorText(r.AutoencoderError) })},
	{"SVD error", judged(func(r Run) string { return errorText(r.SVDError) })},
	{"clipped SVD error", judged(func(r Run) string {
		return when(r.ClippedSVDError != nil, func() string { return errorText(*r.ClippedSVDError) })
	})},
	{"L2 optimum error", judged(func(r Run) string {
		return when(r.Penalized != nil, func() string { return errorText(r.Penalized.OptimalError) })
	})},
	{"excess", judged(func(r Run) string {
		excess, defined := r.Excess()
		if math.Abs(excess) > 0.01 {
			return fmt.Sprintf("%.3g", excess)
		}
		return when(defined, func() string { return fmt.Sprintf("%.1e", excess) })
	})},
	{"angle°", judged(func(r Run) string { return fmt.Sprintf("%.2g", r.MaxAngleDegrees) })},
	{"held-out error", func(r Run) string {
		return when(r.HeldOut != nil, func() string { return errorText(r.HeldOut.AutoencoderError) })
	}},
	{"held-out SVD error", func(r Run) string {
		return when(r.HeldOut != nil, func() string { return errorText(r.HeldOut.SVDError) })
	}},
}

// Table returns the runs for people to read: a row of names, then a row for each run.
// Columns that no run has a value in are left out.
func (c *Comparison) Table() [][]string {
	rows := make([][]string, 1+len(c.Runs))
	for _, column := range append(slices.Clip(tableColumns), tableColumn{"verdict", c.shortVerdict}) {
		if !slices.ContainsFunc(c.Runs, func(r Run) bool { return column.value(r) != "" && column.value(r) != string(model.Linear) }) {
			continue
		}
		rows[0] = append(rows[0], column.name)
		for i, r := range c.Runs {
			rows[1+i] = append(rows[1+i], cmp.Or(column.value(r), "-"))
		}
	}
	return rows
}

func (c *Comparison) shortVerdict(r Run) string {
	switch {
	case r.Result == nil:
		return "diverged"
	case r.Activation != model.Linear && r.AutoencoderError < r.SVDError:
		return "below the SVD"
	case r.Activation != model.Linear:
		return "not below the SVD"
	case r.Fastest && len(c.Runs) > 1:
		return "equivalent, fastest"
	case r.Equivalent:
		return "equivalent"
	}
	return "not equivalent"
}

// Summary says in a few sentences how the clusters were found, how well they fit, and what was empty.
func (c *Coclusters) Summary() string {
	text := fmt.Sprintf("%d row clusters by %d column clusters, grouped by %s. The error of A P Q is %s, or %.4g of the squared norm.",
		len(c.TopRows), len(c.TopColumns), c.Criterion, errorText(c.Error), c.Error/c.SquaredNorm)
	rowLabels, columnLabels := c.Weighted.Labels()
	return text + emptyNote("rows", c.RowClusters, rowLabels) + emptyNote("columns", c.ColumnClusters, columnLabels)
}

func emptyNote(side string, clusters []int, labels []string) string {
	const named = 10
	var empty []string
	for member, c := range clusters {
		if c < 0 {
			empty = append(empty, labelOf(labels, member))
		}
	}
	if len(empty) > named {
		empty = append(empty[:named], fmt.Sprintf("and %d more", len(empty)-named))
	}
	return when(len(empty) > 0, func() string { return fmt.Sprintf(" Empty %s, in no cluster: %s.", side, strings.Join(empty, ", ")) })
}

// Tables returns the clusters and P for people to read, each under a row of names.
func (c *Coclusters) Tables() (rows, columns, matching [][]string) {
	matching = [][]string{{"P"}}
	for l := range c.TopColumns {
		matching[0] = append(matching[0], strconv.Itoa(l))
	}
	for k, means := range c.Matching {
		row := []string{strconv.Itoa(k)}
		for _, mean := range means {
			row = append(row, strconv.FormatFloat(mean, 'g', 4, 64))
		}
		matching = append(matching, row)
	}
	return clusterTable("row", c.RowClusters, c.TopRows), clusterTable("column", c.ColumnClusters, c.TopColumns), matching
}

func clusterTable(side string, clusters []int, top [][]string) [][]string {
	sizes := map[int]int{}
	for _, c := range clusters {
		sizes[c]++
	}
	table := [][]string{{side + " cluster", "size", "heaviest " + side + "s"}}
	for c, labels := range top {
		table = append(table, []string{strconv.Itoa(c), strconv.Itoa(sizes[c]), strings.Join(labels, ", ")})
	}
	return table
}
