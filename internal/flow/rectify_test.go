package flow_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model/graph"
)

// The plain graph hides each ReLU behind a scale of one, so that no op sees through it. A low bias leaves few units positive.
func TestProductsThatSkipTheZerosOfAReLUHaveThePlainGradients(t *testing.T) {
	const rows, columns, wide, rank = 20, 130, 140, 3
	for _, bias := range []float64{-1.2, 0.5} {
		rng := Seeded(1)
		normal := func(rows, columns int, scale, mean float64) kernel.Dense[float64] {
			return kernel.FromGonum(Cells(rows, columns, func(int, int) float64 { return mean + scale*rng.NormFloat64() }))
		}
		x := Random(rng, rows, columns, 1)
		weights := flow.Weights[float64]{
			"in": normal(columns, wide, 0.1, 0), "a": normal(1, wide, 0.1, bias), "middle": normal(wide, wide, 0.2, 0), "b": normal(1, wide, 0.1, bias),
			"code": normal(wide, rank, 0.5, 0), "c": normal(1, wide, 0.1, 2*bias), "out": normal(columns, wide, 0.1, 0), "d": normal(1, columns, 1, 0),
		}
		run := func(hide func(g *graph.Graph, a flow.Node) flow.Node) *mat.Dense {
			layer := func(g *graph.Graph, bias string, a flow.Node) flow.Node {
				return hide(g, g.ReLU(hide(g, g.AddBias(bias, a))))
			}
			o := flow.NewObjective(func(g *graph.Graph) flow.Node {
				first := layer(g, "a", g.Project(g.Weights("in", columns, wide)))
				second := layer(g, "b", g.Mul(first, g.Weights("middle", wide, wide)))
				return g.Mul(Must(gorgonia.Add(first, second)), g.Weights("code", wide, rank)) // so that two gradients meet
			}, func(g *graph.Graph, codes flow.Node) flow.Node {
				hidden := layer(g, "c", g.MulTransposed(codes, g.Weights("code", wide, rank)))
				return hide(g, g.AddBias("d", g.MulTransposed(hidden, g.Weights("out", columns, wide))))
			}, graph.SquaredError, 0)
			loss, gradients, err := flow.NewGradient(o, columns, rank, weights).Run(oneBatch(t, x))
			all := []float64{Must(loss, err)}
			for _, gradient := range gradients {
				all = append(all, gradient.Data...)
			}
			return Vector(all...)
		}
		plain := run(func(g *graph.Graph, a flow.Node) flow.Node { return g.Scale(1, a) })
		Same(t, "the fast form", run(func(_ *graph.Graph, a flow.Node) flow.Node { return a }), plain, 1e-9)
	}
}
