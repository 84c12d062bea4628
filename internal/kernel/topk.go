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
	last := len(values) - 1
	for unit, v := range row {
		if v <= values[last] { // which lets a NaN through, to be seen
			continue
		}
		at := last
		for ; at > 0 && !(v <= values[at-1]); at-- {
			units[at], values[at] = units[at-1], values[at-1]
		}
		units[at], values[at] = int32(unit), v
	}
}

// takeFromLanes is takeLargest for a few picks from a wide row of float32. Only the lanes with the largest maxima can hold any.
// Branches on the cells would be guessed wrong, so it compares their bits as integers, which need few.
func takeFromLanes[T Float](units []int32, values, row, room []T) {
	var space [lanes / 4]int64
	best, largest := space[:len(units)], (*[lanes]T)(laneMaxima(room, row))
	for lane := range lanes / 2 { // the best of pairs give a bound that is nearly as tight
		keepLargest(best, max(orderedBits(largest[lane]), orderedBits(largest[lane+lanes/2])))
	}
	least := max(best[len(best)-1], 1)

	var chosen [lanes + 1]int
	count := 0
	for lane, top := range largest {
		chosen[count] = lane
		count += bit(orderedBits(top) >= least)
	}

	// A key has a cell's bits above its unit, negated so that the first of equal cells wins.
	clear(best)
	for _, lane := range chosen[:count] {
		for unit := lane; unit < len(row); unit += lanes {
			if cell := orderedBits(row[unit]); cell >= least {
				keepLargest(best, cell<<32|int64(^uint32(unit)))
			}
		}
	}
	for k, key := range best {
		units[k], values[k] = int32(^key)*int32(bit(key != 0)), T(math.Float32frombits(uint32(key>>32)))
	}
}

// orderedBits rises with a positive v, and is negative for a negative one.
func orderedBits[T Float](v T) int64 { return int64(int32(math.Float32bits(float32(v)))) }

// keepLargest puts a key in its place among the best, which descend.
func keepLargest(best []int64, key int64) {
	for k, held := range best {
		best[k], key = max(held, key), min(held, key)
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
