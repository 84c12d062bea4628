package train

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/denoising"
	"github.com/lowrank-go/lowrank/train/internal/descent"
	"github.com/lowrank-go/lowrank/train/internal/observed"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// Optimizer names a built-in way to train the autoencoder.
type Optimizer string

// The optimisers. Newton trains only the linear network under the squared error. For a ReLU it finds
// the start, and Adam trains from there; Adam also stands in for it with any other network or a program's own loss.
// Denoising and Observed have their own optimiser, and take none of these.
const (
	Newton Optimizer = "newton" // over-relaxed, incremental alternating least squares; no learning rate
	Adam   Optimizer = "adam"
	SGD    Optimizer = "sgd" // with momentum
)

// Loss names a built-in loss.
type Loss string

// The losses.
const (
	// Squared is the sum of squared differences over all cells, whose optimum is the SVD.
	Squared Loss = "squared"
	// Denoising predicts each cell from the others of its row, which ranks empty cells far better.
	Denoising Loss = "denoising"
	// Observed is the squared error of the known cells alone, with biases; see data.NewPartial.
	Observed Loss = "observed"
)

// lossKind is a loss as a graph for gradient descent, or else with an optimiser of its own.
type lossKind struct {
	graph     graph.LossFunc
	optimizer func(ctx context.Context, r *stage.Run, saved *safetensors.File) (stage.Optimizer, error)
	epochs    int
	tolerance float64
}

// A built-in part is one line here. The checks, the checkpoints and the command's flags follow from it.
var (
	rules = map[Optimizer]descent.Rule{
		Adam: descent.Adam,
		SGD:  descent.SGD,
	}
	losses = map[Loss]lossKind{
		Squared:   {graph: graph.SquaredError},
		Denoising: {optimizer: denoising.New, epochs: denoising.Epochs, tolerance: denoising.Tolerance},
		Observed:  {optimizer: observed.New, epochs: observed.Epochs, tolerance: observed.Tolerance},
	}
)

// own is what a model records for a part of the program's own.
const own = "custom"

// Optimizers lists the built-in optimisers.
func Optimizers() []Optimizer { return append([]Optimizer{Newton}, slices.Sorted(maps.Keys(rules))...) }

// Losses lists the built-in losses.
func Losses() []Loss { return slices.Sorted(maps.Keys(losses)) }

// alternates reports whether the loss has an optimiser of its own.
func (s *Settings) alternates() bool { return losses[s.Loss].optimizer != nil }

// rule is the optimiser that takes the gradient steps, unless a Solver does.
func (s *Settings) rule() Optimizer {
	if _, found := rules[s.Optimizer]; found {
		return s.Optimizer
	}
	return Adam
}

func (r *run) parts() descent.Parts {
	s, inUnits := &r.settings, r.Plan.Scaling
	inUnits.Unit = 0 // the batches are divided already
	parts := descent.Parts{Network: cmp.Or(s.Network, r.Plan.Network(r.Plan.Activation, inUnits)), Loss: s.LossFunc, Solver: s.Solver}
	if parts.Loss == nil {
		parts.Loss = losses[cmp.Or(s.Loss, Squared)].graph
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
