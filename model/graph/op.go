// Package graph defines the autoencoder and its loss as gorgonia graphs, whose gradients come
// from gorgonia's differentiation. Batches enter through custom ops, so sparse rows stay sparse.
//
// Throughout, X is a batch (rows x n), C the encoder (n x w), W the decoder transposed (n x w),
// and H the codes (rows x w).
//
// The package serves package train. Its functions take internal types, so no other module can call them.
package graph

import (
	"errors"
	"fmt"
	"hash"
	"hash/fnv"
	"sync"

	"github.com/chewxy/hm"
	_ "go4.org/unsafe/assume-no-moving-gc" // pins a version that does not panic on this Go
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// building is held while a graph is built and compiled, which gorgonia cannot do concurrently.
var building sync.Mutex

// op is a custom gorgonia op made of two functions.
type op struct {
	name     string // unique in its graph: gorgonia merges ops whose hashes are equal
	types    []hm.Type
	shape    tensor.Shape
	forward  func(inputs []gorgonia.Value) gorgonia.Value
	backward func(gradient *gorgonia.Node) gorgonia.Nodes // nil if no gradient flows through
}

func (o *op) Arity() int            { return len(o.types) - 1 }
func (o *op) Type() hm.Type         { return hm.NewFnType(o.types...) }
func (o *op) ReturnsPtr() bool      { return false }
func (o *op) CallsExtern() bool     { return false }
func (o *op) OverwritesInput() int  { return -1 }
func (o *op) String() string        { return o.name }
func (o *op) WriteHash(h hash.Hash) { h.Write([]byte(o.name)) }

func (o *op) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}

func (o *op) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) { return o.shape.Clone(), nil }

func (o *op) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) { return o.forward(inputs), nil }

func (o *op) DiffWRT(inputs int) []bool {
	differentiable := make([]bool, inputs)
	for i := range differentiable {
		differentiable[i] = o.backward != nil
	}
	return differentiable
}

func (o *op) SymDiff(_ gorgonia.Nodes, _, gradient *gorgonia.Node) (gorgonia.Nodes, error) {
	if o.backward == nil {
		return nil, errors.New(o.name + " has no gradient")
	}
	return o.backward(gradient), nil
}

// perRow, as a node's height, stands for one row for each row of the batch. A graph's shapes are
// fixed, so such a node has room for a full batch, and ops use the rows that the current one has.
const perRow = -1

// node is a matrix in the graph.
type node struct {
	*gorgonia.Node
	rows, cols int
}

// like gives a node that gorgonia made, such as a gradient, the shape of n.
func (n node) like(other *gorgonia.Node) node { return node{other, n.rows, n.cols} }

// network builds one graph and runs it on batches. Building panics only on a fault in this package.
type network[T kernel.Float] struct {
	graph     *gorgonia.ExprGraph
	machine   gorgonia.VM
	batchSize int
	x         *batch.Batch[T]
	ops       int
}

func newNetwork[T kernel.Float](batchSize int) *network[T] {
	return &network[T]{graph: gorgonia.NewGraph(), batchSize: batchSize}
}

func (g *network[T]) dtype() tensor.Dtype {
	if kernel.SizeOf[T]() == 4 {
		return tensor.Float32
	}
	return tensor.Float64
}

func (g *network[T]) room(rows int) int {
	if rows == perRow {
		return g.batchSize
	}
	return rows
}

func wrap[T kernel.Float](d kernel.Dense[T]) *tensor.Dense {
	return tensor.New(tensor.WithShape(d.Rows, d.Cols), tensor.WithBacking(d.Data))
}

// view sees the value of n as a matrix, without copying.
func (g *network[T]) view(n node, value gorgonia.Value) kernel.Dense[T] {
	rows := n.rows
	if rows == perRow {
		rows = g.x.Rows
	}
	return kernel.Shape(value.Data().([]T), rows, n.cols)
}

// read returns the value that the last run gave n.
func (g *network[T]) read(n node) kernel.Dense[T] { return g.view(n, n.Value()) }

func (g *network[T]) input(name string, rows, cols int) node {
	return node{gorgonia.NewMatrix(g.graph, g.dtype(), gorgonia.WithName(name), gorgonia.WithShape(g.room(rows), cols)), rows, cols}
}

// weights is an input that shares the memory of d.
func (g *network[T]) weights(name string, d kernel.Dense[T]) node {
	n := g.input(name, d.Rows, d.Cols)
	must(gorgonia.Let(n.Node, wrap(d)))
	return n
}

func must(err error) {
	if err != nil {
		panic(fmt.Errorf("graph: %w", err))
	}
}

func (g *network[T]) apply(o *op, result hm.Type, inputs ...*gorgonia.Node) *gorgonia.Node {
	g.ops++
	o.name = fmt.Sprintf("%s#%d", o.name, g.ops)
	for _, input := range inputs {
		o.types = append(o.types, input.Type())
	}
	o.types = append(o.types, result)
	return gorgonia.Must(gorgonia.ApplyOp(o, inputs...))
}

// matrixOp adds an op whose result is a rows x cols matrix.
func (g *network[T]) matrixOp(o *op, rows, cols int, inputs ...*gorgonia.Node) node {
	o.shape = tensor.Shape{g.room(rows), cols}
	return node{g.apply(o, gorgonia.TensorType{Dims: 2, Of: g.dtype()}, inputs...), rows, cols}
}

// compute adds an op that fills a matrix of its own, which is made on first use and then reused.
func (g *network[T]) compute(name string, rows, cols int, inputs []node, fill func(out kernel.Dense[T], in []kernel.Dense[T])) node {
	var out *tensor.Dense
	views, children := make([]kernel.Dense[T], len(inputs)), make(gorgonia.Nodes, len(inputs))
	for i, input := range inputs {
		children[i] = input.Node
	}
	return g.matrixOp(&op{name: name, forward: func(values []gorgonia.Value) gorgonia.Value {
		if out == nil {
			out = wrap(kernel.NewDense[T](g.room(rows), cols))
		}
		for i, input := range inputs {
			views[i] = g.view(input, values[i])
		}
		fill(g.view(node{rows: rows, cols: cols}, out), views)
		return out
	}}, rows, cols, children...)
}

// differentiable gives the op behind n its rule: from n's gradient to those of its inputs.
func differentiable(n node, rule func(gradient node) gorgonia.Nodes) node {
	n.Op().(*op).backward = func(gradient *gorgonia.Node) gorgonia.Nodes { return rule(n.like(gradient)) }
	return n
}

// compile prepares a machine that computes the given nodes and no others.
func (g *network[T]) compile(outputs ...*gorgonia.Node) {
	g.machine = gorgonia.NewTapeMachine(g.graph.ExactSubgraphRoots(outputs...))
}

func (g *network[T]) run(x *batch.Batch[T]) error {
	g.x = x
	g.machine.Reset()
	return g.machine.RunAll()
}
