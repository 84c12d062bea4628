package graph

import "gorgonia.org/gorgonia"

// Code is a kind of code: what a stack of built-in layers does between its encoder and its decoder.
// The zero value is the plain code, which passes the encoder's last layer on.
type Code struct {
	// Graph turns that layer into the codes. Both are Rows x Rank. It may call AddLoss.
	Graph func(g *Graph, layer *gorgonia.Node) *gorgonia.Node
	// Homogeneous marks a Graph whose result grows in proportion to the layer, as a ReLU's does, so that units can be rescaled.
	Homogeneous bool
	// Active, if not zero, says that only so many of the largest units pass. Such a code has biases and a decoder of unit rows.
	// Its units start as rows of the matrix, idle ones are restarted, and its rival is the SVD of this rank.
	Active   int
	Defaults Defaults
}
