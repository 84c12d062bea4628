// Package flow builds and runs gorgonia graphs on batches. A batch enters through custom ops, so
// sparse rows stay sparse, and products run on package kernel. Package graph is its public face.
//
// Throughout, X is a batch (rows x n), W a decoder transposed (n x w), and H the codes (rows x w).
package flow

import (
	"fmt"
	"math/rand/v2"
	"slices"

	_ "go4.org/unsafe/assume-no-moving-gc" // pins a version that does not panic on this Go
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/chewxy/hm"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/onnx"
)

// Node is a value in a graph.
type Node = *gorgonia.Node

// Builder adds to one graph, in whichever precision that has. Its methods panic on a wrong
// shape, as gorgonia.Must does, and whoever builds the graph turns that into an error.
type Builder interface {
	Shape() Shape
	Dtype() tensor.Dtype
	Training() bool
	// Weight returns the weights of that name, the same node every time.
	Weight(Spec) Node
	Project(w Node) Node
	Batch() Node
	Fixed(m kernel.Dense[float64]) Node
	Noise(rows, cols int, draw func(*rand.Rand) float64) Node
	Mul(a, b Node, form kernel.Form) Node
	Gram(a Node) Node
	AddRow(a, row Node) Node
	Rectify(a Node) Node
	Squash(a Node, s Squashing) Node
	Softmax(a Node) Node
	TopK(a Node, k int) Node
	Scalar(w Node) Node
	AddLoss(term Node)
	Sum(a Node) Node
	RowLoss(output Node, loss RowLoss) Node
	SquaredError(output Node) Node
}

// Handle carries a Builder to other modules, as a graph.Graph.
type Handle struct{ builder Builder }

// Of returns the Builder in a Handle.
func Of(h *Handle) Builder { return h.builder }

// Shape is the size of a batch, and of its codes.
type Shape struct{ Rows, Columns, Rank int }

// Spec declares a matrix of weights.
type Spec struct {
	Name       string
	Rows, Cols int
	Bias       bool
}

// builder is one graph of a Program, for batches of one height.
type builder[T kernel.Float] struct {
	*Program[T]
	shape   Shape
	graph   *gorgonia.ExprGraph
	execute func() error
	ops     int
	phase   phase

	specs   []Spec
	trained gorgonia.Nodes // in the order of specs
	given   map[string]Node
	filled  []filledInput[T]
	dense   map[phase]Node // the batch, as each phase sees it
	added   gorgonia.Nodes // to the loss
	results []gorgonia.Value
	twins   map[Node]twin

	// These let a loss see through the last ops, and leave them out.
	factors    map[Node][2]Node // of H W'
	unclipped  map[Node]Node
	unsquashed map[Node]squashed
	// And these let products leave out the zeros of a TopK.
	choices     map[Node]choice[T]
	sums        map[Node][2]Node // of a matrix and a row
	projections map[Node]Node    // the weights of those in the encoder
}

func (g *builder[T]) Shape() Shape { return g.shape }

func (g *builder[T]) Dtype() tensor.Dtype {
	if kernel.SizeOf[T]() == 4 {
		return tensor.Float32
	}
	return tensor.Float64
}

func (g *builder[T]) Training() bool { return g.training }

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (g *builder[T]) input(name string, rows, cols int) Node {
	if rows < 1 || cols < 1 {
		panic(fmt.Errorf("%s cannot be %d x %d", name, rows, cols))
	}
	return gorgonia.NewMatrix(g.graph, g.Dtype(), gorgonia.WithName(name), gorgonia.WithShape(rows, cols))
}

func (g *builder[T]) Weight(spec Spec) Node {
	if i := slices.IndexFunc(g.specs, func(s Spec) bool { return s.Name == spec.Name }); i >= 0 {
		if g.specs[i] != spec {
			panic(fmt.Errorf("the weights %q are asked for in two shapes", spec.Name))
		}
		return g.trained[i]
	}
	n := g.input("weights "+spec.Name, spec.Rows, spec.Cols)
	g.specs, g.trained = append(g.specs, spec), append(g.trained, n)
	return g.exported(n, func(e *exporter, _ []onnx.Value) onnx.Value { return e.Matrix(e.source.weights[spec.Name]) })
}

