package train

import (
	"maps"
	"slices"

	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/train/internal/denoising"
	"github.com/lowrank-go/lowrank/train/internal/descent"
	"github.com/lowrank-go/lowrank/train/internal/newton"
	"github.com/lowrank-go/lowrank/train/internal/observed"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// Optimizer names a built-in way to train the autoencoder.
type Optimizer string

// The optimisers. Newton trains only the linear network under the squared error. For a ReLU or layers it finds
// the start, and Adam trains from there; Adam also stands in for it with any other network or a program's own loss.
// Denoising and Observed have their own optimiser, and take none of these.
const (
	Newton Optimizer = "newton" // over-relaxed, incremental alternating least squares; no learning rate
	Adam   Optimizer = "adam"
	SGD    Optimizer = "sgd"  // with momentum
	Muon   Optimizer = "muon" // orthogonalised momentum; on the linear network it reaches the SVD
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
	// Multinomial is the negative log likelihood of each row's counts. The prediction is the row's shares.
	Multinomial Loss = "multinomial"
	// Bernoulli is the cross-entropy of cells from 0 to 1. The prediction is each cell's chance.
	Bernoulli Loss = "bernoulli"
)

// A built-in optimiser is one line here, as a loss is in package loss. The checks, the checkpoints and the flags follow from it.
var (
	optimizers = map[Optimizer]stage.Method{
		Newton: newton.Method,
		Adam:   descent.Adam.Method(),
		SGD:    descent.SGD.Method(),
		Muon:   descent.Muon.Method(),
	}
	// solvers serve one loss each.
	solvers = map[string]stage.Method{"denoising": denoising.Method, "observed": observed.Method}
	// exact has no stages.
	exact = stage.Method{Subject: "the svd method", Needs: stage.Needs{Linear: true, SquaredError: true},
		Takes: stage.Takes{L2: true}}
)

// Optimizers lists the built-in optimisers, the default first.
func Optimizers() []Optimizer {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(optimizers)), func(o Optimizer) bool { return o == Newton })
	return append([]Optimizer{Newton}, others...)
}

// Losses lists the built-in losses.
func Losses() (names []Loss) {
	for _, name := range slices.Sorted(maps.Keys(loss.BuiltIn)) {
		names = append(names, Loss(name))
	}
	return names
}
