package model

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Scaling fits a network with biases, layers or a sigmoid to its matrix.
type Scaling struct {
	// Unit divides the rows on the way in, and multiplies the output. Zero stands for one.
	Unit float64
	// Low and High are the ends of an output sigmoid, in such units.
	Low, High float64
}

// Graph returns the definition that trains and runs the recipe's network.
func (r *Recipe) Graph(s Scaling) *graph.Network {
	if r.Network != nil {
		return r.Network
	}
	form := r.Form()
	l := &layers{Recipe: r, Scaling: s, code: form.Code, biases: form.Biases}
	return &graph.Network{Encode: l.encode, Decode: l.decode}
}

// layers is the stack that all built-in networks are.
type layers struct {
	*Recipe
	Scaling
	code   graph.Code
	biases bool
}

func (l *layers) weights(g *graph.Graph, side string, depth int) *gorgonia.Node {
	widths := slices.Concat([]int{g.Columns()}, l.Layers, []int{g.Rank()})
	if l.Tied {
		side = flow.Encoder
	}
	return g.Weights(flow.Layer(side, depth), widths[depth], widths[depth+1])
}

func (l *layers) biased(g *graph.Graph, side string, depth int, a *gorgonia.Node) *gorgonia.Node {
	if !l.biases {
		return a
	}
	return g.AddBias(flow.Bias(flow.Layer(side, depth)), a)
}

func (l *layers) encode(g *graph.Graph) *gorgonia.Node {
	a := l.intoUnits(g, g.Project(l.weights(g, flow.Encoder, 0)))
	for depth := range l.Layers {
		a = g.ReLU(l.biased(g, flow.Encoder, depth, a))
		a = g.Mul(a, l.weights(g, flow.Encoder, depth+1))
	}
	a = l.biased(g, flow.Encoder, len(l.Layers), a)
	if l.code.Graph != nil {
		a = l.code.Graph(g, a)
	}
	if l.code.Active > 0 { // in the rows' own units, as its decoder has rows of length one
		a = l.outOfUnits(g, a)
	}
	return a
}

func (l *layers) decode(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node {
	if l.code.Active > 0 {
		a = l.intoUnits(g, a)
	}
	for depth := len(l.Layers); depth >= 0; depth-- {
		a = g.MulTransposed(a, l.weights(g, flow.Decoder, depth))
		a = l.biased(g, flow.Decoder, depth, a)
		if depth > 0 {
			a = g.ReLU(a)
		}
	}
	if output := activations[l.Activation].output; output != nil {
		a = output(g, a, l.Scaling)
	}
	return l.outOfUnits(g, a)
}

func (l *layers) intoUnits(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node {
	if l.Unit == 0 {
		return a
	}
	return g.Scale(1/l.Unit, a)
}

func (l *layers) outOfUnits(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node {
	if l.Unit == 0 {
		return a
	}
	return g.Scale(l.Unit, a)
}
