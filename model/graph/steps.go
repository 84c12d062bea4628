package graph

import (
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/network/flow"
)

// Layers describes a network for Loss. The graph shares the memory of the two weight matrices.
//
// Deprecated: give a [Network] and a [LossDefinition] to package train.
type Layers[T kernel.Float] struct {
	Encoder, Basis        kernel.Dense[T] // the encoder, and the decoder transposed
	ClipCodes, ClipOutput bool
	// Penalty weighs the squares of both for each row of a batch.
	Penalty float64
}

// Loss is the graph of SquaredError on three layers, plus any penalty, and of its gradients.
//
// Deprecated: give a [Network] and a [LossDefinition] to package train.
type Loss[T kernel.Float] struct{ gradient *flow.Gradient[T] }

// NewLoss makes the graph. It takes batches of any size.
//
// Deprecated: give a [Network] and a [LossDefinition] to package train.
func NewLoss[T kernel.Float](layers Layers[T], _ int) *Loss[T] {
	clipped := func(g *Graph, clip bool, a *gorgonia.Node) *gorgonia.Node {
		if clip {
			return g.ReLU(a)
		}
		return a
	}
	encode := func(g *Graph) *gorgonia.Node {
		return clipped(g, layers.ClipCodes, g.Project(g.Weights(EncoderWeights, g.Columns(), g.Rank())))
	}
	decode := func(g *Graph, codes *gorgonia.Node) *gorgonia.Node {
		return clipped(g, layers.ClipOutput, g.MulTransposed(codes, g.Weights(DecoderWeights, g.Columns(), g.Rank())))
	}
	return &Loss[T]{flow.NewGradient(flow.NewObjective(encode, decode, SquaredError, layers.Penalty),
		layers.Encoder.Rows, layers.Encoder.Cols, flow.Weights[T]{EncoderWeights: layers.Encoder, DecoderWeights: layers.Basis})}
}

// Run returns the loss of a batch and its gradients, which hold until the next run.
func (l *Loss[T]) Run(x *batch.Batch[T]) (loss float64, byEncoder, byBasis kernel.Dense[T], err error) {
	loss, gradients, err := l.gradient.Run(x)
	if err != nil {
		return 0, byEncoder, byBasis, err
	}
	return loss, gradients[0], gradients[1], nil
}

// Newton is one step of the newton optimiser, for rows M with the remembered codes H.
//
// Deprecated: give a [Network] and a [LossDefinition] to package train.
type Newton[T kernel.Float] struct{ step *flow.Newton[T] }

// Move is the result of a step. Its matrices hold until the next.
//
// Deprecated: give a [Network] and a [LossDefinition] to package train.
type Move[T kernel.Float] struct {
	// Step is the change to the batch's codes, and Motion the sum of squares of each of its columns.
	Step   kernel.Dense[T]
	Motion []float64
	// ByGram has as its symmetric part the change to H'H, over -2.
	ByGram kernel.Dense[T]
	// SumGramChange has as its symmetric part the change to T'T, if that is tracked.
	SumGramChange kernel.Dense[T]
}

// NewNewton makes the graph, for batches of any size. Every step updates sums, which is T = M'H.
//
// Deprecated: give a [Network] and a [LossDefinition] to package train.
func NewNewton[T kernel.Float](sums kernel.Dense[T], _ int, trackSumGram bool) *Newton[T] {
	step := flow.NewNewton(sums)
	step.Arrange(0, trackSumGram)
	return &Newton[T]{step}
}

// Step runs the graph on a batch. remembered starts with the batch's codes, mixing is inv(T'T) H'H,
// and relaxation says how many times the way to its new codes each unit moves.
func (n *Newton[T]) Step(x *batch.Batch[T], remembered kernel.Dense[T], mixing kernel.Dense[float64], relaxation []float64) (Move[T], error) {
	move, err := n.step.Step(x, remembered, kernel.Convert[T](mixing), relaxation)
	if err != nil {
		return Move[T]{}, err
	}
	half := move.HalfCodeGramChange
	kernel.AddScaled(half, -2, half, half)
	return Move[T]{move.Step, move.Motion, half, kernel.Convert[T](move.SumGramChange)}, nil
}
