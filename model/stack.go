package model

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/model/graph"
)

// Network returns the definition that trains and runs the built-in network with that activation.
func (r Architecture) Network(a Activation, s Scaling) *graph.Network {
	sigmoid := func(low, high float64) layer {
		return func(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node { return g.Sigmoid(a, low, high) }
	}
	layers := stack{
		widths: r.Layers, bias: r.Bias, tied: r.Tied, unit: s.Unit,
		hidden: map[Activation]layer{HiddenReLU: (*graph.Graph).ReLU, HiddenSigmoid: sigmoid(0, 1), HiddenTanh: (*graph.Graph).Tanh}[a],
		output: map[Activation]layer{ReLU: (*graph.Graph).ReLU, Sigmoid: sigmoid(s.Low, s.High)}[a],
	}
	return &graph.Network{Encode: layers.encode, Decode: layers.decode}
}

// layer is a function of a matrix, such as (*graph.Graph).ReLU.
type layer func(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node

// stack describes the built-in networks. Its zero value is the linear one, X C D.
type stack struct {
	// widths are those of ReLU layers between the batch and the codes, mirrored in the decoder.
	widths     []int
	bias, tied bool
	// hidden acts on the codes, and output on the output. Nil changes nothing.
	hidden, output layer
	// unit, if not zero, divides the batch and multiplies the output.
	unit float64
}

func (s stack) weights(g *graph.Graph, side string, depth int) *gorgonia.Node {
	widths := slices.Concat([]int{g.Columns()}, s.widths, []int{g.Rank()})
	if s.tied {
		side = graph.EncoderWeights
	}
	return g.Weights(layerName(side, depth), widths[depth], widths[depth+1])
}

func layerName(side string, depth int) string {
	if depth == 0 {
		return side
	}
	return fmt.Sprint(side, ".", depth)
}

func (s stack) biased(g *graph.Graph, side string, depth int, a *gorgonia.Node) *gorgonia.Node {
	if !s.bias {
		return a
	}
	return g.AddBias(layerName(side, depth)+".bias", a)
}

func (s stack) encode(g *graph.Graph) *gorgonia.Node {
	a := g.Project(s.weights(g, graph.EncoderWeights, 0))
	if s.unit != 0 {
		a = g.Scale(1/s.unit, a)
	}
	for depth := range s.widths {
		a = g.Mul(g.ReLU(s.biased(g, graph.EncoderWeights, depth, a)), s.weights(g, graph.EncoderWeights, depth+1))
	}
	return s.hidden.apply(g, s.biased(g, graph.EncoderWeights, len(s.widths), a))
}

func (s stack) decode(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node {
	for depth := len(s.widths); depth >= 0; depth-- {
		if a = s.biased(g, graph.DecoderWeights, depth, g.MulTransposed(a, s.weights(g, graph.DecoderWeights, depth))); depth > 0 {
			a = g.ReLU(a)
		}
	}
	if a = s.output.apply(g, a); s.unit != 0 {
		a = g.Scale(s.unit, a)
	}
	return a
}

func (l layer) apply(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node {
	if l == nil {
		return a
	}
	return l(g, a)
}
