package model

import (
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// Obstacle is what kept gradient descent from the optimum.
type Obstacle string

// The obstacles.
const (
	TooFewEpochs Obstacle = "too few epochs"
	BatchNoise   Obstacle = "the batches' noise"
	RateTooHigh  Obstacle = "a rate that is too high"
	RateTooLow   Obstacle = "a rate that is too low"
	Rounding     Obstacle = "the rounding of float32"
)

func (t Training) descentAdvice() string {
	switch {
	case t.Dropout != nil && *t.Dropout > 0:
		return "Under dropout the optimum is not the SVD."
	case t.Obstacle == Rounding:
		return wording.Sprintf("Only the rounding of float32 is left, in which gradient descent works; Settings.Optimizer=newton goes further.")
	case t.Obstacle == RateTooLow:
		return wording.Sprintf("The rate is far below the default, and the error fell slowly; "+
			"use a Settings.LearningRate well above %.2g.", t.LearningRate)
	case t.Obstacle == RateTooHigh && t.Schedule == Constant:
		return wording.Sprintf("At a constant rate of %.2g the error kept jumping; "+
			"use Settings.Schedule=cosine, or a lower Settings.LearningRate.", t.LearningRate)
	case t.Obstacle == RateTooHigh:
		return wording.Sprintf("The rate is too high for the error to settle; use a Settings.LearningRate below %.2g.",
			t.LearningRate)
	case t.Obstacle == BatchNoise:
		return wording.Sprintf("The batches' noise held it back: the error kept rising and falling. " +
			"Use Settings.VarianceReduction or a larger Settings.BatchSize, or Settings.Optimizer=muon.")
	case t.Obstacle == TooFewEpochs && t.Stop == Stalled && t.Optimizer != "muon":
		return wording.Sprintf("Its rate fell to nothing before it arrived. " +
			"Allow more Settings.Epochs, or use Settings.Optimizer=muon, which needs fewer.")
	case t.Obstacle == TooFewEpochs && t.Optimizer != "muon":
		return wording.Sprintf("It had too few epochs: the error was still falling. " +
			"Allow more Settings.Epochs, or use Settings.Optimizer=muon, which needs fewer.")
	case t.Obstacle == TooFewEpochs:
		return wording.Sprintf("It had too few epochs: the error was still falling. " +
			"Allow more Settings.Epochs, or more Settings.ExtraUnits.")
	}
	return wording.Sprintf("Gradient descent comes nearer with more Settings.Epochs, and with Settings.VarianceReduction.")
}

// Advice is a sentence on what would bring a linear network nearer to the SVD.
func (t Training) Advice() string {
	switch {
	case t.Loss != "":
		return "It was trained for another loss than the squared error."
	case t.Stop == ByMonitor:
		return "The monitor stopped it early."
	case t.LearningRate > 0:
		return t.descentAdvice()
	case t.Optimizer == loss.Custom:
		return wording.Sprintf("Allow more Settings.Epochs, or give the solver another rate.")
	case t.Converged:
		return wording.Sprintf("Use a smaller Settings.Tolerance.")
	case t.Optimizer == "":
		return wording.Sprintf("Leave out Settings.Tolerance, or use a larger one.")
	case t.Stop == Stalled:
		return wording.Sprintf("Its steps are down to float64's rounding; " +
			"use a larger Settings.Tolerance, or Preparation.Center, or scale down the heaviest rows or columns.")
	case t.Crowded:
		return wording.Sprintf("The singular values around the rank are nearly equal; " +
			"use more Settings.ExtraUnits, or allow many more Settings.Epochs.")
	}
	return wording.Sprintf("Allow more Settings.Epochs.")
}

// Ending says in a few words how a run ended.
func (t Training) Ending() string {
	switch {
	case t.Converged:
		return "converged"
	case t.Stop != "" && t.Stop != EpochLimit:
		return string(t.Stop)
	}
	return "stopped at the limit"
}
