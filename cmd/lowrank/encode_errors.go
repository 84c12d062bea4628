package main

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/model"
)

// writeErrors scores each row.
func (c *encodeCommand) writeErrors(ctx context.Context, network *model.Autoencoder, m *data.Matrix, unknown mismatch) error {
	if network.Spread == nil || network.Spread.Limit == 0 {
		c.notice("the model does not hold what is usual for its rows, so these are scored against each other")
		if err := network.Calibrate(ctx, m); err != nil {
			return err
		}
	}
	misfits, err := network.Misfits(ctx, m)
	if err != nil {
		return err
	}
	rowLabels, _ := m.Labels()
	names := label.All(rowLabels, len(misfits))
	columns := errorColumns(misfits, names, network.ColumnLabels)
	if err := writeColumns(c.output, columns, true); err != nil {
		return err
	}
	if _, width := m.Dims(); network.Form().Plain && network.Rank() >= width {
		c.notice("the model has a unit for every column, so it rebuilds any row and these errors say nothing; " +
			"train it with a lower --rank, or --rank auto")
	}
	result := encodeResult{written: written{c.output, len(misfits), len(columns)}, mismatch: unknown, Limit: network.Spread.Limit}
	result.HighLeverage = highLeverage(misfits, network.Rank(), rowLabels)
	for i, misfit := range misfits {
		if misfit.Odd {
			result.Odd = append(result.Odd, oddRow{names[i], i + 1, misfit.Score, columns[2].Texts[i]})
		}
	}
	slices.SortStableFunc(result.Odd, func(a, b oddRow) int { return cmp.Compare(b.Score, a.Score) })

	var text facts
	worst := indices.Descending(columns[1].Numbers)[0]
	text.add("saved", "%s, %d rows", c.output, len(misfits))
	text.add("largest error", "row %s, with %.6g", names[worst], misfits[worst].Loss)
	text.add("odd rows", "%d, with a score above %.4g", len(result.Odd), result.Limit)
	unnamed := slices.DeleteFunc(slices.Clone(result.HighLeverage), func(name string) bool {
		return slices.ContainsFunc(result.Odd, func(row oddRow) bool { return row.Label == name })
	})
	if len(unnamed) > 0 {
		text.add("high leverage", "row %s: far out along the model's own axes, so odd whatever the score", label.AndMore(unnamed[0], len(unnamed)))
	}
	unknown.describe(&text)
	return show(c.app, result, text.String(), oddTable(result.Odd))
}

type oddRow struct {
	Label       string  `json:"label"`
	Number      int     `json:"number"`
	Score       float64 `json:"score"`
	WorstColumn string  `json:"worst_column"`
}

func oddTable(odd []oddRow) string {
	const mostShown = 10
	if odd == nil {
		return ""
	}
	rows := [][]string{{"odd row", "number", "score", "worst column"}}
	for _, row := range odd[:min(len(odd), mostShown)] {
		rows = append(rows, []string{row.Label, strconv.Itoa(row.Number), label.Figure(row.Score, 4), row.WorstColumn})
	}
	return table(rows)
}

func errorColumns(misfits []model.Misfit, names, columnLabels []string) []output.Column {
	numbers := func(name string, value func(m model.Misfit) float64) output.Column {
		c := output.Column{Name: name}
		for _, m := range misfits {
			c.Numbers = append(c.Numbers, value(m))
		}
		return c
	}
	blamed := make([]string, len(misfits))
	for i, m := range misfits {
		if m.WorstColumn >= 0 {
			blamed[i] = label.At(columnLabels, m.WorstColumn)
		}
	}
	return []output.Column{
		{Name: "row", Texts: names},
		numbers("error", func(m model.Misfit) float64 { return m.Loss }),
		{Name: "worst_column", Texts: blamed},
		numbers("distance", func(m model.Misfit) float64 { return m.Distance }),
		numbers("score", func(m model.Misfit) float64 { return m.Score }),
		numbers("odd", func(m model.Misfit) float64 { return map[bool]float64{true: 1}[m.Odd] }),
	}
}

// highLeverage names the rows that have half a component to themselves, or that lie twice as far out as the furthest of
// as many normal rows would, by Laurent and Massart's bound on a chi-square. The highest comes first.
func highLeverage(misfits []model.Misfit, rank int, labels []string) (names []string) {
	leverages := make([]float64, len(misfits))
	for i, misfit := range misfits {
		leverages[i] = misfit.Leverage
	}
	k, tail := float64(rank), math.Log(float64(len(misfits)))
	furthest := stat.Mean(leverages, nil) / k * (k + 2*math.Sqrt(k*tail) + 2*tail)
	for _, i := range indices.Descending(leverages) {
		if leverages[i] > min(0.5, 2*furthest) {
			names = append(names, label.At(labels, i))
		}
	}
	return names
}
