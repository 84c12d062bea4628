package descent

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// update moves each matrix of weights by the rule.
func (d *optimizer[T]) update() {
	together := len(d.parameters)
	if d.rule == &Muon { // which spends much of its time on one core
		together = 1
	}
	parallel.Ranges(len(d.parameters), together, d.updateSome)
}

func (d *optimizer[T]) updateSome(from, to int) {
	for _, p := range d.parameters[from:to] {
		p := p.(*parameter[T])
		matrices := []kernel.Dense[T]{p.weights, p.gradient}
		for _, moment := range d.moments {
			matrices = append(matrices, moment.byName[p.name])
		}
		switch matrices := any(matrices).(type) {
		case []kernel.Dense[float32]:
			m := viewed(matrices, general)
			d.rule.Update(d.step, m[0], m[1], m[2:])
		case []kernel.Dense[float64]:
			m := viewed(matrices, kernel.ToGonum)
			d.rule.Precise(d.step, m[0], m[1], m[2:])
		}
	}
}

func viewed[M, V any](matrices []M, view func(M) V) (views []V) {
	for _, m := range matrices {
		views = append(views, view(m))
	}
	return views
}

func general(m kernel.Dense[float32]) blas32.General {
	return blas32.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: m.Data[:m.Rows*m.Cols]}
}

func dense(m blas32.General) kernel.Dense[float32] { return kernel.Shape(m.Data, m.Rows, m.Cols) }

// parameter is one matrix of weights and its gradient, as a solver takes them.
type parameter[T kernel.Float] struct {
	name              string
	weights, gradient kernel.Dense[T]
}

func (p *parameter[T]) Name() string          { return p.name }
func (p *parameter[T]) Value() gorgonia.Value { return flow.Tensor(p.weights) }

// Grad is a copy, because gorgonia's solvers overwrite it, and two weights may share one.
func (p *parameter[T]) Grad() (gorgonia.Value, error) { return flow.Tensor(p.gradient.Clone()), nil }

// store holds one number for each weight of a network, in one block of memory.
type store[T kernel.Float] struct {
	kernel.Dense[T] // all matrices stacked, if they are equally wide, and otherwise one column
	byName          flow.Weights[T]
}

func newStore[T kernel.Float](specs []flow.Spec) store[T] {
	cells, width := weightCount(specs), specs[0].Cols
	if slices.ContainsFunc(specs, func(s flow.Spec) bool { return s.Cols != width }) {
		width = 1
	}
	s := store[T]{kernel.NewDense[T](cells/width, width), flow.Weights[T]{}}
	rest := s.Data
	for _, spec := range specs {
		s.byName[spec.Name], rest = kernel.Shape(rest, spec.Rows, spec.Cols), rest[spec.Rows*spec.Cols:]
	}
	return s
}

func weightCount(specs []flow.Spec) (cells int) {
	for _, spec := range specs {
		cells += spec.Rows * spec.Cols
	}
	return cells
}
