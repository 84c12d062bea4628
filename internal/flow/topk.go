package flow

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/onnx"
)

// choice is the units that TopK keeps in each row of a batch.
type choice[T kernel.Float] struct {
	values Node // rows x k
	units  []int32
}

func (c choice[T]) with(values kernel.Dense[T]) kernel.Picks[T] {
	return kernel.Picks[T]{Values: values, Units: c.units}
}

// TopK keeps the k largest cells of each row of a, if they are positive. Ops that see through it use only those.
func (g *builder[T]) TopK(a Node, k int) Node {
	rows, width := g.dims(a)
	if k < 1 || k > width {
		panic(fmt.Errorf("%d of %d units cannot be active", k, width))
	}
	c := choice[T]{units: make([]int32, rows*k)}
	// If a is X w + bias, the gradient goes straight to those, and no dense one is made.
	sum, biased := g.sums[a]
	weights, projected := g.projections[sum[0]]
	inputs, direct := gorgonia.Nodes{a}, biased && projected && g.phase == encoding && g.training
	if direct {
		inputs = gorgonia.Nodes{sum[0], g.Batch(), weights, sum[1]}
	}
	c.values = g.compute("top k", rows, k, inputs, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		var bias []T
		if direct {
			bias = in[3].Data
		}
		c.with(out).TakeLargest(in[0], bias)
	})
	if direct {
		c.values.Op().(*op).constants = 2
	}
	differentiable(c.values, func(gradient Node) gorgonia.Nodes {
		slopes := g.compute("top k'", rows, k, gorgonia.Nodes{c.values, gradient}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			kernel.WherePositive(out.Data, in[0].Data, in[1].Data)
		})
		if direct {
			return gorgonia.Nodes{nil, nil, g.crossChosen(inputs[1], slopes, c, width), g.sumChosen(slopes, c, width)}
		}
		return gorgonia.Nodes{g.expand(slopes, c, width)}
	})
	codes := g.expand(c.values, c, width)
	g.choices[codes] = c
	g.exported(codes, func(e *exporter, in []onnx.Value) onnx.Value { return e.Op("Relu", e.TopK(in[0], k)) }, a)
	return differentiable(codes, func(gradient Node) gorgonia.Nodes {
		return gorgonia.Nodes{g.compute("gather", rows, k, gorgonia.Nodes{gradient}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			for p, unit := range c.units {
				out.Data[p] = in[0].Row(p / k)[unit]
			}
		})}
	})
}

func (g *builder[T]) expand(values Node, c choice[T], width int) Node {
	return g.compute("expand", values.Shape()[0], width, gorgonia.Nodes{values},
		func(out kernel.Dense[T], in []kernel.Dense[T]) { c.with(in[0]).Expand(out) })
}

func (g *builder[T]) sumChosen(values Node, c choice[T], width int) Node {
	return g.compute("sum chosen", 1, width, gorgonia.Nodes{values}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		out.Zero()
		for p, unit := range c.units {
			out.Data[unit] += in[0].Data[p]
		}
	})
}

// crossChosen is a' times the matrix that has those values in the chosen cells.
func (g *builder[T]) crossChosen(a, values Node, c choice[T], width int) Node {
	return g.compute("cross chosen", a.Shape()[1], width, gorgonia.Nodes{a, values},
		func(out kernel.Dense[T], in []kernel.Dense[T]) { c.with(in[1]).Sparse().Cross(out, in[0]) })
}

// mulChosen is H w' for the codes H of a TopK.
func (g *builder[T]) mulChosen(c choice[T], w Node) Node {
	rows, k := g.dims(c.values)
	cols, width := g.dims(w)
	parts := g.compute("transpose", width, cols, gorgonia.Nodes{w},
		func(out kernel.Dense[T], in []kernel.Dense[T]) { in[0].TransposeInto(out) })
	product := g.compute("mul chosen", rows, cols, gorgonia.Nodes{parts, c.values, w}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		kernel.SparseMul(out, c.with(in[1]).Sparse(), in[0], false)
	})
	product.Op().(*op).constants = 1
	return differentiable(product, func(gradient Node) gorgonia.Nodes {
		byValues := g.compute("sample", rows, k, gorgonia.Nodes{gradient, parts}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			c.with(out).Sparse().Sample(in[0], in[1])
		})
		return gorgonia.Nodes{nil, byValues, g.crossChosen(gradient, c.values, c, width)}
	})
}
