package kernel

import (
	"math"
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

// TakeLargest picks the largest positive cells of each row of a plus any bias, and of equal ones the first.
// Places left over hold zero.
func (p Picks[T]) TakeLargest(a Dense[T], bias []T) {
	a.EachRange(func(from, to int) {
		room, release := Borrow[T](lanes + len(bias))
		defer release()
		for i := from; i < to; i++ {
			units, values := p.Row(i)
			row := a.Row(i)
			if bias != nil {
				row = room[lanes:]
				Axpy(row, 1, a.Row(i), bias)
			}
			if SizeOf[T]() == 4 && 4*len(units) <= lanes && a.Cols >= 4*lanes {
				takeFromLanes(units, values, row, room)
			} else {
				takeLargest(units, values, row)
			}
		}
	})
}

func takeLargest[T Float](units []int32, values, row []T) {
	clear(units)
	clear(values)
	least := T(0)
	for unit, v := range row {
		if !(v <= least) { // which lets a NaN through, to be seen
			least = insertPick(units, values, int32(unit), v)
		}
	}
}

// insertPick puts a cell in its place among the picks, which descend, and returns the value of the last.
func insertPick[T Float](units []int32, values []T, unit int32, v T) T {
	at := len(values)
	for at > 0 && (!(v <= values[at-1]) || v == values[at-1] && unit < units[at-1]) {
		at--
		if at+1 < len(values) {
			units[at+1], values[at+1] = units[at], values[at]
		}
	}
	if at < len(values) {
		units[at], values[at] = unit, v
	}
	return values[len(values)-1]
}

// takeFromLanes is takeLargest for a few picks from a wide row. Only the lanes with the largest maxima can hold any.
func takeFromLanes[T Float](units []int32, values, row, room []T) {
	largest := laneMaxima(room, row)
	takeLargest(units, values, largest)
	least := max(values[len(values)-1], math.SmallestNonzeroFloat32)
	clear(units)
	clear(values)
	for lane, top := range largest {
		if top < least {
			continue
		}
		for unit := lane; unit < len(row); unit += lanes {
			if row[unit] >= least {
				insertPick(units, values, int32(unit), row[unit])
			}
		}
	}
}

// Sparse views the picks as compressed rows.
func (p Picks[T]) Sparse() Sparse[T] {
	s := Sparse[T]{Start: make([]int, p.Values.Rows+1), Index: p.Units, Values: p.Values.Data}
	for i := range s.Start {
		s.Start[i] = i * p.Values.Cols
	}
	return s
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
