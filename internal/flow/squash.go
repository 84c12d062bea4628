package flow

import (
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/onnx"
)

// Squashing is low + (high - low) / (1 + exp(-gain y)): a sigmoid, or with -1, 1 and 2 tanh.
type Squashing struct{ Low, High, Gain float64 }

type squashed struct {
	Squashing
	input Node
}

// Squash applies s to every cell of a.
func (g *builder[T]) Squash(a Node, s Squashing) Node {
	rows, cols := g.dims(a)
	low, span := T(s.Low), T(s.High-s.Low)
	out := g.compute("squash", rows, cols, gorgonia.Nodes{a}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		kernel.EachPiece(rows*cols, func(from, to int) {
			cells := out.Data[from:to]
			kernel.Logistic(cells, T(s.Gain), in[0].Data[from:])
			kernel.Affine(cells, span, cells, low)
		})
	})
	g.unsquashed[out] = squashed{s, a}
	g.exported(out, func(e *exporter, in []onnx.Value) onnx.Value {
		shares := e.Op("Sigmoid", e.Op("Mul", in[0], e.Row(s.Gain)))
		return e.Op("Add", e.Op("Mul", shares, e.Row(s.High-s.Low)), e.Row(s.Low))
	}, a)
	return differentiable(out, func(gradient Node) gorgonia.Nodes {
		return gorgonia.Nodes{g.compute("squash'", rows, cols, gorgonia.Nodes{out, gradient}, func(slope kernel.Dense[T], in []kernel.Dense[T]) {
			slope.EachRange(func(from, to int) {
				for i := from * cols; i < to*cols; i++ {
					v := in[0].Data[i] - low
					slope.Data[i] = in[1].Data[i] * T(s.Gain) * v * (1 - v/span)
				}
			})
		})}
	})
}

// squashedSlope returns |x - s(y)|², and replaces x by the slope of that by y.
func squashedSlope[T kernel.Float](s Squashing) func(x, y, spare []T) float64 {
	span := s.High - s.Low
	return func(x, y, shares []T) float64 {
		kernel.Logistic(shares, T(s.Gain), y)
		kernel.Affine(x, -1, x, T(s.Low))
		kernel.Axpy(x, T(span), shares, x)
		squares := kernel.Dot(x, x)
		kernel.Product(x, T(2*s.Gain*span), x, shares, 0, shares)
		kernel.Product(x, -1, x, shares, 1, x)
		return float64(squares)
	}
}

// Softmax turns each row of a into shares.
func (g *builder[T]) Softmax(a Node) Node {
	rows, cols := g.dims(a)
	out := g.compute("softmax", rows, cols, gorgonia.Nodes{a}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		out.EachRange(func(from, to int) {
			for i := from; i < to; i++ {
				kernel.Softmax(out.Row(i), in[0].Row(i))
			}
		})
	})
	g.exported(out, standard("Softmax"), a)
	return differentiable(out, func(gradient Node) gorgonia.Nodes {
		return gorgonia.Nodes{g.compute("softmax'", rows, cols, gorgonia.Nodes{out, gradient}, func(slope kernel.Dense[T], in []kernel.Dense[T]) {
			slope.EachRange(func(from, to int) {
				for i := from; i < to; i++ {
					shares, above := in[0].Row(i), in[1].Row(i)
					kernel.Product(slope.Row(i), 1, shares, above, -kernel.Dot(shares, above), shares)
				}
			})
		})}
	})
}
