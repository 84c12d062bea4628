package flow

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// Objective defines a batch's loss, as a float64 scalar.
type Objective func(h *Handle) Node

// NewObjective joins the halves of a graph.Network and a graph.LossFunc, and adds any penalty on the
// squared weights, at that rate for each row.
func NewObjective[G Graph](encode func(*G) Node, decode func(*G, Node) Node, loss func(*G, Node, Node) Node, penalty float64) Objective {
	return func(h *Handle) Node {
		g := &G{h.builder}
		codes := check(h, "codes", encode(g), h.builder.Shape().Rank)
		total := h.builder.Sum(loss(g, codes, decodeOnly(h, func() Node { return decode(g, codes) })))
		if penalty == 0 {
			return total
		}
		return gorgonia.Must(gorgonia.Add(total, h.builder.Penalty(penalty)))
	}
}

// Outline is what an Objective needs.
type Outline struct {
	Weights []Spec
	// RowCells counts the numbers that the forward pass holds for each row of a batch.
	RowCells int
}

// Outline builds the objective for a batch of that shape, without running it.
func (o Objective) Outline(rows, columns, rank int) (outline Outline, err error) {
	p := newProgram(columns, rank, nil, func(g *builder[float32]) gorgonia.Nodes { return gorgonia.Nodes{o(&Handle{g})} })
	outline.RowCells, outline.Weights, err = p.outline(rows)
	if err == nil && len(outline.Weights) == 0 {
		err = fault.Settingf("the network has no weights")
	}
	return outline, err
}

// Gradient runs an objective and gorgonia's derivative of it.
type Gradient[T kernel.Float] struct {
	program *Program[T]
	specs   []Spec
}

// NewGradient shares the memory of the weights.
func NewGradient[T kernel.Float](o Objective, columns, rank int, weights Weights[T]) *Gradient[T] {
	d := &Gradient[T]{}
	d.program = newProgram(columns, rank, weights, func(g *builder[T]) gorgonia.Nodes {
		loss := o(&Handle{g})
		if d.specs != nil && !slices.Equal(d.specs, g.specs) {
			panic(errors.New("its weights differ from batch to batch"))
		}
		seed := gorgonia.NewScalar(g.graph, tensor.Float64, gorgonia.WithName("seed"), gorgonia.WithValue(1.0))
		gradients, err := gorgonia.Backpropagate(gorgonia.Nodes{loss}, gorgonia.Nodes{seed}, g.trained)
		d.specs = g.specs
		must(err)
		return append(gradients, loss)
	})
	return d
}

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

// Total runs an objective alone on this process's batches, and returns the sum.
func Total[T kernel.Float](ctx context.Context, o Objective, columns, rank int, weights Weights[T], set *batch.Set[T]) (total float64, err error) {
	p := newProgram(columns, rank, weights, func(g *builder[T]) gorgonia.Nodes { return gorgonia.Nodes{o(&Handle{g})} })
	failed := set.Each(ctx, func(_ int, x *batch.Batch[T]) {
		var values []gorgonia.Value
		if err == nil {
			values, err = p.run(x.Rows, x, nil)
		}
		if err == nil {
			total += values[0].Data().(float64)
		}
	})
	return total, cmp.Or(err, failed)
}
