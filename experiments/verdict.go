package experiments

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// Verdict says in a sentence or two what the comparison shows.
func (c *Comparison) Verdict() string {
	if len(c.Runs) == 1 {
		return c.Runs[0].verdict() + c.remarks()
	}
	var linear, equivalent, undecided, better, overfitted, diverged int
	for _, r := range c.Runs {
		switch {
		case r.Diverged():
			diverged++
		case r.Equivalent:
			equivalent++
		case r.Undecided:
			undecided++
		case !r.AimsAtSVD() && r.Beats():
			better++
		case r.Overfitted():
			overfitted++
		}
		if r.AimsAtSVD() {
			linear++
		}
	}
	var parts []string
	if linear > 0 {
		target := "the SVD"
		if slices.ContainsFunc(c.Runs, func(r Run) bool { return !r.Diverged() && r.Penalized.L2 > 0 }) {
			target = "the penalised optimum"
		}
		if slices.ContainsFunc(c.Runs, func(r Run) bool { return r.Form().Random }) {
			target = "their closed form"
		}
		parts = append(parts, fmt.Sprintf("Linear runs equivalent to %s: %d of %d.", target, equivalent, linear))
	}
	if undecided > 0 {
		parts = append(parts, fmt.Sprintf("Runs that rounding leaves undecided: %d.", undecided))
	}
	form := c.Runs[0].Form()
	if others := len(c.Runs) - linear; others > 0 && (form.Gaussian || !c.Runs[0].Variational) {
		rows, rival := "", "the SVD"
		if form.Gaussian {
			rival = "probabilistic PCA"
		}
		if slices.ContainsFunc(c.Runs, func(r Run) bool { return r.HeldOut.Rows > 0 }) {
			rows = " on the held-out rows"
		}
		runs := "Nonlinear runs with less error"
		if name := c.Runs[0].LossName(); name != "" {
			runs = "Runs with a lower " + name
		}
		parts = append(parts, fmt.Sprintf("%s than %s%s: %d of %d.", runs, rival, rows, better, others))
	}
	if slices.ContainsFunc(c.Runs, func(r Run) bool { return r.Form().Code.Active > 0 }) {
		parts = append(parts,
			"The SVD has as many numbers a row as there are active units, but a sparse code must also name its units.")
	}
	if overfitted > 0 {
		parts = append(parts, fmt.Sprintf("Runs that have overfitted, and beat it only on their training rows: %d.", overfitted))
	}
	if diverged > 0 {
		parts = append(parts, fmt.Sprintf("Runs that diverged: %d; they need a lower learning rate.", diverged))
	}
	return strings.Join(parts, " ") + c.remarks()
}

// remarks say what the comparison does not show, or how its sides differ.
func (c *Comparison) remarks() (text string) {
	if c.Best < 0 {
		return ""
	}
	r, directions := &c.Runs[c.Best], min(c.Matrix.Rows, c.Matrix.Columns)
	if r.Equivalent && r.ExtraUnits > 0 && r.Rank+r.ExtraUnits >= directions {
		text += wording.Sprintf("\nIt trained with all %d directions, and kept the strongest; "+
			"Settings.ExtraUnits=0 trains only as many as the rank.", directions)
	}
	if weighting := r.Classes.SVDWeighting; weighting != "" {
		text += fmt.Sprintf("\nFor the classes the SVD has the weighting %s, the best of raw, tfidf and lognorm on the training rows.", weighting)
	}
	return text
}

