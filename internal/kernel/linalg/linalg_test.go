package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestEigenAgreesWithGonum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 70).Draw(t, "n")
		b := symmetric(Rand(t), n, rapid.SampledFrom([]float64{0.02, 0.2, 1}).Draw(t, "density"))
		var want mat.EigenSym
		want.Factorize(mat.NewSymDense(n, b.RawMatrix().Data), false)
		ascending := want.Values(nil)
		slices.Reverse(ascending)

		values, vectors := Eigen(kernel.FromGonum(b), n)
		Same(t, "values", Vector(values...), Vector(ascending...), 1e-12)
		var rebuilt mat.Dense
		rebuilt.Product(kernel.ToGonum(vectors), mat.NewDiagDense(n, values), kernel.ToGonum(vectors).T())
		Same(t, "V L V'", &rebuilt, b, 1e-12)
		Same(t, "V'V", kernel.ToGonum(kernel.Gram(vectors)), kernel.ToGonum(identity(n)), 1e-12)
	})
}

func TestEigenKeepsSmallValuesOfAGradedMatrix(t *testing.T) {
	// The first row takes e² from the last diagonal element.
	const e = 1e-12
	values, _ := Eigen(kernel.FromGonum(Rows([]float64{1, e, e}, []float64{e, 0.5, 0}, []float64{e, 0, 2 * e * e})), 0)
	Near(t, "least value", values[2]/(e*e), 1, 1e-6)
}

func TestWhitenInvertsAndSkipsZeroColumns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 70).Draw(t, "n")
		x, want, zero := Uniform[float64](3*n+5, n, Rand(t)), identity(n), rapid.IntRange(0, n-1).Draw(t, "zero")
		x.ColRange(zero, zero+1).Zero()
		want.Row(zero)[zero] = 0
		k, weakest := Whiten(kernel.Gram(x))
		Same(t, "whitened Gram matrix", kernel.ToGonum(kernel.Gram(kernel.Mul(x, k))), kernel.ToGonum(want), 1e-11)
		Near(t, "weakest", weakest, 0.55, 0.46)
	})
}

func TestOrthonormalizeCompletesDependentColumns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng, n := Rand(t), rapid.IntRange(2, 30).Draw(t, "n")
		rank, split := rapid.IntRange(1, n).Draw(t, "rank"), rapid.IntRange(1, n-1).Draw(t, "split")
		y := kernel.Mul(Uniform[float64](n, rank, rng), Uniform[float64](rank, n, rng))
		first := y.ColRange(0, 1).Clone()
		Orthonormalize(y.ColRange(0, split), Matrix{}, rng)
		Orthonormalize(y.ColRange(split, n), y.ColRange(0, split), rng)
		Same(t, "Y'Y", kernel.ToGonum(kernel.Gram(y)), kernel.ToGonum(identity(n)), 1e-12)
		Near(t, "cosine of the first column", kernel.Inner(first, y.ColRange(0, 1))/math.Sqrt(kernel.Inner(first, first)), 1, 1e-12)
	})
}

func symmetric(rng *rand.Rand, n int, density float64) *mat.Dense {
	a := Random(rng, n, n, density)
	var sum mat.Dense
	sum.Add(a, a.T())
	return &sum
}

func identity(n int) Matrix {
	return kernel.FromGonum(mat.DenseCopyOf(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n))))
}
