package train

import (
	"cmp"

	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/descent"
)

// advice is a sentence on what would bring a linear network nearer to the SVD.
func (r *run) advice() string {
	switch p := &r.Plan; {
	case !p.Form.Quadratic && !p.Form.Gaussian:
		return "It was trained for another loss than the squared error."
	case r.Stop == model.ByMonitor:
		return "The monitor stopped it early."
	case p.Trainer.Rule != nil:
		return r.descentAdvice()
	case p.Solver != nil:
		return wording.Sprintf("Allow more Settings.Epochs, or give the solver another rate.")
	case r.Stop == model.Converged:
		return wording.Sprintf("Use a smaller Settings.Tolerance.")
	case p.Method == SVD:
		return wording.Sprintf("Leave out Settings.Tolerance, or use a larger one.")
	case r.Stop == model.Stalled:
		return wording.Sprintf("Its steps are down to float64's rounding; " +
			"use a larger Settings.Tolerance, or Settings.Center, or scale down the heaviest rows or columns.")
	case r.Crowded:
		return wording.Sprintf("The singular values around the rank are nearly equal; " +
			"use more Settings.ExtraUnits, or allow many more Settings.Epochs.")
	}
	return wording.Sprintf("Allow more Settings.Epochs.")
}

// descentAdvice reads from the history what held a run back. An error that often rose was shaken: by the
// batches, unless their noise cancels or the jumps are too large for that, and otherwise by the rate.
// A rate far from the default is to blame too.
func (r *run) descentAdvice() string {
	const largeJump, farOff = 1.1, 10
	p := &r.Plan
	asked, usual, last := p.Asked.LearningRate, descent.DefaultRate(p, r.Source.Cols), cmp.Or(r.LastRate, p.LearningRate)
	shaken, jump := shaking(r.At.History)
	noisyBatches := p.BatchSize < r.Source.Rows && !*p.VarianceReduction
	settles := p.Precise && asked <= usual && p.Schedule != "constant" // its error shakes until the rate has fallen
	tooLow := asked > 0 && asked < usual/farOff
	tooHigh := asked > usual*farOff || asked > usual && jump > largeJump || shaken && !noisyBatches && !settles
	switch {
	case p.DropoutShare() > 0:
		return "Under dropout the optimum is not the SVD."
	case r.exactFit:
		return wording.Sprintf("Only the rounding of gradient descent is left; Settings.Optimizer=newton goes further.")
	case tooLow:
		return wording.Sprintf("The rate is far below the default, and the error fell slowly; use a Settings.LearningRate well above %.2g.", last)
	case tooHigh && p.Schedule == "constant":
		return wording.Sprintf("At a constant rate of %.2g the error kept jumping; use Settings.Schedule=cosine, or a lower Settings.LearningRate.", last)
	case tooHigh:
		return wording.Sprintf("The rate is too high for the error to settle; use a Settings.LearningRate below %.2g.", last)
	case p.Variational && r.hasUnlikeColumns():
		return wording.Sprintf("The columns differ so much in size that more epochs would hardly help; use Settings.Scale.")
	case !p.Precise && r.hasUnlikeColumns():
		return wording.Sprintf("The columns differ so much in size that more epochs would hardly help; " +
			"use Settings.Center with Settings.Scale, or Settings.Optimizer=muon.")
	case shaken && !settles:
		return wording.Sprintf("The batches' noise held it back: the error kept rising and falling. " +
			"Use Settings.VarianceReduction or a larger Settings.BatchSize, or Settings.Optimizer=muon.")
	}
	cause := "It had too few epochs: the error was still falling. "
	if p.Trainer.Rule.Precise != nil {
		return cause + wording.Sprintf("Allow four times the Settings.Epochs, or use a larger Settings.BatchSize.")
	}
	if r.Stop == model.Stalled {
		cause = "Its rate fell to nothing before it arrived. "
	}
	return cause + wording.Sprintf("Allow more Settings.Epochs, or use Settings.Optimizer=muon, which needs fewer.")
}

// hasUnlikeColumns marks a table whose columns seem to be in different units.
func (r *run) hasUnlikeColumns() bool {
	const unlikeUnits = 1000
	return !r.Plan.Scale && r.Source.Dense() && descent.ColumnSpread(r.Source) > unlikeUnits
}

// shaking reports whether a loss often rose after the run's first quarter, and by what factor it rose most.
func shaking(history []float64) (shaken bool, jump float64) {
	const often, rounding = 0.15, 1e-9
	rises := 0.0
	for i := 1; i < len(history); i++ {
		jump = max(jump, history[i]/history[i-1])
		late := i > len(history)/4 && i < len(history)-1
		if late && history[i] > history[i-1]*(1+rounding) {
			rises++
		}
	}
	return rises > often*float64(len(history)), jump
}
