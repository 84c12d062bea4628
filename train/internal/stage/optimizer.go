// Package stage is the seam between the training loop and an optimiser: what the loop asks of one,
// and what one may know of the run.
package stage

import (
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
)

// Optimizer is one stage of training.
type Optimizer interface {
	// Batches is the number of steps in an epoch.
	Batches() int
	// Step moves the parameters by one batch. Both numbers count from 0.
	Step(ctx context.Context, epoch, batch int) error
	EndEpoch(ctx context.Context, epoch int) (Status, error)
	// Fitted returns the network as it stands, and leaves the training state alone.
	Fitted(ctx context.Context) (Fitted, error)
	// Save stores all that the optimiser's constructor needs to go on.
	Save(f *safetensors.File)
	// Close frees the batches. Only Fitted works after it.
	Close()
}

// Measurer is an Optimizer that can give the error of Fitted for less work.
type Measurer interface {
	Error(ctx context.Context) (measure.Amount, error)
}

// Status is what an optimiser knows after an epoch.
type Status struct {
	Loss       float64    // estimated, in the matrix's units
	Stop       model.Stop // empty to go on
	EpochsLeft int        // estimated
}

// Fitted is a network with its error.
type Fitted struct {
	measure.Factors
	// Named has the weights of a network that is not plain, of which Factors is only a description.
	Named flow.Weights[float64]
	// Trained is the Basis before it was put in standard form, if it is kept.
	Trained linalg.Matrix
	// Posterior is set under the observed loss. Factors then has no Encoder.
	Posterior *model.Posterior
}

// The ends of a stage that the loop answers.
var (
	ErrNeedsDouble = errors.New("float32 is not enough")
	ErrDiverged    = errors.New("the loss grew without bound")
	ErrDamaged     = errors.New("the checkpoint does not fit the run")
)

// Restore copies a saved matrix into dst, and reports whether it had dst's shape.
func Restore[T kernel.Float](f *safetensors.File, name string, dst kernel.Dense[T]) bool {
	saved := safetensors.GetMatrix[T](f, name)
	if saved.Rows != dst.Rows || saved.Cols != dst.Cols {
		return false
	}
	dst.CopyFrom(saved)
	return true
}

// Intact returns ErrDamaged unless all that was read from f was there, and consistent.
func Intact(f *safetensors.File, consistent bool) error {
	if f.Err() == nil && consistent {
		return nil
	}
	return ErrDamaged
}
