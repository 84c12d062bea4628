package kernel

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// Picks are a few cells in each row of a wide matrix whose others are zero.
type Picks[T Float] struct {
	Values Dense[T] // rows x k, contiguous
	Units  []int32  // their columns
}

// NewPicks has room for k cells in each row.
func NewPicks[T Float](rows, k int) Picks[T] {
	return Picks[T]{NewDense[T](rows, k), make([]int32, rows*k)}
}

// Row returns the picks of one row.
func (p Picks[T]) Row(i int) ([]int32, []T) {
	return p.Units[i*p.Values.Cols:][:p.Values.Cols], p.Values.Row(i)
}

// TakeLargest picks the largest positive cells of each row of a, and of equal ones the first. Places left over hold zero.
func (p Picks[T]) TakeLargest(a Dense[T]) {
	a.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			units, values := p.Row(i)
			takeLargest(units, values, a.Row(i))
		}
	})
}

func takeLargest[T Float](units []int32, values, row []T) {
	clear(units)
	clear(values)
	last, least := len(values)-1, T(0)
	for unit, v := range row {
		if v <= least { // which lets a NaN through, to be seen
			continue
		}
		at := last
		for ; at > 0 && (v > values[at-1] || math.IsNaN(float64(v))); at-- {
			units[at], values[at] = units[at-1], values[at-1]
		}
		units[at], values[at] = int32(unit), v
		least = values[last]
	}
}

// The products go through w, which is n x units, a row at a time, so that their scattered cells are in the cache.
const pickedRowsInATask, pickedColumnsInATask = 32, 8

// MulTransposed sets dst = P w'.
func (p Picks[T]) MulTransposed(dst, w Dense[T]) {
	parallel.Ranges(dst.Rows, pickedRowsInATask, func(from, to int) {
		for j := range w.Rows {
			weights := w.Row(j)
			for i := from; i < to; i++ {
				units, values := p.Row(i)
				var sum T
				for k, unit := range units {
					sum += values[k] * weights[unit]
				}
				dst.Data[i*dst.Stride+j] = sum
			}
		}
	})
}

// Sample sets the values to those cells of a w.
func (p Picks[T]) Sample(a, w Dense[T]) {
	p.Values.Zero()
	parallel.Ranges(a.Rows, pickedRowsInATask, func(from, to int) {
		for j := range w.Rows {
			weights := w.Row(j)
			for i := from; i < to; i++ {
				units, values := p.Row(i)
				cell := a.Data[i*a.Stride+j]
				for k, unit := range units {
					values[k] += cell * weights[unit]
				}
			}
		}
	})
}

// Cross sets dst = a'P.
func (p Picks[T]) Cross(dst, a Dense[T]) {
	parallel.Ranges(dst.Rows, pickedColumnsInATask, func(from, to int) {
		for j := from; j < to; j++ {
			sums := dst.Row(j)
			clear(sums)
			for i := range a.Rows {
				units, values := p.Row(i)
				cell := a.Data[i*a.Stride+j]
				for k, unit := range units {
					sums[unit] += cell * values[k]
				}
			}
		}
	})
}

// Expand sets dst = P.
func (p Picks[T]) Expand(dst Dense[T]) {
	dst.Zero()
	for i := range dst.Rows {
		units, values := p.Row(i)
		for k, unit := range units {
			dst.Row(i)[unit] += values[k]
		}
	}
}
