package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/model"
)

// runName gives the optimiser, and whichever other settings differ between the runs.
func runName(runs []experiments.Run, i int) string {
	parts := []string{runs[i].Optimizer}
	for _, setting := range []func(experiments.Run) string{
		func(r experiments.Run) string { return string(r.Activation) },
		func(r experiments.Run) string { return fmt.Sprint("rank ", r.Rank) },
		func(r experiments.Run) string { return fmt.Sprint("batch ", r.BatchSize) },
	} {
		if slices.ContainsFunc(runs, func(r experiments.Run) bool { return setting(r) != setting(runs[i]) }) {
			parts = append(parts, setting(runs[i]))
		}
	}
	if slices.ContainsFunc(runs, func(r experiments.Run) bool {
		return r.Optimizer == runs[i].Optimizer && r.Activation == runs[i].Activation && r.LearningRate != runs[i].LearningRate
	}) {
		parts = append(parts, fmt.Sprintf("rate %.3g", runs[i].LearningRate))
	}
	return strings.Join(parts, ", ")
}

// trainingCharts draws either the linear runs, by their distance from the optimum, or the others,
// which may pass it, by their ratio to it.
func trainingCharts(runs []experiments.Run, linear bool) (byEpoch, bySecond chart) {
	const rounding = 1e-14
	byEpoch = chart{xName: "epoch", yName: "error / SVD's error", wholeX: true}
	if linear {
		byEpoch.yName, byEpoch.logY, byEpoch.limit = "excess error", true, evaluate.MaxExcess
	}
	bySecond = byEpoch
	bySecond.xName, bySecond.wholeX, bySecond.logX = "seconds", false, len(runs) > 1
	for i, r := range runs {
		if r.Diverged() || len(r.History) == 0 || (r.Activation == model.Linear) != linear {
			continue
		}
		optimum, unit := r.SVDError, cmp.Or(r.SVDError, r.SquaredNorm)
		if r.Penalized != nil {
			optimum, unit = r.Penalized.OptimalError, r.Penalized.OptimalError
		}
		epochs := series{name: runName(runs, i), line: lineStyle(len(byEpoch.series))}
		seconds := epochs
		for epoch, e := range r.History {
			y := e / unit
			if linear {
				y = max(rounding, (e-optimum)/unit, (optimum-e)/unit)
			}
			epochs.points = append(epochs.points, plotter.XY{X: float64(epoch + 1), Y: y})
			if epoch < len(r.HistorySeconds) {
				seconds.points = append(seconds.points, plotter.XY{X: r.HistorySeconds[epoch], Y: y})
			}
		}
		byEpoch.series, bySecond.series = append(byEpoch.series, epochs), append(bySecond.series, seconds)
	}
	return byEpoch, bySecond
}

func trainingSections(runs []experiments.Run) (sections []section) {
	for _, linear := range []bool{true, false} {
		byEpoch, bySecond := trainingCharts(runs, linear)
		s, caption := section{Heading: "Training with a ReLU"}, "Each run starts from the linear solution; below 1 it beats the SVD."
		if linear {
			s.Heading, caption = "Training", "The dashed line is the limit of equivalence."
		}
		for _, line := range byEpoch.series {
			s.Legend = append(s.Legend, line.legend())
		}
		if len(s.Legend) == 0 {
			continue
		}
		s.Figures = []figure{byEpoch.figure("By epoch", caption)}
		if slices.ContainsFunc(bySecond.series, func(line series) bool { return len(line.points) > 0 }) {
			s.Figures = append(s.Figures, bySecond.figure("By time", "Training alone, without the passes that measure the error."))
		}
		sections = append(sections, s)
	}
	return sections
}

func rankFigure(runs []experiments.Run) figure {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r experiments.Run) bool { return r.Diverged() })
	widest := slices.MaxFunc(runs, func(a, b experiments.Run) int { return cmp.Compare(a.Rank, b.Rank) })
	floor := series{name: "SVD", line: draw.LineStyle{Color: ink, Width: 1.2}, points: plotter.XYs{{X: 0, Y: 1}}}
	for i, sigma := range widest.SingularValues {
		floor.points = append(floor.points, plotter.XY{X: float64(i + 1), Y: max(0, floor.points[i].Y-sigma*sigma/widest.SquaredNorm)})
	}
	c := chart{xName: "rank", yName: "error / squared norm", wholeX: true, legend: true, legendLow: true, series: []series{floor}}
	var methods []string
	mark := func(method, suffix string, shape draw.GlyphDrawer, rank int, y float64) {
		if !slices.Contains(methods, method) {
			methods = append(methods, method)
		}
		i := slices.IndexFunc(c.series, func(s series) bool { return s.name == method+suffix })
		if i < 0 {
			style := draw.LineStyle{Color: lineStyle(slices.Index(methods, method)).Color}
			i, c.series = len(c.series), append(c.series, series{name: method + suffix, line: style, marks: shape})
		}
		c.series[i].points = append(c.series[i].points, plotter.XY{X: float64(rank), Y: y})
	}
	for _, r := range runs {
		method := r.Optimizer
		if r.Activation != model.Linear {
			method = string(r.Activation)
		}
		if mark(method, "", draw.CircleGlyph{}, r.Rank, r.AutoencoderError/r.SquaredNorm); r.HeldOut != nil {
			mark(method, ", held out", draw.RingGlyph{}, r.Rank, r.HeldOut.AutoencoderError/r.HeldOut.SquaredNorm)
		}
	}
	return c.figure("Error by rank", "No linear network can fall below the SVD's line on the rows that it was trained on.")
}

func numbered(values []float64) (points plotter.XYs) {
	for i, value := range values {
		points = append(points, plotter.XY{X: float64(i + 1), Y: value})
	}
	return points
}

func valuesFigure(r experiments.Run) figure {
	values := r.SingularValues
	return chart{xName: "component", yName: "singular value", wholeX: true, legend: true, logY: values[0] > 30*values[len(values)-1], series: []series{
		{name: "SVD", points: numbered(values), line: draw.LineStyle{Color: ink, Width: 1.2}},
		{name: "learned", points: numbered(r.LearnedSingularValues), line: draw.LineStyle{Color: colors[0]}, marks: draw.RingGlyph{}},
	}}.figure("Singular values", "The learned ones come from the network alone, before any output ReLU.")
}

func anglesFigure(r experiments.Run) figure {
	points := numbered(r.AnglesDegrees)
	for i := range points {
		points[i].Y = max(points[i].Y, 1e-8)
	}
	return chart{xName: "principal angle", yName: "degrees", wholeX: true, logY: true, limit: evaluate.MaxAngleDegrees, series: []series{
		{points: points, line: draw.LineStyle{Color: colors[0]}, marks: draw.CircleGlyph{}},
	}}.figure("Principal angles", "Between the decoder's rows and the top singular vectors, drawn no lower than 1e-8. "+
		"The dashed line is the limit of equivalence.")
}
