package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// A gross cell, such as a mistyped one, takes a component for itself, and its error hides those of all others.
// It lies that many robust standard deviations from its column's median, and that many times as far as its row's usual cell.
const grossDeviations = 6

// spread is a column's median, and its robust standard deviation.
type spread struct{ median, deviation float64 }

func (c *crossValidation) dropGrossCells(onNotice func(string)) error {
	if cmp.Or(c.settings.Weighting, data.Raw) != data.Raw { // the others are for counts, which may be of any size
		return nil
	}
	mended, notice, err := withoutGrossCells(c.x)
	if notice != "" && onNotice != nil {
		onNotice(notice)
	}
	err = processes.Of(c.x).Agree(err)
	c.x = mended
	return err
}

// withoutGrossCells returns a table without the rows that have any, and a sentence that names the worst. If that would cost many
// rows, the medians take those cells' places. A mostly empty matrix has none.
func withoutGrossCells(x *data.Matrix) (mended *data.Matrix, notice string, err error) {
	const leastRows, leastColumns = 20, 3
	rows, columns := x.Dims()
	if rows < leastRows || columns < leastColumns || 2*x.NonZeros() < rows*columns {
		return x, "", nil
	}
	spreads, err := spreadsOf(x)
	if err != nil {
		return nil, "", err
	}
	rowLabels, columnLabels := x.Labels()
	count, farthest, worst, clean := 0, 0.0, "", []int(nil)
	err = x.EachRow(func(i int, columns []int32, values []float64) {
		before := count
		eachGrossCell(spreads, columns, values, func(p int, distance float64) {
			if count++; distance > farthest {
				farthest = distance
				worst = fmt.Sprintf("row %s, column %s is %.8g, where %.3g is usual",
					label.At(rowLabels, i), label.At(columnLabels, int(columns[p])), values[p], spreads[columns[p]].median)
			}
		})
		if count == before {
			clean = append(clean, i)
		}
	})
	if err != nil || count == 0 {
		return x, "", err
	}
	if 4*len(clean) >= 3*rows {
		mended, err = x.SelectRows(clean)
	} else {
		mended, err = x.Map(func(_ int, columns []int32, values []float64) {
			eachGrossCell(spreads, columns, values, func(p int, _ float64) { values[p] = spreads[columns[p]].median })
		})
	}
	if count > 1 {
		return mended, fmt.Sprintf("%d cells are far out, and do not count in choosing the rank, but do in training; %s", count, worst), err
	}
	return mended, worst + "; it does not count in choosing the rank, but does in training", err
}

func eachGrossCell(spreads []spread, columns []int32, values []float64, visit func(p int, distance float64)) {
	distance := func(p int) float64 {
		s := spreads[columns[p]]
		return math.Abs(values[p]-s.median) / s.deviation
	}
	limit := 0.0
	for p := range values {
		if !(distance(p) > grossDeviations) {
			continue
		}
		if limit == 0 {
			var all []float64
			for q := range values {
				if distance(q) >= 0 {
					all = append(all, distance(q))
				}
			}
			limit = grossDeviations * max(1, median(all)/normalQuartile)
		}
		if distance(p) > limit {
			visit(p, distance(p))
		}
	}
}

const normalQuartile = 0.6745

// spreadsOf looks at some of the rows. The deviation is read from far out in the tails, so that a skewed column's are not gross.
// It is NaN where half of the cells are equal.
func spreadsOf(x *data.Matrix) ([]spread, error) {
	const leastRows, mostRows, mostCells = 20, 400, 1 << 20
	rows, columns := x.Dims()
	sample, err := x.Gather(indices.Spread(rows, max(leastRows, min(mostRows, mostCells/columns))))
	if err != nil {
		return nil, err
	}
	cells := make([]float64, columns*sample.Rows) // column by column
	for i := range sample.Rows {
		places, values := sample.Row(i)
		for p, j := range places {
			cells[int(j)*sample.Rows+i] = values[p]
		}
	}
	var spreads []spread
	for column := range slices.Chunk(cells, sample.Rows) {
		known := slices.DeleteFunc(column, math.IsNaN)
		s := spread{median(known), math.NaN()}
		for i, v := range known {
			known[i] = math.Abs(v - s.median)
		}
		if median(known) > 0 {
			s.deviation = known[(len(known)-1)*19/20] / 1.96
		}
		spreads = append(spreads, s)
	}
	return spreads, nil
}

// median sorts the values, and is NaN of none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}
