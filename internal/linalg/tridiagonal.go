package linalg

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// tridiagonalize reduces the upper triangle of a by reflections I - v v', and leaves the j-th v in row j past the diagonal.
func tridiagonalize(a Matrix) (diagonal, beside []float64) {
	n := a.Rows
	panel := max(2, min(16, n/24))
	diagonal, beside = make([]float64, n), make([]float64, n)
	// A panel's updates a -= v w' + w v' wait, and are made together by Gemm. These have v and w in turn, and w and v.
	pairs, swapped := kernel.NewDense[float64](2*panel, n), kernel.NewDense[float64](2*panel, n)
	parts := kernel.NewDense[float64](mostPieces, n)
	waiting := 0
	for j := range n {
		if waiting == pairs.Rows {
			kernel.Gemm(a.RowRange(j, n).ColRange(j, n), -1, pairs.ColRange(j, n), swapped.ColRange(j, n),
				kernel.TransposeA|kernel.Accumulate|kernel.UpperOnly)
			waiting = 0
		}
		row := a.Row(j)[j:]
		for p := range waiting {
			kernel.Axpy(row, -pairs.Row(p)[j], swapped.Row(p)[j:], row)
		}
		diagonal[j] = row[0]
		if j == n-1 {
			break
		}
		v, w := row[1:], pairs.Row(waiting + 1)[j+1:]
		beside[j] = reflector(v)
		symmetricProduct(w, a.RowRange(j+1, n).ColRange(j+1, n), v, parts)
		for p := range waiting {
			kernel.Axpy(w, -kernel.Dot(v, pairs.Row(p)[j+1:]), swapped.Row(p)[j+1:], w)
		}
		kernel.Axpy(w, -kernel.Dot(v, w)/2, v, w)
		copy(pairs.Row(waiting)[j+1:], v)
		copy(swapped.Row(waiting)[j+1:], w)
		copy(swapped.Row(waiting + 1)[j+1:], v)
		waiting += 2
	}
	return diagonal, beside
}

const mostPieces = 8

// symmetricProduct sets dst = a v from a's upper triangle, which it cuts into pieces of equal area.
func symmetricProduct(dst []float64, a Matrix, v []float64, parts Matrix) {
	n := a.Rows
	pieces := max(1, min(mostPieces, n*n>>15&^1))
	boundary := func(piece int) int { return n - int(float64(n)*math.Sqrt(1-float64(piece)/float64(pieces))) }
	parallel.For(pieces, func(piece int) {
		sums := parts.Row(piece)[:n]
		clear(sums)
		for i, end := boundary(piece), boundary(piece+1); i < end; i++ {
			row := a.Row(i)[i:]
			sums[i] += kernel.Dot(row, v[i:])
			kernel.Axpy(sums[i+1:], v[i], row[1:], sums[i+1:])
		}
	})
	copy(dst, parts.Row(0))
	for piece := 1; piece < pieces; piece++ {
		kernel.Axpy(dst, 1, parts.Row(piece), dst)
	}
}

// reflector replaces x by the v for which (I - v v') x is zero past its first element, and returns that element.
func reflector(x []float64) float64 {
	first, rest := x[0], kernel.Dot(x[1:], x[1:])
	if rest < 0x1p-1000 {
		clear(x)
		return first
	}
	length := math.Copysign(math.Sqrt(first*first+rest), first)
	x[0] += length
	scale := 1 / math.Sqrt(length*x[0])
	for i := range x {
		x[i] *= scale
	}
	return -length
}

// reflectBack turns eigenvectors of the tridiagonal, the columns of y, into those of the matrix that
// was reduced. The product of a block of reflections V is I - V' inv(I + U) V, where U is V V' above its diagonal.
func reflectBack(y, reflectors Matrix) {
	n := y.Rows
	block := max(6, min(96, n/48*6))
	for first := (n - 2) / block * block; first >= 0 && n > 2 && y.Cols > 0; first -= block {
		v, below := reflectors.RowRange(first, min(first+block, n-1)).ColRange(first+1, n), y.RowRange(first+1, n)
		for i := range v.Rows {
			clear(v.Row(i)[:i])
		}
		overlaps, solved := kernel.NewDense[float64](v.Rows, v.Rows), v.Clone()
		kernel.Gemm(overlaps, 1, v, v, kernel.TransposeB|kernel.UpperOnly)
		for i := v.Rows - 2; i >= 0; i-- {
			for j := i + 1; j < v.Rows; j++ {
				kernel.Axpy(solved.Row(i), -overlaps.Row(i)[j], solved.Row(j), solved.Row(i))
			}
		}
		kernel.Gemm(below, -1, v, kernel.Mul(solved, below), kernel.TransposeA|kernel.Accumulate)
	}
}
