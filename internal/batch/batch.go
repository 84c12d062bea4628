package batch

import (
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// Batch is some rows X of a Source. Dense rows have their mean subtracted already;
// for sparse rows each product corrects for it.
type Batch[T kernel.Float] struct {
	Rows            int
	dense           kernel.Dense[T]
	byRow, byColumn kernel.Sparse[T]
	mean            []T
}

func (x *Batch[T]) sparse() bool { return x.byRow.Start != nil }

// Entries counts the stored cells.
func (x *Batch[T]) Entries() int {
	if x.sparse() {
		return x.byRow.Entries()
	}
	return len(x.dense.Data)
}

// Mul sets dst = X w.
func (x *Batch[T]) Mul(dst, w kernel.Dense[T]) {
	if !x.sparse() {
		kernel.Gemm(dst, 1, x.dense, w, 0)
		return
	}
	kernel.SparseMul(dst, x.byRow, w, false)
	if x.mean != nil {
		subtractOuter(dst, ones[T](x.Rows), combineRows(x.mean, w))
	}
}

// AddTransposed adds X'e to dst. Without centring it touches only the rows of X's stored columns.
func (x *Batch[T]) AddTransposed(dst, e kernel.Dense[T]) {
	if !x.sparse() {
		kernel.Gemm(dst, 1, x.dense, e, kernel.TransposeA|kernel.Accumulate)
		return
	}
	kernel.SparseMul(dst, x.byColumn, e, true)
	if x.mean != nil {
		subtractOuter(dst, x.mean, combineRows(ones[T](x.Rows), e))
	}
}

// AddRow adds alpha times row i of X to dst.
func (x *Batch[T]) AddRow(dst []T, alpha T, i int) {
	if !x.sparse() {
		kernel.Axpy(dst, alpha, x.dense.Row(i), dst)
		return
	}
	for p := x.byRow.Start[i]; p < x.byRow.Start[i+1]; p++ {
		dst[x.byRow.Index[p]] += alpha * x.byRow.Values[p]
	}
	if x.mean != nil {
		kernel.Axpy(dst, -alpha, x.mean, dst)
	}
}

// SquaredNorm is the sum of squares of X's cells.
func (x *Batch[T]) SquaredNorm() float64 {
	if !x.sparse() {
		return kernel.Inner(x.dense, x.dense)
	}
	total := float64(x.Rows) * float64(kernel.Dot(x.mean, x.mean))
	for p := x.byRow.Start[0]; p < x.byRow.Start[x.Rows]; p++ {
		v := float64(x.byRow.Values[p])
		if total += v * v; x.mean != nil {
			total -= 2 * v * float64(x.mean[x.byRow.Index[p]])
		}
	}
	return total
}

func ones[T kernel.Float](n int) []T { return slices.Repeat([]T{1}, n) }

// combineRows returns weights'd.
func combineRows[T kernel.Float](weights []T, d kernel.Dense[T]) []T {
	return kernel.Convert[T](kernel.Cross(d, kernel.Shape(weights, len(weights), 1))).Data
}

func subtractOuter[T kernel.Float](dst kernel.Dense[T], column, row []T) {
	dst.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			kernel.Axpy(dst.Row(i), -column[i], row, dst.Row(i))
		}
	})
}

// packer turns blocks into scaled batches. It is for one goroutine.
type packer[T kernel.Float] struct {
	source *Source
	scale  float64
	mean   []T
	next   []int // all zero between calls of transpose
}

func newPacker[T kernel.Float](s *Source, scale float64) *packer[T] {
	p := &packer[T]{source: s, scale: scale}
	if s.Mean != nil {
		p.mean = p.scaled(s.Mean)
	}
	return p
}

// scaled shares the values when they need no change.
func (p *packer[T]) scaled(values []float64) []T {
	if same, ok := any(values).([]T); ok && p.scale == 1 {
		return same
	}
	out := make([]T, len(values))
	for i, v := range values {
		out[i] = T(v * p.scale)
	}
	return out
}

func (p *packer[T]) pack(b data.Block) *Batch[T] {
	x := &Batch[T]{Rows: b.Rows}
	switch {
	case b.Start == nil && p.mean == nil:
		x.dense = kernel.Shape(p.scaled(b.Values), b.Rows, b.Columns)
	case b.Start == nil || p.source.Dense():
		x.dense = p.expand(b)
	default:
		from, to := b.Start[0], b.Start[b.Rows]
		start := make([]int, b.Rows+1)
		for i := range start {
			start[i] = b.Start[i] - from
		}
		x.byRow = kernel.Sparse[T]{Start: start, Index: b.Index[from:to], Values: p.scaled(b.Values[from:to])}
		x.mean = p.mean
	}
	return x
}

// expand centres in float64, before any rounding to T.
func (p *packer[T]) expand(b data.Block) kernel.Dense[T] {
	out, mean := kernel.NewDense[T](b.Rows, b.Columns), p.source.Mean
	out.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			row := out.Row(i)
			kernel.Axpy(row[:len(p.mean)], -1, p.mean, row)
			columns, values := b.Row(i)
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
	rows, next := x.byRow, p.next
	touched := make([]int32, 0, min(len(rows.Index), len(next)))
	for _, j := range rows.Index {
		if next[j]++; next[j] == 1 {
			touched = append(touched, j)
		}
	}
	if len(touched)*32 < len(next) {
		slices.Sort(touched)
	} else {
		touched = touched[:0]
		for j, count := range next {
			if count > 0 {
				touched = append(touched, int32(j))
			}
		}
	}
	start := make([]int, len(touched)+1)
	for t, j := range touched {
		start[t+1], next[j] = start[t]+next[j], start[t]
	}
	index, values := make([]int32, len(rows.Index)), make([]T, len(rows.Index))
	for i := range x.Rows {
		for q := rows.Start[i]; q < rows.Start[i+1]; q++ {
			at := &next[rows.Index[q]]
			index[*at], values[*at] = int32(i), rows.Values[q]
			*at++
		}
	}
	for _, j := range touched {
		next[j] = 0
	}
	x.byColumn = kernel.Sparse[T]{Start: start, Index: index, Values: values, Targets: touched}
}
