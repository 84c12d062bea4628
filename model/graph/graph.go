package graph

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// Network defines an autoencoder.
type Network struct {
	// Encode returns the codes of the batch, Rows x Rank.
	Encode func(g *Graph) *gorgonia.Node
	// Decode returns the output for those codes, Rows x Columns. It may not read the batch.
	Decode func(g *Graph, codes *gorgonia.Node) *gorgonia.Node
}

// Graph is the graph of one batch of weighted and centred rows, while it is being built.
type Graph flow.Handle

func (g *Graph) builder() flow.Builder { return flow.Of((*flow.Handle)(g)) }

// Rows is the height of the batch.
func (g *Graph) Rows() int { return g.builder().Shape().Rows }

// Columns is the width of the batch.
func (g *Graph) Columns() int { return g.builder().Shape().Columns }

// Rank is the number of units in a code.
func (g *Graph) Rank() int { return g.builder().Shape().Rank }

// Training reports whether the graph is built for training, and not for encoding or judging.
func (g *Graph) Training() bool { return g.builder().Training() }

// Matrix returns a constant matrix in the graph's precision.
func (g *Graph) Matrix(m mat.Matrix) *gorgonia.Node {
	return g.builder().Fixed(kernel.FromGonum(mat.DenseCopyOf(m)))
}

// Noise returns a matrix of draws, such as those of (*rand.Rand).NormFloat64. In training they are new in each step.
// They follow from the run's seed, so they are the same on any number of threads, and after a resume.
func (g *Graph) Noise(rows, columns int, draw func(*rand.Rand) float64) *gorgonia.Node {
	return g.builder().Noise(rows, columns, draw)
}

// Dropout hides that share of a's cells in training, and scales the others up to keep the mean. Otherwise it returns a.
func (g *Graph) Dropout(a *gorgonia.Node, share float64) *gorgonia.Node {
	if !(share >= 0 && share < 1) {
		panic(fmt.Errorf("a dropout must be from 0 to below 1, not %g", share))
	}
	if !g.Training() {
		return a
	}
	return gorgonia.Must(gorgonia.HadamardProd(a, g.Noise(a.Shape()[0], a.Shape()[1], func(rng *rand.Rand) float64 {
		if rng.Float64() < share {
			return 0
		}
		return 1 / (1 - share)
	})))
}

// Constant returns a scalar in the graph's precision.
func (g *Graph) Constant(value float64) *gorgonia.Node { return constant(g.builder().Dtype(), value) }

// Scale returns a times a number. a may be a matrix, or a sum.
func (g *Graph) Scale(factor float64, a *gorgonia.Node) *gorgonia.Node {
	return gorgonia.Must(gorgonia.Mul(constant(a.Dtype(), factor), a))
}

// constant has its type in its name, because gorgonia merges constants by name alone.
func constant(dtype tensor.Dtype, value float64) *gorgonia.Node {
	name := gorgonia.WithName(fmt.Sprint(dtype, " ", value))
	if dtype == tensor.Float32 {
		return gorgonia.NewConstant(float32(value), name)
	}
	return gorgonia.NewConstant(value, name)
}

// Weights returns a matrix that is trained, the same one for the same name. It starts at random,
// within one over the root of its longer side.
func (g *Graph) Weights(name string, rows, columns int) *gorgonia.Node {
	return g.builder().Weight(flow.Spec{Name: name, Rows: rows, Cols: columns})
}

// AddBias adds a trained row of that name to every row of a. It starts at zero, and no L2 penalty applies to it.
func (g *Graph) AddBias(name string, a *gorgonia.Node) *gorgonia.Node {
	return g.builder().AddRow(a, g.builder().Weight(flow.Spec{Name: name, Rows: 1, Cols: a.Shape()[1], Bias: true}))
}

// Scalar returns a trained number in the graph's precision. It starts at zero, and no L2 penalty applies to it.
func (g *Graph) Scalar(name string) *gorgonia.Node {
	return g.builder().Scalar(g.builder().Weight(flow.Spec{Name: name, Rows: 1, Cols: 1, Bias: true}))
}

// Dense returns a layer of that many units: a times the weights of that name, plus the bias "name.bias".
// A nil a stands for the batch, as in Project.
func (g *Graph) Dense(name string, a *gorgonia.Node, units int) *gorgonia.Node {
	if a == nil {
		return g.AddBias(flow.Bias(name), g.Project(g.Weights(name, g.Columns(), units)))
	}
	return g.AddBias(flow.Bias(name), g.Mul(a, g.Weights(name, a.Shape()[1], units)))
}

// AddLoss adds the cells of a term to the batch's loss, as a layer does for a prior on its codes.
func (g *Graph) AddLoss(term *gorgonia.Node) { g.builder().AddLoss(term) }

// Project returns the batch times w, which has Columns rows. A sparse batch stays sparse.
func (g *Graph) Project(w *gorgonia.Node) *gorgonia.Node { return g.builder().Project(w) }

// Batch returns the batch as a dense matrix, which is the target of a loss. An encoder gets it, here
// and in Project, as the loss's Input has turned it.
func (g *Graph) Batch() *gorgonia.Node { return g.builder().Batch() }

// Mul returns a b, as gorgonia.Mul does but on lowrank's kernels.
func (g *Graph) Mul(a, b *gorgonia.Node) *gorgonia.Node { return g.builder().Mul(a, b, 0) }

// MulTransposed returns a b'.
func (g *Graph) MulTransposed(a, b *gorgonia.Node) *gorgonia.Node {
	return g.builder().Mul(a, b, kernel.TransposeB)
}

// ReLU returns max(0, a).
func (g *Graph) ReLU(a *gorgonia.Node) *gorgonia.Node { return g.builder().Rectify(a) }

// Sigmoid returns the logistic function of a, stretched to run from low to high.
func (g *Graph) Sigmoid(a *gorgonia.Node, low, high float64) *gorgonia.Node {
	return g.builder().Squash(a, flow.Squashing{Low: low, High: high, Gain: 1})
}

// Tanh returns the hyperbolic tangent of a.
func (g *Graph) Tanh(a *gorgonia.Node) *gorgonia.Node {
	return g.builder().Squash(a, flow.Squashing{Low: -1, High: 1, Gain: 2})
}

// TopK keeps the k largest cells of each row of a that are positive, and of equal ones the first; the others become zero.
// MulTransposed of the result costs k units a row, and so does the gradient if a is AddBias of Project.
func (g *Graph) TopK(a *gorgonia.Node, k int) *gorgonia.Node { return g.builder().TopK(a, k) }

// Softmax turns each row of a into shares: its exponentials, over their sum.
func (g *Graph) Softmax(a *gorgonia.Node) *gorgonia.Node { return g.builder().Softmax(a) }

// Sum adds up the cells of a. Like SquaredError it gives a float64 scalar in every graph, so the two can be added.
func (g *Graph) Sum(a *gorgonia.Node) *gorgonia.Node { return g.builder().Sum(a) }
