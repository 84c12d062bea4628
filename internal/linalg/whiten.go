// Package linalg holds the small factorisations that training and the Krylov solver repeat.
// They run on package kernel: gonum's own would need its process-wide BLAS switch to be as fast.
package linalg

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/kernel"
)

// Matrix is the float64 matrix that all routines here take.
type Matrix = kernel.Dense[float64]

const (
	scalarSize = 16
	leastPivot = 1e-14 // of its diagonal element; below that a pivot is rounding
)

// Whiten returns the inverse k of g's upper Cholesky factor, so that k'g k = I and k k' = inv(g).
// A column that is zero, or depends on those before it, is zero in k. weakest is the least share
// of a nonzero column's squared length that was independent of those before it.
func Whiten(g Matrix) (k Matrix, weakest float64) {
	k = kernel.NewDense[float64](g.Rows, g.Rows)
	return k, whiten(k, g.Clone(), Diagonal(g))
}

// whiten halves the problem, which leaves nearly all the work to Gemm. It reads g's upper triangle, and overwrites it.
func whiten(k, g Matrix, diagonal []float64) float64 {
	n := g.Rows
	if n <= scalarSize {
		return whitenSmall(k, g, diagonal)
	}
	h := (n/2 + 7) &^ 7
	k11, k12, k22 := k.RowRange(0, h).ColRange(0, h), k.RowRange(0, h).ColRange(h, n), k.RowRange(h, n).ColRange(h, n)
	g12, g22 := g.RowRange(0, h).ColRange(h, n), g.RowRange(h, n).ColRange(h, n)

	upper := whiten(k11, g.RowRange(0, h).ColRange(0, h), diagonal)
	kernel.Gemm(k12, 1, k11, g12, kernel.TransposeA|kernel.UpperA)
	kernel.Gemm(g22, -1, k12, k12, kernel.TransposeA|kernel.Accumulate|kernel.UpperOnly)
	lower := whiten(k22, g22, diagonal[h:])
	kernel.Gemm(g12, 1, k12, k22, kernel.UpperB)
	kernel.Gemm(k12, -1, k11, g12, kernel.UpperA)
	return min(upper, lower)
}

func whitenSmall(k, g Matrix, diagonal []float64) float64 {
	n, weakest := g.Rows, 1.0
	for j := range n {
		k.Row(j)[j] = 1
	}
	for j := range n {
		row, scale := g.Row(j), 0.0
		if diagonal[j] != 0 {
			share := row[j] / diagonal[j]
			if share > leastPivot {
				scale = 1 / math.Sqrt(row[j])
			} else {
				share = 0
			}
			weakest = min(weakest, share)
		}
		for c := j + 1; c < n; c++ {
			row[c] *= scale
		}
		for i := range j + 1 {
			out := k.Row(i)
			out[j] *= scale
			kernel.Axpy(out[j+1:], -out[j], row[j+1:], out[j+1:])
		}
		for i := j + 1; i < n; i++ {
			kernel.Axpy(g.Row(i)[i:], -row[i], row[i:], g.Row(i)[i:])
		}
	}
	return weakest
}

// Congruent returns k'g k, for a symmetric g and an upper triangular k.
func Congruent(g, k Matrix) Matrix {
	half, whole := kernel.NewDense[float64](g.Rows, g.Rows), kernel.NewDense[float64](g.Rows, g.Rows)
	kernel.Gemm(half, 1, g, k, kernel.UpperB|kernel.UpperOnly)
	kernel.Gemm(whole, 1, k, half, kernel.TransposeA|kernel.UpperA|kernel.UpperOnly)
	whole.MirrorUpper()
	return whole
}

// Diagonal returns a copy of the diagonal of a square matrix.
func Diagonal(g Matrix) []float64 {
	diagonal := make([]float64, g.Rows)
	for i := range diagonal {
		diagonal[i] = g.Row(i)[i]
	}
	return diagonal
}

// AddSymmetrised sets g += alpha (a + a')/2.
func AddSymmetrised[T kernel.Float](g Matrix, alpha float64, a kernel.Dense[T]) {
	mirrored := a.Transposed()
	g.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			row, column := g.Row(i), mirrored.Row(i)
			for j, v := range a.Row(i) {
				row[j] += alpha / 2 * (float64(v) + float64(column[j]))
			}
		}
	})
}
