package graph

import (
	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
)

// LossFunc defines what training minimises for one batch. The cells of the result, which may have
// any shape, are added up.
type LossFunc func(g *Graph, codes, output *gorgonia.Node) *gorgonia.Node

// LossDefinition is a loss with all that lowrank needs to train for it, predict by it and judge by it. Only Graph is required.
type LossDefinition struct {
	// Name is what a model and a checkpoint record; by default "custom".
	Name string
	// Graph is what training minimises.
	Graph LossFunc
	// Input turns the stored values of a row, in place, into those that the encoder is fed. Zeros must stay zeros.
	Input func(row []float64)
	// InputGraph is Input as a graph of dense rows, which only an export to ONNX needs.
	InputGraph func(g *Graph, rows *gorgonia.Node) *gorgonia.Node
	// Link turns the network's output into its prediction of the row, as logits into probabilities.
	Link func(g *Graph, output *gorgonia.Node) *gorgonia.Node
	// Bias turns the columns' means, in place, into the output's starting bias. It gives a built-in network biases.
	Bias func(means []float64)
	// Measure replaces each cell of a prediction by its loss for that row. With it, the SVD can be scored by the same loss.
	Measure func(row, prediction []float64)
	// Check returns an error for a cell's value that the loss cannot take.
	Check func(value float64) error
	// Shares marks a prediction that adds up to one, and stands for a row once it is multiplied by that row's total.
	Shares bool
	// Defaults has the loss's dropout only for a matrix that is mostly zeros, where a row with hidden cells looks like any other.
	Defaults Defaults
}

// Defaults are those that a loss or a code gives gradient descent. A zero leaves the usual one.
type Defaults struct {
	Epochs  int
	Dropout float64 // for rows of 32 columns or more
	Rate    float64 // as a multiple of the rule's
}

// Losses returns the built-in losses by name, a line for each. The flag, its checks and the files follow from it.
// Those without a Graph have solvers of their own.
func Losses() map[string]LossDefinition {
	return map[string]LossDefinition{
		"squared":     {Graph: SquaredError, Measure: squares},
		"denoising":   {Name: "denoising", Measure: squares},
		"observed":    {Name: "observed", Measure: squares},
		"bernoulli":   bernoulli,
		"multinomial": multinomial,
		"poisson":     poisson,
	}
}

// SquaredError is the default loss: the sum of squared differences between the batch and the output.
// If the output comes straight from MulTransposed, no dense batch is ever made.
func SquaredError(g *Graph, _, output *gorgonia.Node) *gorgonia.Node {
	return g.builder().SquaredError(output)
}

func squares(row, prediction []float64) {
	floats.Sub(prediction, row)
	floats.Mul(prediction, prediction)
}
