package ranking

import (
	"cmp"
	"math"
	"slices"
)

// shortlist keeps the best cells offered; of equal ones, the first.
type shortlist struct {
	limit int // 0 for all
	least float64
	cells []Cell
}

// Cell is a scored cell, by its place.
type Cell struct {
	Row, Column int32
	Score       float64
}

func (r *shortlist) offer(row int, scores []float64) {
	for j, score := range scores {
		if score < r.least {
			continue
		}
		r.cells = append(r.cells, Cell{int32(row), int32(j), score})
		if r.limit > 0 && len(r.cells)/2 > r.limit {
			r.least = math.Nextafter(r.sorted()[r.limit-1].Score, math.Inf(1))
		}
	}
}

func (r *shortlist) sorted() []Cell {
	slices.SortFunc(r.cells, func(a, b Cell) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Row, b.Row), cmp.Compare(a.Column, b.Column))
	})
	if r.limit > 0 && len(r.cells) > r.limit {
		r.cells = r.cells[:r.limit]
	}
	return r.cells
}
