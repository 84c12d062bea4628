package graph

import (
	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// Layers describes a network for Loss. The graph shares the memory of the two weight matrices.
type Layers[T kernel.Float] struct {
	Encoder, Basis        kernel.Dense[T] // C and W
	ClipCodes, ClipOutput bool
	// Penalty weighs |C|² + |W|² for each row of a batch.
	Penalty float64
}

// Loss is the graph of a batch's squared error, plus any penalty, and of its gradients.
type Loss[T kernel.Float] struct {
	network            *network[T]
	loss               *gorgonia.Node
	byEncoder, byBasis node
}

// NewLoss builds the graph for batches of up to batchSize rows.
func NewLoss[T kernel.Float](layers Layers[T], batchSize int) *Loss[T] {
	building.Lock()
	defer building.Unlock()
	g := newNetwork[T](batchSize)
	encoder, basis := g.weights("encoder", layers.Encoder), g.weights("decoder", layers.Basis)

	codes := g.project(encoder)
	if layers.ClipCodes {
		codes = g.rectify(codes)
	}
	// Both forms leave out |X|², which has no gradient.
	var terms gorgonia.Nodes
	if layers.ClipOutput {
		terms = gorgonia.Nodes{g.clippedError(g.decode(codes, basis))}
	} else {
		// |X - H W'|² = |X|² - 2 <H, X W> + <H'H, W'W>, which needs no dense rows.
		terms = gorgonia.Nodes{g.inner(-2, copied, codes, g.project(basis)), g.inner(1, copied, g.gram(codes), g.gram(basis))}
	}
	if layers.Penalty > 0 {
		terms = append(terms, g.penalty(layers.Penalty, encoder), g.penalty(layers.Penalty, basis))
	}
	loss := gorgonia.Must(gorgonia.ReduceAdd(terms))
	gradients, err := gorgonia.Grad(loss, encoder.Node, basis.Node)
	must(err)
	g.compile(loss, gradients[0], gradients[1])
	return &Loss[T]{g, loss, encoder.like(gradients[0]), basis.like(gradients[1])}
}

// Run returns the loss of a batch and its gradients by C and W, which hold until the next run.
func (l *Loss[T]) Run(x *batch.Batch[T]) (loss float64, byEncoder, byBasis kernel.Dense[T], err error) {
	if err := l.network.run(x); err != nil {
		return 0, byEncoder, byBasis, err
	}
	return x.SquaredNorm() + l.loss.Value().Data().(float64), l.network.read(l.byEncoder), l.network.read(l.byBasis), nil
}

// decode is H W', the dense output for one batch.
func (g *network[T]) decode(codes, basis node) node {
	return differentiable(g.mul(1, codes, basis, kernel.TransposeB), func(gradient node) gorgonia.Nodes {
		return gorgonia.Nodes{g.mul(1, gradient, basis, 0).Node, g.cross(gradient, codes).Node}
	})
}

// clippedError is |X - max(0, Y)|² - |X|². The pass that sums it also finds its slope by Y, so
// both are read from one node.
func (g *network[T]) clippedError(output node) *gorgonia.Node {
	rowErrors := make([]float64, g.batchSize)
	slope := g.compute("relu slope", perRow, output.cols, []node{output}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		out.EachRange(func(from, to int) {
			for i := from; i < to; i++ {
				row := out.Row(i)
				clear(row)
				g.x.AddRow(row, 1, i)
				rowErrors[i] = kernel.ClippedSlope(row, in[0].Row(i))
			}
		})
	})
	// The slope node stands for Y on the way back: the error's gradient passes through it unchanged.
	differentiable(slope, func(gradient node) gorgonia.Nodes { return gorgonia.Nodes{gradient.Node} })
	return g.scalarOp("relu error", []node{slope},
		func([]kernel.Dense[T]) float64 { return floats.Sum(rowErrors[:g.x.Rows]) },
		func(gradient *gorgonia.Node) gorgonia.Nodes {
			return gorgonia.Nodes{g.scale(func() float64 { return 1 }, shared, gradient, slope).Node}
		})
}
