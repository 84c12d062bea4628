package flow

import (
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// Objective is a network and its loss.
type Objective struct {
	encode func(h *Handle) Node
	decode func(h *Handle, codes Node) Node
	loss   func(h *Handle, codes, output Node) Node

	// Input, if not nil, turns the stored values of a row into those that the encoder is fed.
	Input func(row []float64)
	// Dropout is the share of those that training hides.
	Dropout float64
	// Penalty weighs the squared weights, for each row of a batch.
	Penalty float64
}

// Graph is graph.Graph, which this package cannot name.
type Graph interface{ ~struct{ builder Builder } }

// NewObjective joins the halves of a graph.Network and a graph.LossFunc. Only a Forward needs no loss.
func NewObjective[G Graph](encode func(*G) Node, decode func(*G, Node) Node, loss func(*G, Node, Node) Node, penalty float64) Objective {
	return Objective{
		encode:  func(h *Handle) Node { return encode(&G{h.builder}) },
		decode:  func(h *Handle, codes Node) Node { return decode(&G{h.builder}, codes) },
		loss:    func(h *Handle, codes, output Node) Node { return loss(&G{h.builder}, codes, output) },
		Penalty: penalty,
	}
}

// half builds the encoder or the decoder, and panics unless that gives that many columns for each row of the batch.
func (g *builder[T]) half(p phase, what string, cols int, build func(h *Handle) Node) Node {
	g.phase = p
	n := build(&Handle{g})
	g.phase = scoring
	if n == nil || !slices.Equal(n.Shape(), tensor.Shape{g.shape.Rows, cols}) || n.Dtype() != g.Dtype() {
		panic(fmt.Errorf("its %s must be a matrix of %v with %d columns and a row for each of the batch", what, g.Dtype(), cols))
	}
	return n
}

func (g *builder[T]) codes(o Objective) Node {
	return g.half(encoding, "codes", g.shape.Rank, o.encode)
}

func (g *builder[T]) output(o Objective, codes Node) Node {
	return g.half(decoding, "output", g.shape.Columns, func(h *Handle) Node { return o.decode(h, codes) })
}

// total is the batch's loss, as a float64 scalar.
func (g *builder[T]) total(o Objective) Node {
	codes := g.codes(o)
	total := g.Sum(o.loss(&Handle{g}, codes, g.output(o, codes)))
	for _, term := range g.added {
		total = gorgonia.Must(gorgonia.Add(total, term))
	}
	if o.Penalty == 0 {
		return total
	}
	return gorgonia.Must(gorgonia.Add(total, g.penalty(o.Penalty)))
}

// Outline is what an Objective needs.
type Outline struct {
	Weights []Spec
	// RowCells counts the numbers that the forward pass holds for each row of a batch.
	RowCells int
	// AddsTerms marks a network that adds to its loss.
	AddsTerms bool
}

// Outline builds the objective for training on a batch of that shape, without running it.
func (o Objective) Outline(rows, columns, rank int) (outline Outline, err error) {
	p := NewValue[float32](o, columns, rank, nil).program
	p.training = true
	outline, err = p.outline(rows)
	if err == nil && len(outline.Weights) == 0 {
		err = fault.Settingf("the network has no weights")
	}
	return outline, err
}

// Value runs an objective alone, and not for training.
type Value[T kernel.Float] struct{ program *Program[T] }

// NewValue shares the memory of the weights.
func NewValue[T kernel.Float](o Objective, columns, rank int, weights Weights[T]) Value[T] {
	p := newProgram(columns, rank, weights, func(g *builder[T]) gorgonia.Nodes { return gorgonia.Nodes{g.total(o)} })
	p.transform = o.Input
	return Value[T]{p}
}

// NewNoisyValue is NewValue as training sees it: with dropout, and any noise of a program's own.
func NewNoisyValue[T kernel.Float](o Objective, columns, rank int, weights Weights[T]) Value[T] {
	v := NewValue(o, columns, rank, weights)
	v.program.training, v.program.dropout = true, o.Dropout
	return v
}

// Seed sets the noise of the next runs.
func (v Value[T]) Seed(seed uint64) { v.program.seed = seed }

// Run returns the loss of a batch.
func (v Value[T]) Run(x *batch.Batch[T]) (float64, error) {
	values, err := v.program.run(x.Rows, x, nil)
	if err != nil {
		return 0, err
	}
	return values[0].Data().(float64), nil
}

// Gradient runs an objective for training, and gorgonia's derivative of it.
type Gradient[T kernel.Float] struct {
	program *Program[T]
	specs   []Spec
}

// NewGradient shares the memory of the weights.
func NewGradient[T kernel.Float](o Objective, columns, rank int, weights Weights[T]) *Gradient[T] {
	d := &Gradient[T]{}
	d.program = newProgram(columns, rank, weights, func(g *builder[T]) gorgonia.Nodes {
		loss := g.total(o)
		if d.specs != nil && !slices.Equal(d.specs, g.specs) {
			panic(errors.New("its weights differ from batch to batch"))
		}
		seed := gorgonia.NewScalar(g.graph, tensor.Float64, gorgonia.WithName("seed"), gorgonia.WithValue(1.0))
		gradients, err := gorgonia.Backpropagate(gorgonia.Nodes{loss}, gorgonia.Nodes{seed}, g.trained)
		d.specs = g.specs
		must(err)
		return append(gradients, loss)
	})
	d.program.training, d.program.transform, d.program.dropout = true, o.Input, o.Dropout
	return d
}

// Seed sets the noise of the next runs.
func (d *Gradient[T]) Seed(seed uint64) { d.program.seed = seed }

// Run returns the loss of a batch and its gradients, in the order of the outline. They hold until the next run.
func (d *Gradient[T]) Run(x *batch.Batch[T]) (loss float64, gradients []kernel.Dense[T], err error) {
	values, err := d.program.run(x.Rows, x, nil)
	if err != nil {
		return 0, nil, err
	}
	for i, spec := range d.specs {
		gradients = append(gradients, kernel.Shape(cells[T](values[i]), spec.Rows, spec.Cols))
	}
	return values[len(d.specs)].Data().(float64), gradients, nil
}
