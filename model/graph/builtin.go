package graph

import "gorgonia.org/gorgonia"

// The names of the built-in networks' weights. Both are Columns x Rank: the decoder is held transposed.
const (
	EncoderWeights = "encoder"
	DecoderWeights = "decoder"
)

// Layer is a function of a matrix, such as (*Graph).ReLU.
type Layer func(g *Graph, a *gorgonia.Node) *gorgonia.Node

// ThreeLayers is the network output(hidden(X C) D) for a batch X. A nil Layer changes nothing.
func ThreeLayers(hidden, output Layer) *Network {
	return &Network{
		Encode: func(g *Graph) *gorgonia.Node {
			return hidden.apply(g, g.Project(g.Weights(EncoderWeights, g.Columns(), g.Rank())))
		},
		Decode: func(g *Graph, codes *gorgonia.Node) *gorgonia.Node {
			return output.apply(g, g.MulTransposed(codes, g.Weights(DecoderWeights, g.Columns(), g.Rank())))
		},
	}
}

func (l Layer) apply(g *Graph, a *gorgonia.Node) *gorgonia.Node {
	if l == nil {
		return a
	}
	return l(g, a)
}
