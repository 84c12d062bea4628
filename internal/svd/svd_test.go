package svd

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

func decompose(t Tester, m *data.Matrix, center bool, rank int, options Options) Result {
	t.Helper()
	source, _, err := batch.Prepare(m, data.Preparation{Center: center})
	OK(t, err)
	result, err := Decompose(context.Background(), source, rank, options)
	OK(t, err)
	if !result.Converged {
		t.Fatalf("not converged, with the residuals %g", result.Residuals)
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
			Near(t, r.Solver+" error", r.Error.Value, floats.Dot(values[rank:], values[rank:]), 1e-10*values[0]*values[0])
		}
		for i := range rank {
			if values[i]-values[i+1] > 1e-3 && (i == 0 || values[i-1]-values[i] > 1e-3) {
				Same(t, "vector, with its sign", kernel.ToGonum(krylov.Basis.ColRange(i, i+1)), kernel.ToGonum(dense.Basis.ColRange(i, i+1)), 1e-6)
			}
		}
	})
}

func TestTheGramRouteIsTakenOnlyWhereItResolvesTheValues(t *testing.T) {
	steep := floats.LogSpan(make([]float64, 60), 1, 1e-12)
	for want, x := range map[string]*mat.Dense{
		Gram + " dense": Random(Seeded(1), 900, 60, 1), Gram + " sparse": Random(Seeded(2), 300, 60, 0.2), Krylov: WithSpectrum(Seeded(3), 300, 60, steep),
	} {
		values := SingularValues(Centred(x))
		for _, limit := range []int64{0, 1 << 30} {
			m := Stored(x, limit)
			r := decompose(t, m, true, 35, Options{Tolerance: 1e-8})
			if m.Close(); !strings.HasPrefix(want, r.Solver) {
				t.Errorf("%s: solved by %s", want, r.Solver)
			}
			for i, sigma := range r.SingularValues {
				Near(t, want, sigma, values[i], 1e-7*values[i])
			}
		}
	}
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
		excess := decompose(t, m, false, 20, Options{Tolerance: tolerance}).Error.Value/exact.Error.Value - 1
		Near(t, "excess", math.Max(excess, 0), 0, tolerance)
	}
}

// alone runs one solver through the gate, so that no other can cover for it.
func alone(t *testing.T, m *data.Matrix, rank int, tolerance float64, solve solver) Result {
	t.Helper()
	source, _, err := batch.Prepare(m, data.Preparation{})
	OK(t, err)
	result, err := firstSound(t.Context(), source, rank, Options{Tolerance: tolerance}, []solver{solve})
	OK(t, err)
	return result
}

func TestDenseSolverOnSkewedSparseMatrices(t *testing.T) {
	for seed := range uint64(12) {
		x := Skewed(Seeded(seed), 140, 380, 300)
		Same(t, "values", Vector(alone(t, Stored(x, 0), 8, 0, dense).SingularValues...), Vector(SingularValues(x)[:8]...), 1e-12)
	}
}

// When this fails, gonum's Dlarft is mended, and the mirrors in dense.go can go.
func TestGonumStillLosesPartOfAReflector(t *testing.T) {
	for seed := range uint64(12) {
		x := Skewed(Seeded(seed), 140, 380, 300)
		values, _, err := factorize(t.Context(), kernel.FromGonum(x))
		if OK(t, err); !floats.EqualApprox(values[:8], SingularValues(x)[:8], 1e-6) {
			return
		}
	}
	t.Error("gonum's SVD was right on all of these matrices")
}

// spoiled is a solver that returns the given singular vectors after a change.
func spoiled(change func(vectors linalg.Matrix) linalg.Matrix) solver {
	return func(ctx context.Context, s *batch.Source, axes int, options Options) (Result, error) {
		right := Must(dense(ctx, s, min(s.Rows, s.Cols), options))
		op := Must(newOperator(ctx, s, axes, 0))
		defer op.batches.Close()
		return op.complete(ctx, change(right.Basis).ColRange(0, axes).Clone(), "spoiled", true)
	}
}

func TestTheGateRefusesWrongResults(t *testing.T) {
	for _, c := range []struct {
		top    float64
		phrase string
		change func(v linalg.Matrix) linalg.Matrix
	}{
		{1e8, "singular value 3 (4) has a residual", func(v linalg.Matrix) linalg.Matrix { // of 1e-11 of the top value
			kernel.AddScaled(v.ColRange(2, 3), 3e-4, v.ColRange(4, 5), v.ColRange(2, 3))
			return v
		}},
		{50, "leaves out a singular value", func(v linalg.Matrix) linalg.Matrix { return v.ColRange(1, 6) }},
	} {
		source, _, err := batch.Prepare(Stored(WithSpectrum(Seeded(1), 30, 6, []float64{c.top, 5, 4, 3, 2, 1}), 0), data.Preparation{})
		OK(t, err)
		_, err = firstSound(t.Context(), source, 3, Options{}, []solver{spoiled(c.change)})
		Fails(t, err, "no SVD passed", c.phrase)
		result := Must(firstSound(t.Context(), source, 3, Options{}, []solver{spoiled(c.change), krylov(false)}))
		Same(t, "the next solver's values", Vector(result.SingularValues...), Vector(c.top, 5, 4), 1e-7)
	}
}

