package flow

import (
	"fmt"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/onnx"
)

// twin writes an op of ours in ONNX, given the values of its inputs.
type twin struct {
	inputs gorgonia.Nodes
	write  func(e *exporter, in []onnx.Value) onnx.Value
}

// exporter translates a graph, each node once.
type exporter struct {
	*onnx.Graph
	fed    onnx.Value // the rows as the encoder sees them
	source *builder[float64]
	values map[Node]onnx.Value
}

// exported gives a node its twin.
func (g *builder[T]) exported(n Node, write func(e *exporter, in []onnx.Value) onnx.Value, inputs ...Node) Node {
	g.twins[n] = twin{inputs, write}
	return n
}

// standard is the twin that is one operator.
func standard(name string) func(*exporter, []onnx.Value) onnx.Value {
	return func(e *exporter, in []onnx.Value) onnx.Value { return e.Op(name, in...) }
}

// stockTwins are by the first word of gorgonia's name for an op.
var stockTwins = map[string]func(*exporter, []onnx.Value) onnx.Value{
	"+": standard("Add"), "-": standard("Sub"), "⊙": standard("Mul"), "÷": standard("Div"), "^": standard("Pow"),
	"abs": standard("Abs"), "neg": standard("Neg"), "sign": standard("Sign"), "sqrt": standard("Sqrt"), "inv": standard("Reciprocal"),
	"exp": standard("Exp"), "ln": standard("Log"), "sin": standard("Sin"), "cos": standard("Cos"),
	"tanh": standard("Tanh"), "sigmoid": standard("Sigmoid"), "softplus": standard("Softplus"), "A × B": standard("MatMul"),
	"square": func(e *exporter, in []onnx.Value) onnx.Value { return e.Op("Mul", in[0], in[0]) },
	"log1p":  func(e *exporter, in []onnx.Value) onnx.Value { return e.Log1p(in[0]) },
}

func (e *exporter) value(n Node) onnx.Value {
	if e.values[n] != "" {
		return e.values[n]
	}
	t, ours := e.source.twins[n]
	if !ours {
		t = e.stockTwin(n)
	}
	var in []onnx.Value
	for _, input := range t.inputs {
		in = append(in, e.value(input))
	}
	e.values[n] = t.write(e, in)
	return e.values[n]
}

func (e *exporter) stockTwin(n Node) (t twin) {
	if n.Op() == nil {
		panic(fmt.Errorf("ONNX cannot hold its %s", n.Name()))
	}
	if constant, isNumber := n.Value().(*gorgonia.F64); isNumber && n.Op().Arity() == 0 {
		return twin{write: func(e *exporter, _ []onnx.Value) onnx.Value { return e.Row(float64(*constant)) }}
	}
	name := strings.TrimSuffix(n.Op().String(), " false")
	if t.write = stockTwins[name]; t.write == nil {
		panic(fmt.Errorf("its op %q has no twin in ONNX", name))
	}
	for inputs := e.source.graph.From(n.ID()); inputs.Next(); {
		t.inputs = append(t.inputs, inputs.Node().(Node))
	}
	return t
}

// Export adds the network to an ONNX graph, as it is built for a batch of that shape. input, if not nil, is the graph of its Input.
func Export[G Graph](o Objective, input func(*G, Node) Node, to *onnx.Graph, rows onnx.Value, shape Shape, weights Weights[float64]) (codes, output onnx.Value, err error) {
	p := newProgram(shape.Columns, shape.Rank, weights, func(g *builder[float64]) gorgonia.Nodes {
		fed := g.Batch()
		if input != nil {
			fed = input(&G{g}, fed)
		}
		h := g.codes(o)
		return gorgonia.Nodes{fed, h, g.output(o, h)}
	})
	_, err = p.build(shape.Rows, func(g *builder[float64], results gorgonia.Nodes) {
		e := &exporter{Graph: to, source: g, values: map[Node]onnx.Value{g.dense[scoring]: rows}}
		e.fed = e.value(results[0])
		e.values[g.dense[encoding]] = e.fed
		codes, output = e.value(results[1]), e.value(results[2])
	})
	return codes, output, err
}
