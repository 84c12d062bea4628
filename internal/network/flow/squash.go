package flow

import (
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/kernel"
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
		out.EachRange(func(from, to int) {
			cells := out.Data[from*cols : to*cols]
			kernel.Logistic(cells, T(s.Gain), in[0].Data[from*cols:])
			for i, v := range cells {
				cells[i] = low + span*v
			}
		})
	})
	g.unsquashed[out] = squashed{s, a}
	return differentiable(out, func(gradient Node) gorgonia.Nodes {
		return gorgonia.Nodes{g.compute("squash'", rows, cols, gorgonia.Nodes{out, gradient}, func(slope kernel.Dense[T], in []kernel.Dense[T]) {
			for i, v := range in[0].Data {
				slope.Data[i] = in[1].Data[i] * T(s.Gain) * (v - low) * (1 - (v-low)/span)
			}
		})}
	})
}

// squashedSlope returns |x - s(y)|², and replaces x by the slope of that by y.
func squashedSlope[T kernel.Float](s Squashing) func(x, y []T) float64 {
	low, span, factor := T(s.Low), T(s.High-s.Low), T(2*s.Gain*(s.High-s.Low))
	return func(x, y []T) (total float64) {
		var shares [256]T
		for first := 0; first < len(x); first += len(shares) {
			part := x[first:min(len(x), first+len(shares))]
			kernel.Logistic(shares[:len(part)], T(s.Gain), y[first:])
			var squares T
			for i, share := range shares[:len(part)] {
				miss := low + span*share - part[i]
				squares, part[i] = squares+miss*miss, factor*miss*share*(1-share)
			}
			total += float64(squares)
		}
		return total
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
	return differentiable(out, func(gradient Node) gorgonia.Nodes {
		return gorgonia.Nodes{g.compute("softmax'", rows, cols, gorgonia.Nodes{out, gradient}, func(slope kernel.Dense[T], in []kernel.Dense[T]) {
			for i := range rows {
				shares, above := in[0].Row(i), in[1].Row(i)
				mean := kernel.Dot(shares, above)
				for j, share := range shares {
					slope.Row(i)[j] = share * (above[j] - mean)
				}
			}
		})}
	})
}
