package model

import "github.com/lowrank-go/lowrank/model/graph"

// Activation names a network.
type Activation string

// The activations, for rows X, encoder C and decoder D.
const (
	Linear     Activation = "linear"      // X C D
	ReLU       Activation = "relu"        // max(0, X C D)
	HiddenReLU Activation = "hidden-relu" // max(0, X C) D
	Observed   Activation = "observed"    // of the observed loss: a least-squares solve for the encoder, and biases
	Custom     Activation = "custom"      // a graph.Network of the program's own
)

// Network returns the definition that trains and runs a network of three layers, or nil for any other.
func (a Activation) Network() *graph.Network {
	switch a {
	case Linear:
		return graph.ThreeLayers(nil, nil)
	case ReLU:
		return graph.ThreeLayers(nil, (*graph.Graph).ReLU)
	case HiddenReLU:
		return graph.ThreeLayers((*graph.Graph).ReLU, nil)
	}
	return nil
}
