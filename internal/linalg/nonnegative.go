package linalg

import (
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// SweepNonnegative moves each row h of a towards the h ≥ 0 with the least h'G h - 2 h'b, for that row b of products.
// A sweep of coordinate descent gives each unit in turn its best value, in a block of rows at a time.
func SweepNonnegative[T kernel.Float](a, products kernel.Dense[T], gram Matrix, sweeps int) {
	const blockRows = 256
	rank := a.Cols
	parallel.Ranges(a.Rows, blockRows, func(from, to int) {
		rows := to - from
		room, release := kernel.Borrow[T]((2*rank + 1) * rows)
		defer release()
		units, targets, best := kernel.Shape(room, rank, rows), kernel.Shape(room[rank*rows:], rank, rows), room[2*rank*rows:]
		a.RowRange(from, to).TransposeInto(units)
		products.RowRange(from, to).TransposeInto(targets)
		for range sweeps {
			for u := range rank {
				overlaps := gram.Row(u)
				clear(best)
				if overlaps[u] > 0 {
					kernel.Axpy(best, T(1/overlaps[u]), targets.Row(u), best)
				}
				for v, overlap := range overlaps {
					if v != u && overlap != 0 {
						kernel.Axpy(best, T(-overlap/overlaps[u]), units.Row(v), best)
					}
				}
				kernel.WherePositive(units.Row(u), best, best)
			}
		}
		units.TransposeInto(a.RowRange(from, to))
	})
}
