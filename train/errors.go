package train

import (
	"cmp"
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

	// The rates that gradient descent began with, and would have had by default, if it knows them.
	firstRate, usualRate float64
}

func (e *DivergedError) Error() string {
	epoch, lastRate := e.Training.EpochsRun+1, e.Training.LearningRate
	switch {
	case lastRate == 0:
		return fmt.Sprintf("training diverged in epoch %d; give the solver a lower rate", epoch)
	case lastRate < e.firstRate:
		return fmt.Sprintf("training diverged at each rate that it tried, from %.2g down to %.2g; "+
			"the loss may have no floor, or the rows may need scaling", e.firstRate, lastRate)
	}
	advised := min(lastRate/10, cmp.Or(e.usualRate, lastRate))
	return wording.Sprintf("training diverged in epoch %d; try Settings.LearningRate=%.2g", epoch, advised)
}
