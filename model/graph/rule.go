package graph

import (
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/mat"
)

// Rule is a way to turn gradients into steps. Unlike a gorgonia.Solver, it follows the schedule and is kept in checkpoints.
type Rule struct {
	// Name is what a model and a checkpoint record.
	Name string
	// Moments names the arrays that it keeps, each the size of the weights and zero at first.
	Moments []string
	// Rate is the default learning rate. gentle is true for a network that is not linear, or starts near a solution.
	Rate func(columns int, gentle bool) float64
	// Update moves one matrix of weights, and leaves its gradient alone. moments has that matrix's part of each array.
	Update func(s Step, weights, gradient blas32.General, moments []blas32.General)
	// Momentum, if not zero, is the default of a rule that takes that setting.
	Momentum float64
	// Precise, if not nil, is Update in float64, and marks a rule that is to reach the SVD. On the linear network it gets what
	// that takes: a small start, both layers kept alike, variance reduction, extra units, more steps, and float64 on a table.
	Precise func(s Step, weights, gradient *mat.Dense, moments []*mat.Dense)
}

// Step is where an update stands in its run.
type Step struct {
	Rate float64 // on its way down a cosine, unless the schedule is constant
	Left float64 // the share of the run that is still to come, or 1 at a constant rate
	Done float64 // the steps before this one
	// Heaviest is the largest squared norm of a batch. Over it, gradients suit one rate for matrices of any scale.
	Heaviest float64
	Momentum float64
}
