// Package stage is the seam between the training loop and an optimiser: what the loop asks of one,
// and what one may know of the run.
package stage

import (
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Trainer is a way to train. It says what it needs and what it takes, and the refusals of settings follow from that.
type Trainer struct {
	Name    model.Optimizer // as a model records it
	Subject string          // as a message calls it
	Needs   Needs
	Takes   Takes
	// Activation is that of the network that it brings, if it brings one.
	Activation model.Activation

	// Rule is set for gradient descent that follows a schedule.
	Rule *graph.Rule

	// The defaults.
	Epochs    int
	Tolerance float64

	// Stages has its optimisers, by the names that checkpoints know them by, and First chooses among several.
	Stages map[string]Opener
	First  func(r *Run) string
}

// Opener starts an optimiser from the checkpoint or, if that is nil, from the run's starting weights, or else at random.
type Opener func(ctx context.Context, r *Run, saved *safetensors.File) (Optimizer, error)

// Needs is what a Trainer asks of the network, the loss and the machine.
type Needs struct{ Linear, SquaredError, OneProcess bool }

// Takes is the settings that a Trainer has a use for.
type Takes struct {
	Epochs       bool // and so batches, a start and monitors
	Checkpoint   bool
	Architecture bool
	L2           bool
	ExtraUnits   bool
	Gradients    bool // and so a random start, and any network and graph of a loss
	Denoising    bool
	Nonnegative  bool
}

// Optimizer is one stage of training.
type Optimizer interface {
	// Batches is the number of steps in an epoch.
	Batches() int
	// Step moves the parameters by one batch. Both numbers count from 0.
	Step(ctx context.Context, epoch, batch int) error
	EndEpoch(ctx context.Context, epoch int) (Status, error)
	// Fitted returns the network as it stands, in standard form and with its Training.Error, and leaves the training state alone.
	Fitted(ctx context.Context) (*model.Autoencoder, error)
	// Save stores all that the optimiser's constructor needs to go on.
	Save(f *safetensors.File)
	// Close frees the batches. Only Fitted works after it.
	Close()
}

// Measurer is an Optimizer that can be measured for less work than Fitted takes.
type Measurer interface {
	// Loss is the run's on its own rows, without any penalty.
	Loss(ctx context.Context) (float64, error)
	// Network has the weights as they stand, not in standard form.
	Network(ctx context.Context) (*model.Autoencoder, error)
}

// Status is what an optimiser knows after an epoch.
type Status struct {
	Loss       float64    // estimated, in the matrix's units
	Stop       model.Stop // empty to go on
	EpochsLeft int        // estimated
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
