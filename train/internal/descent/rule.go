package descent

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/network/flow"
)

// Rule is a built-in way to turn gradients into a step.
type Rule struct {
	Name          string
	TakesMomentum bool
	Precise       bool // as in stage.Method
	// Moments names the arrays that it keeps, each the size of the weights and zero at first.
	Moments []string
	// Rate is the default learning rate. gentle is true for a network that is not linear, or starts near a solution.
	Rate func(columns int, gentle bool) float64
	// Update moves one matrix of weights. moments has that matrix's part of each array.
	Update func(p Schedule, weights, gradient kernel.Dense[float32], moments []kernel.Dense[float32])
}

// Schedule is where a step stands in its run.
type Schedule struct {
	Rate float64 // on its way down a cosine, unless it is constant
	Left float64 // the share of the run that is still to come, or 1 at a constant rate
	Done float64 // the steps before this one
	// Heaviest is the largest squared norm of a batch. Gradients are taken relative to it, so that
	// one learning rate suits matrices of any scale.
	Heaviest float64
	Momentum float64

	spare []float32 // room for one matrix
}

// ruleSolver is a Rule as a gorgonia.Solver, with a state that can be saved.
type ruleSolver struct {
	Rule
	schedule Schedule
	moments  []store
}

func (s *ruleSolver) Step(parameters []gorgonia.ValueGrad) error {
	for _, p := range parameters {
		p := p.(*parameter)
		moments := make([]kernel.Dense[float32], len(s.moments))
		for i, moment := range s.moments {
			moments[i] = moment.byName[p.name]
		}
		if s.Precise {
			s.schedule.spare = slices.Grow(s.schedule.spare[:0], len(p.weights.Data))[:len(p.weights.Data)]
		}
		s.Update(s.schedule, p.weights, p.gradient, moments)
	}
	return nil
}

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
