package ranking

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/internal/plumbing/shortlist"
)

// Rows are many rows to list for, in the ranker's columns.
type Rows struct {
	Entries *data.Matrix
	// Seen has the same rows with all that they are not to be offered. It may be Entries.
	Seen *data.Matrix
}

// Visitor is given a row's list, best first, which holds only during the call.
type Visitor func(i int, top []shortlist.Pick) error

// Each visits the n best columns of every row, in the order of the rows, and stops at visit's first error.
func (r *Ranker) Each(ctx context.Context, rows Rows, n int, visit Visitor) error {
	return r.each(ctx, rows, n, func() float64 { return math.Inf(-1) }, visit)
}

// each holds the lists of some thousand rows at a time. Before each such step it asks for the least score of interest.
func (r *Ranker) each(ctx context.Context, rows Rows, n int, least func() float64, visit Visitor) error {
	const mostInAGroup, groupCells, mostGroups, heldPicks = 128, 1 << 23, 32, 1 << 21
	group := min(mostInAGroup, max(6, groupCells/r.columns))
	step := group * max(2, min(mostGroups, heldPicks/group/max(1, min(n, r.columns), r.columns/128)))
	count, _ := rows.Entries.Dims()
	held := make([]*Row, min(step, count))
	for i := range held {
		held[i] = &Row{}
	}
	for first := 0; first < count; first += step {
		held = held[:min(step, count-first)]
		if err := r.load(held, rows, first); err != nil {
			return err
		}
		floor, failures := least(), make([]error, 1+len(held)/group)
		parallel.Ranges(len(held), group, func(from, to int) {
			if ctx.Err() == nil {
				failures[from/group] = r.search(ctx, held[from:to], n, floor)
			}
		})
		if err := cmp.Or(ctx.Err(), cmp.Or(failures...)); err != nil {
			return err
		}
		for i, q := range held {
			if err := cmp.Or(ctx.Err(), visit(first+i, q.best.Sorted())); err != nil {
				return err
			}
		}
	}
	return nil
}

// load gives the searches the rows from first on.
func (r *Ranker) load(searches []*Row, rows Rows, first int) error {
	numbers := indices.Range(first, first+len(searches))
	entries, err := rows.Entries.Gather(numbers)
	if err != nil {
		return err
	}
	seen, err := rows.Seen.Gather(numbers)
	if err != nil {
		return err
	}
	var spare []float64
	for i, q := range searches {
		q.Columns, q.Values = stored(q.Columns, q.Values, entries, i, rows.Entries.Partial())
		q.Seen, spare = stored(q.Seen, spare, seen, i, rows.Seen.Partial())
		if p := slices.IndexFunc(q.Values, r.Refuses); p >= 0 {
			rowLabels, columnLabels := rows.Entries.Labels()
			return fault.Errorf(data.ErrValues, "the model's %s weighting needs counts, but row %s has a negative entry in column %s",
				r.fitted.Transform.Weighting, label.At(rowLabels, first+i), label.At(columnLabels, int(q.Columns[p])))
		}
	}
	return nil
}

// stored copies the entries of a row over columns and values. Only in a partial matrix is a zero one.
func stored(columns []int32, values []float64, b data.Block, i int, partial bool) ([]int32, []float64) {
	columns, values = columns[:0], values[:0]
	index, all := b.Row(i)
	for p, v := range all {
		if v != 0 || partial {
			columns, values = append(columns, index[p]), append(values, v)
		}
	}
	return columns, values
}
