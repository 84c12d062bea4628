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
// then pictures if the rows are such, or else a close look at the best run.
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
	sections := slices.Concat(summarySections(c, groups), codesSections(groups),
		trainingSections(c, groups), dynamicsSections(c, groups), measureSections(groups))
	if axes := axesFigures(c, descending(groups)); axes != nil {
		sections = append(sections, section{Heading: "The same subspace, other axes", Figures: axes, Text: []string{
			"The size of the cosine between each unit, as trained, and each singular vector. " +
				"The error depends only on the subspace that the units span, so gradient descent leaves them mixed. " +
				"Newton turns them to the singular vectors.",
		}})
	}
	return page{"Autoencoder and SVD of " + source.Name, c.Verdict(), append(sections, lastSections...), source}.write(w)
}

// measureSections leave out a chart that would have under three points. Only a network with one matrix for a decoder has a subspace.
func measureSections(groups []group) []section {
	const leastPoints = 3
	if widest(groups).SVDRank() < leastPoints {
		return nil
	}
	ranks := rankChart(groups)
	s := section{Heading: "Beside the SVD", Legend: ranks.entries(), Figures: []figure{
		ranks.figure("Error by rank", "No linear network can fall below the SVD's line on the rows that it was trained on. "+
			"Squares are any held-out rows, and crosses the SVD's error on those."),
	}}
	if shallow := withSubspace(groups); widest(shallow).SVDRank() >= leastPoints {
		s.Figures = append(s.Figures,
			valuesChart(shallow).figure("Singular values", "Rings are those of each network alone, before any output ReLU."),
			anglesChart(shallow).figure("Principal angles", "Between the decoder's rows and the top singular vectors, "+
				"drawn no lower than 1e-8. The dashed line is the limit of equivalence."))
	}
	return []section{s}
}

func summarySections(c *experiments.Comparison, groups []group) []section {
	best, preparation := c.Runs[c.Best], c.Runs[c.Best].Preparation()
	preparation.Center = preparation.Center || best.Bias
	rows := fmt.Sprintf("%d rows of %d columns, %s.", c.Matrix.Rows, c.Matrix.Columns, preparation.Describe())
	if n := best.Validated.Rows; n > 0 {
		rows += fmt.Sprintf(" Of those, %d validation rows chose the epoch and the best run; the SVD has all.", n)
	}
	if n := best.HeldOut.Rows; n > 0 {
		rows += fmt.Sprintf(" Another %d were held out, and only judge.", n)
	}
	figures := "An error is the mean square for a cell."
	if slices.ContainsFunc(c.Runs, func(r experiments.Run) bool { return r.AimsAtSVD() }) {
		figures += fmt.Sprintf(" A linear network is equivalent if its excess, error / optimal error − 1, is at most %g and its angle at most %g°.",
			evaluate.MaxExcess, evaluate.MaxAngleDegrees)
	}
	if len(groups) < len(c.Runs) {
		figures += " A figure or a line is the mean over the seeds; bands and bars show their range."
	}
	if slices.ContainsFunc(c.Runs, func(r experiments.Run) bool { return r.Standing.Margin > 0 }) {
		figures += " The ± is a 95% margin, within which a run ties with the best."
	}
	table := Table(c)
	marked := map[int]bool{}
	for i, row := range table {
		marked[i] = slices.Contains(row, "best")
	}
	return []section{{Text: []string{rows, figures}, Class: "runs", Table: table, Marked: marked}}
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
		if place < 0 && len(groups) > 1 {
			corner.Text = append([]string{"From here on the page shows the best run: " + g.name + "."}, corner.Text...)
			break
		}
	}
	odd, err := oddFigure(ctx, shown)
	sections := []section{corner, {Heading: "Odd rows", Figures: []figure{odd}}}
	if err != nil || len(shown.network.Training.Layers) > 0 { // whose decoder has no components
		return sections, err
	}
	components, err := componentSection(ctx, shown)
	return append(sections, components), err
}
