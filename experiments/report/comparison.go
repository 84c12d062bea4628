package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/model"
)

var errNoRun = errors.New("no run finished, so there is nothing to draw")

// Comparison writes the page of a comparison: the verdict and the runs, then charts of all runs,
// then a close look at the one with the least error.
func Comparison(ctx context.Context, w io.Writer, c *experiments.Comparison, source Source) error {
	if !c.Finished() {
		return errNoRun
	}
	best, closest := c.Runs[c.Best.Run], bestLinear(c)
	shown := *c.Best
	if shown.Prepared == nil { // a Best made by hand
		prepared, err := shown.Network.Prepare(shown.Matrix)
		if err != nil {
			return err
		}
		defer prepared.Close()
		shown.Prepared = prepared
	}
	corner, err := cornerSection(ctx, &shown)
	if err != nil {
		return err
	}
	corner.Text = append([]string{"From here on the page shows the run with the least error: " + runName(c.Runs, c.Best.Run) + "."}, corner.Text...)
	components, err := componentSection(ctx, &shown)
	if err != nil {
		return err
	}
	summary := section{Table: Table(c), Class: "runs", Text: []string{
		fmt.Sprintf("%d × %d with %d entries, %s. The SVD is by the %s solver, with a residual of %.0e.",
			c.Matrix.Rows, c.Matrix.Columns, c.Matrix.NonZeros, c.Best.Network.Training.Preparation.Describe(), best.Solver, best.SVDOwnResidual),
		fmt.Sprintf("An error is the sum of squared differences over all cells, and the excess is error / optimal error − 1. "+
			"A linear network is equivalent at an excess of at most %g and an angle of at most %g°. "+
			"Extra units are trained beside the rank and dropped before judging.", evaluate.MaxExcess, evaluate.MaxAngleDegrees),
	}}
	sections := slices.Concat([]section{summary}, trainingSections(c.Runs), []section{{
		Heading: "Error, singular values and angles",
		Text:    []string{"The singular values and angles are those of this run: " + runName(c.Runs, closest) + "."},
		Figures: []figure{rankFigure(c.Runs), valuesFigure(c.Runs[closest]), anglesFigure(c.Runs[closest])},
	}, corner, components})
	return page{"Autoencoder and SVD of " + source.Name, c.Verdict(), sections, source}.write(w)
}

// bestLinear is the linear run with the least error, or the best run if none is linear.
func bestLinear(c *experiments.Comparison) int {
	best := c.Best.Run
	for i, r := range c.Runs {
		if !r.Diverged() && r.Activation == model.Linear && (c.Runs[best].Activation != model.Linear || r.AutoencoderError < c.Runs[best].AutoencoderError) {
			best = i
		}
	}
	return best
}

// Convergence writes one SVG chart of the linear runs' excess error after each epoch.
func Convergence(w io.Writer, c *experiments.Comparison) error {
	byEpoch, _ := trainingCharts(c.Runs, true)
	if len(byEpoch.series) == 0 {
		return errors.New("no linear run has epochs to draw")
	}
	byEpoch.legend = true
	p := byEpoch.plot()
	p.Legend.Top, p.Legend.YOffs = false, 8
	_, err := io.WriteString(w, string(render(480, 260, p.Draw)))
	return err
}
