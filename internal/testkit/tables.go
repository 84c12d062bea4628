package testkit

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// measurements have a few common factors, noise of their own, and means that are not zero. draw gives the factors and the noise.
func measurements(rng *rand.Rand, rows, columns int, noise float64, draw func() float64) *mat.Dense {
	factors := max(1, 2*columns/3)
	var m mat.Dense
	loadings := Cells(factors, columns, func(k, _ int) float64 { return rng.NormFloat64() / float64(1+k) })
	m.Mul(Cells(rows, factors, func(int, int) float64 { return draw() }), loadings)
	m.Apply(func(_, j int, v float64) float64 { return v + noise*draw() + float64(j%5) }, &m)
	return &m
}

// table is a kind that changes ordinary measurements.
func table(name string, change func(rng *rand.Rand, m *mat.Dense, rows, columns int)) Kind {
	return Kind{name, func(rng *rand.Rand, rows, columns int) *mat.Dense {
		m := measurements(rng, rows, columns, 0.3, rng.NormFloat64)
		change(rng, m, rows, columns)
		return m
	}}
}

// Tables are kinds of tables as people have them, with many more rows than columns.
var Tables = []Kind{
	table("mixed units", func(rng *rand.Rand, m *mat.Dense, _, columns int) {
		units := Cells(1, columns, func(int, int) float64 { return math.Pow(10, 5*rng.Float64()-2) })
		m.Apply(func(_, j int, v float64) float64 { return v * units.At(0, j) }, m)
	}),
	table("near-duplicate columns", func(_ *rand.Rand, m *mat.Dense, rows, columns int) {
		for j := 1; j < columns; j += 3 {
			for i := range rows {
				m.Set(i, j, math.Round(254*m.At(i, j-1))/100) // in other units, and rounded
			}
		}
	}),
	table("constant columns", func(_ *rand.Rand, m *mat.Dense, rows, columns int) {
		for j := 1; j < columns; j += 4 {
			m.SetCol(j, slices.Repeat([]float64{float64(j - 1)}, rows))
		}
	}),
	table("sorted rows", func(_ *rand.Rand, m *mat.Dense, rows, _ int) {
		all := make([][]float64, rows)
		for i := range all {
			all[i] = mat.Row(nil, i, m)
		}
		slices.SortFunc(all, func(a, b []float64) int { return cmp.Compare(a[0], b[0]) })
		m.Copy(Rows(all...))
	}),
	table("repeated rows", func(rng *rand.Rand, m *mat.Dense, rows, _ int) {
		for i := rows / 10; i < rows; i++ {
			m.SetRow(i, m.RawRowView(int(float64(rows/10)*math.Pow(rng.Float64(), 3))))
		}
	}),
	{"heavy tails", func(rng *rand.Rand, rows, columns int) *mat.Dense {
		return measurements(rng, rows, columns, 0.3, func() float64 { return rng.NormFloat64() / math.Sqrt(rng.ExpFloat64()) })
	}},
	{"a cliff", func(rng *rand.Rand, rows, columns int) *mat.Dense {
		return measurements(rng, rows, columns, 0.003, rng.NormFloat64)
	}},
	{"whole numbers with rare spikes", func(rng *rand.Rand, rows, columns int) *mat.Dense {
		m := measurements(rng, rows, columns, 0.01, rng.NormFloat64)
		m.Apply(func(_, j int, v float64) float64 {
			spike := Indicator(j%3 == 1 && rng.Float64() < 0.002)
			return math.Round(20*v + 5000*spike*rng.NormFloat64())
		}, m)
		return m
	}},
}
