package report

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// Chart names one chart of a comparison's page.
type Chart string

// The charts. The last two need Comparison.Picture.
const (
	ByEpoch    Chart = "epochs"
	ByTime     Chart = "time"
	ByRank     Chart = "rank"
	Values     Chart = "values"
	Angles     Chart = "angles"
	Axes       Chart = "axes"
	Modes      Chart = "modes"  // the learned singular values by epoch
	Choice     Chart = "choice" // the held-out cells' error by rank, if that was chosen
	Codes      Chart = "codes"  // both sets of codes in two dimensions, by class
	Corner     Chart = "corner" // heat maps of one corner of the matrix and its reconstructions
	Pictures   Chart = "pictures"
	Components Chart = "components"
)

// Charts lists them all.
func Charts() []Chart {
	return []Chart{ByEpoch, ByTime, ByRank, Values, Angles, Axes, Modes, Choice, Codes, Corner, Pictures, Components}
}

// WriteChart writes one chart alone, as ".svg" or ".png".
func WriteChart(ctx context.Context, w io.Writer, c *experiments.Comparison, name Chart, extension string) error {
	if !c.Finished() {
		return errNoRun
	}
	d, err := drawAlone(ctx, c, name)
	if err != nil {
		return err
	}
	return d.write(w, extension)
}

func drawAlone(ctx context.Context, c *experiments.Comparison, name Chart) (drawing, error) {
	groups := groupsOf(c)
	byEpoch, bySecond := trainingCharts(groups)
	switch lines, isLines := map[Chart]chart{ByEpoch: byEpoch, ByTime: bySecond, ByRank: rankChartAlone(groups), Values: valuesChart(groups), Angles: anglesChart(groups)}[name]; {
	case isLines && len(lines.entries()) == 0:
		return drawing{}, errors.New("no run has epochs to draw")
	case isLines:
		return lines.alone(), nil
	case name == Modes && modesFigures(groups) != nil:
		return tiled(modesFigures(groups)), nil
	case name == Choice && c.RankChoice != nil:
		return choiceChart(c.RankChoice).alone(), nil
	case name == Codes && codesFigures(groups) != nil:
		return tiled(codesFigures(groups)), nil
	case name == Axes:
		if figures := axesFigures(c, groups); figures != nil {
			return tiled(figures), nil
		}
		return drawing{}, errors.New("this chart needs a linear network that is small enough to keep")
	case name == Corner && c.Best.Prepared != nil:
		corner, err := cornerSection(ctx, c.Best)
		if err != nil {
			return drawing{}, err
		}
		return tiled(corner.Figures), nil
	case name == Pictures && hasPictures(c):
		return reconstructionGallery(ctx, c, groups)
	case name == Components && hasPictures(c):
		return componentGallery(c, groups)
	}
	return drawing{}, fault.Settingf("this comparison has no chart %q", name)
}

// Convergence writes one SVG chart of the linear runs' excess error after each epoch.
func Convergence(w io.Writer, c *experiments.Comparison) error {
	byEpoch, _ := trainingCharts(slices.DeleteFunc(groupsOf(c), func(g group) bool { return !g.runs[0].AimsAtSVD() }))
	if len(byEpoch.entries()) == 0 {
		return errors.New("no linear run has epochs to draw")
	}
	return byEpoch.alone().write(w, ".svg")
}
