package train

import (
	"errors"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/model"
)

// The kinds of error, for errors.Is. Packages data and model have those about matrices and files.
var (
	// ErrSettings is a setting, in any package, that is out of range or at odds with another.
	ErrSettings = fault.ErrSettings
	// ErrOtherRun is a checkpoint that was made from other data or settings.
	ErrOtherRun = errors.New("the checkpoint is of another run")
)

// DivergedError ends a run whose loss grew without bound.
type DivergedError struct {
	// Training has the run's settings, and the epochs that it finished.
	Training model.Training
}

func (e *DivergedError) Error() string {
	if e.Training.LearningRate == 0 {
		return fmt.Sprintf("training diverged in epoch %d; give the solver a lower rate", e.Training.Epochs+1)
	}
	return wording.Sprintf("training diverged in epoch %d; use a Settings.LearningRate well below %g",
		e.Training.Epochs+1, e.Training.LearningRate)
}
