package svd

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func decompose(t Tester, m *data.Matrix, center bool, rank int, options Options) Result {
	t.Helper()
	source, _, err := batch.Prepare(m, data.Preparation{Center: center})
	OK(t, err)
	result, err := Decompose(context.Background(), source, rank, options)
	OK(t, err)
	if !result.Converged || result.Residual > exactResidual {
		t.Fatalf("converged %v with residual %g", result.Converged, result.Residual)
	}
	return result
}

func TestSolversAgreeOnEveryStorage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := rapid.IntRange(3, 150).Draw(t, "rows"), rapid.IntRange(2, 150).Draw(t, "columns")
		x := Random(Rand(t), rows, columns, rapid.SampledFrom([]float64{0.1, 0.6, 1}).Draw(t, "density"))
		x.Set(0, 0, 1)
		rank, center := rapid.IntRange(1, min(rows, columns, 20)).Draw(t, "rank"), rapid.Bool().Draw(t, "center")
		m := Stored(x, rapid.SampledFrom([]int64{0, 1 << 30}).Draw(t, "limit"))
		defer m.Close()
		if center {
			x = Centred(x)
		}
		values := append(SingularValues(x), 0)
		dense, krylov := decompose(t, m, center, rank, Options{Solver: Dense}), decompose(t, m, center, rank, Options{Solver: Krylov})
		for _, r := range []Result{dense, krylov} {
			Same(t, r.Solver+" values", Vector(r.SingularValues...), Vector(values[:rank]...), 1e-10)
			Near(t, r.Solver+" error", r.Error, floats.Dot(values[rank:], values[rank:]), 1e-10*values[0]*values[0])
		}
		for i := range rank {
			if values[i]-values[i+1] > 1e-3 && (i == 0 || values[i-1]-values[i] > 1e-3) {
				Same(t, "vector, with its sign", kernel.ToGonum(krylov.Basis.ColRange(i, i+1)), kernel.ToGonum(dense.Basis.ColRange(i, i+1)), 1e-6)
			}
		}
	})
}

func TestKrylovFindsEveryCopyOfARepeatedValue(t *testing.T) {
	for _, copies := range []int{2, blockSize, 3 * blockSize, 45} {
		values := slices.Concat([]float64{9}, slices.Repeat([]float64{5}, copies), floats.Span(make([]float64, 150), 4, 0.1))
		for _, x := range []*mat.Dense{WithSpectrum(Seeded(1), 400, 300, values), mat.DenseCopyOf(mat.NewDiagDense(len(values), values))} {
			got := decompose(t, Stored(x, 0), false, 30, Options{Solver: Krylov})
			Same(t, "values", Vector(got.SingularValues...), Vector(values[:30]...), 1e-10)
		}
	}
}

func TestKrylovKeepsSmallValuesBesideAHugeOne(t *testing.T) {
	values := append([]float64{1e8}, floats.Span(make([]float64, 120), 2, 0.1)...)
	got := decompose(t, Stored(WithSpectrum(Seeded(2), 300, 200, values), 0), false, 6, Options{Solver: Krylov})
	Same(t, "values", Vector(got.SingularValues...), Vector(values[:6]...), 1e-5)
}

func TestToleranceIsKept(t *testing.T) {
	m := Counts(Seeded(3), 2000, 1500, 30)
	exact := decompose(t, m, false, 20, Options{Solver: Krylov})
	for _, tolerance := range []float64{1e-3, 1e-6} {
		excess := decompose(t, m, false, 20, Options{Tolerance: tolerance}).Error/exact.Error - 1
		Near(t, "excess", math.Max(excess, 0), 0, tolerance)
	}
}
