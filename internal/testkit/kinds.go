package testkit

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Kind is a family of matrices that is hard for some solver.
type Kind struct {
	Name string
	// Make returns one of about that shape. Kinds with planted values put their difficulty around rank 8.
	Make func(rng *rand.Rand, rows, columns int) *mat.Dense
}

// Cells builds a matrix cell by cell.
func Cells(rows, columns int, cell func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(i, j int, _ float64) float64 { return cell(i, j) }, m)
	return m
}

// Indicator is 1 for true.
func Indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// Skewed returns that many ones in uniform rows, and in columns whose popularity falls as a cube.
func Skewed(rng *rand.Rand, rows, columns, ones int) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	for range ones {
		m.RawRowView(rng.IntN(rows))[int(float64(columns)*math.Pow(rng.Float64(), 3))]++
	}
	return m
}

func byCell(name string, cell func(rng *rand.Rand, i, j, rows, columns int) float64) Kind {
	return Kind{name, func(rng *rand.Rand, rows, columns int) *mat.Dense {
		return Cells(rows, columns, func(i, j int) float64 { return cell(rng, i, j, rows, columns) })
	}}
}

func planted(name string, values ...[]float64) Kind {
	all := slices.Concat(values...)
	return Kind{name, func(rng *rand.Rand, rows, columns int) *mat.Dense {
		return WithSpectrum(rng, rows, columns, all[:min(len(all), rows, columns)])
	}}
}

func span(n int, from, to float64) []float64 { return floats.Span(make([]float64, n), from, to) }

func count(rng *rand.Rand) float64 { return Indicator(rng.Float64() < 0.15) * float64(1+rng.IntN(3)) }

func graph(rng *rand.Rand, nodes, _ int) *mat.Dense {
	m := mat.NewDense(nodes, nodes, nil)
	for range nodes {
		i, j := rng.IntN(nodes), rng.IntN(nodes)
		m.Set(i, j, 1)
		m.Set(j, i, 1)
	}
	return m
}

// Kinds is the table that every solver is tested on.
var Kinds = []Kind{
	{"very sparse and skewed", func(rng *rand.Rand, rows, columns int) *mat.Dense {
		return Skewed(rng, rows, columns, (rows+columns)*3/5)
	}},
	{"skewed rows", func(rng *rand.Rand, rows, columns int) *mat.Dense {
		return mat.DenseCopyOf(Skewed(rng, columns, rows, 2*rows).T())
	}},
	{"tall", func(rng *rand.Rand, rows, columns int) *mat.Dense { return Random(rng, 4*rows, 9+columns/8, 0.3) }},
	{"wide", func(rng *rand.Rand, rows, columns int) *mat.Dense { return Random(rng, 9+rows/8, 4*columns, 0.3) }},
	{"graph", graph},
	{"weighted permutation", func(rng *rand.Rand, n, _ int) *mat.Dense {
		order := rng.Perm(n)
		return Cells(n, n, func(i, j int) float64 { return Indicator(order[i] == j) * float64(1+i%7) })
	}},
	{"ring", func(_ *rand.Rand, n, _ int) *mat.Dense {
		return Cells(n, n, func(i, j int) float64 { return Indicator((i+1)%n == j || (j+1)%n == i) })
	}},
	byCell("identity", func(_ *rand.Rand, i, j, _, _ int) float64 { return Indicator(i == j) }),
	byCell("blocks", func(_ *rand.Rand, i, j, _, _ int) float64 { return Indicator(i%5 == j%5) }),
	byCell("many equal blocks", func(_ *rand.Rand, i, j, _, _ int) float64 { return Indicator(i/3 == j/2) * float64(1+i%3+j%2) }),
	byCell("plateau", func(rng *rand.Rand, i, j, _, _ int) float64 { return 10*Indicator(i%30 == j) + 0.05*rng.NormFloat64() }),
	byCell("triangle", func(_ *rand.Rand, i, j, _, _ int) float64 { return Indicator(j <= i) }),
	byCell("band", func(rng *rand.Rand, i, j, _, _ int) float64 {
		return Indicator(j >= i-1 && j <= i+2) * rng.NormFloat64()
	}),
	byCell("hilbert", func(_ *rand.Rand, i, j, _, _ int) float64 { return 1 / float64(1+i+j) }),
	byCell("graded rows", func(rng *rand.Rand, i, _, rows, _ int) float64 {
		return rng.NormFloat64() * math.Pow(1e-12, float64(i)/float64(rows))
	}),
	byCell("graded columns", func(rng *rand.Rand, _, j, _, columns int) float64 {
		return rng.NormFloat64() * math.Pow(1e-12, float64(j)/float64(columns))
	}),
	byCell("an outlier", func(rng *rand.Rand, i, j, _, _ int) float64 { return count(rng) + 1e9*Indicator(i == 3 && j == 2) }),
	byCell("a column of times", func(rng *rand.Rand, _, j, _, _ int) float64 {
		return count(rng) + Indicator(j == 1)*(1.7e11+3e9*rng.Float64())
	}),
	byCell("a heavy row", func(rng *rand.Rand, i, _, _, _ int) float64 { return count(rng) + Indicator(i == 1)*1e8*rng.Float64() }),
	byCell("a huge mean", func(rng *rand.Rand, _, _, _, _ int) float64 { return 1e7 + rng.NormFloat64() }),
	planted("rank 5", span(5, 5, 1)),
	planted("tiny noise", span(8, 9, 3), span(100, 1e-7, 1e-8)),
	planted("steep", floats.LogSpan(make([]float64, 40), 1, 1e-16)),
	planted("a cluster across the rank", span(4, 9, 6), span(24, 5, 5-1e-3), span(100, 3, 0.1)),
	planted("a tight cluster across the rank", span(2, 9, 6), span(14, 5, 5-1e-4), span(100, 4.5, 0.1)),
}
