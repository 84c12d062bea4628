package flow_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model/graph"
)

// sparseObjective is a three-layer network whose codes come from choose.
func sparseObjective(choose func(g *graph.Graph, a flow.Node) flow.Node) flow.Objective {
	return flow.NewObjective(func(g *graph.Graph) flow.Node {
		return choose(g, g.AddBias("b", g.Project(g.Weights("e", g.Columns(), g.Rank()))))
	}, func(g *graph.Graph, codes flow.Node) flow.Node {
		return g.AddBias("c", g.MulTransposed(codes, g.Weights("d", g.Columns(), g.Rank())))
	}, graph.SquaredError, 0)
}

// The plain graph multiplies by a mask that is found by sorting. Whole numbers give many ties.
func TestTopKHasTheLossAndGradientsOfThePlainGraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng, rows, columns, width := Rand(t), rapid.IntRange(1, 70).Draw(t, "rows"), rapid.IntRange(1, 20).Draw(t, "columns"), rapid.IntRange(1, 30).Draw(t, "width")
		k, density := rapid.IntRange(1, width).Draw(t, "k"), rapid.SampledFrom([]float64{0.1, 1}).Draw(t, "density")
		whole := func(rows, columns int, density float64) *mat.Dense {
			return Cells(rows, columns, func(int, int) float64 { return Indicator(rng.Float64() < density) * float64(rng.IntN(5)-2) })
		}
		x, encoder, bias := whole(rows, columns, density), whole(columns, width, 1), whole(1, width, 1)
		x.Set(0, 0, 1)
		var mask mat.Dense
		mask.Mul(x, encoder)
		for i := range rows {
			row := mask.RawRowView(i)
			kernel.Axpy(row, 1, bias.RawRowView(0), row)
			largest := indices.Descending(row)[:k]
			for unit, value := range row {
				row[unit] = Indicator(value > 0 && slices.Contains(largest, unit))
			}
		}
		weights := flow.Weights[float64]{
			"e": kernel.FromGonum(encoder), "b": kernel.FromGonum(bias), "d": kernel.FromGonum(whole(columns, width, 1)), "c": kernel.FromGonum(whole(1, columns, 1)),
		}
		run := func(choose func(g *graph.Graph, a flow.Node) flow.Node) *mat.Dense {
			loss, gradients, err := flow.NewGradient(sparseObjective(choose), columns, width, weights).Run(oneBatch(t, x))
			all := []float64{Must(loss, err)}
			for _, gradient := range gradients {
				all = append(all, gradient.Data...)
			}
			return Vector(all...)
		}
		plain := run(func(g *graph.Graph, a flow.Node) flow.Node { return Must(gorgonia.HadamardProd(a, g.Matrix(&mask))) })
		Same(t, "the fast form", run(func(g *graph.Graph, a flow.Node) flow.Node { return g.TopK(a, k) }), plain, 1e-9)
		Same(t, "between other ops", run(func(g *graph.Graph, a flow.Node) flow.Node { return g.Scale(2, g.TopK(g.Scale(0.5, a), k)) }), plain, 1e-9)
	})
}
