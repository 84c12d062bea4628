package batch

import (
	"slices"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// Batch is some rows X of a Source. Dense rows have their mean subtracted already;
// for sparse rows each product corrects for it.
type Batch[T kernel.Float] struct {
	Rows            int
	dense           kernel.Dense[T]
	byRow, byColumn kernel.Sparse[T]
	// bands cuts byColumn into runs of its stored rows. Each is the transpose of some of X's rows, whose
	// part of an operand stays in the cache.
	bands []int
	mean  []T
	// These are kept once they have been needed.
	places      []int32
	squaredNorm float64
}

func (x *Batch[T]) sparse() bool { return x.byRow.Start != nil }

// Entries counts the stored cells.
func (x *Batch[T]) Entries() int {
	if x.sparse() {
		return x.byRow.Entries()
	}
	return len(x.dense.Data)
}

// Row returns the stored columns and values of row i of a sparse batch.
func (x *Batch[T]) Row(i int) ([]int32, []T) {
	from, to := x.byRow.Start[i], x.byRow.Start[i+1]
	return x.byRow.Index[from:to], x.byRow.Values[from:to]
}

// RowRange views rows [from, to). Unless they are all, they cannot be multiplied transposed.
func (x *Batch[T]) RowRange(from, to int) *Batch[T] {
	if to-from == x.Rows {
		return x
	}
	part := &Batch[T]{Rows: to - from, byRow: x.byRow, mean: x.mean}
	if x.sparse() {
		part.byRow.Start = x.byRow.Start[from : to+1]
	} else {
		part.dense = x.dense.RowRange(from, to)
	}
	return part
}

// EachColumn visits the columns that a batch of a partial matrix's Set has entries in, on all cores.
func (x *Batch[T]) EachColumn(visit func(j int, rows []int32, values []T)) {
	c := x.byColumn
	parallel.Ranges(len(c.Targets), 64, func(from, to int) {
		for t := from; t < to; t++ {
			visit(int(c.Targets[t]), c.Index[c.Start[t]:c.Start[t+1]], c.Values[c.Start[t]:c.Start[t+1]])
		}
	})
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
		kernel.AddCross(dst, x.dense, e)
		return
	}
	for i, to := range x.bands[1:] {
		band, from := x.byColumn, x.bands[i]
		band.Start, band.Targets = band.Start[from:to+1], band.Targets[from:to]
		kernel.SparseMul(dst, band, e, true)
	}
	if x.mean != nil {
		subtractOuter(dst, x.mean, kernel.Convert[T](kernel.Shape(e.ColumnSums(), 1, e.Cols)).Data)
	}
}

// AddGram adds X'X to dst. It expands a sparse X that many columns at a time.
func (x *Batch[T]) AddGram(dst kernel.Dense[T], atOnce int) {
	if !x.sparse() {
		kernel.AddScaled(dst, 1, kernel.Convert[T](kernel.Gram(x.dense)), dst)
		return
	}
	for from := 0; from < dst.Cols; from += atOnce {
		to := min(from+atOnce, dst.Cols)
		picker, columns := kernel.NewDense[T](dst.Cols, to-from), kernel.NewDense[T](x.Rows, to-from)
		for j := from; j < to; j++ {
			picker.Row(j)[j-from] = 1
		}
		x.Mul(columns, picker)
		x.AddTransposed(dst.ColRange(from, to), columns)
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

// Expand sets dst = X.
func (x *Batch[T]) Expand(dst kernel.Dense[T]) {
	dst.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			clear(dst.Row(i))
			x.AddRow(dst.Row(i), 1, i)
		}
	})
}

// SquaredNorm is the sum of squares of X's cells.
func (x *Batch[T]) SquaredNorm() float64 {
	if x.squaredNorm == 0 {
		x.squaredNorm = x.sumSquares()
	}
	return x.squaredNorm
}

func (x *Batch[T]) sumSquares() float64 {
	if !x.sparse() {
		return kernel.Inner(x.dense, x.dense)
	}
	total := float64(x.Rows) * float64(kernel.Dot(x.mean, x.mean))
	for p := x.byRow.Start[0]; p < x.byRow.Start[x.Rows]; p++ {
		v := float64(x.byRow.Values[p])
		total += v * v
		if x.mean != nil {
			total -= 2 * v * float64(x.mean[x.byRow.Index[p]])
		}
	}
	return total
}

func ones[T kernel.Float](n int) []T { return slices.Repeat([]T{1}, n) }

// combineRows returns weights'd.
func combineRows[T kernel.Float](weights []T, d kernel.Dense[T]) []T {
	return kernel.Convert[T](kernel.Shape(d.WeightedSums(weights), 1, d.Cols)).Data
}

func subtractOuter[T kernel.Float](dst kernel.Dense[T], column, row []T) {
	dst.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			kernel.Axpy(dst.Row(i), -column[i], row, dst.Row(i))
		}
	})
}
