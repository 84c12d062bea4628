// Package network has the one form of a trained network, a description with named weights, through which it
// encodes, decodes, and is measured. The fields of a model.Autoencoder are a view of it.
package network

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Network is a trained network of any kind.
type Network struct {
	Description
	Loss          *loss.Loss
	Columns, Rank int
	// Weights are named as in the network's graph. Solved takes their place where the encoder is a solve.
	Weights flow.Weights[float64]
	Solved  *Solved
	// Direct is model.Autoencoder's, or nil. Decode and the forward passes leave it out, since it is no function of the code.
	Direct *kernel.Sparse[float64]
}

// Model is a *model.Autoencoder, which this package cannot name.
type Model interface{ Rank() int }

// Package model sets these, so that the library's other packages reach its networks through no exported name.
var (
	// Of returns the network of a valid model. They share their weights.
	Of func(m Model) *Network
	// Show gives a model the weights of a network.
	Show func(n *Network, m Model)
)

// FromMatrices returns the linear network with those weights.
func FromMatrices(w measure.Weights, l *loss.Loss) *Network {
	return &Network{
		Description: Description{Activation: "linear"}, Loss: l, Columns: w.Basis.Rows, Rank: w.Basis.Cols,
		Weights: flow.Weights[float64]{graph.EncoderWeights: w.Encoder, graph.DecoderWeights: w.Basis},
	}
}

// On gives use the network and the rows of x, with the columns that have those labels, and weighted by the transform.
func On[R any](ctx context.Context, n *Network, t data.Transform, labels []string, x mat.Matrix,
	use func(*Network, context.Context, *batch.Source) (R, error)) (result R, err error) {
	if n.Loss.Partial {
		if x, err = data.NewPartial(x); err != nil {
			return result, err
		}
	}
	p, err := t.Prepare(x, labels)
	if err != nil {
		return result, err
	}
	defer p.Close()
	if _, columns := p.Dims(); columns != n.Columns {
		return result, fault.Errorf(data.ErrMismatch, "the model has %d columns and the matrix %d, and they cannot be matched by label", n.Columns, columns)
	}
	s, err := batch.NewSource(p)
	if err = cmp.Or(err, n.Loss.CheckValues(p.Weighted)); err != nil {
		return result, err
	}
	return use(n, ctx, s)
}

// Matrices returns the weights of the outer layers of a stacked network.
func (n *Network) Matrices() measure.Weights {
	if n.Tied {
		return measure.Projection(n.Weights[graph.EncoderWeights])
	}
	return measure.Weights{Encoder: n.Weights[graph.EncoderWeights], Basis: n.Weights[graph.DecoderWeights]}
}

// Numbers is how many units of a code can be other than zero. The SVD of that rank is its rival.
func (n *Network) Numbers() int { return cmp.Or(n.Active, n.Rank) }

// InUnits returns m over the network's unit.
func (n *Network) InUnits(m linalg.Matrix) linalg.Matrix {
	if n.Unit == 0 {
		return m
	}
	m = m.Clone()
	floats.Scale(1/n.Unit, m.Data)
	return m
}

// Output runs the network up to its output, before the loss's link.
func (n *Network) Output() (measure.Network, error) { return n.forward(nil) }

// Prediction runs it up to its prediction.
func (n *Network) Prediction() (measure.Network, error) { return n.forward(n.Loss.Link) }

func (n *Network) forward(link func(*graph.Graph, *gorgonia.Node) *gorgonia.Node) (measure.Network, error) {
	switch {
	case n.Solved != nil:
		return n.Solved, nil
	case n.Linear() && n.TwoMatrices() && n.Loss.Plain(): // two products need no graph
		return n.Matrices(), nil
	case n.Sparse():
		return n.sparseForward()
	}
	d := n.Description
	if inner := d.Graph(); link != nil {
		d.Own = &graph.Network{Encode: inner.Encode, Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
			return link(g, inner.Decode(g, codes))
		}}
	}
	return flow.NewForward(d.Objective(n.Loss, 0), n.Columns, n.Rank, n.Weights)
}

// Encode returns the codes of this process's rows. A Solved network has the row's bias as one more unit.
func (n *Network) Encode(ctx context.Context, s *batch.Source) (all linalg.Matrix, err error) {
	forward, err := n.Output()
	if err == nil {
		err = memory.Check(fmt.Sprintf("the codes of %d rows", s.Rows), 8*float64(s.Rows)*float64(n.Rank))
	}
	if err != nil {
		return all, err
	}
	err = measure.EachCodes(ctx, s, forward, func(first int, _ *batch.Batch[float64], codes linalg.Matrix) error {
		if !kernel.Finite(codes.Data) {
			return fault.Mark(data.ErrValues, measure.ErrNotFinite)
		}
		if first == 0 {
			all = kernel.NewDense[float64](s.Rows, codes.Cols)
		}
		all.RowRange(first, first+codes.Rows).CopyFrom(codes)
		return nil
	})
	return all, err
}

// Decode returns the prediction for those codes, in the units of the weighted, centred matrix.
func (n *Network) Decode(ctx context.Context, codes linalg.Matrix) (out linalg.Matrix, err error) {
	forward, err := n.Prediction()
	if err == nil {
		err = memory.Check(fmt.Sprintf("a dense %d x %d reconstruction", codes.Rows, n.Columns),
			8*float64(codes.Rows)*float64(n.Columns))
	}
	if err != nil {
		return out, err
	}
	out = kernel.NewDense[float64](codes.Rows, n.Columns)
	err = measure.EachOutput(ctx, memory.Budget{}, forward, codes, n.Columns, func(first int, block linalg.Matrix) {
		out.RowRange(first, first+block.Rows).CopyFrom(block)
	})
	if err == nil && !kernel.Finite(out.Data) {
		err = fault.Mark(data.ErrValues, measure.ErrNotFinite)
	}
	return out, err
}

// CheckWeights reports a definition that asks for other weights than the network has.
func (n *Network) CheckWeights() error {
	outline, err := n.Objective(loss.Squared, 0).Outline(2, n.Columns, n.Rank)
	for _, spec := range outline.Weights {
		if w := n.Weights[spec.Name]; w.Rows != spec.Rows || w.Cols != spec.Cols {
			return fault.Settingf("there are no weights %q of %d x %d", spec.Name, spec.Rows, spec.Cols)
		}
	}
	return err
}
