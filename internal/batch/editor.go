package batch

import (
	"slices"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// Editor gives a batch other values in the same cells, without a change to the batch. It is for one goroutine.
type Editor[T kernel.Float] struct {
	byRow, byColumn []T
}

// Edit returns x, which has that many columns, with the stored values of each row as edit leaves them. The
// result holds until the next call. Rows are edited on all cores.
func (e *Editor[T]) Edit(x *Batch[T], columns int, edit func(i int, values []float64)) *Batch[T] {
	out := *x
	out.squaredNorm = 0
	if x.sparse() {
		e.byRow = slices.Grow(e.byRow[:0], x.byRow.Start[x.Rows])
		out.byRow.Values = e.byRow[:x.byRow.Start[x.Rows]]
	} else {
		e.byRow = slices.Grow(e.byRow[:0], x.Rows*columns)
		out.dense = kernel.Shape(e.byRow[:x.Rows*columns], x.Rows, columns)
	}
	var places []int32
	if x.bands != nil {
		places, e.byColumn = x.placesByColumn(columns), slices.Grow(e.byColumn[:0], x.Entries())
		out.byColumn.Values = e.byColumn[:x.Entries()]
	}
	parallel.Share(x.Rows, 1+(x.Rows<<12)/(1+x.Entries()), func(from, to int) {
		values, release := kernel.Borrow[float64](columns)
		defer release()
		for i := from; i < to; i++ {
			values := values[:0]
			for _, v := range x.stored(i) {
				values = append(values, float64(v))
			}
			edit(i, values)
			row := out.stored(i)
			for p, v := range values {
				row[p] = T(v)
			}
			for p := 0; places != nil && p < len(row); p++ {
				out.byColumn.Values[places[x.byRow.Start[i]+p]] = row[p]
			}
		}
	})
	return &out
}

func (x *Batch[T]) stored(i int) []T {
	if !x.sparse() {
		return x.dense.Row(i)
	}
	_, values := x.Row(i)
	return values
}

// placesByColumn returns where byColumn has each entry of byRow. It keeps them for the next call.
func (x *Batch[T]) placesByColumn(columns int) []int32 {
	if x.places != nil {
		return x.places
	}
	bands, next := len(x.bands)-1, make([]int32, columns)
	x.places = make([]int32, 0, x.Entries())
	for band := range bands {
		for t := x.bands[band]; t < x.bands[band+1]; t++ {
			next[x.byColumn.Targets[t]] = int32(x.byColumn.Start[t])
		}
		from, to := x.byRow.Start[band*x.Rows/bands], x.byRow.Start[(band+1)*x.Rows/bands]
		for _, j := range x.byRow.Index[from:to] {
			x.places = append(x.places, next[j])
			next[j]++
		}
	}
	return x.places
}
