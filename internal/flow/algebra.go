package flow

import (
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/onnx"
)

// Project is X w. Its gradient is X'g.
func (g *builder[T]) Project(w Node) Node {
	rows, cols := g.dims(w)
	x := g.batch()
	if rows != g.shape.Columns {
		panic(fmt.Errorf("a batch of %d columns cannot be multiplied by %d x %d", g.shape.Columns, rows, cols))
	}
	product := g.compute("X", g.shape.Rows, cols, gorgonia.Nodes{w},
		func(out kernel.Dense[T], in []kernel.Dense[T]) { (*x).Mul(out, in[0]) })
	g.projections[product] = w
	g.exported(product, func(e *exporter, in []onnx.Value) onnx.Value { return e.Op("MatMul", e.fed, in[0]) }, w)
	return differentiable(product, func(gradient Node) gorgonia.Nodes {
		return gorgonia.Nodes{g.compute("X'", rows, cols, gorgonia.Nodes{gradient}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			out.Zero()
			(*x).AddTransposed(out, in[0])
		})}
	})
}

// Mul is a b, or a b' under kernel.TransposeB.
func (g *builder[T]) Mul(a, b Node, form kernel.Form) Node {
	write := standard("MatMul")
	if form == kernel.TransposeB {
		write = func(e *exporter, in []onnx.Value) onnx.Value { return e.MulTransposed(in[0], in[1]) }
	}
	return g.exported(g.quickestMul(a, b, form), write, a, b)
}

func (g *builder[T]) quickestMul(a, b Node, form kernel.Form) Node {
	product := g.mul(1, a, b, form)
	if c, sparse := g.choices[a]; sparse && form == kernel.TransposeB {
		return g.mulChosen(c, b)
	}
	if cols := product.Shape()[1]; g.unclipped[a] != nil && g.training && min(a.Shape()[1], cols) >= leastSkipping {
		return g.mulRectified(a, b, form, cols)
	}
	if form == kernel.TransposeB {
		g.factors[product] = [2]Node{a, b}
	}
	return differentiable(product, func(gradient Node) gorgonia.Nodes {
		if form == kernel.TransposeB {
			return gorgonia.Nodes{g.mul(1, gradient, b, 0), g.cross(gradient, a)}
		}
		return gorgonia.Nodes{g.mul(1, gradient, b, kernel.TransposeB), g.cross(a, gradient)}
	})
}

func (g *builder[T]) mul(alpha T, a, b Node, form kernel.Form) Node {
	rows, depth := g.dims(a)
	inner, cols := g.dims(b)
	if form == kernel.TransposeB {
		inner, cols = cols, inner
	}
	if depth != inner {
		panic(fmt.Errorf("%d x %d cannot be multiplied by %d x %d", rows, depth, inner, cols))
	}
	return g.compute("mul", rows, cols, gorgonia.Nodes{a, b}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		kernel.Gemm(out, alpha, in[0], in[1], form)
	})
}

// cross is a'b.
func (g *builder[T]) cross(a, b Node) Node {
	return g.compute("cross", a.Shape()[1], b.Shape()[1], gorgonia.Nodes{a, b}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		kernel.CrossInto(out, in[0], in[1])
	})
}

// Gram is a'a. Its rule holds for a symmetric gradient, which an inner product with another gram gives.
func (g *builder[T]) Gram(a Node) Node {
	product := g.compute("gram", a.Shape()[1], a.Shape()[1], gorgonia.Nodes{a}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		kernel.ConvertInto(out, kernel.Gram(in[0]))
	})
	return differentiable(product, func(gradient Node) gorgonia.Nodes { return gorgonia.Nodes{g.mul(2, a, gradient, 0)} })
}

// AddRow adds a matrix of one row to every row of a.
func (g *builder[T]) AddRow(a, row Node) Node {
	rows, cols := g.dims(a)
	sum := g.compute("add row", rows, cols, gorgonia.Nodes{a, row}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		out.EachRange(func(from, to int) {
			for i := from; i < to; i++ {
				kernel.Axpy(out.Row(i), 1, in[0].Row(i), in[1].Data)
			}
		})
	})
	g.sums[sum] = [2]Node{a, row}
	g.exported(sum, standard("Add"), a, row)
	return differentiable(sum, func(gradient Node) gorgonia.Nodes {
		// The first is a copy, because gorgonia sums gradients in place.
		return gorgonia.Nodes{
			g.compute("copy", rows, cols, gorgonia.Nodes{gradient},
				func(out kernel.Dense[T], in []kernel.Dense[T]) { out.CopyFrom(in[0]) }),
			g.columnSums(gradient),
		}
	})
}

// terms returns the matrix and the row that a is the sum of, or else a alone. An op that takes those saves a pass over the sum.
func (g *builder[T]) terms(a Node) gorgonia.Nodes {
	if sum, found := g.sums[a]; found {
		return sum[:]
	}
	return gorgonia.Nodes{a}
}

// biased returns row i of the sum of those terms, for which it may use room.
func biased[T kernel.Float](room []T, terms []kernel.Dense[T], i int) []T {
	if len(terms) == 1 {
		return terms[0].Row(i)
	}
	kernel.Axpy(room, 1, terms[0].Row(i), terms[1].Data)
	return room
}

// byTerms returns their gradients, given that of their sum, which nothing else may read.
func (g *builder[T]) byTerms(terms gorgonia.Nodes, gradient Node) gorgonia.Nodes {
	if len(terms) == 1 {
		return gorgonia.Nodes{gradient}
	}
	// gorgonia may add to the first in place, so it waits for the second.
	sums := g.columnSums(gradient)
	after := &op{name: "after", forward: func(in []gorgonia.Value) gorgonia.Value { return in[0] }}
	return gorgonia.Nodes{g.matrixOp(after, gradient.Shape()[0], gradient.Shape()[1], gradient, sums), sums}
}

func (g *builder[T]) columnSums(a Node) Node {
	return g.compute("column sums", 1, a.Shape()[1], gorgonia.Nodes{a}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		in[0].SumRowsInto(out.Data)
	})
}
