package train

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/descent"
)

// Optimizer names a built-in way to train the autoencoder.
type Optimizer string

// The optimisers. Newton trains only the linear network under the squared error. For a ReLU it finds
// the start, and Adam trains from there; Adam also stands in for it with any other network or loss.
const (
	Newton Optimizer = "newton" // over-relaxed, incremental alternating least squares; no learning rate
	Adam   Optimizer = "adam"
	SGD    Optimizer = "sgd" // with momentum 0.9
)

// Loss names a built-in loss.
type Loss string

// Squared is the sum of squared differences over all cells.
const Squared Loss = "squared"

// A built-in part is one line here. The checks, the checkpoints and the command's flags follow from it.
var (
	rules = map[Optimizer]descent.Rule{
		Adam: descent.Adam,
		SGD:  descent.SGD,
	}
	losses = map[Loss]graph.LossFunc{
		Squared: graph.SquaredError,
	}
)

// own is what a model records for a part of the program's own.
const own = "custom"

// Optimizers lists the built-in optimisers.
func Optimizers() []Optimizer { return append([]Optimizer{Newton}, slices.Sorted(maps.Keys(rules))...) }

// Losses lists the built-in losses.
func Losses() []Loss { return slices.Sorted(maps.Keys(losses)) }

// rule is the optimiser that takes the gradient steps, unless a Solver does.
func (s *Settings) rule() Optimizer {
	if _, found := rules[s.Optimizer]; found {
		return s.Optimizer
	}
	return Adam
}

func (s *Settings) parts() descent.Parts {
	parts := descent.Parts{Network: cmp.Or(s.Network, cmp.Or(s.Activation, model.Linear).Network()), Loss: s.LossFunc, Solver: s.Solver}
	if parts.Loss == nil {
		parts.Loss = losses[cmp.Or(s.Loss, Squared)]
	}
	if parts.Solver == nil {
		parts.Rule = rules[s.rule()]
	}
	return parts
}

// unsavable names a part that a checkpoint cannot hold, or is empty.
func (s *Settings) unsavable() string {
	switch {
	case s.Network != nil:
		return "a Network of Go functions"
	case s.LossFunc != nil:
		return "a LossFunc, which is a Go function"
	case s.Solver != nil:
		return "the state of a gorgonia.Solver"
	}
	return ""
}
