package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/processes"
)

var errNoRun = errors.New("no run finished, so there is nothing to draw")

// Comparison writes the page of a comparison: the verdict and the runs, then charts of all runs,
// then pictures if the rows are such, or else a close look at the run with the least error.
func Comparison(ctx context.Context, w io.Writer, c *experiments.Comparison, source Source) error {
	if c.Best < 0 {
		return errNoRun
	}
	if cells := c.Matrix.UnknownCells; cells > 0 {
		source.Notes = append(slices.Clip(source.Notes),
			fmt.Sprintf("%d unknown cells were filled from the known ones, alike for the networks and the SVD.", cells))
	}
	groups := groupsOf(c)
	lastSections, err := closeUpSections(ctx, c, groups)
	if err != nil {
		return err
	}
	ranks := rankChart(groups)
	measures := section{
		Heading: "Error, singular values and angles", Legend: ranks.entries(),
		Figures: []figure{
			ranks.figure("Error by rank", "No linear network can fall below the SVD's line on the rows that it was trained on. "+
				"Squares are any held-out rows, and crosses the SVD's error on those."),
			valuesChart(groups).figure("Singular values", "Rings are those of each network alone, before any output ReLU."),
			anglesChart(groups).figure("Principal angles", "Between the decoder's rows and the top singular vectors, "+
				"drawn no lower than 1e-8. The dashed line is the limit of equivalence."),
		},
	}
	sections := slices.Concat(summarySections(c, groups), codesSections(groups),
		trainingSections(groups), dynamicsSections(c, groups), []section{measures})
	if axes := axesFigures(c, descending(groups)); axes != nil {
		sections = append(sections, section{Heading: "The same subspace, other axes", Figures: axes, Text: []string{
			"The size of the cosine between each unit, as trained, and each singular vector. " +
				"The error depends only on the subspace that the units span, so gradient descent leaves them mixed. " +
				"Newton turns them to the singular vectors.",
		}})
	}
	return page{"Autoencoder and SVD of " + source.Name, c.Verdict(), append(sections, lastSections...), source}.write(w)
}

func summarySections(c *experiments.Comparison, groups []group) []section {
	best, preparation := c.Runs[c.Best], c.Runs[c.Best].Preparation()
	preparation.Center = preparation.Center || best.Bias
	text := []string{
		fmt.Sprintf("%d × %d with %d entries, %s. The SVD is by the %s solver, with a residual of %.0e.",
			c.Matrix.Rows, c.Matrix.Columns, c.Matrix.NonZeros, preparation.Describe(), best.SVDSolver, best.SVDOwnResidual),
		fmt.Sprintf("An error is the sum of squared differences over all cells, and the excess is error / optimal error − 1. "+
			"A linear network is equivalent at an excess of at most %g and an angle of at most %g°. "+
			"Extra units are trained beside the rank and dropped before judging.", evaluate.MaxExcess, evaluate.MaxAngleDegrees),
	}
	if len(groups) < len(c.Runs) {
		text = append(text,
			"A figure or a line is the mean over the seeds. Brackets, bands and bars show the least and the greatest.")
	}
	name := []tableColumn{nameColumn}
	return []section{
		{Text: text, Class: "runs verdicts", Table: tabulate(groups, name, []tableColumn{verdictColumn(c)},
			distanceColumns, []tableColumn{heldOutRatioColumn}, lossColumns, classColumns)},
		{Class: "runs", Table: tabulate(groups, name, settingColumns, costColumns)},
		{Class: "runs", Table: tabulate(groups, name, errorColumns, heldOutColumns)},
	}
}

func closeUpSections(ctx context.Context, c *experiments.Comparison, groups []group) ([]section, error) {
	if hasPictures(c) {
		pictures, err := pictureSection(ctx, c, groups)
		return []section{pictures}, err
	}
	shown := bestOf(c)
	if processes.Of(c.Rows) != nil { // the rows are spread over processes, and one draws
		components, err := componentSection(ctx, shown)
		return []section{components}, err
	}
	corner, err := cornerSection(ctx, shown)
	if err != nil {
		return nil, err
	}
	place := c.Best
	for _, g := range groups {
		place -= len(g.runs)
		if place < 0 {
			corner.Text = append([]string{"From here on the page shows the run with the least error: " + g.name + "."}, corner.Text...)
			break
		}
	}
	components, err := componentSection(ctx, shown)
	return []section{corner, components}, err
}
