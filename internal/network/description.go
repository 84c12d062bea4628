package network

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Architecture is model.Architecture.
type Architecture struct {
	Bias, Tied bool
	Layers     []int
	Active     int
}

// Scaling is model.Scaling.
type Scaling struct{ Unit, Low, High float64 }

// Description is a network without its weights. Its zero value is the linear one, X C D.
type Description struct {
	Activation string
	Architecture
	Scaling
	// Own is the definition of a program's own network.
	Own *graph.Network
}

// nonlinearity is a function of a matrix. Nil changes nothing.
type nonlinearity func(g *graph.Graph, a *gorgonia.Node, s Scaling) *gorgonia.Node

// activation is what a name stands for.
type activation struct {
	code, output nonlinearity
	// saturates marks a function that depends on the scale of its input.
	saturates bool
	// opaque marks a network that is no stack of layers.
	opaque bool
}

var activations = map[string]activation{
	"linear":         {},
	"relu":           {output: relu},
	"hidden-relu":    {code: relu},
	"sigmoid":        {output: spanningSigmoid, saturates: true},
	"hidden-sigmoid": {code: sigmoid, saturates: true},
	"hidden-tanh":    {code: tanh, saturates: true},
	"observed":       {opaque: true},
	"custom":         {opaque: true},
}

func relu(g *graph.Graph, a *gorgonia.Node, _ Scaling) *gorgonia.Node    { return g.ReLU(a) }
func tanh(g *graph.Graph, a *gorgonia.Node, _ Scaling) *gorgonia.Node    { return g.Tanh(a) }
func sigmoid(g *graph.Graph, a *gorgonia.Node, _ Scaling) *gorgonia.Node { return g.Sigmoid(a, 0, 1) }

func spanningSigmoid(g *graph.Graph, a *gorgonia.Node, s Scaling) *gorgonia.Node {
	return g.Sigmoid(a, s.Low, s.High)
}

func (d Description) activation() activation { return activations[d.Activation] }

// Stacked reports whether the network is a stack of built-in layers.
func (d Description) Stacked() bool { return !d.activation().opaque }

// FreeCodes reports whether any mixture of the units is a code too.
func (d Description) FreeCodes() bool { return d.activation().code == nil && !d.Sparse() }

// Sparse reports whether only a few units of a code are not zero.
func (d Description) Sparse() bool { return d.Active > 0 }

// FreeOutput reports whether the output may take any value, as that for a centred matrix has to.
func (d Description) FreeOutput() bool { return d.activation().output == nil }

// Spanning reports whether the output runs from Scaling.Low to Scaling.High.
func (d Description) Spanning() bool { return !d.FreeOutput() && d.activation().saturates }

// Unsquash replaces the outputs of a Spanning network by what its last layer needs to give them, or nearly.
func (d Description) Unsquash(outputs []float64) {
	const margin = 0.01
	for j, v := range outputs {
		share := min(1-margin, max(margin, (v-d.Low)/(d.High-d.Low)))
		outputs[j] = math.Log(share / (1 - share))
	}
}

// LowRank reports whether the output is dense codes times one matrix, plus any bias. The SVD's error is then its floor.
func (d Description) LowRank() bool {
	return d.Stacked() && d.FreeOutput() && len(d.Layers) == 0 && !d.Sparse()
}

// Linear reports whether the network is, but for any biases.
func (d Description) Linear() bool { return d.LowRank() && d.FreeCodes() }

// TwoMatrices reports whether the network is just an encoder and a decoder matrix, which no scale of the rows changes.
func (d Description) TwoMatrices() bool {
	return d.Stacked() && !d.Bias && len(d.Layers) == 0 && !d.activation().saturates && !d.Sparse()
}

// Graph returns the definition that trains and runs the network.
func (d Description) Graph() *graph.Network {
	return cmp.Or(d.Own, &graph.Network{Encode: d.encode, Decode: d.decode})
}

// Objective is the network under that loss, with a penalty on the squared weights for each row.
func (d Description) Objective(l *loss.Loss, penalty float64) flow.Objective {
	o := flow.NewObjective(d.Graph().Encode, d.Graph().Decode, l.Graph, penalty)
	o.Input = l.Input
	return o
}

// LayerName names the weights of one side at that depth, counted from the outside.
func LayerName(side string, depth int) string {
	if depth == 0 {
		return side
	}
	return fmt.Sprint(side, ".", depth)
}

// BiasName names the bias of the layer with those weights.
func BiasName(layer string) string { return layer + ".bias" }

func (d Description) weights(g *graph.Graph, side string, depth int) *gorgonia.Node {
	widths := slices.Concat([]int{g.Columns()}, d.Layers, []int{g.Rank()})
	if d.Tied {
		side = graph.EncoderWeights
	}
	return g.Weights(LayerName(side, depth), widths[depth], widths[depth+1])
}

func (d Description) biased(g *graph.Graph, side string, depth int, a *gorgonia.Node) *gorgonia.Node {
	if !d.Bias {
		return a
	}
	return g.AddBias(BiasName(LayerName(side, depth)), a)
}

func (d Description) encode(g *graph.Graph) *gorgonia.Node {
	a := d.intoUnits(g, g.Project(d.weights(g, graph.EncoderWeights, 0)))
	for depth := range d.Layers {
		a = g.Mul(g.ReLU(d.biased(g, graph.EncoderWeights, depth, a)), d.weights(g, graph.EncoderWeights, depth+1))
	}
	a = d.biased(g, graph.EncoderWeights, len(d.Layers), a)
	switch {
	case d.Sparse(): // in the rows' own units, as its decoder has columns of length one
		return d.outOfUnits(g, g.TopK(a, d.Active))
	case !d.FreeCodes():
		return d.activation().code(g, a, d.Scaling)
	}
	return a
}

func (d Description) decode(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node {
	if d.Sparse() {
		a = d.intoUnits(g, a)
	}
	for depth := len(d.Layers); depth >= 0; depth-- {
		a = d.biased(g, graph.DecoderWeights, depth, g.MulTransposed(a, d.weights(g, graph.DecoderWeights, depth)))
		if depth > 0 {
			a = g.ReLU(a)
		}
	}
	if !d.FreeOutput() {
		a = d.activation().output(g, a, d.Scaling)
	}
	return d.outOfUnits(g, a)
}

func (d Description) intoUnits(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node {
	if d.Unit == 0 {
		return a
	}
	return g.Scale(1/d.Unit, a)
}

func (d Description) outOfUnits(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node {
	if d.Unit == 0 {
		return a
	}
	return g.Scale(d.Unit, a)
}
