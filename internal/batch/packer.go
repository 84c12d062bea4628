package batch

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// packer turns blocks into scaled batches. It is for one goroutine.
type packer[T kernel.Float] struct {
	source  *Source
	scale   float64
	mean    []T
	threads int   // its share of them
	next    []int // all zero between calls of transpose
}

func newPacker[T kernel.Float](s *Source, scale float64) *packer[T] {
	p := &packer[T]{source: s, scale: scale, threads: 1}
	if mean, same := any(s.Mean).([]T); same && scale == 1 {
		p.mean = mean
	} else if s.Mean != nil {
		p.mean = make([]T, s.Cols)
		p.scaleInto(p.mean, s.Mean)
	}
	return p
}

func (p *packer[T]) scaleInto(dst []T, values []float64) {
	dst, scale := dst[:len(values)], p.scale
	for i, v := range values {
		dst[i] = T(v * scale)
	}
}

// pack takes the given rows of b, which ascend. It shares b's memory where that needs no change.
func (p *packer[T]) pack(b data.Block, rows []int) *Batch[T] {
	if b.Start == nil && !p.source.Dense() {
		b, rows = withoutZeros(b, rows), indices.Range(0, len(rows))
	}
	x, first := &Batch[T]{Rows: len(rows)}, rows[0]
	values, shared := any(b.Values).([]T)
	shared = shared && p.scale == 1 && rows[x.Rows-1] == first+x.Rows-1
	switch {
	case shared && b.Start == nil && p.mean == nil:
		x.dense = kernel.Shape(values[first*b.Columns:], x.Rows, b.Columns)
		return x
	case p.source.Dense():
		x.dense = p.expand(b, rows)
		return x
	}
	start := make([]int, x.Rows+1)
	for i, row := range rows {
		start[i+1] = start[i] + b.Start[row+1] - b.Start[row]
	}
	x.mean = p.mean
	if from, to := b.Start[first], b.Start[first]+start[x.Rows]; shared {
		x.byRow = kernel.Sparse[T]{Start: start, Index: b.Index[from:to], Values: values[from:to]}
		return x
	}
	x.byRow = kernel.Sparse[T]{Start: start, Index: memory.Make[int32](start[x.Rows]), Values: memory.Make[T](start[x.Rows])}
	parallel.Ranges(x.Rows, 1+(x.Rows<<16)/(1+start[x.Rows]), func(from, to int) {
		for i := from; i < to; i++ {
			columns, values := b.Row(rows[i])
			copy(x.byRow.Index[start[i]:], columns)
			p.scaleInto(x.byRow.Values[start[i]:], values)
		}
	})
	return x
}

// withoutZeros copies the given rows of a dense block to a sparse one.
func withoutZeros(b data.Block, rows []int) data.Block {
	out := data.Block{Rows: len(rows), Columns: b.Columns, Start: make([]int, len(rows)+1)}
	eachRow := func(visit func(i int, values []float64)) {
		parallel.Ranges(len(rows), 1+(1<<15)/b.Columns, func(from, to int) {
			for i := from; i < to; i++ {
				_, values := b.Row(rows[i])
				visit(i, values)
			}
		})
	}
	eachRow(func(i int, values []float64) {
		entries := 0
		for _, v := range values {
			if math.Float64bits(v)<<1 != 0 { // v != 0, without a branch
				entries++
			}
		}
		out.Start[i+1] = entries
	})
	for i := range rows {
		out.Start[i+1] += out.Start[i]
	}
	out.Index, out.Values = memory.Make[int32](out.Start[out.Rows]), memory.Make[float64](out.Start[out.Rows])
	eachRow(func(i int, values []float64) {
		at := out.Start[i]
		for j, v := range values {
			if v != 0 {
				out.Index[at], out.Values[at] = int32(j), v
				at++
			}
		}
	})
	return out
}

// expand centres in float64, before any rounding to T.
func (p *packer[T]) expand(b data.Block, rows []int) kernel.Dense[T] {
	out, mean := kernel.NewDense[T](len(rows), b.Columns), p.source.Mean
	out.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			row := out.Row(i)
			kernel.Axpy(row[:len(p.mean)], -1, p.mean, row)
			columns, values := b.Row(rows[i])
			for q, v := range values {
				if mean != nil {
					v -= mean[columns[q]]
				}
				row[columns[q]] = T(v * p.scale)
			}
		}
	})
	return out
}

// transpose stores a sparse batch by column too, so that X'e is as fast and as parallel as X w.
func (p *packer[T]) transpose(x *Batch[T]) {
	if !x.sparse() {
		return
	}
	if p.next == nil {
		p.next = make([]int, p.source.Cols)
	}
	entries := x.byRow.Entries()
	x.byColumn = kernel.Sparse[T]{Start: []int{0}, Index: memory.Make[int32](entries),
		Values: memory.Make[T](entries), Targets: []int32{}}
	x.bands = []int{0}
	// A band pays only where it leaves each column many entries. The columns of a partial matrix are needed whole.
	bands := max(1, entries/max(1<<16, 64*p.source.Cols))
	if p.source.Matrix.Partial() {
		bands = 1
	}
	for band := range bands {
		p.addBand(x, band*x.Rows/bands, (band+1)*x.Rows/bands)
	}
}

// addBand appends the transpose of rows [from, to).
func (p *packer[T]) addBand(x *Batch[T], from, to int) {
	rows, out, next := x.byRow, &x.byColumn, p.next
	stored, first := rows.Index[rows.Start[from]:rows.Start[to]], len(out.Targets)
	out.Targets = slices.Grow(out.Targets, min(len(stored), len(next)))
	if len(stored)*32 < len(next) {
		for _, j := range stored {
			next[j]++
			if next[j] == 1 {
				out.Targets = append(out.Targets, j)
			}
		}
		slices.Sort(out.Targets[first:])
	} else {
		for _, j := range stored {
			next[j]++
		}
		for j, count := range next {
			if count > 0 {
				out.Targets = append(out.Targets, int32(j))
			}
		}
	}
	touched, end := out.Targets[first:], rows.Start[from]
	out.Start = slices.Grow(out.Start, len(touched))
	for _, j := range touched {
		end, next[j] = end+next[j], end
		out.Start = append(out.Start, end)
	}
	index, values := out.Index, out.Values[:len(out.Index)]
	// Each part moves the entries of some columns, about equally many.
	parts := min(p.threads, 1+len(stored)>>16)
	boundary := func(part int) int32 {
		t, _ := slices.BinarySearch(out.Start[first:], rows.Start[from]+part*len(stored)/parts)
		if t >= len(touched) {
			return math.MaxInt32
		}
		return touched[t]
	}
	parallel.For(parts, func(part int) {
		low, high := boundary(part), boundary(part+1)
		for i := from; i < to; i++ {
			columns, row := x.Row(i)
			q, _ := slices.BinarySearch(columns, low)
			for ; q < len(columns) && columns[q] < high; q++ {
				at := next[columns[q]]
				index[at], values[at], next[columns[q]] = int32(i), row[q], at+1
			}
		}
	})
	for _, j := range touched {
		next[j] = 0
	}
	x.bands = append(x.bands, len(out.Targets))
}
