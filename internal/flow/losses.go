package flow

import (
	"fmt"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/lowrank-go/lowrank/internal/kernel"
)

// Sum adds up the cells of a, of any shape, in float64. gorgonia's own sum of many float32 loses digits.
func (g *builder[T]) Sum(a Node) Node {
	if a != nil && a.IsScalar() && a.Dtype() == tensor.Float64 {
		return a
	}
	if a == nil || a.Dtype() != g.Dtype() {
		panic(fmt.Errorf("%v does not hold numbers of %v", a, g.Dtype()))
	}
	sum := g.apply(&op{name: "sum", shape: tensor.ScalarShape(), forward: func(in []gorgonia.Value) gorgonia.Value {
		total := 0.0
		for _, v := range cells[T](in[0]) {
			total += float64(v)
		}
		return gorgonia.NewF64(total)
	}}, tensor.Float64, a)
	return differentiable(sum, func(gradient Node) gorgonia.Nodes {
		slot := g.ops
		return gorgonia.Nodes{g.apply(&op{name: "spread", shape: a.Shape(), forward: func(in []gorgonia.Value) gorgonia.Value {
			slope := in[0].Data().(float64)
			if a.IsScalar() {
				return gorgonia.NewF32(float32(slope))
			}
			out := g.buffer(slot, 1, a.Shape().TotalSize()).Data
			for i := range out {
				out[i] = T(slope)
			}
			return tensor.New(tensor.WithShape(a.Shape().Clone()...), tensor.WithBacking(out))
		}}, a.Type(), gradient)}
	})
}

// AddLoss adds the cells of a term to the loss.
func (g *builder[T]) AddLoss(term Node) { g.added = append(g.added, g.Sum(term)) }

// Scalar is the one cell of a matrix.
func (g *builder[T]) Scalar(w Node) Node {
	scalar := g.apply(&op{name: "scalar", shape: tensor.ScalarShape(), forward: func(in []gorgonia.Value) gorgonia.Value {
		if kernel.SizeOf[T]() == 4 {
			return gorgonia.NewF32(cells[float32](in[0])[0])
		}
		return gorgonia.NewF64(cells[float64](in[0])[0])
	}}, g.Dtype(), w)
	g.exported(scalar, standard("Identity"), w)
	return differentiable(scalar, func(gradient Node) gorgonia.Nodes {
		return gorgonia.Nodes{g.matrixOp(&op{name: "cell", forward: func(in []gorgonia.Value) gorgonia.Value {
			return Tensor(kernel.Shape([]T{cells[T](in[0])[0]}, 1, 1))
		}}, 1, 1, gradient)}
	})
}

// SquaredError is |X - output|², in the quickest form that the last ops allow.
func (g *builder[T]) SquaredError(output Node) Node {
	if rows, cols := g.dims(output); rows != g.shape.Rows || cols != g.shape.Columns {
		panic(fmt.Errorf("an output of %d x %d cannot be compared with a batch of %d x %d",
			rows, cols, g.shape.Rows, g.shape.Columns))
	}
	norm := func() float64 { return g.x.SquaredNorm() }
	if f, linear := g.factors[output]; linear {
		return g.factoredError(f[0], f[1])
	}
	if y, clipped := g.unclipped[output]; clipped {
		return g.cellLoss(y, func(x, y, _ []T) float64 { return kernel.ClippedSlope(x, y) }, norm)
	}
	if s, found := g.unsquashed[output]; found {
		return g.cellLoss(s.input, squashedSlope[T](s.Squashing), nothing)
	}
	return g.cellLoss(output, func(x, y, _ []T) float64 {
		kernel.Axpy(x, -1, x, y)
		squares := kernel.Dot(x, x)
		kernel.Axpy(x, 1, x, x)
		return float64(squares)
	}, nothing)
}

// RowLoss is the loss of one row x of the batch and the output y for it, in both precisions. It
// replaces x by the slope by y, and may use spare.
type RowLoss struct {
	Single func(x, y, spare []float32) float64
	Double func(x, y, spare []float64) float64
}

// RowLoss adds that up over the batch.
func (g *builder[T]) RowLoss(output Node, loss RowLoss) Node {
	ofRow, single := any(loss.Single).(func(x, y, spare []T) float64)
	if !single {
		ofRow = any(loss.Double).(func(x, y, spare []T) float64)
	}
	return g.cellLoss(output, ofRow, nothing)
}

func nothing() float64 { return 0 }

