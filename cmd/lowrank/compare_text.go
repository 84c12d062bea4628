package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/experiments/report"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

func (c *compareCommand) text(result compareResult, name string, spread facts) []string {
	comparison := result.Comparison
	var head facts
	head.add("matrix", "%s, %s, %s", textfile.Name(name),
		shape(comparison.Matrix.Rows, comparison.Matrix.Columns, comparison.Matrix.NonZeros), c.Preparation().Describe())
	describeUnknown(&head, comparison.Matrix.UnknownCells)
	head = append(head, spread...)
	if comparison.Best < 0 {
		return []string{head.String(), table(report.Table(comparison)), comparison.Verdict()}
	}
	r := comparison.Runs[comparison.Best]
	if r.HeldOut.Rows > 0 {
		head.add("held out", "%d more rows, with squared norm %.8g against %.8g",
			r.HeldOut.Rows, r.HeldOut.SquaredNorm, r.SquaredNorm)
	}
	otherRank := func(run experiments.Run) bool { return run.Rank != r.Rank }
	switch {
	case c.output != "" && slices.ContainsFunc(comparison.Runs, otherRank):
		head.add("saved", "%s, the best run of rank %d", c.output, r.Rank)
	case c.output != "":
		head.add("saved", "%s", c.output)
	}
	solver := map[string]string{"dense": "dense (gonum)", "krylov": "krylov (block Lanczos)"}[r.SVDSolver]
	if r.Bias && !c.Center {
		solver += " of the centred matrix, as the network has biases"
	}
	head.add("exact SVD", "%s, %.2f s, residual %.0e", solver, r.SVDSeconds, r.SVDOwnResidual)
	if comparison.RankChoice != nil {
		head.add("rank", "%s", comparison.RankChoice.Reason())
	}
	if len(comparison.Runs) > 1 {
		limits := "An error is the mean square for a cell."
		if slices.ContainsFunc(comparison.Runs, func(r experiments.Run) bool { return r.AimsAtSVD() }) {
			limits += fmt.Sprintf(" Equivalent means an excess of at most %g and an angle of at most %g°.",
				evaluate.MaxExcess, evaluate.MaxAngleDegrees)
		}
		if l := r.Result.Loss; l != (evaluate.Losses{}) && !math.IsNaN(l.SVD) {
			limits = fmt.Sprintf("The %s is the mean for a row, on any held-out rows.", r.LossName())
		}
		if len(c.grid.Seeds) > 1 {
			limits += "\nA figure is the mean over the seeds."
		}
		limits = strings.TrimSpace(limits + "\n" + strings.ReplaceAll(comparison.Verdict(), ". ", ".\n"))
		return []string{head.String(), table(report.Table(comparison)), limits, c.winnersText(result)}
	}
	head.add("network", "rank %d, %s", r.Rank, networkName(r.Recipe))
	if r.DeadUnits != nil {
		head.add("dead units", "%d", *r.DeadUnits)
	}
	if r.BatchSize > 0 {
		took := ""
		if r.Seconds > 0 {
			took = fmt.Sprintf(", %.2f s", r.Seconds)
		}
		head.add("training", "%s, batches of %d, %d extra units, %d epochs%s, %s",
			r.Optimizer, r.BatchSize, r.ExtraUnits, r.EpochsRun, took, ending(r.Stop))
	}
	describeValidation(&head, r.Validated)
	return []string{head.String(), table(sideBySide(r)), distances(r).String(), comparison.Verdict()}
}

func sideBySide(r experiments.Run) [][]string {
	rows := [][]string{{"", "autoencoder", "SVD"}}
	add := func(name string, learned, exact float64) {
		rows = append(rows, []string{name, label.Figure(learned, 8), label.Figure(exact, 8)})
	}
	addLoss := func(name string, learned, exact float64) {
		if add(name, learned, exact); r.Variational && math.IsNaN(exact) {
			rows[len(rows)-1][2] = "-"
		}
	}
	add("error", r.AutoencoderError, r.SVDError)
	add("error / squared norm", r.AutoencoderError/r.SquaredNorm, r.SVDError/r.SquaredNorm)
	if r.ClippedSVDError != 0 {
		rows[0] = append(rows[0], "clipped SVD")
		rows[1] = append(rows[1], label.Figure(r.ClippedSVDError, 8))
		rows[2] = append(rows[2], label.Figure(r.ClippedSVDError/r.SquaredNorm, 8))
	}
	if h := r.HeldOut; h.SquaredNorm > 0 {
		add("held-out error", h.AutoencoderError, h.SVDError)
		add("held-out error / squared norm", h.AutoencoderError/h.SquaredNorm, h.SVDError/h.SquaredNorm)
	}
	if l := r.Result.Loss; l != (evaluate.Losses{}) {
		addLoss(r.LossName()+" a row", l.Autoencoder, l.SVD)
	}
	if h := r.HeldOut; h.Loss != (evaluate.Losses{}) {
		addLoss("held-out "+r.LossName()+" a row", h.Loss.Autoencoder, h.Loss.SVD)
	}
	if s := r.Classes; s.Metric != "" {
		rows = append(rows, []string{"class accuracy (10 nearest, " + string(s.Metric) + ")",
			fmt.Sprintf("%.4f", s.Autoencoder), fmt.Sprintf("%.4f", s.SVD)})
	}
	givesLogits := r.Result.Loss != (evaluate.Losses{}) && !math.IsNaN(r.Result.Loss.Means)
	if r.Active > 0 || len(r.Layers) > 0 || givesLogits { // it has no singular values to compare
		return rows
	}
	last := len(r.SingularValues) - 1
	for _, i := range slices.Compact([]int{0, min(1, last), last}) {
		add(fmt.Sprint("singular value ", i+1), r.LearnedSingularValues[i], r.SingularValues[i])
	}
	return rows
}

func distances(r experiments.Run) (f facts) {
	if !r.AimsAtSVD() {
		return nil
	}
	if p := r.Penalized; p.L2 > 0 {
		f.add("error + L2 penalty", "%.8g, against %.8g at the closed-form optimum", p.Objective, p.OptimalObjective)
	}
	if c := r.ClosedForm; c.Name != "" {
		f.add("objective a row", "%.10g, against %.10g for %s", c.Objective, c.OptimalObjective, c.Name)
		f.add("excess", "%-9.1e (equivalent up to %g)", c.Excess, evaluate.MaxExcess)
	} else if excess, defined := r.Excess(); defined {
		f.add("excess error", "%-9.1e (over the optimum, as a share of it; equivalent up to %g)", excess, evaluate.MaxExcess)
	} else if r.SVDError == 0 {
		f.add("excess error", "none to measure: the SVD's error is zero")
	} else {
		f.add("excess error", "unknown: rounding hides it")
	}
	f.add("largest angle", "%-9s (between the two subspaces; equivalent up to %g°)",
		fmt.Sprintf("%.2g°", r.MaxAngleDegrees), evaluate.MaxAngleDegrees)
	return f
}
