package batch

import (
	"slices"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// Editor gives a batch other values in the same cells, without a change to the batch. It is for one goroutine.
type Editor[T kernel.Float] struct {
	byRow, byColumn []T
	next            []int // the place of each column's next entry in byColumn
}

// Edit returns x, which has that many columns, with the stored values of each row as edit leaves them. The
// result holds until the next call. Rows are edited on all cores.
func (e *Editor[T]) Edit(x *Batch[T], columns int, edit func(i int, values []float64)) *Batch[T] {
	out := *x
	if x.sparse() {
		e.byRow = slices.Grow(e.byRow[:0], x.byRow.Start[x.Rows])
		out.byRow.Values = e.byRow[:x.byRow.Start[x.Rows]]
	} else {
		e.byRow = slices.Grow(e.byRow[:0], x.Rows*columns)
		out.dense = kernel.Shape(e.byRow[:x.Rows*columns], x.Rows, columns)
	}
	parallel.Ranges(x.Rows, 1+(x.Rows<<13)/(1+x.Entries()), func(from, to int) {
		var values []float64
		for i := from; i < to; i++ {
			values = values[:0]
			for _, v := range x.stored(i) {
				values = append(values, float64(v))
			}
			edit(i, values)
			row := out.stored(i)
			for p, v := range values {
				row[p] = T(v)
			}
		}
	})
	if x.bands != nil {
		e.transpose(&out, columns)
	}
	return &out
}

func (x *Batch[T]) stored(i int) []T {
	if !x.sparse() {
		return x.dense.Row(i)
	}
	_, values := x.Row(i)
	return values
}

// transpose copies the values of x's rows to its columns.
func (e *Editor[T]) transpose(x *Batch[T], columns int) {
	e.byColumn, e.next = slices.Grow(e.byColumn[:0], x.Entries()), slices.Grow(e.next[:0], columns)[:columns]
	x.byColumn.Values = e.byColumn[:x.Entries()]
	bands := len(x.bands) - 1
	for band := range bands {
		for t := x.bands[band]; t < x.bands[band+1]; t++ {
			e.next[x.byColumn.Targets[t]] = x.byColumn.Start[t]
		}
		for i := band * x.Rows / bands; i < (band+1)*x.Rows/bands; i++ {
			index, values := x.Row(i)
			for p, j := range index {
				x.byColumn.Values[e.next[j]] = values[p]
				e.next[j]++
			}
		}
	}
}