// cellLoss is constant() plus the sum of a loss over the rows of X and y. rowLoss also replaces
// X's row by the loss's slope, so one pass gives both, and both are read from one node.
func (g *builder[T]) cellLoss(y Node, rowLoss func(x, y, spare []T) float64, constant func() float64) Node {
	losses, terms, columns := make([]float64, g.shape.Rows), g.terms(y), g.shape.Columns
	rooms := sync.Pool{New: func() any { return new(kernel.NewDense[T](2, columns)) }}
	slope := g.compute("slope", g.shape.Rows, columns, terms, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		out.EachRange(func(from, to int) {
			room := rooms.Get().(*kernel.Dense[T])
			defer rooms.Put(room)
			for i := from; i < to; i++ {
				row := out.Row(i)
				clear(row)
				g.x.AddRow(row, 1, i)
				losses[i] = rowLoss(row, biased(room.Row(0), in, i), room.Row(1))
			}
		})
	})
	// The slope node stands for y on the way back: the loss's gradient passes through it unchanged.
	differentiable(slope, func(gradient Node) gorgonia.Nodes { return g.byTerms(terms, gradient) })
	loss := g.scalarOp("cell loss", gorgonia.Nodes{slope},
		func([]kernel.Dense[T]) float64 { return constant() + floats.Sum(losses) })
	return differentiable(loss, func(gradient Node) gorgonia.Nodes { return gorgonia.Nodes{g.scale(1, shared, gradient, slope)} })
}

// factoredError is |X - H W'|² = |X|² - 2 <H, X W> + <H'H, W'W>, which needs no dense rows.
func (g *builder[T]) factoredError(h, w Node) Node {
	rows, rank := g.dims(h)
	xw, hh, ww := g.Project(w), g.Gram(h), g.Gram(w)
	loss := g.scalarOp("factored error", gorgonia.Nodes{xw, hh, ww, h, w}, func(in []kernel.Dense[T]) float64 {
		return g.x.SquaredNorm() - 2*kernel.Inner(in[3], in[0]) + kernel.Inner(in[1], in[2])
	})
	loss.Op().(*op).constants = 3
	return differentiable(loss, func(gradient Node) gorgonia.Nodes {
		byCodes := g.compute("codes' slope", rows, rank, gorgonia.Nodes{xw, h, ww}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			kernel.Gemm(out, 2, in[1], in[2], 0)
			kernel.AddScaled(out, -2, in[0], out)
		})
		byWeights := g.compute("weights' slope", g.shape.Columns, rank, gorgonia.Nodes{w, hh, g.times(-2, h)}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			kernel.Gemm(out, 2, in[0], in[1], 0)
			g.x.AddTransposed(out, in[2])
		})
		return gorgonia.Nodes{nil, nil, nil, g.scale(1, shared, gradient, byCodes), g.scale(1, shared, gradient, byWeights)}
	})
}

// times is a multiple of a, through which no gradient flows.
func (g *builder[T]) times(factor T, a Node) Node {
	return g.compute("times", a.Shape()[0], a.Shape()[1], gorgonia.Nodes{a}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
		out.Zero()
		kernel.AddScaled(out, factor, in[0], out)
	})
}

// penalty is rate times the squares of all weights so far, for each row of the batch.
func (g *builder[T]) penalty(rate float64) Node {
	var terms gorgonia.Nodes
	rate *= float64(g.shape.Rows)
	for i, w := range g.trained {
		if g.specs[i].Bias {
			continue
		}
		squares := g.scalarOp("penalty", gorgonia.Nodes{w},
			func(in []kernel.Dense[T]) float64 { return rate * kernel.Inner(in[0], in[0]) })
		terms = append(terms, differentiable(squares,
			func(gradient Node) gorgonia.Nodes { return gorgonia.Nodes{g.scale(2*rate, copied, gradient, w)} }))
	}
	return gorgonia.Must(gorgonia.ReduceAdd(terms))
}

// sharing says whether a gradient may be the very value of another node. That saves a copy, but is
// safe only if nothing else reads that node, since gorgonia sums gradients in place.
type sharing bool

const (
	copied sharing = false
	shared sharing = true
)

// scale is factor times a scalar node times a.
func (g *builder[T]) scale(factor float64, mode sharing, scalar, a Node) Node {
	slot, rows, cols := g.ops, a.Shape()[0], a.Shape()[1]
	return g.matrixOp(&op{name: "scale", forward: func(in []gorgonia.Value) gorgonia.Value {
		alpha := T(factor * in[0].Data().(float64))
		if alpha == 1 && mode == shared {
			return in[1]
		}
		out := g.buffer(slot, rows, cols)
		out.Zero()
		kernel.AddScaled(out, alpha, view[T](a, in[1]), out)
		return Tensor(out)
	}}, rows, cols, scalar, a)
}
