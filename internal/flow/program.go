package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// building is held while a graph is built and compiled, which gorgonia cannot do concurrently.
var building sync.Mutex

// Weights are matrices by name. Each is contiguous.
type Weights[T kernel.Float] map[string]kernel.Dense[T]

// FromGonum views the matrices, or copies those that are not contiguous.
func FromGonum(matrices map[string]*mat.Dense) Weights[float64] {
	weights := make(Weights[float64], len(matrices))
	for name, m := range matrices {
		weights[name] = kernel.FromGonum(m).Contiguous()
	}
	return weights
}

// ToGonum views the weights.
func ToGonum(weights Weights[float64]) map[string]*mat.Dense {
	matrices := make(map[string]*mat.Dense, len(weights))
	for name, w := range weights {
		matrices[name] = kernel.ToGonum(w)
	}
	return matrices
}

// Program is one definition, run on batches of any height. A graph's shapes are fixed, so it
// builds one for each height; all share the weights and the buffers. It is for one goroutine.
type Program[T kernel.Float] struct {
	columns, rank int
	weights       Weights[T]
	define        func(g *builder[T]) gorgonia.Nodes // the results

	graphs  []*builder[T]
	buffers map[int][]T // by the number of the op that fills them

	training  bool
	seed      uint64              // of this run's noise
	transform func(row []float64) // from the batch to what the encoder is fed, or nil
	dropout   float64             // the share of that which is hidden
	editor    batch.Editor[T]
	x, fed    *batch.Batch[T]
}

func newProgram[T kernel.Float](columns, rank int, weights Weights[T], define func(*builder[T]) gorgonia.Nodes) *Program[T] {
	return &Program[T]{columns: columns, rank: rank, weights: weights, define: define, buffers: map[int][]T{}}
}

func (p *Program[T]) buffer(slot, rows, cols int) kernel.Dense[T] {
	if len(p.buffers[slot]) < rows*cols {
		p.buffers[slot] = kernel.NewDense[T](rows, cols).Data
	}
	return kernel.Shape(p.buffers[slot], rows, cols)
}

// build makes the graph for batches of that height, and lets finish go on under the same lock.
func (p *Program[T]) build(rows int, finish func(g *builder[T], results gorgonia.Nodes)) (g *builder[T], err error) {
	building.Lock()
	defer building.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			hint := ""
			if text := fmt.Sprint(cause); strings.Contains(text, "float32") && strings.Contains(text, "float64") {
				hint = "; Graph.Constant gives a number the graph's precision"
			}
			err = fault.Settingf("the network or its loss cannot be built for a batch of %d x %d: %v%s", rows, p.columns, cause, hint)
		}
	}()
	g = &builder[T]{
		Program: p, shape: Shape{rows, p.columns, p.rank}, graph: newGraph(),
		given: map[string]Node{}, dense: map[phase]Node{}, factors: map[Node][2]Node{}, unclipped: map[Node]Node{}, unsquashed: map[Node]squashed{},
		choices: map[Node]choice[T]{}, sums: map[Node][2]Node{}, projections: map[Node]Node{}, twins: map[Node]twin{},
	}
	finish(g, p.define(g))
	return g, nil
}

// outline returns the numbers that the graph holds for each row, from two heights of batch, and its weights.
func (p *Program[T]) outline(rows int) (o Outline, err error) {
	var cells [2]int
	for more := 0; more < len(cells) && err == nil; more++ {
		_, err = p.build(rows+more, func(g *builder[T], results gorgonia.Nodes) {
			o.Weights, o.AddsTerms = g.specs, g.added != nil
			for _, n := range g.graph.ExactSubgraphRoots(results...).AllNodes() {
				cells[more] += n.Shape().TotalSize()
			}
		})
	}
	o.RowCells = cells[1] - cells[0]
	return o, err
}

// newGraph returns a graph that may mix precisions. gorgonia merges constants by name, and names the float32
// and the float64 ones of its stock ops alike. Once they are in the graph under other names, it finds them by their hashes.
func newGraph() *gorgonia.ExprGraph {
	graph := gorgonia.NewGraph()
	for _, value := range []float64{0, 1, 2, 3} {
		for _, constant := range []Node{gorgonia.NewConstant(value), gorgonia.NewConstant(float32(value))} {
			gorgonia.WithName(fmt.Sprint(constant.Dtype(), " ", value))(graph.AddNode(constant))
		}
	}
	return graph
}

// compile prepares a machine that computes the results and nothing else. One last op takes them
// all, which keeps gorgonia from overwriting one on the way to another.
func (g *builder[T]) compile(results gorgonia.Nodes) {
	for i, spec := range g.specs {
		w, found := g.weights[spec.Name]
		if !found || w.Rows != spec.Rows || w.Cols != spec.Cols {
			panic(fmt.Errorf("there are no weights %q of %d x %d", spec.Name, spec.Rows, spec.Cols))
		}
		must(gorgonia.Let(g.trained[i], Tensor(w)))
	}
	last := g.apply(&op{name: "results", shape: tensor.ScalarShape(), forward: func(values []gorgonia.Value) gorgonia.Value {
		g.results = values
		return gorgonia.NewF64(0)
	}}, tensor.Float64, results...)
	g.execute = newMachine(g.graph.ExactSubgraphRoots(last))
}

func (p *Program[T]) graphFor(rows int) (*builder[T], error) {
	const kept = 3 // streamed rows come in blocks of every height
	if i := slices.IndexFunc(p.graphs, func(g *builder[T]) bool { return g.shape.Rows == rows }); i >= 0 {
		return p.graphs[i], nil
	}
	g, err := p.build(rows, (*builder[T]).compile)
	if err == nil {
		p.graphs = append(p.graphs[max(0, len(p.graphs)+1-kept):], g)
	}
	return g, err
}

// run returns the results for x, which has that many rows, or is nil if the graph needs no batch.
// They hold until the next run.
func (p *Program[T]) run(rows int, x *batch.Batch[T], given Weights[T]) ([]gorgonia.Value, error) {
	g, err := p.graphFor(rows)
	if err != nil {
		return nil, err
	}
	p.x, p.fed = x, p.feed(x)
	for i, input := range g.filled {
		out := p.buffer(-1-i, input.node.Shape()[0], input.node.Shape()[1])
		input.fill(out)
		err = cmp.Or(err, gorgonia.Let(input.node, Tensor(out)))
	}
	for name, n := range g.given {
		err = cmp.Or(err, gorgonia.Let(n, Tensor(given[name])))
	}
	if err == nil {
		err = fault.Mark(fault.ErrSettings, g.execute()) // only a stock op can fail
	}
	return g.results, err
}
