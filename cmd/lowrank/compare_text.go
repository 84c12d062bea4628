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
	"github.com/lowrank-go/lowrank/internal/plumbing/nanjson"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/train"
)

func (c *compareCommand) text(comparison *experiments.Comparison, name string, spread facts) []string {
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
	solver := map[string]string{"dense": "dense (gonum)", "krylov": "krylov (block Lanczos)"}[r.SVDSolver]
	if r.Bias && !c.Center {
		solver += " of the centred matrix, as the network has biases"
	}
	head.add("exact SVD", "%s, %.2f s, residual %.0e", solver, r.SVDSeconds, r.SVDOwnResidual)
	if comparison.RankChoice != nil {
		head.add("rank", "%s", comparison.RankChoice.Reason())
	}
	if len(comparison.Runs) > 1 {
		limits := fmt.Sprintf("Excess is error / optimal error - 1. "+
			"Equivalent means an excess of at most %g and an angle of at most %g°.",
			evaluate.MaxExcess, evaluate.MaxAngleDegrees)
		if l := r.Result.Loss; l != (evaluate.Losses{}) && !math.IsNaN(l.SVD) {
			limits = fmt.Sprintf("The %s loss is the mean for a row, on any held-out rows.", r.Recipe.Loss)
		}
		if len(c.grid.Seeds) > 1 {
			limits += "\nA figure is the mean over the seeds, with its least and greatest."
		}
		return []string{head.String(), table(report.Table(comparison)), limits + "\n" + comparison.Verdict() + "\n" + c.bestRun(r)}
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
	return []string{head.String(), table(sideBySide(r)), distances(r).String(), comparison.Verdict()}
}

// bestRun names a run of a grid by the flags that were given lists. Each has the name of a key of the run's JSON.
func (c *compareCommand) bestRun(r experiments.Run) string {
	var flags []string
	if len(c.ranks) > 1 {
		flags = append(flags, fmt.Sprint("--rank ", r.Rank))
	}
	object, _ := nanjson.Marshal(r) // a run that cannot be written is named by fewer flags
	for _, s := range c.given {
		value, _ := nanjson.Field(object, strings.ReplaceAll(s.name, "-", "_"))
		switch {
		case len(s.texts) < 2:
		case s.name == "optimizer" && r.LinearStart:
			flags = append(flags, "--optimizer newton")
		case s.name == "layers" && value == "":
			flags = append(flags, "--layers 0")
		case s.Type() == "bool" && value != "":
			flags = append(flags, "--"+s.name+"="+value)
		case value != "":
			flags = append(flags, "--"+s.name+" "+value)
		}
	}
	if len(c.grid.Seeds) > 1 && (!r.Equivalent || len(flags) == 0) { // which seed was quickest is chance
		flags = append(flags, fmt.Sprint("--seed ", r.Seed))
	}
	penalties := slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "--l2 ") })
	if r.Equivalent && len(c.ranks) < 2 && !penalties {
		return "Best run, by time alone, since equivalent runs have the same error: " + strings.Join(flags, " ")
	}
	by := "error"
	if r.Recipe.Loss != "" {
		by = "loss"
	}
	if r.HeldOut.Rows > 0 {
		by = "held-out " + by
	}
	if r.Equivalent {
		by += " and then time"
	}
	best := fmt.Sprintf("Best run, by %s: %s", by, strings.Join(flags, " "))
	if len(c.ranks) > 1 && r.AimsAtSVD() && !slices.Contains(c.ranks, train.AutoRank) {
		return "The error falls with the rank even on noise, and on held-out rows too; --rank auto says which rank to use.\n" + best
	}
	return best
}

func sideBySide(r experiments.Run) [][]string {
	rows := [][]string{{"", "autoencoder", "SVD"}}
	add := func(name string, learned, exact float64) {
		rows = append(rows, []string{name, label.Figure(learned, 8), label.Figure(exact, 8)})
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
		add(string(r.Recipe.Loss)+" loss a row", l.Autoencoder, l.SVD)
	}
	if h := r.HeldOut; h.Loss != (evaluate.Losses{}) {
		add("held-out "+string(r.Recipe.Loss)+" loss a row", h.Loss.Autoencoder, h.Loss.SVD)
	}
	if s := r.Classes; s.Metric != "" {
		rows = append(rows, []string{"class accuracy (10 nearest, " + string(s.Metric) + ")",
			fmt.Sprintf("%.4f", s.Autoencoder), fmt.Sprintf("%.4f", s.SVD)})
	}
	if r.Active > 0 || r.Result.Loss != (evaluate.Losses{}) && !math.IsNaN(r.Result.Loss.Means) { // it has no singular values, or only those of its logits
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
	if excess, defined := r.Excess(); defined {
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
