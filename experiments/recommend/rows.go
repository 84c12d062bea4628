package recommend

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// Requests are many rows to recommend for.
type Requests struct {
	// Matrix has their entries. Its columns are matched to the network's by label.
	Matrix *data.Matrix
	// Seen, if not nil, has the same rows with all that they have seen, such as entries too low to count as liked.
	Seen *data.Matrix
}

// Select returns the rows with those labels, which are their numbers from 1 if there are none.
// A label that no row has gets an empty one, and is listed in unknown.
func (rows Requests) Select(labels []string) (selected Requests, unknown []string, err error) {
	places := indices.Match(label.Of(rows.Matrix)[0], labels)
	for i, place := range places {
		if place < 0 {
			unknown = append(unknown, labels[i])
		}
	}
	selected, err = rows.at(places, labels)
	return selected, unknown, err
}

// at returns the rows in those places, and an empty one for a place of -1.
func (rows Requests) at(places []int, labels []string) (selected Requests, err error) {
	selected.Matrix, err = selectRows(rows.Matrix, places, labels)
	if err == nil && rows.Seen != nil {
		selected.Seen, err = selectRows(rows.Seen, places, labels)
	}
	return selected, err
}

func selectRows(x *data.Matrix, places []int, labels []string) (*data.Matrix, error) {
	filled := make([]int, len(places))
	for i, place := range places {
		filled[i] = max(place, 0)
	}
	m, err := x.SelectRows(filled)
	if err == nil && slices.Contains(places, -1) {
		m, err = m.Filter(func(i, _ int, _ float64) bool { return places[i] >= 0 })
	}
	if err != nil {
		return nil, err
	}
	_, columnLabels := x.Labels()
	return m.WithLabels(labels, columnLabels)
}

// align gives x the recommender's columns.
func (r *Recommender) align(x *data.Matrix) (*data.Matrix, error) {
	if r.network != nil {
		aligned, _, err := r.network.Align(x)
		return aligned, err
	}
	aligned, _, err := x.Align(r.labels)
	if err != nil {
		return nil, err
	}
	if _, columns := aligned.Dims(); columns != len(r.labels) {
		return nil, fault.Errorf(data.ErrMismatch, "%d columns cannot be matched to %d without labels", columns, len(r.labels))
	}
	return aligned, nil
}

// Each visits the n best columns of every row, in the order of the rows, and stops at visit's first error.
// It holds the lists of some thousand rows at a time.
func (r *Recommender) Each(ctx context.Context, rows Requests, n int, visit func(i int, top []Item) error) error {
	x, err := r.align(rows.Matrix)
	if err != nil {
		return err
	}
	defer batch.CloseCopy(x, rows.Matrix)
	seen := x
	if rows.Seen != nil {
		if seen, err = r.align(rows.Seen); err != nil {
			return err
		}
		defer batch.CloseCopy(seen, rows.Seen)
	}
	const groupRows, heldItems = 128, 1 << 21
	count, _ := x.Dims()
	step := groupRows * max(1, min(32, heldItems/groupRows/max(1, min(n, len(r.popular)))))
	for first := 0; first < count; first += step {
		numbers := indices.Range(first, min(count, first+step))
		entries, err := x.Gather(numbers)
		if err != nil {
			return err
		}
		seenEntries, err := seen.Gather(numbers)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(numbers, func(i int) bool { _, values := entries.Row(i - first); return slices.ContainsFunc(values, r.refuses) }); i >= 0 {
			return fault.Errorf(data.ErrValues, "%s weighting needs counts, but row %d has a negative entry", r.network.Transform.Weighting, first+i+1)
		}
		tops := make([][]Item, len(numbers))
		parallel.Ranges(len(tops), groupRows, func(from, to int) {
			if ctx.Err() == nil {
				r.answerGroup(tops[from:to], entries, seenEntries, from, n)
			}
		})
		for i, top := range tops {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(first+i, top); err != nil {
				return err
			}
		}
	}
	return nil
}

// answerGroup searches for some rows at once, so that each part of the items is one dense product.
func (r *Recommender) answerGroup(tops [][]Item, entries, seen data.Block, first, n int) {
	const partItems = 192
	requests, codes := make([]request, len(tops)), kernel.NewDense[float32](r.items.Cols, len(tops))
	least := slices.Repeat([]float32{math.MaxFloat32}, len(tops))
	for i := range requests {
		q := &requests[i]
		q.columns, q.values = stored(entries, first+i)
		if columns, _ := stored(seen, first+i); r.begin(q, columns, n) {
			for u, v := range q.unit {
				codes.Row(u)[i] = v
			}
			least[i] = q.least
		}
	}
	scores := kernel.NewDense[float32](partItems, len(tops))
	for from := 0; from < r.items.Rows && r.lengths[from] >= slices.Min(least); from += partItems {
		part := scores.RowRange(0, min(partItems, r.items.Rows-from))
		kernel.Gemm(part, 1, r.items.RowRange(from, from+part.Rows), codes, 0)
		for p := range part.Rows {
			for i, score := range part.Row(p)[:len(least)] {
				if score >= least[i] {
					requests[i].offerUnseen(r.offered[from+p], score)
					least[i] = requests[i].least
				}
			}
		}
	}
	for i := range requests {
		tops[i] = r.finish(&requests[i])
	}
}

// stored copies the entries of a row that are not zero.
func stored(b data.Block, i int) (columns []int32, values []float64) {
	index, all := b.Row(i)
	for p, v := range all {
		if v != 0 {
			columns, values = append(columns, index[p]), append(values, v)
		}
	}
	return columns, values
}
