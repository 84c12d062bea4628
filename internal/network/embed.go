package network

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/model/graph"
)

// HoldsLinear reports whether the network, with a code of that rank, can be set to the linear one, but for any function of its
// output. A sigmoid there needs biases, to come near it.
func (d Description) HoldsLinear(rank int) bool {
	return d.Stacked() && d.FreeCodes() && len(d.Layers) > 0 && slices.Min(d.Layers) >= 2*rank && (d.Bias || !d.Spanning())
}

// Embed makes layers that HoldsLinear compute a linear network, which works on the rows less mean.
// Since relu(z) - relu(-z) = z, a pair of units in each layer carries one of the code. The other units
// keep their weights, but for those into the pairs, the code and the output.
func (d Description) Embed(weights flow.Weights[float32], linear measure.Weights, mean []float64) {
	rank, depths := linear.Basis.Cols, len(d.Layers)
	signed := func(m linalg.Matrix) linalg.Matrix { // m, and beside it -m
		both := kernel.NewDense[float64](m.Rows, 2*m.Cols)
		both.ColRange(0, m.Cols).CopyFrom(m)
		kernel.AddScaled(both.ColRange(m.Cols, both.Cols), -2, m, m)
		return both
	}
	identity := kernel.NewDense[float64](rank, rank)
	for u := range rank {
		identity.Row(u)[u] = 1
	}
	joining := signed(identity).Transposed()

	// Each matrix has its outer side first. The encoder's columns and the decoder's rows are the weights into a unit.
	for depth := range depths + 1 {
		in, out := signed(joining), signed(joining)
		switch depth {
		case 0:
			in, out = signed(linear.Encoder), signed(linear.Basis)
		case depths:
			in, out = joining, joining
		}
		encoder := weights[LayerName(graph.EncoderWeights, depth)].ColRange(0, in.Cols)
		encoder.Zero()
		kernel.ConvertInto(encoder.RowRange(0, in.Rows), in)
		if !d.Tied {
			decoder := weights[LayerName(graph.DecoderWeights, depth)].RowRange(0, out.Rows)
			decoder.Zero()
			kernel.ConvertInto(decoder.ColRange(0, out.Cols), out)
		}
	}
	if mean == nil {
		return
	}
	offset := kernel.Shape(floats.ScaleTo(make([]float64, len(mean)), 1/d.Unit, mean), 1, len(mean))
	kernel.Gemm(weights[BiasName(graph.EncoderWeights)], -1, kernel.Convert[float32](offset), weights[graph.EncoderWeights], 0)
	if d.Spanning() { // to first order, at the sigmoid's steepest slope of a quarter
		d.Unsquash(offset.Data)
		w := weights[graph.DecoderWeights]
		kernel.AddScaled(w, float32(4/(d.High-d.Low)-1), w, w)
	}
	kernel.ConvertInto(weights[BiasName(graph.DecoderWeights)], offset)
}
