package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
)

// Prefix is the error of a network's first units alone, beside the SVD of that rank, on any held-out rows or else on the training rows.
type Prefix struct {
	Rank             int     `json:"rank"`
	AutoencoderError float64 `json:"autoencoder_error"`
	SVDError         float64 `json:"svd_error"`
}

// prefixes measures all of a narrow code, and some from all over a wide one.
func (c *Comparison) prefixes(ctx context.Context, run *Run) (all []Prefix, err error) {
	const most = 64
	rows, ranks := cmp.Or(c.HeldOut, c.Rows), append(indices.Spread(run.Rank-1, most-1), run.Rank-1)
	for _, last := range slices.Compact(ranks) {
		p := Prefix{Rank: last + 1}
		own, err := run.Model.Prefix(p.Rank)
		if err != nil {
			return nil, err
		}
		svd, err := c.Baseline.Network(p.Rank, 0)
		if err != nil {
			return nil, err
		}
		if p.AutoencoderError, err = own.SquaredError(ctx, rows); err != nil {
			return nil, err
		}
		if p.SVDError, err = svd.SquaredError(ctx, rows); err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

func (r *Run) closedFormVerdict() string {
	c := r.ClosedForm
	distance := fmt.Sprintf("its objective has an excess of %.1e", c.Excess)
	switch {
	case math.IsNaN(c.Excess):
		return "Nothing to hold it against: the SVD leaves no noise, so the likelihood of " + c.Name + " has no bound. Use a lower rank."
	case r.Variational:
		distance = fmt.Sprintf("its objective is %.1e nats a row above the optimum", max(0, c.Objective-c.OptimalObjective))
	case r.Ordered:
		distance += fmt.Sprintf(", and its units as trained an axis distance of %.1e", r.AxisDistance)
	}
	if r.Equivalent {
		return fmt.Sprintf("Equivalent to %s: %s.", c.Name, distance) + r.collapse()
	}
	return strings.TrimSpace(fmt.Sprintf("Not equivalent to %s: %s, and its subspace is %.2g degrees off.%s %s",
		c.Name, distance, r.MaxAngleDegrees, r.collapse(), r.Advice))
}

func (r *Run) elboVerdict() string {
	rows, losses := "its training rows", r.Result.Loss
	if r.HeldOut.Rows > 0 {
		rows, losses = "held-out rows", r.HeldOut.Loss
	}
	text := fmt.Sprintf("On %s the negative ELBO is %.5g nats a row.", rows, losses.Autoencoder)
	if !math.IsNaN(losses.SVD) {
		text += fmt.Sprintf(" Probabilistic PCA of rank %d has a negative log likelihood of %.5g.", r.Rank, losses.SVD)
	} else if !math.IsNaN(losses.Means) {
		text += fmt.Sprintf(" The columns' means alone have %.5g.", losses.Means)
	}
	return text + r.collapse()
}

func (r *Run) collapse() string {
	switch {
	case r.CollapsedUnits == nil:
		return ""
	case r.ClosedForm.Name != "":
		return fmt.Sprintf(" Collapsed units: %d of %d, and %d at the optimum.", *r.CollapsedUnits, r.Rank, r.Rank-r.ClosedForm.Units)
	}
	return fmt.Sprintf(" Collapsed units: %d of %d.", *r.CollapsedUnits, r.Rank)
}
