package flow_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
)

func oneBatch(t Tester, x *mat.Dense) *batch.Batch[float64] {
	source, _, err := batch.Prepare(Stored(x, 0), data.Preparation{})
	OK(t, err)
	return Must(Must(batch.NewSet[float64](context.Background(), source, source.Rows, 1, nil)).At(0))
}

// The network uses every op of ours, between stock ones that work in place, and one matrix twice.
func TestOurOpsAmongStockOnesHaveTheGradientsOfFiniteDifferences(t *testing.T) {
	encode := func(g *graph.Graph) flow.Node {
		hidden := g.ReLU(g.AddBias("b", g.Project(g.Weights("w", g.Columns(), 3))))
		return Must(gorgonia.Tanh(g.Mul(Must(gorgonia.Add(hidden, g.Constant(0.5))), g.Weights("v", 3, g.Rank()))))
	}
	decode := func(g *graph.Graph, codes flow.Node) flow.Node {
		return g.AddBias("c", g.MulTransposed(g.MulTransposed(codes, g.Weights("v", 3, g.Rank())), g.Weights("w", g.Columns(), 3)))
	}
	loss := func(g *graph.Graph, codes, output flow.Node) flow.Node {
		both := Must(gorgonia.Add(graph.SquaredError(g, codes, output), g.Sum(Must(gorgonia.HadamardProd(output, g.Batch())))))
		return Must(gorgonia.Add(both, g.Sum(Must(gorgonia.Square(codes)))))
	}
	objective := flow.NewObjective(encode, decode, loss, 0.1)
	rapid.Check(t, func(t *rapid.T) { checkGradients(t, objective) })
}

func TestEveryBuiltInNetworkHasTheGradientsOfFiniteDifferences(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		recipe := model.Recipe{
			Activation: rapid.SampledFrom(model.Activations()).Draw(t, "activation"),
			Bias:       rapid.Bool().Draw(t, "bias"), Tied: rapid.Bool().Draw(t, "tied"), Layers: rapid.SliceOfN(rapid.IntRange(1, 3), 0, 2).Draw(t, "layers"),
		}
		network := recipe.Graph(model.Scaling{Unit: 2, Low: -0.5, High: 3})
		checkGradients(t, flow.NewObjective(network.Encode, network.Decode, graph.SquaredError, 0.1))
	})
}

func TestLikelihoodsAndDropoutHaveTheGradientsOfFiniteDifferences(t *testing.T) {
	network := (&model.Recipe{Bias: true, Layers: []int{2}, Activation: model.HiddenTanh}).Graph(model.Scaling{})
	ofShares := func(g *graph.Graph, codes, output flow.Node) flow.Node {
		return graph.SquaredError(g, codes, g.Softmax(output))
	}
	for _, l := range []graph.LossFunc{graph.Losses()["multinomial"].Graph, graph.Losses()["bernoulli"].Graph, ofShares} {
		rapid.Check(t, func(t *rapid.T) {
			objective := flow.NewObjective(network.Encode, network.Decode, l, 0)
			objective.Dropout = rapid.SampledFrom([]float64{0, 0.5}).Draw(t, "dropout")
			checkGradients(t, objective)
		})
	}
}

func checkGradients(t *rapid.T, objective flow.Objective) {
	rng, rows, columns, rank := Rand(t), rapid.IntRange(1, 5).Draw(t, "rows"), rapid.IntRange(1, 6).Draw(t, "columns"), rapid.IntRange(1, 3).Draw(t, "rank")
	dense := Random(rng, rows, columns, 0.4)
	dense.Set(0, 0, 1)
	x, specs, weights := oneBatch(t, dense), Must(objective.Outline(2, columns, rank)).Weights, flow.Weights[float64]{}
	for _, spec := range specs {
		weights[spec.Name] = kernel.FromGonum(Random(rng, spec.Rows, spec.Cols, 1))
	}
	gradient := flow.NewGradient(objective, columns, rank, weights)
	for i, spec := range specs {
		w := weights[spec.Name].Data
		start := slices.Clone(w)
		want := fd.Gradient(nil, func(at []float64) float64 {
			copy(w, at)
			value, _, err := gradient.Run(x)
			return Must(value, err)
		}, start, &fd.Settings{Formula: fd.Central, Step: 1e-7})
		copy(w, start)
		value, got, err := gradient.Run(x)
		OK(t, err)
		Same(t, spec.Name, Vector(got[i].Data...), Vector(want...), 1e-6*(1+math.Abs(value)))
	}
}