// Given is a matrix that is bound before each run, and is not trained.
func (g *builder[T]) Given(name string, rows, cols int) Node {
	g.given[name] = g.input("given "+name, rows, cols)
	return g.given[name]
}

// dims checks that n is a matrix that the kernels can take.
func (g *builder[T]) dims(n Node) (rows, cols int) {
	if n == nil || n.Dims() != 2 || len(n.Shape()) != 2 || n.Dtype() != g.Dtype() {
		panic(fmt.Errorf("%v is not a matrix of %v", n, g.Dtype()))
	}
	return n.Shape()[0], n.Shape()[1]
}

// Tensor shares the memory of d, which is contiguous.
func Tensor[T kernel.Float](d kernel.Dense[T]) *tensor.Dense {
	return tensor.New(tensor.WithShape(d.Rows, d.Cols), tensor.WithBacking(d.Data[:d.Rows*d.Cols]))
}

// cells returns a value's numbers row by row, without copying unless a stock op left them out of order.
func cells[T kernel.Float](value gorgonia.Value) []T {
	if d, ok := value.(*tensor.Dense); ok && d.IsMaterializable() {
		value = d.Materialize()
	}
	if single, ok := value.Data().(T); ok {
		return []T{single}
	}
	return value.Data().([]T)
}

func view[T kernel.Float](n Node, value gorgonia.Value) kernel.Dense[T] {
	return kernel.Shape(cells[T](value), n.Shape()[0], n.Shape()[1])
}

func (g *builder[T]) apply(o *op, result hm.Type, inputs ...Node) Node {
	g.ops++
	o.name = fmt.Sprintf("%s#%d", o.name, g.ops)
	for _, input := range inputs {
		o.types = append(o.types, input.Type())
	}
	o.types = append(o.types, result)
	return gorgonia.Must(gorgonia.ApplyOp(o, inputs...))
}

// matrixOp adds an op whose result is a rows x cols matrix.
func (g *builder[T]) matrixOp(o *op, rows, cols int, inputs ...Node) Node {
	o.shape = tensor.Shape{rows, cols}
	return g.apply(o, gorgonia.TensorType{Dims: 2, Of: g.Dtype()}, inputs...)
}

// fill computes a matrix from those of an op's inputs.
type fill[T kernel.Float] func(out kernel.Dense[T], in []kernel.Dense[T])

// compute adds an op that fills a matrix of its own.
func (g *builder[T]) compute(name string, rows, cols int, inputs gorgonia.Nodes, f fill[T]) Node {
	slot := g.ops
	return g.matrixOp(&op{name: name, forward: func(values []gorgonia.Value) gorgonia.Value {
		out := g.buffer(slot, rows, cols)
		f(out, views[T](inputs, values))
		return Tensor(out)
	}}, rows, cols, inputs...)
}

func views[T kernel.Float](nodes gorgonia.Nodes, values []gorgonia.Value) []kernel.Dense[T] {
	in := make([]kernel.Dense[T], len(nodes))
	for i, n := range nodes {
		in[i] = view[T](n, values[i])
	}
	return in
}

// scalarOp adds an op whose result is a float64, in which all losses are summed.
func (g *builder[T]) scalarOp(name string, inputs gorgonia.Nodes, value func(in []kernel.Dense[T]) float64) Node {
	forward := func(values []gorgonia.Value) gorgonia.Value { return gorgonia.NewF64(value(views[T](inputs, values))) }
	return g.apply(&op{name: name, shape: tensor.ScalarShape(), forward: forward}, tensor.Float64, inputs...)
}

// differentiable gives the op behind n its rule: from n's gradient to those of its inputs.
func differentiable(n Node, rule func(gradient Node) gorgonia.Nodes) Node {
	n.Op().(*op).backward = rule
	return n
}