func (r *Run) verdict() string {
	if r.Diverged() {
		return "Diverged: the loss grew without bound."
	}
	target := fmt.Sprintf("the rank-%d SVD", r.Rank)
	if r.Bias {
		target = fmt.Sprintf("the centred rank-%d SVD", r.SVDRank())
	}
	if r.Penalized.L2 > 0 {
		target = fmt.Sprintf("the rank-%d optimum under this L2 penalty", r.Rank)
	}
	excess, defined := r.Excess()
	switch {
	case r.ClosedForm.Name != "":
		return r.closedFormVerdict()
	case r.Variational:
		return r.elboVerdict()
	case scoresSVD(r.Result.Loss):
		return r.lossVerdict(target)
	case !r.AimsAtSVD() && r.HeldOut.Rows > 0 && r.HeldOut.SVDError > 0:
		return r.heldOutVerdict(target)
	case !r.AimsAtSVD() && !defined && r.SVDError != 0:
		return "Unknown: rounding hides how the network's error compares with that of " + target + "."
	case !r.AimsAtSVD() && !defined:
		return "Nothing to gain: " + target + " already rebuilds the matrix exactly."
	case !r.AimsAtSVD():
		return fmt.Sprintf("The %s network has %.3f times the error of %s.", r.kind(), 1+excess, target) + r.caveat() + r.unseen()
	case r.Equivalent && !r.SubspaceUnique:
		return "Equivalent: the autoencoder has the error of " + target +
			". The subspace is not unique, because the last singular value kept ties with the next."
	case r.Equivalent:
		return "Equivalent: the autoencoder has the error and the subspace of " + target + "."
	}
	if r.Undecided {
		return fmt.Sprintf("Unknown: rounding hides whether the autoencoder is within the limits of %s. %s", target, r.Advice)
	}
	fault := fmt.Sprintf("the subspace is %.2g degrees from that of %s", r.MaxAngleDegrees, target)
	switch {
	case r.OtherRows && defined:
		return fmt.Sprintf("Not equivalent: the model was fitted to other rows. "+
			"On these it has %.4g times the error of their own rank-%d SVD, "+
			"and its subspace is %.2g degrees from that one's.", 1+excess, r.Rank, r.MaxAngleDegrees)
	case r.OtherRows:
		return fmt.Sprintf("Not equivalent: "+
			"the model was fitted to other rows, and its subspace is %.2g degrees from that of their own rank-%d SVD.",
			r.MaxAngleDegrees, r.Rank)
	case defined && excess <= evaluate.MaxExcess:
		fault = fmt.Sprintf("the error is that of %s, but the subspace is %.2g degrees from it", target, r.MaxAngleDegrees)
	case defined || !r.SubspaceUnique || r.MaxAngleDegrees <= evaluate.MaxAngleDegrees:
		fault = "the autoencoder has more error than " + target
	}
	return strings.TrimSpace("Not equivalent: " + fault + ". " + r.Advice)
}

// heldOutVerdict leads with the rows that the network has not seen, since it may have learned the others by heart.
func (r *Run) heldOutVerdict(target string) string {
	own, svd := r.scores(true)
	text := fmt.Sprintf("On held-out rows the %s network has %.3f times the error of %s", r.kind(), own/svd, target)
	if excess, defined := r.Excess(); defined {
		text += fmt.Sprintf(", and on its training rows %.3f", 1+excess)
	}
	return text + "." + r.caveat()
}

func (r *Run) lossVerdict(target string) string {
	rows, losses := "its training rows", r.Result.Loss
	if r.HeldOut.Rows > 0 {
		rows, losses = "held-out rows", r.HeldOut.Loss
	}
	text := fmt.Sprintf("On %s the network's %s loss is %.5g a row, and that of %s %.5g.",
		rows, r.Recipe.Loss, losses.Autoencoder, target, losses.SVD)
	if !math.IsNaN(losses.Means) {
		text += fmt.Sprintf(" The columns' means have %.5g. "+
			"To be a probability or a rate, the SVD is clipped and has %g of those means mixed in, "+
			"the share that did best on the training rows.", losses.Means, losses.Mixture)
	}
	return text + r.caveat()
}

// unseen warns of a figure that learning by heart would give too.
func (r *Run) unseen() string {
	if len(r.Layers) == 0 && r.Active == 0 || r.OtherRows {
		return ""
	}
	return " No rows were held out to judge it."
}

func (r *Run) caveat() string {
	if r.Form().Code.Active > 0 {
		return r.sparseCaveat() + r.warning()
	}
	return r.warning()
}

func (r *Run) warning() string {
	switch u := r.UnderDropout; {
	case r.keptItsStart():
		return " No epoch clearly beat the linear start on the validation rows, so that was kept."
	case r.Overfitted():
		return " It has overfitted: give it more rows, or fewer epochs or units."
	case len(u) == 2 && r.Dropout != nil:
		return fmt.Sprintf(" It was trained for the error with %g of the input cells hidden, which went from %.4g to %.4g.",
			*r.Dropout, u[0], u[1])
	case r.Nonnegative:
		return " The SVD is its floor."
	case r.Recipe.Loss != "" && !scoresSVD(r.Result.Loss):
		return " It was trained for another loss than the squared error."
	}
	return ""
}

func (r *Run) kind() string {
	if r.Form().Code.Active > 0 {
		return "sparse"
	}
	if len(r.Layers) > 0 {
		return "deep"
	}
	if r.Nonnegative {
		return "nonnegative"
	}
	return string(r.Activation)
}
