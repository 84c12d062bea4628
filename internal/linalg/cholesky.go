package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Cholesky replaces the lower triangle of a small positive definite matrix by L, where L L' = a.
// It allocates nothing. A pivot that rounding has taken is kept at a trace of its diagonal element.
func Cholesky(a Matrix) {
	for i := range a.Rows {
		row := a.Row(i)
		for j := range i {
			other, sum := a.Row(j)[:j+1], row[j]
			for p, v := range other[:j] {
				sum -= v * row[p]
			}
			row[j] = sum / other[j]
		}
		rest := row[i]
		for _, v := range row[:i] {
			rest -= v * v
		}
		row[i] = math.Sqrt(max(rest, leastPivot*row[i]))
	}
}

// SolveCholesky replaces b by inv(L L') b.
func SolveCholesky(l Matrix, b []float64) {
	for i := range l.Rows {
		row, sum := l.Row(i), b[i]
		for p, v := range row[:i] {
			sum -= v * b[p]
		}
		b[i] = sum / row[i]
	}
	for i := l.Rows - 1; i >= 0; i-- {
		row := l.Row(i)
		b[i] /= row[i]
		for p, v := range row[:i] {
			b[p] -= v * b[i]
		}
	}
}

// InvertCholesky replaces L by the lower triangle of inv(L L').
func InvertCholesky(l Matrix) {
	for i := range l.Rows { // L becomes its inverse
		row := l.Row(i)
		scale := 1 / row[i]
		for p := range i {
			factor := -row[p] * scale
			row[p] = 0
			for j, v := range l.Row(p)[:p+1] {
				row[j] += factor * v
			}
		}
		row[i] = scale
	}
	for i := range l.Rows { // and that its own Gram matrix
		row := l.Row(i)[:i+1]
		floats.Scale(row[i], row)
		for p := i + 1; p < l.Rows; p++ {
			below := l.Row(p)[:i+1]
			for j, v := range below {
				row[j] += below[i] * v
			}
		}
	}
}
