package descent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// HoldLinear reports whether the plan's layers, with a code of that rank, can be set to the linear network, but for any function
// of the output. A sigmoid there needs biases, to come near it.
func HoldLinear(p *stage.Plan, rank int) bool {
	plainLayers := p.Form.Stacked && p.Form.Code.Graph == nil && len(p.Layers) > 0
	return plainLayers && slices.Min(p.Layers) >= 2*rank && (p.Form.Biases || !p.Form.Spanning)
}

// unsquash replaces the outputs of a spanning sigmoid by the inputs that give them, or nearly.
func unsquash(s model.Scaling, outputs []float64) {
	const margin = 0.01
	for j, v := range outputs {
		share := min(1-margin, max(margin, (v-s.Low)/(s.High-s.Low)))
		outputs[j] = math.Log(share / (1 - share))
	}
}

// embed makes layers that HoldLinear compute a linear network, which works on the rows less mean.
// Since relu(z) - relu(-z) = z, a pair of units in each layer carries one of the code. The other units
// keep their weights, but for those into the pairs, the code and the output.
func embed[T kernel.Float](p *stage.Plan, weights flow.Weights[T], linear measure.Weights, mean []float64) {
	rank, depths := linear.Basis.Cols, len(p.Layers)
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
		encoder := weights[flow.Layer(flow.Encoder, depth)].ColRange(0, in.Cols)
		encoder.Zero()
		kernel.ConvertInto(encoder.RowRange(0, in.Rows), in)
		if !p.Tied {
			decoder := weights[flow.Layer(flow.Decoder, depth)].RowRange(0, out.Rows)
			decoder.Zero()
			kernel.ConvertInto(decoder.ColRange(0, out.Cols), out)
		}
	}
	if mean == nil {
		return
	}
	offset := kernel.Shape(floats.ScaleTo(make([]float64, len(mean)), 1/p.Scaling.Unit, mean), 1, len(mean))
	kernel.Gemm(weights[flow.Bias(flow.Encoder)], -1, kernel.Convert[T](offset), weights[flow.Encoder], 0)
	if p.Form.Spanning { // to first order, at the sigmoid's steepest slope of a quarter
		unsquash(p.Scaling, offset.Data)
		w := weights[flow.Decoder]
		kernel.AddScaled(w, T(4/(p.Scaling.High-p.Scaling.Low)-1), w, w)
	}
	kernel.ConvertInto(weights[flow.Bias(flow.Decoder)], offset)
}
