package report

import (
	"context"
	"errors"
	"io"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// Charts names those of a comparison's page, the default first. The last two need Comparison.Picture.
func Charts() []string {
	return []string{"epochs", "time", "rank", "values", "angles", "axes", "modes", "choice", "codes", "corner", "odd", "pictures", "components"}
}

// WriteChart writes one chart alone, as ".svg", ".png" or ".pdf".
func WriteChart(ctx context.Context, w io.Writer, c *experiments.Comparison, name string, extension string) error {
	if c.Best < 0 {
		return errNoRun
	}
	d, err := drawAlone(ctx, c, name)
	if err != nil {
		return err
	}
	return d.write(w, extension)
}

func drawAlone(ctx context.Context, c *experiments.Comparison, name string) (drawing, error) {
	groups := groupsOf(c)
	byEpoch, bySecond := trainingCharts(c, groups)
	lines, isLines := map[string]chart{
		"epochs": byEpoch, "time": bySecond, "rank": rankChartAlone(groups),
	}[name]
	shallow := withSubspace(groups)
	switch {
	case (name == "values" || name == "angles") && widest(shallow).Result == nil:
		return drawing{}, errors.New("a deep or sparse network has no singular values or angles")
	case name == "values":
		return valuesChart(shallow).alone(), nil
	case name == "angles":
		return anglesChart(shallow).alone(), nil
	case isLines && len(lines.entries()) == 0:
		return drawing{}, errors.New("no run has epochs to draw")
	case isLines:
		return lines.alone(), nil
	case name == "modes" && modesFigures(groups) != nil:
		return tiled(modesFigures(groups)), nil
	case name == "choice" && c.RankChoice != nil:
		return choiceChart(c.RankChoice).alone(), nil
	case name == "codes" && codesFigures(groups) != nil:
		return tiled(codesFigures(groups)), nil
	case name == "axes":
		if figures := axesFigures(c, groups); figures != nil {
			return tiled(figures), nil
		}
		return drawing{}, errors.New("this chart needs a linear network that is small enough to keep")
	case name == "corner":
		corner, err := cornerSection(ctx, bestOf(c))
		if err != nil {
			return drawing{}, err
		}
		return tiled(corner.Figures), nil
	case name == "odd" && processes.Of(c.Rows) == nil:
		odd, err := oddFigure(ctx, bestOf(c))
		return odd.drawing, err
	case name == "pictures" && hasPictures(c):
		return reconstructionGallery(ctx, c, groups)
	case name == "components" && hasPictures(c):
		return componentGallery(c, groups)
	}
	return drawing{}, fault.Settingf("this comparison has no chart %q", name)
}
