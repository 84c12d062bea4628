package linalg

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
)

// Eigen returns all eigenvalues of the symmetric matrix a, descending, and the eigenvectors of the
// first count as columns. If a is a Gram matrix and nearly diagonal, small eigenvalues keep their
// relative accuracy: those that the rounding of the large ones blurs are solved again on their own.
func Eigen(a Matrix, count int) (values []float64, vectors Matrix) {
	const blurred = 1e-4 // a value at that share of the first still has twelve digits
	diagonal := Diagonal(a)
	if least := floats.Min(diagonal); least < 0 || least >= blurred*floats.Max(diagonal) {
		return PlainEigen(a, count)
	}
	values, vectors = PlainEigen(a, a.Rows)
	sharp := slices.IndexFunc(values, func(value float64) bool { return value < blurred*values[0] })
	if sharp > 0 && values[a.Rows-1] > -blurred*values[0] {
		rest := vectors.ColRange(sharp, a.Rows)
		part := kernel.NewDense[float64](rest.Cols, rest.Cols)
		AddSymmetrised(part, 1, kernel.Cross(rest, kernel.Mul(a, rest)))
		small, axes := Eigen(part, rest.Cols)
		copy(values[sharp:], small)
		kernel.MulInPlace(rest, axes)
	}
	return values, vectors.ColRange(0, count)
}

// PlainEigen is Eigen without the second solve: every value is accurate to the rounding of the largest.
func PlainEigen(a Matrix, count int) (values []float64, vectors Matrix) {
	reflectors := a.Clone()
	diagonal, beside := tridiagonalize(reflectors)
	axes := divide(diagonal, beside)

	order, rows := indices.Descending(diagonal), kernel.NewDense[float64](count, a.Rows)
	for place, i := range order {
		values = append(values, diagonal[i])
		if place < count {
			copy(rows.Row(place), axes.Row(i))
		}
	}
	vectors = rows.Transposed()
	reflectBack(vectors, reflectors)
	return values, vectors
}
