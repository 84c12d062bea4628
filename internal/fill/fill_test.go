package fill_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/fill"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/measure"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

// The expectation is Σ_uo Σ_oo⁻¹ x_o, for the covariance Σ = V (Λ - σ²) V' + σ² I.
func TestAFillIsTheConditionalMean(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const columns, noise = 8, 0.3
		rng, unknown, energies := Rand(t), rapid.IntRange(1, columns-1).Draw(t, "unknown"), []float64{9, 4, 1}
		axes := measure.Orthonormal(kernel.FromGonum(Random(rng, columns, 3, 1)))
		covariance := Cells(columns, columns, func(i, j int) (sum float64) {
			for k, energy := range energies {
				sum += axes.Row(i)[k] * axes.Row(j)[k] * (energy - noise)
			}
			return sum + noise*Indicator(i == j)
		})
		mean, row := Random(rng, 1, columns, 1).RawRowView(0), Random(rng, 1, columns, 0.6)
		var solved, want mat.Dense
		OK(t, solved.Solve(covariance.Slice(unknown, columns, unknown, columns),
			Cells(columns-unknown, 1, func(j, _ int) float64 { return row.At(0, unknown+j) - mean[unknown+j] })))
		want.Mul(covariance.Slice(0, unknown, unknown, columns), &solved)

		for j := range unknown {
			row.Set(0, j, math.NaN())
		}
		m := fill.New(mean, slices.Repeat([]float64{2}, columns), axes, fill.Shrinkage(energies, noise))
		filled := Must(Stored(row, 0).Map(func(_ int, columns []int32, values []float64) { m.Row(columns, values) }))
		for j := range unknown {
			Near(t, "filled cell", filled.At(0, j), mean[j]+want.At(j, 0), 1e-6)
		}
	})
}

func TestFittingNearsTheNoiseOnTallAndWideTablesInAnyUnits(t *testing.T) {
	for _, shape := range [][2]int{{500, 12}, {40, 600}} {
		rng, rows, columns := Seeded(1), shape[0], shape[1]
		var signal mat.Dense
		normal := func(int, int) float64 { return rng.NormFloat64() }
		signal.Mul(Cells(rows, 3, normal), Cells(3, columns, normal))
		unit := func(j int) float64 { return math.Pow(10, float64(j%7-3)) }
		whole := Cells(rows, columns, func(i, j int) float64 { return unit(j) * (50 + signal.At(i, j) + 0.1*rng.NormFloat64()) })
		holes := Cells(rows, columns, func(i, j int) float64 { return []float64{whole.At(i, j), math.NaN()}[rng.IntN(7)/6] })
		x := Must(data.From(holes))
		filled, squares := Must(data.Preparation{}.Prepare(x)).Weighted, 0.0
		for cell := range rows * columns {
			i, j := cell/columns, cell%columns
			squares += math.Pow((filled.At(i, j)-whole.At(i, j))/unit(j), 2)
		}
		Near(t, "the filled cells' error, where the means leave 1.7", math.Sqrt(squares/float64(x.Unknown())), 0.1, 0.1)
	}
}
