package model

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/network"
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

	Observed Activation = "observed" // of the observed loss: a least-squares solve for the encoder, and biases
	Custom   Activation = "custom"   // a graph.Network of the program's own
)

// Activations lists those that a run can ask for.
func Activations() []Activation {
	return []Activation{Linear, ReLU, HiddenReLU, Sigmoid, HiddenSigmoid, HiddenTanh}
}

// Architecture is what a built-in network has beside its rank and its activation.
type Architecture struct {
	Bias bool `json:"bias,omitempty"` // in every layer
	Tied bool `json:"tied,omitempty"` // the decoder is the encoder transposed
	// Layers are the widths of ReLU layers between the input and the code, mirrored in the decoder.
	Layers []int `json:"layers,omitempty"`
	// Active, if not zero, is how many of the largest units of a code are kept, if they are positive. It brings biases.
	Active int `json:"active,omitempty"`
}

// Scaling fits a network with biases, layers or a sigmoid to its matrix.
type Scaling struct {
	// Unit divides the rows on the way in, and multiplies the output. Zero stands for one.
	Unit float64
	// Low and High are the ends of an output sigmoid, in such units.
	Low, High float64
}

// Network returns the definition that trains and runs the built-in network with that activation.
func (r Architecture) Network(a Activation, s Scaling) *graph.Network {
	return network.Description{Activation: string(a), Architecture: network.Architecture(r), Scaling: network.Scaling(s)}.Graph()
}

// Plain reports whether the network with that activation is just an encoder and a decoder matrix,
// which no scale of the rows changes.
func (r Architecture) Plain(a Activation) bool {
	return network.Description{Activation: string(a), Architecture: network.Architecture(r)}.TwoMatrices()
}

// IsLinear reports whether the prediction is linear in the row, but for any biases, and so can at best equal the SVD's.
func (a *Autoencoder) IsLinear() bool { return a.description().Linear() && a.loss().Plain() }

// DeadUnits counts the units that no training row excites, in a network with Active units.
func (a *Autoencoder) DeadUnits() int {
	return floats.Count(func(norm float64) bool { return norm == 0 && a.Training.Active > 0 }, a.SingularValues)
}

// Explained returns each component's share of the training matrix's squared norm: with centring or biases, of its variance.
func (a *Autoencoder) Explained() []float64 {
	shares := make([]float64, a.Rank())
	total := a.Training.SquaredNorm
	if a.Posterior != nil { // whose singular values are those of all cells, about their offsets
		total = floats.Dot(a.SingularValues, a.SingularValues) / a.heldShare()
	}
	for i, sigma := range a.SingularValues {
		shares[i] = sigma * sigma / cmp.Or(total, math.NaN())
	}
	return shares
}

// HasDecoderMatrix reports whether Decoder holds the network's own weights. Otherwise it is only the matrix that comes nearest to its layers.
func (a *Autoencoder) HasDecoderMatrix() bool {
	d := a.description()
	return d.TwoMatrices() || d.LowRank() || d.Sparse() || a.Posterior != nil
}
