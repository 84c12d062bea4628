package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestEigenAgreesWithGonum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 70).Draw(t, "n")
		checkEigen(t, symmetric(Rand(t), n, rapid.SampledFrom([]float64{0.02, 0.2, 1}).Draw(t, "density")))
	})
}

// These are large enough to be divided, and have the ties and clusters that make that hard.
func TestEigenOfLargeStructuredMatrices(t *testing.T) {
	for _, n := range []int{leafSize + 1, 2*leafSize + 19} {
		rng := Seeded(uint64(n))
		banded := func(diagonal, beside func(i int) float64) *mat.Dense {
			a := mat.NewDense(n, n, nil)
			a.Apply(func(i, j int, _ float64) float64 {
				return Indicator(i == j)*diagonal(i) + Indicator(i == j+1 || j == i+1)*beside(min(i, j))
			}, a)
			return a
		}
		turned := func(value func(i int) float64) *mat.Dense {
			axes := Uniform[float64](n, n, rng)
			Orthonormalize(axes, Matrix{}, rng)
			a := kernel.Mul(kernel.Mul(axes, kernel.FromGonum(banded(value, func(int) float64 { return 0 }))), axes.Transposed())
			a.MirrorUpper()
			return kernel.ToGonum(a)
		}
		for name, a := range map[string]*mat.Dense{
			"random": symmetric(rng, n, 1), "sparse": symmetric(rng, n, 0.004), "zero": mat.NewDense(n, n, nil),
			"second differences": banded(func(int) float64 { return 2 }, func(int) float64 { return -1 }),
			"Wilkinson's":        banded(func(i int) float64 { return math.Abs(float64(i - n/2)) }, func(int) float64 { return 1 }),
			"glued": banded(func(i int) float64 { return math.Abs(float64(i%21 - 10)) },
				func(i int) float64 { return 1e-10 + Indicator(i%21 != 20) }),
			"nearly diagonal": banded(func(i int) float64 { return 1 / float64(1+i/3) }, func(i int) float64 { return 1e-9 * math.Sin(float64(i)) }),
			"three values":    turned(func(i int) float64 { return float64(i % 3) }),
			"cluster":         turned(func(i int) float64 { return 1 + 1e-14*float64(i) }),
			"graded":          turned(func(i int) float64 { return math.Pow(0.7, float64(i)) }),
			"tiny":            turned(func(i int) float64 { return 1e-120 * float64(i) }),
		} {
			t.Run(fmt.Sprint(name, n), func(t *testing.T) { checkEigen(t, a) })
		}
	}
}

func checkEigen(t Tester, a *mat.Dense) {
	n, _ := a.Dims()
	var want mat.EigenSym
	want.Factorize(mat.NewSymDense(n, a.RawMatrix().Data), false)
	ascending := want.Values(nil)
	slices.Reverse(ascending)
	rounding := 1e-13 * floats.Norm(ascending, math.Inf(1))

	values, vectors := Eigen(kernel.FromGonum(a), n)
	var rebuilt mat.Dense
	rebuilt.Product(kernel.ToGonum(vectors), mat.NewDiagDense(n, values), kernel.ToGonum(vectors).T())
	Near(t, "values", floats.Distance(values, ascending, math.Inf(1)), 0, rounding)
	Near(t, "V L V'", floats.Distance(rebuilt.RawMatrix().Data, a.RawMatrix().Data, math.Inf(1)), 0, rounding)
	Same(t, "V'V", kernel.ToGonum(kernel.Gram(vectors)), kernel.ToGonum(identity(n)), 1e-13)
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
