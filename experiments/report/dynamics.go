package report

import (
	"fmt"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/model"
)

// modesFigures show, for each linear group's first run, how its singular values grow towards the SVD's.
func modesFigures(groups []group) (figures []figure) {
	for _, g := range groups {
		if len(g.finished) > 0 && len(g.finished[0].ValueHistory) > 0 && len(figures) < mostFigures {
			figures = append(figures, modesChart(g.finished[0]).figure(g.name, ""))
		}
	}
	return figures
}

func modesChart(r experiments.Run) chart {
	const mostModes = 12
	c := chart{xName: "epoch", yName: "learned singular value", wholeX: true}
	for k, exact := range r.SingularValues[:min(mostModes, r.Rank)] {
		learned := series{line: draw.LineStyle{Color: colors[k%len(colors)], Width: 1.4}}
		for epoch, values := range r.ValueHistory {
			learned.points = append(learned.points, plotter.XY{X: float64(epoch + 1), Y: values[k]})
		}
		goal := series{line: learned.line, points: plotter.XYs{{X: 0, Y: exact}, {X: float64(len(r.ValueHistory)), Y: exact}}}
		goal.line.Width, goal.line.Dashes = 0.6, dashes[2]
		c.series = append(c.series, goal, learned)
	}
	return c
}

// choiceChart leaves out errors far above that of no rank, which would flatten the rest.
func choiceChart(choice *model.RankChoice) chart {
	curve := series{name: "held-out cells", line: lineStyle(0)}
	for rank, e := range choice.Errors {
		if share := e / choice.Errors[0]; share < 3 || rank <= choice.Rank {
			curve.points = append(curve.points, plotter.XY{X: float64(rank), Y: share})
		}
	}
	chosen := series{name: fmt.Sprint("rank ", choice.Rank), line: draw.LineStyle{Color: colors[1]},
		marks: draw.RingGlyph{}, larger: 2}
	chosen.points = curve.points[choice.Rank:][:1]
	return chart{xName: "rank", yName: "error / squared norm", wholeX: true, series: []series{curve, chosen}}
}

func dynamicsSections(c *experiments.Comparison, groups []group) (sections []section) {
	if c.RankChoice != nil {
		sections = append(sections, section{Heading: "The choice of rank", Text: []string{c.RankChoice.Reason()}, Figures: []figure{
			choiceChart(c.RankChoice).figure("Held-out cells",
				"Each is predicted from the rest of its row, by the axes of other rows."),
		}})
	}
	if figures := modesFigures(descending(groups)); figures != nil {
		sections = append(sections, section{Heading: "Modes", Figures: figures,
			Text: []string{"The network's singular values by epoch. Dotted lines are the SVD's."}})
	}
	return sections
}
