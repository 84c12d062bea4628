package graph

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
)

// The names of a Stack's outer weights. Both have a row for each column: the decoder is held transposed.
// Those further in add ".1", ".2" and so on, and a layer's bias adds ".bias".
const (
	EncoderWeights = "encoder"
	DecoderWeights = "decoder"
)

// Layer is a function of a matrix, such as (*Graph).ReLU.
type Layer func(g *Graph, a *gorgonia.Node) *gorgonia.Node

// Stack describes the built-in networks. Its zero value is the linear one, X C D.
type Stack struct {
	// Widths are those of ReLU layers between the batch and the codes, mirrored in the decoder.
	Widths     []int
	Bias, Tied bool
	// Hidden acts on the codes, and Output on the output. Nil changes nothing.
	Hidden, Output Layer
	// Unit, if not zero, divides the batch and multiplies the output.
	Unit float64
}

// Network returns the definition.
func (s Stack) Network() *Network { return &Network{s.encode, s.decode} }

func (s Stack) weights(g *Graph, side string, depth int) *gorgonia.Node {
	widths := slices.Concat([]int{g.Columns()}, s.Widths, []int{g.Rank()})
	if s.Tied {
		side = EncoderWeights
	}
	return g.Weights(layerName(side, depth), widths[depth], widths[depth+1])
}

func layerName(side string, depth int) string {
	if depth == 0 {
		return side
	}
	return fmt.Sprint(side, ".", depth)
}

func (s Stack) biased(g *Graph, side string, depth int, a *gorgonia.Node) *gorgonia.Node {
	if !s.Bias {
		return a
	}
	return g.AddBias(layerName(side, depth)+".bias", a)
}

func (s Stack) encode(g *Graph) *gorgonia.Node {
	a := g.Project(s.weights(g, EncoderWeights, 0))
	if s.Unit != 0 {
		a = g.Scale(1/s.Unit, a)
	}
	for depth := range s.Widths {
		a = g.Mul(g.ReLU(s.biased(g, EncoderWeights, depth, a)), s.weights(g, EncoderWeights, depth+1))
	}
	return s.Hidden.apply(g, s.biased(g, EncoderWeights, len(s.Widths), a))
}

func (s Stack) decode(g *Graph, a *gorgonia.Node) *gorgonia.Node {
	for depth := len(s.Widths); depth >= 0; depth-- {
		if a = s.biased(g, DecoderWeights, depth, g.MulTransposed(a, s.weights(g, DecoderWeights, depth))); depth > 0 {
			a = g.ReLU(a)
		}
	}
	if a = s.Output.apply(g, a); s.Unit != 0 {
		a = g.Scale(s.Unit, a)
	}
	return a
}

func (l Layer) apply(g *Graph, a *gorgonia.Node) *gorgonia.Node {
	if l == nil {
		return a
	}
	return l(g, a)
}
