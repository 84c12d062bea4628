package model

import "github.com/lowrank-go/lowrank/internal/plumbing/wording"

// Advice is a sentence on what would bring a linear network nearer to the SVD.
func (t Training) Advice() string {
	switch {
	case t.Loss != "":
		return "It was trained for another loss than the squared error."
	case t.Stop == ByMonitor:
		return "The monitor stopped it early."
	case t.LearningRate > 0, t.Optimizer == "custom":
		return wording.Sprintf("Try Settings.Optimizer=newton.")
	case t.Converged:
		return wording.Sprintf("Use a smaller Settings.Tolerance.")
	case t.Optimizer == "":
		return wording.Sprintf("Leave out Settings.Tolerance, or use a larger one.")
	case t.Stop == Stalled:
		return wording.Sprintf("Its steps are down to float64's rounding; use a larger Settings.Tolerance, or Preparation.Center, or scale down the heaviest rows or columns.")
	case t.Crowded:
		return wording.Sprintf("The singular values around the rank are nearly equal; use more Settings.ExtraUnits, or allow many more Settings.Epochs.")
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
