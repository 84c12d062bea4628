package measure

import (
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

// Each cell is hidden in turn, and its row's code is solved for from the others by gonum.
func TestPredictionErrorsAreThoseOfLeavingEachCellOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const rows, columns, rank = 7, 9, 4
		rng, center := Rand(t), rapid.Bool().Draw(t, "center")
		x := Random(rng, rows, columns, rapid.SampledFrom([]float64{0.2, 1}).Draw(t, "density"))
		x.Set(0, 0, 1)
		source, _, err := batch.Prepare(Stored(x, 0), data.Preparation{Center: center})
		OK(t, err)
		if center {
			x = Centred(x)
		}
		axes := Orthonormal(kernel.FromGonum(Random(rng, columns, rank, 1)))
		want := []float64{math.Pow(mat.Norm(x, 2), 2), 0, 0, 0, 0}
		for k := 1; k <= rank; k++ {
			for j := range columns {
				others := Cells(columns, k, func(c, u int) float64 { return axes.Row(c)[u] * Indicator(c != j) })
				var codes mat.Dense
				OK(t, codes.Solve(others, x.T()))
				for i := range rows {
					want[k] += math.Pow(x.At(i, j)-floats.Dot(mat.Col(nil, i, &codes), axes.Row(j)[:k]), 2)
				}
			}
		}
		Same(t, "errors", Vector(Must(PredictionErrors(context.Background(), source, axes))...), Vector(want...), 1e-8)
	})
}
