// Package advice names the cure for a run that ended short of the optimum.
package advice

import "github.com/lowrank-go/lowrank/model"

// Cure is a sentence on what would bring a linear network nearer to the SVD.
func Cure(t model.Training) string {
	switch {
	case t.LearningRate > 0:
		return "Try --optimizer newton."
	case t.Converged:
		return "Use a smaller --tol."
	case t.Optimizer == "":
		return "Leave out --tol, or use a larger one."
	case t.Stop == model.Stalled:
		return "Its steps are down to float64's rounding; use a larger --tol, or --center, or scale down the heaviest rows or columns."
	case t.Crowded:
		return "The singular values around the rank are nearly equal; use more --extra-units, or allow many more --epochs."
	}
	return "Allow more --epochs."
}

// Ending says in a few words how a run ended.
func Ending(t model.Training) string {
	switch {
	case t.Converged:
		return "converged"
	case t.Stop == model.Stalled:
		return "stopped improving"
	}
	return "stopped at the limit"
}
