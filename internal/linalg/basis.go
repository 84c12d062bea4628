package linalg

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// Uniform returns a matrix of values drawn evenly from [-1, 1).
func Uniform[T kernel.Float](rows, cols int, rng *rand.Rand) kernel.Dense[T] {
	const pieceCells = 1 << 15
	d := kernel.NewDense[T](rows, cols)
	first := min(len(d.Data), pieceCells)
	for i := range d.Data[:first] {
		d.Data[i] = T(int64(rng.Uint64())) * 0x1p-63
	}
	if rest := d.Data[first:]; len(rest) > 0 { // in streams of their own, for all cores
		seed := rng.Uint64()
		parallel.Ranges(len(rest), pieceCells, func(from, to int) {
			stream := rand.NewPCG(seed, uint64(from)*0x9e3779b97f4a7c15)
			for i := from; i < to; i++ {
				rest[i] = T(int64(stream.Uint64())) * 0x1p-63
			}
		})
	}
	return d
}

// Orthonormalize makes the columns of y orthonormal, in order, and orthogonal to those of basis,
// which are orthonormal already and may be none. A column that adds no direction is replaced by a
// random one, so the two together must not have more columns than rows.
func Orthonormalize(y, basis Matrix, rng *rand.Rand) {
	const (
		settled  = 100   // a pass that magnifies no squared rounding by more than this is the last
		shift    = 1e-12 // keeps a nearly dependent column alive for the next pass
		patience = 3
		passes   = 20 // only NaN gets this far
	)
	for pass := range passes {
		lost := make([]float64, y.Cols)
		if basis.Cols > 0 {
			lost = ProjectOut(y, basis).ColumnSquares()
		}
		gram := kernel.Gram(y)
		k, weakest := Whiten(gram)
		if weakest < shift {
			for j := range y.Cols {
				gram.Row(j)[j] *= 1 + shift
			}
			k, _ = Whiten(gram)
		}
		kernel.MulInPlace(y, k)
		done, magnified := true, make([]float64, y.Cols)
		for j, scale := range Diagonal(k) {
			length := gram.Row(j)[j] + lost[j]
			for later, factor := range k.Row(j) {
				magnified[later] += factor * factor * length
			}
			done = done && scale > 0 && magnified[j] <= settled
			if scale == 0 || pass%patience == patience-1 && scale*scale*length > settled {
				y.ColRange(j, j+1).CopyFrom(Uniform[float64](y.Rows, 1, rng))
			}
		}
		if done {
			return
		}
	}
}

// ProjectOut removes from y its part along the orthonormal columns of basis, and returns basis'y.
func ProjectOut(y, basis Matrix) Matrix {
	along := kernel.Cross(basis, y)
	kernel.Gemm(y, -1, basis, along, kernel.Accumulate)
	return along
}

// Signs returns, for each column, the sign that makes its largest entry positive. Of entries that
// are equal but for a solver's rounding the first counts, so that all solvers agree.
func Signs(v Matrix) []float64 {
	const tie = 1e-4
	const partRows = 512
	parts, signs := kernel.NewDense[float64]((v.Rows+partRows-1)/partRows, v.Cols), make([]float64, v.Cols)
	parallel.Ranges(v.Rows, partRows, func(from, to int) {
		largest := parts.Row(from / partRows)
		for i := from; i < to; i++ {
			for j, x := range v.Row(i)[:len(largest)] {
				x = math.Abs(x)
				if x > largest[j] {
					largest[j] = x
				}
			}
		}
	})
	byColumn := parts.Transposed()
	for j := range signs {
		least := slices.Max(byColumn.Row(j)) * (1 - tie)
		for i := partRows * slices.IndexFunc(byColumn.Row(j), func(x float64) bool { return x >= least }); signs[j] == 0; i++ {
			if x := v.Row(i)[j]; !(math.Abs(x) < least) {
				signs[j] = math.Copysign(1, x)
			}
		}
	}
	return signs
}

// NormalizeRows scales each nonzero row to length one.
func NormalizeRows[T kernel.Float](d kernel.Dense[T]) {
	d.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			row := d.Row(i)
			if length := T(math.Sqrt(float64(kernel.Dot(row, row)))); length > 0 {
				for j := range row {
					row[j] /= length
				}
			}
		}
	})
}
