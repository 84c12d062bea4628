package model

import (
	"math/rand/v2"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/model/graph"
)

// noisy is the denoising autoencoder. The noise goes through the first layer on its own, so a sparse batch stays sparse.
var noisy = relative{
	name: "input noise",
	input: func(l *layers, g *graph.Graph, product *gorgonia.Node) *gorgonia.Node {
		noise := g.Noise(g.Rows(), g.Columns(), func(rng *rand.Rand) float64 { return l.Noise * rng.NormFloat64() })
		return plus(product, g.Mul(noise, l.weights(g, flow.Encoder, 0)))
	},
	expect: func(l *layers, g *graph.Graph, codes *gorgonia.Node) (mean, covariance *gorgonia.Node) {
		deviation := l.Noise / l.unit()
		return codes, g.Scale(float64(g.Rows())*deviation*deviation, gram(g, l.weights(g, flow.Encoder, 0)))
	},
}