// plainGradients differentiates |X - H D|² in stock ops.
func plainGradients(x, codes, decoder mat.Matrix) (byCodes, byDecoder *mat.Dense) {
	g := gorgonia.NewGraph()
	node := func(name string, m mat.Matrix) flow.Node {
		rows, columns := m.Dims()
		return gorgonia.NewMatrix(g, tensor.Float64, gorgonia.WithName(name), gorgonia.WithShape(rows, columns), gorgonia.WithValue(flow.Tensor(kernel.FromGonum(mat.DenseCopyOf(m)))))
	}
	h, d := node("H", codes), node("D", decoder)
	gradients := Must(gorgonia.Grad(Must(gorgonia.Sum(Must(gorgonia.Square(Must(gorgonia.Sub(Must(gorgonia.Mul(h, d)), node("X", x))))))), h, d))
	var values [2]gorgonia.Value
	gorgonia.Read(gradients[0], &values[0])
	gorgonia.Read(gradients[1], &values[1])
	Must(0, gorgonia.NewTapeMachine(g).RunAll())
	return mat.NewDense(h.Shape()[0], h.Shape()[1], values[0].Data().([]float64)), mat.NewDense(d.Shape()[0], d.Shape()[1], values[1].Data().([]float64))
}

func TestNewtonsStepIsThePlainGraphsGradientOverItsHessian(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const rows, batchRows, columns, width, relaxation = 12, 5, 7, 3, 1.3
		all, codes := Random(Rand(t), rows, columns, 1), Random(Rand(t), rows, width, 1)
		codes.Apply(func(i, j int, v float64) float64 { return v + 3*Indicator(i%width == j) }, codes)
		x, remembered := mat.DenseCopyOf(all.Slice(0, batchRows, 0, columns)), codes.Slice(0, batchRows, 0, width).(*mat.Dense)
		var sums, codeGram, sumGram, mixing, decoder, hessian, want mat.Dense
		sums.Mul(all.T(), codes)
		codeGram.Mul(codes.T(), codes)
		sumGram.Mul(sums.T(), &sums)
		OK(t, mixing.Solve(&sumGram, &codeGram))
		OK(t, decoder.Solve(&codeGram, sums.T()))

		byCodes, _ := plainGradients(x, remembered, &decoder)
		hessian.Mul(&decoder, decoder.T())
		OK(t, want.Solve(&hessian, byCodes.T()))
		want.Scale(-relaxation/2, &want)
		move := Must(flow.NewNewton(kernel.FromGonum(&sums)).Step(oneBatch(t, x), kernel.FromGonum(mat.DenseCopyOf(remembered)),
			kernel.FromGonum(&mixing), slices.Repeat([]float64{relaxation}, width)))
		Same(t, "step", kernel.ToGonum(move.Step), want.T(), 1e-7)

		remembered.Add(remembered, kernel.ToGonum(move.Step))
		linalg.AddSymmetrised(kernel.FromGonum(&codeGram), 2, move.HalfCodeGramChange)
		OK(t, decoder.Solve(&codeGram, sums.T()))
		_, byDecoder := plainGradients(all, codes, &decoder)
		Same(t, "the whole loss's gradient by the new decoder", byDecoder, mat.NewDense(width, columns, nil), 1e-7)
	})
}
