// Package ranking lists the best empty cells of a matrix under any network, row by row or over all, and judges such lists.
package ranking

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/shortlist"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
)

// Options say what a list may hold.
type Options struct {
	// Offered marks the columns that may be listed. Nil means all.
	Offered  []bool
	KeepSeen bool
	// Popularity, if not nil, scores the columns for a row that gives the network nothing to go by.
	Popularity []float64
	// Exact asks for scores in float64, where float32 would be quicker.
	Exact bool
}

// Ranker lists the best columns of rows. It is safe for concurrent use.
type Ranker struct {
	fitted   *model.Autoencoder // nil for popularity alone
	scorer   scorer
	keepSeen bool
	columns  int
	offered  []int32
	popular  []shortlist.Pick // of the offered, best first
}

// scorer offers each row's list the columns that are not closed to it. It may pass over those that cannot enter.
type scorer interface {
	score(ctx context.Context, rows []*Row) error
}

// New prepares a valid network or, if that is nil, the popularity alone.
func New(fitted *model.Autoencoder, o Options) *Ranker {
	r := &Ranker{fitted: fitted, keepSeen: o.KeepSeen, columns: len(o.Popularity)}
	if fitted != nil {
		_, r.columns = fitted.Decoder.Dims()
	}
	for j := range r.columns {
		if o.Offered == nil || o.Offered[j] {
			r.offered = append(r.offered, int32(j))
		}
	}
	for _, j := range indices.Descending(o.Popularity) {
		if o.Offered == nil || o.Offered[j] {
			r.popular = append(r.popular, shortlist.Pick{Index: j, Score: o.Popularity[j]})
		}
	}
	if fitted == nil {
		return r
	}
	switch form := fitted.Form(); {
	case !form.TwoMatrices || form.Linked || fitted.Training.Code != nil:
		r.scorer = reconstructing{fitted, r.offered, form.Partial}
	case o.Exact:
		r.scorer = newFactored[float64](fitted, r.offered)
	default:
		r.scorer = newFactored[float32](fitted, r.offered)
	}
	return r
}

// Refuses reports whether the network's weighting cannot take a value.
func (r *Ranker) Refuses(value float64) bool {
	return value < 0 && r.fitted != nil && weigh.By(r.fitted.Transform).NeedsCounts()
}

// Row is one row's search. Its memory serves again for the next.
type Row struct {
	// Columns and Values are its entries, not weighted, by ascending column. The search may change the values.
	Columns []int32
	Values  []float64
	// Seen are the columns that it is not offered.
	Seen []int32

	best   shortlist.List
	closed []uint64 // a bit for each column that is seen or has been scored
	blank  bool     // the network has nothing to go by
}

func (q *Row) close(j int32)     { q.closed[j>>6] |= 1 << (j & 63) }
func (q *Row) open(j int32) bool { return q.closed[j>>6]&(1<<(j&63)) == 0 }

// Top returns the n best columns of a row, best first. They hold until the row is used again.
func (r *Ranker) Top(ctx context.Context, q *Row, n int) ([]shortlist.Pick, error) {
	if err := r.search(ctx, []*Row{q}, n, math.Inf(-1)); err != nil {
		return nil, err
	}
	return q.best.Sorted(), nil
}

// search fills the lists of some rows with at most n columns that score at least that much.
func (r *Ranker) search(ctx context.Context, rows []*Row, n int, least float64) error {
	n = max(0, min(n, len(r.offered)))
	var scored []*Row
	for _, q := range rows {
		q.best.Reset(n, least)
		words := (r.columns + 63) / 64
		q.closed = slices.Grow(q.closed[:0], words)[:words]
		clear(q.closed)
		for p := 0; p < len(q.Seen) && !r.keepSeen; p++ {
			q.close(q.Seen[p])
		}
		q.blank = r.scorer == nil || r.popular != nil && len(q.Values) == 0
		if !q.blank {
			scored = append(scored, q)
		}
	}
	if n == 0 {
		return nil
	}
	if scored != nil {
		if err := r.scorer.score(ctx, scored); err != nil {
			return err
		}
	}
	for _, q := range rows {
		for p := 0; q.blank && p < len(r.popular) && q.best.Len() < n && r.popular[p].Score >= least; p++ {
			if pick := r.popular[p]; q.open(int32(pick.Index)) {
				q.best.Offer(pick.Index, pick.Score)
			}
		}
	}
	return nil
}
