// Package testkit holds what the tests share. Importing it fixes the seed of the property tests;
// -rapid.seed still chooses another.
package testkit

import (
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // rapid has registered both
	_ = flag.Set("rapid.nofailfile", "true")
}

// Tester is a testing.T or a rapid.T.
type Tester interface {
	Helper()
	Fatalf(format string, arguments ...any)
}

// Must returns the value of a call that is not under test.
func Must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

// OK fails the test on an error.
func OK(t Tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// Fails checks that there is an error and that it has all the phrases.
func Fails(t Tester, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Fatalf("got the error %v, want one with %q", err, phrase)
		}
	}
}

// Near checks a number to within an absolute tolerance.
func Near(t Tester, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s is %.15g, want %.15g within %g", name, got, want, tolerance)
	}
}

// Same checks a matrix cell by cell, to within an absolute or relative tolerance.
func Same(t Tester, name string, got, want mat.Matrix, tolerance float64) {
	t.Helper()
	if !mat.EqualApprox(got, want, tolerance) {
		t.Fatalf("%s is\n%.8g\nwant\n%.8g", name, mat.Formatted(got, mat.Excerpt(5)), mat.Formatted(want, mat.Excerpt(5)))
	}
}

// Rand returns a generator whose seed the property test draws.
func Rand(t *rapid.T) *rand.Rand { return Seeded(rapid.Uint64().Draw(t, "seed")) }

// Seeded returns a generator.
func Seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 99)) }

// Rows builds a matrix from its rows.
func Rows(rows ...[]float64) *mat.Dense {
	m := mat.NewDense(len(rows), len(rows[0]), nil)
	for i, row := range rows {
		m.SetRow(i, row)
	}
	return m
}

// Vector views values as a matrix of one row.
func Vector(values ...float64) *mat.Dense { return mat.NewDense(1, len(values), values) }

// Random returns a matrix with about that share of normal entries, and zeros elsewhere.
func Random(rng *rand.Rand, rows, columns int, density float64) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(int, int, float64) float64 {
		if rng.Float64() >= density {
			return 0
		}
		return rng.NormFloat64()
	}, m)
	return m
}

// WithSpectrum returns a dense matrix with exactly those singular values, to rounding.
func WithSpectrum(rng *rand.Rand, rows, columns int, values []float64) *mat.Dense {
	basis := func(n int) mat.Matrix {
		var svd mat.SVD
		var u mat.Dense
		svd.Factorize(Random(rng, n, len(values), 1), mat.SVDThinU)
		svd.UTo(&u)
		return &u
	}
	var m mat.Dense
	m.Product(basis(rows), mat.NewDiagDense(len(values), values), basis(columns).T())
	return &m
}

// Centred returns m less its column means.
func Centred(m mat.Matrix) *mat.Dense {
	out := mat.DenseCopyOf(m)
	rows, columns := m.Dims()
	for j := range columns {
		mean := mat.Sum(out.ColView(j)) / float64(rows)
		for i := range rows {
			out.Set(i, j, out.At(i, j)-mean)
		}
	}
	return out
}

// SquaredDistance is the sum of squared differences.
func SquaredDistance(a, b mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(a, b)
	return math.Pow(mat.Norm(&difference, 2), 2)
}

// File writes a file in a new temporary folder, and returns its path.
func File(t testing.TB, name, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	OK(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}
