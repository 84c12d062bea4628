package recommend

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/ranking"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/shortlist"
)

// Requests are many rows to recommend for.
type Requests struct {
	// Matrix has their entries. Its columns are matched to the network's by label.
	Matrix *data.Matrix
	// Seen, if not nil, has the same rows with all that they have seen, such as entries too low to count as liked.
	// In a partial one, a zero is seen too.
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
		aligned, _, err := ranking.Align(r.network, x)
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

// aligned gives use the rows in the recommender's columns.
func (r *Recommender) aligned(rows Requests, use func(ranking.Rows) error) error {
	x, err := r.align(rows.Matrix)
	if err != nil {
		return err
	}
	defer batch.CloseCopy(x, rows.Matrix)
	if rows.Seen == nil {
		return use(ranking.Rows{Entries: x, Seen: x})
	}
	seen, err := r.align(rows.Seen)
	if err != nil {
		return err
	}
	defer batch.CloseCopy(seen, rows.Seen)
	return use(ranking.Rows{Entries: x, Seen: seen})
}

// Each visits the n best columns of every row, in the order of the rows, and stops at visit's first error.
// It holds the lists of some thousand rows at a time.
func (r *Recommender) Each(ctx context.Context, rows Requests, n int, visit func(i int, top []Item) error) error {
	return r.aligned(rows, func(rows ranking.Rows) error {
		return r.ranker.Each(ctx, rows, n, func(i int, top []shortlist.Pick) error { return visit(i, r.items(top)) })
	})
}
