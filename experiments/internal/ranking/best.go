package ranking

import (
	"cmp"
	"context"
	"math"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/shortlist"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

const (
	maxCells = 20_000_000
	// listedBytes is what a cell takes on its way to a table or to JSON, with the copies that growing arrays leave.
	listedBytes = 400
)

// Best lists the top cells of all rows that score at least that much, or all of them for a top of 0.
// A cell's index is its row times the number of columns, plus its column.
func (r *Ranker) Best(ctx context.Context, rows Rows, top int, least float64) ([]shortlist.Pick, error) {
	var all shortlist.List
	all.Reset(cmp.Or(top, math.MaxInt), least)
	most := int(min(maxCells, memory.Free()/listedBytes))
	floor := func() float64 { return all.Least }
	err := r.each(ctx, rows, cmp.Or(top, r.columns), floor, func(i int, own []shortlist.Pick) error {
		for _, pick := range own {
			all.Offer(i*r.columns+pick.Index, pick.Score)
		}
		if all.Len() > most {
			return wording.Errorf("more than %d cells qualify, which is as many as can be listed; "+
				"set a lower DeriveOptions.Top or raise DeriveOptions.MinScore", most)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all.Sorted(), nil
}

// BestByPopularity is Best for the baseline that needs no model: the row's entries times the column's.
func BestByPopularity(ctx context.Context, x *data.Matrix, top int) ([]shortlist.Pick, error) {
	popularity, err := weigh.ColumnEntries(x)
	if err != nil {
		return nil, err
	}
	var sizes []float64
	err = x.EachRow(func(_ int, _ []int32, values []float64) {
		sizes = append(sizes, max(0.5, float64(weigh.Entries(values)))) // an empty row still prefers popular columns
	})
	if err != nil {
		return nil, err
	}
	var all shortlist.List
	all.Reset(top, 0)
	err = New(nil, Options{Popularity: popularity}).Each(ctx, Rows{x, x}, top, func(i int, own []shortlist.Pick) error {
		for _, pick := range own {
			all.Offer(i*len(popularity)+pick.Index, sizes[i]*pick.Score)
		}
		return nil
	})
	return all.Sorted(), err
}