// Under a loose tolerance each residual passes alone. Together they show that the error is not within it.
func TestTheGateRefusesAnErrorThatCouldStillFall(t *testing.T) {
	source, _, err := batch.Prepare(Stored(WithSpectrum(Seeded(1), 30, 6, []float64{6, 5, 4, 3, 2, 1}), 0), data.Preparation{})
	OK(t, err)
	tilted := spoiled(func(v linalg.Matrix) linalg.Matrix {
		kernel.AddScaled(v.ColRange(2, 3), 0.05, v.ColRange(4, 5), v.ColRange(2, 3))
		return v
	})
	// The tilt costs 0.05² (4² - 2²), which is 0.002 of the least error, 14.
	_, err = firstSound(t.Context(), source, 3, Options{Tolerance: 1e-4}, []solver{tilted})
	Fails(t, err, "could still fall")
	result := Must(firstSound(t.Context(), source, 3, Options{Tolerance: 1e-2}, []solver{tilted}))
	Near(t, "error", result.Error.Value, 14.03, 1e-3)
}

func TestAValueThatRoundingHidesIsRefused(t *testing.T) {
	rng := Seeded(1)
	x := Cells(40, 30, func(i, _ int) float64 { return rng.NormFloat64() * (1 + 1e18*Indicator(i == 0)) })
	source, _, err := batch.Prepare(Stored(x, 0), data.Preparation{})
	OK(t, err)
	_, err = Decompose(t.Context(), source, 3, Options{})
	Fails(t, err, "hides value 2", "rank below 2")
	if result := Must(Decompose(t.Context(), source, 1, Options{Spare: true})); result.Truncate(1).Error.Known() {
		t.Fatalf("the error is given as %v", result.Error)
	}
}

// The matrix is too large for its error to be summed cell by cell.
func TestADominantColumnHidesNothing(t *testing.T) {
	const rows, columns = 50000, 40000
	counts, rng, times := Counts(Seeded(1), rows, columns, 5), Seeded(2), make([]float64, rows)
	for i := range times {
		times[i] = 1.7e12 + 3e10*rng.Float64()
	}
	withTimes := func(scale float64) *data.Matrix {
		b := data.NewBuilder(0)
		OK(t, counts.EachRow(func(i int, index []int32, values []float64) {
			for p, j := range index {
				b.Add(i, int(j), values[p])
			}
			b.Add(i, columns, scale*times[i])
		}))
		return Must(b.Build(rows, columns+1))
	}
	// A column of some thousands is projected out of the counts just the same, and its rounding is harmless.
	want := decompose(t, withTimes(1e-9), false, 4, Options{})
	for _, tolerance := range []float64{0, 1e-9} {
		got := decompose(t, withTimes(1), false, 4, Options{Tolerance: tolerance})
		Same(t, "values", Vector(got.SingularValues[1:]...), Vector(want.SingularValues[1:]...), 1e-7)
		Near(t, "error", got.Error.Reported()/want.Error.Reported(), 1, 1e-7)
	}
}

func TestToleranceIsKeptInACluster(t *testing.T) {
	for seed := range uint64(12) {
		rng := Seeded(seed)
		width, copies := math.Pow(10, -2-4*rng.Float64()), 9+rng.IntN(30)
		values := slices.Concat(floats.Span(make([]float64, 2+rng.IntN(6)), 9, 6), floats.Span(make([]float64, copies), 5, 5*(1-width)),
			floats.Span(make([]float64, 100), 3, 0.1))
		m, optimum := Stored(WithSpectrum(rng, 300, 200, values), 0), floats.Dot(values[12:], values[12:])
		for _, tolerance := range []float64{1e-4, 1e-7} {
			Near(t, "excess", alone(t, m, 12, tolerance, krylov(false)).Error.Value/optimum, 1, tolerance)
		}
	}
}

func TestARoundOutlastsResidualsThatRiseBeforeTheyFall(t *testing.T) {
	var progress course
	for restart, residual := range []float64{1e8, 3e8, 4e8, 2e8, 1.5e8, 5e7, 1e6} {
		if progress.settles(standing{residual: residual, atRounding: true}, true) {
			t.Fatalf("the round ended at restart %d", restart)
		}
	}
	for range maxRestarts / 10 {
		if progress.settles(standing{residual: 1e6, atRounding: true}, true) {
			return
		}
	}
	t.Error("a round that gains nothing never ended")
}
