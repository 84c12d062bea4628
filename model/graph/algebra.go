package graph

import (
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/lowrank-go/lowrank/internal/kernel"
)

// project is X w. Its gradient is X'g.
func (g *network[T]) project(w node) node {
	return differentiable(g.projectOnly(w), func(gradient node) gorgonia.Nodes {
		return gorgonia.Nodes{g.compute("X'", w.rows, w.cols, []node{gradient}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			out.Zero()
			g.x.AddTransposed(out, in[0])
		}).Node}
	})
}

// projectAggregated is X w, with a gradient that each run adds to total instead of returning it
// alone. That touches only the batch's columns.
func (g *network[T]) projectAggregated(w node, total kernel.Dense[T]) node {
	value := wrap(total)
	return differentiable(g.projectOnly(w), func(gradient node) gorgonia.Nodes {
		return gorgonia.Nodes{g.matrixOp(&op{name: "+X'", forward: func(in []gorgonia.Value) gorgonia.Value {
			g.x.AddTransposed(total, g.view(gradient, in[0]))
			return value
		}}, w.rows, w.cols, gradient.Node).Node}
	})
}

func (g *network[T]) projectOnly(w node) node {
	return g.compute("X", perRow, w.cols, []node{w}, func(out kernel.Dense[T], in []kernel.Dense[T]) { g.x.Mul(out, in[0]) })
}

// mul is alpha a b, or alpha a b' under kernel.TransposeB.
func (g *network[T]) mul(alpha T, a, b node, form kernel.Form) node {
	cols := b.cols
	if form == kernel.TransposeB {
		cols = b.rows
	}
	return g.compute("mul", a.rows, cols, []node{a, b}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		kernel.Gemm(out, alpha, in[0], in[1], form)
	})
}

// cross is a'b.
func (g *network[T]) cross(a, b node) node {
	return g.compute("cross", a.cols, b.cols, []node{a, b}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		kernel.ConvertInto(out, kernel.Cross(in[0], in[1]))
	})
}

// gram is a'a. Its rule holds for a symmetric gradient, which an inner product with another gram gives.
func (g *network[T]) gram(a node) node {
	product := g.compute("gram", a.cols, a.cols, []node{a}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		kernel.ConvertInto(out, kernel.Gram(in[0]))
	})
	return differentiable(product, func(gradient node) gorgonia.Nodes {
		return gorgonia.Nodes{g.mul(2, a, gradient, 0).Node}
	})
}

// addScaled is alpha a + b.
func (g *network[T]) addScaled(alpha T, a, b node) node {
	return g.compute("axpy", a.rows, a.cols, []node{a, b}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		kernel.AddScaled(out, alpha, in[0], in[1])
	})
}

// rectify is max(0, a).
func (g *network[T]) rectify(a node) node {
	wherePositive := func(out kernel.Dense[T], in []kernel.Dense[T]) {
		for i, v := range in[0].Data {
			if out.Data[i] = 0; v > 0 {
				out.Data[i] = in[1].Data[i]
			}
		}
	}
	clipped := g.compute("relu", a.rows, a.cols, []node{a}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		out.CopyFrom(in[0])
		out.Rectify()
	})
	return differentiable(clipped, func(gradient node) gorgonia.Nodes {
		return gorgonia.Nodes{g.compute("relu'", a.rows, a.cols, []node{a, gradient}, wherePositive).Node}
	})
}

// scalarOp adds an op whose result is a float64, in which all losses are summed.
func (g *network[T]) scalarOp(name string, inputs []node, value func(in []kernel.Dense[T]) float64,
	rule func(gradient *gorgonia.Node) gorgonia.Nodes,
) *gorgonia.Node {
	children := make(gorgonia.Nodes, len(inputs))
	for i, input := range inputs {
		children[i] = input.Node
	}
	forward := func(values []gorgonia.Value) gorgonia.Value {
		views := make([]kernel.Dense[T], len(inputs))
		for i, input := range inputs {
			views[i] = g.view(input, values[i])
		}
		return gorgonia.NewF64(value(views))
	}
	return g.apply(&op{name: name, shape: tensor.ScalarShape(), forward: forward, backward: rule}, tensor.Float64, children...)
}

// sharing says whether a gradient may be the very value of another node. That saves a copy, but is
// safe only for a gradient that is not summed with others, which gorgonia does in place.
type sharing bool

const (
	copied sharing = false
	shared sharing = true
)

// inner is alpha <a, b>.
func (g *network[T]) inner(alpha float64, mode sharing, a, b node) *gorgonia.Node {
	factor := func() float64 { return alpha }
	return g.scalarOp("inner", []node{a, b},
		func(in []kernel.Dense[T]) float64 { return alpha * kernel.Inner(in[0], in[1]) },
		func(gradient *gorgonia.Node) gorgonia.Nodes {
			return gorgonia.Nodes{g.scale(factor, mode, gradient, b).Node, g.scale(factor, mode, gradient, a).Node}
		})
}

// penalty is rate |a|² for each row of the batch.
func (g *network[T]) penalty(rate float64, a node) *gorgonia.Node {
	slope := func() float64 { return 2 * rate * float64(g.x.Rows) }
	return g.scalarOp("penalty", []node{a},
		func(in []kernel.Dense[T]) float64 { return slope() / 2 * kernel.Inner(in[0], in[0]) },
		func(gradient *gorgonia.Node) gorgonia.Nodes {
			return gorgonia.Nodes{g.scale(slope, copied, gradient, a).Node}
		})
}

// scale is factor() times a scalar node times a.
func (g *network[T]) scale(factor func() float64, mode sharing, scalar *gorgonia.Node, a node) node {
	var out *tensor.Dense
	return g.matrixOp(&op{name: "scale", forward: func(in []gorgonia.Value) gorgonia.Value {
		alpha := T(factor() * in[0].Data().(float64))
		if alpha == 1 && mode == shared {
			return in[1]
		}
		if out == nil {
			out = wrap(kernel.NewDense[T](g.room(a.rows), a.cols))
		}
		scaled := g.view(a, out)
		scaled.Zero()
		kernel.AddScaled(scaled, alpha, g.view(a, in[1]), scaled)
		return out
	}}, a.rows, a.cols, scalar, a.Node)
}
