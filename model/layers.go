package model

import (
	"cmp"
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

// Graph returns the definition that runs the recipe's network.
func (r *Recipe) Graph(s Scaling) *graph.Network {
	if r.Network != nil {
		return r.Network
	}
	l := &layers{Recipe: r, Scaling: s, form: r.Form()}
	return &graph.Network{Encode: l.encode, Decode: l.decode}
}

// Objective returns the network as its loss sees it, with any random codes, and that loss.
func (r *Recipe) Objective(s Scaling) (*graph.Network, graph.LossFunc) {
	form := r.Form()
	if !form.Random {
		return r.Graph(s), form.Loss.Graph
	}
	l := &layers{Recipe: r, Scaling: s, form: form, relative: *r.relatives()[0]}
	if form.Gaussian {
		form.Loss.Graph = l.gaussianLoss
	}
	return &graph.Network{Encode: l.encode, Decode: l.decode}, form.Loss.Graph
}

// layers is the stack that all built-in networks are.
type layers struct {
	*Recipe
	Scaling
	form     Form
	relative relative
}

func (l *layers) weights(g *graph.Graph, side string, depth int) *gorgonia.Node {
	widths := slices.Concat([]int{g.Columns()}, l.Layers, []int{g.Rank()})
	if l.Tied {
		side = flow.Encoder
	}
	return g.Weights(flow.Layer(side, depth), widths[depth], widths[depth+1])
}

func (l *layers) biased(g *graph.Graph, side string, depth int, a *gorgonia.Node) *gorgonia.Node {
	if !l.form.Biases {
		return a
	}
	return g.AddBias(flow.Bias(flow.Layer(side, depth)), a)
}

func (l *layers) encode(g *graph.Graph) *gorgonia.Node {
	a := g.Project(l.weights(g, flow.Encoder, 0))
	if l.relative.input != nil && !l.form.ClosedForm {
		a = l.relative.input(l, g, a)
	}
	a = l.intoUnits(g, a)
	var hidden *gorgonia.Node
	for depth := range l.Layers {
		hidden = g.ReLU(l.biased(g, flow.Encoder, depth, a))
		a = g.Mul(hidden, l.weights(g, flow.Encoder, depth+1))
	}
	a = l.biased(g, flow.Encoder, len(l.Layers), a)
	if l.form.Code.Graph != nil {
		a = l.form.Code.Graph(g, a)
	}
	switch {
	case l.form.Code.Active > 0: // in the rows' own units, as its decoder has rows of length one
		return l.outOfUnits(g, a)
	case l.relative.expect != nil && l.form.ClosedForm:
		return l.expected(g, a)
	case l.relative.draw != nil:
		return l.relative.draw(l, g, hidden, a)
	}
	return a
}

func (l *layers) decode(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node {
	if l.form.Code.Active > 0 {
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

func (l *layers) unit() float64 { return cmp.Or(l.Unit, 1) }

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
