package kernel

import (
	"cmp"
	"math"

	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// ColumnSquares returns each column's sum of squares.
func (d Dense[T]) ColumnSquares() []float64 {
	return sumRanges(d, d.Cols, func(sums []float64, from, to int) {
		for i := from; i < to; i++ {
			for j, v := range d.Row(i)[:len(sums)] {
				sums[j] += float64(v) * float64(v)
			}
		}
	})
}

// NormalizeColumns gives each column that is not zero length one, to the precision of T.
func (d Dense[T]) NormalizeColumns() {
	scales := sumRanges(d, d.Cols, func(sums []T, from, to int) {
		for i := from; i < to; i++ {
			Product(sums, 1, d.Row(i), d.Row(i), 1, sums)
		}
	})
	for j, squares := range scales {
		scales[j] = 1 / math.Sqrt(cmp.Or(squares, 1))
	}
	d.ScaleColumns(scales)
}

// ColumnSums returns each column's sum.
func (d Dense[T]) ColumnSums() []float64 {
	return sumRanges(d, d.Cols, func(sums []T, from, to int) {
		for i := from; i < to; i++ {
			Axpy(sums, 1, d.Row(i), sums)
		}
	})
}

// WeightedSums returns each column's sum, with a weight for each row.
func (d Dense[T]) WeightedSums(weights []T) []float64 {
	return sumRanges(d, d.Cols, func(sums []T, from, to int) {
		for i := from; i < to; i++ {
			Axpy(sums, weights[i], d.Row(i), sums)
		}
	})
}

// SumRowsInto sets dst to the sum of the rows, in the precision of T.
func (d Dense[T]) SumRowsInto(dst []T) {
	const leastColumns, fewRows = 256, 1024
	if d.Rows > fewRows { // whose sums would lose digits
		ConvertInto(Shape(dst, 1, d.Cols), Shape(d.ColumnSums(), 1, d.Cols))
		return
	}
	parallel.Ranges(d.Cols, inLines(parallel.Grain(d.Cols, max(leastColumns, taskCells/max(1, d.Rows)))), func(from, to int) {
		sums := dst[from:to]
		clear(sums)
		for i := range d.Rows {
			Axpy(sums, 1, d.Data[i*d.Stride+from:], sums)
		}
	})
}

// sumRanges lets add gather each range of d's rows into n sums, on all cores, and totals them in a fixed order.
func sumRanges[S, T Float](d Dense[T], n int, add func(sums []S, from, to int)) []float64 {
	const fewRanges = 16
	size := max(1, min(d.rangeRows(), max(d.rangeRows()/4, (d.Rows+fewRanges-1)/fewRanges)))
	parts := make([][]S, (d.Rows+size-1)/size)
	parallel.Ranges(d.Rows, size, func(from, to int) {
		parts[from/size] = make([]S, n, n+lineBytes/4) // the spare room keeps cores off one cache line
		add(parts[from/size], from, to)
	})
	total := make([]float64, n)
	for _, part := range parts {
		for j, v := range part {
			total[j] += float64(v)
		}
	}
	return total
}

// Inner is the sum of a's elements times b's.
func Inner[T Float](a, b Dense[T]) float64 {
	return sumRanges(a, 1, func(sum []float64, from, to int) {
		for i := from; i < to; i++ {
			sum[0] += float64(Dot(a.Row(i), b.Row(i)))
		}
	})[0]
}

// ScaledDifference sets dst = a - b with column j times scales[j], and returns its ColumnSquares.
func ScaledDifference[T Float](dst, a, b Dense[T], scales []T) []float64 {
	return sumRanges(dst, dst.Cols, func(squares []T, from, to int) {
		for i := from; i < to; i++ {
			scaledDifference(dst.Row(i), a.Row(i), b.Row(i), scales, squares)
		}
	})
}
