package model

import (
	"maps"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/model/graph"
)

// Activation names a network's nonlinearity.
type Activation string

// The activations, for rows X, encoder C and decoder D.
const (
	Linear        Activation = "linear"         // X C D
	ReLU          Activation = "relu"           // max(0, X C D)
	HiddenReLU    Activation = "hidden-relu"    // max(0, X C) D
	Sigmoid       Activation = "sigmoid"        // sigmoid(X C D), spanning the range of the training matrix
	HiddenSigmoid Activation = "hidden-sigmoid" // sigmoid(X C) D
	HiddenTanh    Activation = "hidden-tanh"    // tanh(X C) D
)

// A model records these for what no activation describes.
const (
	solvedNetwork Activation = "observed" // its encoder is a least-squares solve for each row
	ownNetwork    Activation = "custom"
	ownCode       Activation = "custom-code"
)

// activation is what a name stands for.
type activation struct {
	code   graph.Code
	output func(g *graph.Graph, a *gorgonia.Node, s Scaling) *gorgonia.Node // or nil
	// spanning marks an output that runs from Scaling.Low to Scaling.High.
	spanning bool
}

var activations = map[Activation]activation{
	Linear:        {},
	HiddenReLU:    {code: graph.Code{Graph: (*graph.Graph).ReLU, Homogeneous: true}},
	HiddenTanh:    {code: graph.Code{Graph: (*graph.Graph).Tanh}},
	HiddenSigmoid: {code: graph.Code{Graph: func(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node { return g.Sigmoid(a, 0, 1) }}},
	ReLU:          {output: func(g *graph.Graph, a *gorgonia.Node, _ Scaling) *gorgonia.Node { return g.ReLU(a) }},
	Sigmoid: {
		output:   func(g *graph.Graph, a *gorgonia.Node, s Scaling) *gorgonia.Node { return g.Sigmoid(a, s.Low, s.High) },
		spanning: true,
	},
}

// Activations lists those that a run can ask for.
func Activations() []Activation { return slices.Sorted(maps.Keys(activations)) }
