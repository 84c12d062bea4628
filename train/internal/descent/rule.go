package descent

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// update moves each matrix of weights by the rule.
func (d *optimizer) update() {
	for _, p := range d.parameters {
		p := p.(*parameter)
		moments := make([]blas32.General, len(d.moments))
		for i, moment := range d.moments {
			moments[i] = general(moment.byName[p.name])
		}
		d.rule.Update(d.step, general(p.weights), general(p.gradient), moments)
	}
}

func general(m kernel.Dense[float32]) blas32.General {
	return blas32.General{Rows: m.Rows, Cols: m.Cols, Stride: m.Stride, Data: m.Data[:m.Rows*m.Cols]}
}

func dense(m blas32.General) kernel.Dense[float32] { return kernel.Shape(m.Data, m.Rows, m.Cols) }

// parameter is one matrix of weights and its gradient, as a solver takes them.
type parameter struct {
	name              string
	weights, gradient kernel.Dense[float32]
}

func (p *parameter) Name() string          { return p.name }
func (p *parameter) Value() gorgonia.Value { return flow.Tensor(p.weights) }

// Grad is a copy, because gorgonia's solvers overwrite it, and two weights may share one.
func (p *parameter) Grad() (gorgonia.Value, error) { return flow.Tensor(p.gradient.Clone()), nil }

// store holds one number for each weight of a network, in one block of memory.
type store struct {
	kernel.Dense[float32] // all matrices stacked, if they are equally wide, and otherwise one column
	byName                flow.Weights[float32]
}

func newStore(specs []flow.Spec) store {
	cells, width := weightCount(specs), specs[0].Cols
	if slices.ContainsFunc(specs, func(s flow.Spec) bool { return s.Cols != width }) {
		width = 1
	}
	s := store{kernel.NewDense[float32](cells/width, width), flow.Weights[float32]{}}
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
