package flow

import (
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/kernel"
)

// Rectify is max(0, a). If a is a matrix plus a bias, it adds that in the same pass.
func (g *builder[T]) Rectify(a Node) Node {
	rows, cols := g.dims(a)
	inputs := g.terms(a)
	clipped := g.compute("relu", rows, cols, inputs, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		out.EachRange(func(from, to int) {
			for i := from; i < to; i++ {
				row := biased(out.Row(i), in, i)
				kernel.WherePositive(out.Row(i), row, row)
			}
		})
	})
	g.unclipped[clipped] = a
	g.exported(clipped, standard("Relu"), a)
	return differentiable(clipped, func(gradient Node) gorgonia.Nodes {
		slope := g.compute("relu'", rows, cols, gorgonia.Nodes{clipped, gradient}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			out.EachRange(func(from, to int) {
				kernel.WherePositive(out.Data[from*cols:to*cols], in[0].Data[from*cols:], in[1].Data[from*cols:])
			})
		})
		return g.byTerms(inputs, slope)
	})
}

// positives is the cells of a ReLU's output that are not zero, in the runs where they are few enough to be quicker alone.
type positives[T kernel.Float] struct {
	node  Node // whose op finds them
	few   bool
	cells kernel.Sparse[T]
}

const (
	// A sparse product does a multiplication in about 2.5 times the time of a dense one.
	fewPositives = 0.3
	// leastSkipping is the narrowest layer, on either side, for which finding them pays.
	leastSkipping = 128
)

func (g *builder[T]) positivesOf(a Node) *positives[T] {
	p := &positives[T]{}
	p.node = g.compute("positives", 1, 1, gorgonia.Nodes{a}, func(_ kernel.Dense[T], in []kernel.Dense[T]) {
		p.few = p.cells.TakeNonZeros(in[0], fewPositives)
	})
	return p
}

// mulRectified is Mul for the output a of a ReLU. In deep networks most of that is zero. The gradient by a is then found
// only where a is positive, since the ReLU passes no other on.
func (g *builder[T]) mulRectified(a, w Node, form kernel.Form, cols int) Node {
	rows, width := g.dims(a)
	p, transposed := g.positivesOf(a), form == kernel.TransposeB
	// byUnit has a row for each unit of a, if the cells are few.
	byUnit := w
	if transposed {
		byUnit = g.compute("transpose", width, cols, gorgonia.Nodes{p.node, w}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			if p.few {
				in[1].TransposeInto(out)
			}
		})
	}
	inputs := gorgonia.Nodes{p.node, byUnit, a, w}
	product := g.compute("mul positives", rows, cols, inputs, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		if p.few {
			kernel.SparseMul(out, p.cells, in[1], false)
		} else {
			kernel.Gemm(out, 1, in[2], in[3], form)
		}
	})
	product.Op().(*op).constants = 2
	return differentiable(product, func(gradient Node) gorgonia.Nodes {
		forInput, forWeights := gorgonia.Nodes{gradient, byUnit, w}, gorgonia.Nodes{a, gradient}
		weightRows, weightCols := g.dims(w)
		byInput := g.compute("sample", rows, width, forInput, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			if p.few {
				p.cells.SampleInto(out, in[0], in[1])
			} else {
				kernel.Gemm(out, 1, in[0], in[2], form^kernel.TransposeB)
			}
		})
		byWeights := g.compute("cross positives", weightRows, weightCols, forWeights, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			switch {
			case p.few && transposed:
				p.cells.Cross(out, in[1])
			case p.few:
				kernel.SparseMul(out, p.cells.Transposed(width), in[1], false)
			case transposed:
				kernel.CrossInto(out, in[1], in[0])
			default:
				kernel.CrossInto(out, in[0], in[1])
			}
		})
		return gorgonia.Nodes{nil, nil, byInput, byWeights}
	})
}
