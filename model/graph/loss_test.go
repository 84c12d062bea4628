package graph

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func single(values []float64) (singles []float32) {
	for _, v := range values {
		singles = append(singles, float32(v))
	}
	return singles
}

func TestLikelihoodsAreTheirFormulasAtAnyLogit(t *testing.T) {
	for _, size := range []float64{0.1, 5, 1e4} {
		const n = 1500
		logits, counts, cells := Random(Seeded(1), 1, n, 1).RawRowView(0), make([]float64, n), make([]float64, n)
		floats.Scale(size, logits)
		var wantCounts, wantCells float64
		logSum := floats.LogSumExp(logits)
		for j, y := range logits {
			counts[j], cells[j] = float64(j%3)*1e6, float64(j%3)/2
			wantCounts += counts[j] * (logSum - y)
			wantCells += floats.LogSumExp([]float64{0, y}) - cells[j]*y
		}
		Near(t, "multinomial in float32", multinomialRow(single(counts), single(logits), make([]float32, n))/wantCounts, 1, 1e-5)
		Near(t, "bernoulli in float32", bernoulliRow(single(cells), single(logits), make([]float32, n))/wantCells, 1, 1e-5)
		Near(t, "multinomial", multinomialRow(slices.Clone(counts), logits, make([]float64, n))/wantCounts, 1, 1e-12)
		Near(t, "bernoulli", bernoulliRow(slices.Clone(cells), logits, make([]float64, n))/wantCells, 1, 1e-12)
	}
}

func TestCellsAreMeasuredByTheirProbability(t *testing.T) {
	shares, chances := []float64{1, 3, 0}, []float64{0.25, 0.25, 0.5}
	multinomialCells([]float64{2, 1, 0}, shares)
	bernoulliCells([]float64{1, 0, 0.3}, chances)
	Same(t, "multinomial", Vector(shares...), Vector(2*math.Log(4), math.Log(4.0/3), 0), 1e-15)
	Same(t, "bernoulli", Vector(chances...), Vector(math.Log(4), math.Log(4.0/3), math.Ln2), 1e-15)
}
