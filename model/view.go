package model

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/model/graph"
)

func init() {
	network.Of = func(m network.Model) *network.Network { return m.(*Autoencoder).network() }
	network.Show = func(n *network.Network, m network.Model) { m.(*Autoencoder).show(n) }
}

// description is that of the weights as they are held. Newton's biases are the Transform's mean, and
// turning the units to ordered axes unties them.
func (a *Autoencoder) description() network.Description {
	d := network.Description{Activation: string(a.Activation)}
	if a.Encoder == nil {
		d.Architecture, d.Scaling, d.Own = network.Architecture(a.Training.Architecture), network.Scaling(a.Scaling), a.Network
		d.Tied = a.Weights[graph.DecoderWeights] == nil
	}
	return d
}

func (a *Autoencoder) loss() *loss.Loss {
	if a.LossDefinition != nil {
		return loss.Own(*a.LossDefinition)
	}
	if a.Posterior != nil { // also in a model that is made by hand
		return loss.BuiltIn[string(Observed)]
	}
	if a.Training.Loss == "" {
		return loss.Squared
	}
	return cmp.Or(loss.BuiltIn[a.Training.Loss], loss.Own(graph.LossDefinition{Name: a.Training.Loss}))
}

// network gathers the fields, which a program may have changed since the last call.
func (a *Autoencoder) network() *network.Network {
	n := &network.Network{Description: a.description(), Loss: a.loss(), Weights: flow.Weights[float64]{}}
	n.Rank, n.Columns = a.Decoder.Dims()
	n.SetDirect(a.Direct)
	switch {
	case a.Posterior != nil:
		n.Solved = a.solved()
	case a.Encoder != nil:
		encoder, basis := kernel.FromGonum(a.Encoder).Contiguous(), kernel.FromGonum(a.Decoder).Transposed()
		if slices.Equal(encoder.Data, basis.Data) { // which saves a product
			basis = encoder
		}
		n.Weights[graph.EncoderWeights], n.Weights[graph.DecoderWeights] = encoder, basis
	default:
		for name, w := range a.Weights {
			n.Weights[name] = kernel.FromGonum(w).Contiguous()
		}
	}
	return n
}

// show sets the fields that hold the network's weights, but for the Decoder.
func (a *Autoencoder) show(n *network.Network) {
	a.Activation = Activation(n.Activation)
	switch {
	case n.Solved != nil:
		a.Posterior = posteriorOf(n.Solved)
	case n.TwoMatrices():
		a.Encoder, a.Direct = kernel.ToGonum(n.Matrices().Encoder), n.DirectMatrix()
	default:
		a.Network, a.Scaling, a.Weights = n.Own, Scaling(n.Scaling), map[string]*mat.Dense{}
		for name, w := range n.Weights {
			a.Weights[name] = kernel.ToGonum(w)
		}
	}
}
