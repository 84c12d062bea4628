package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
)

const mostFigures = 12 // of one kind

var svdStyle = draw.LineStyle{Color: ink, Width: 1.2}

// trainingCharts draws linear runs by their distance from the optimum. Others may pass it, so with
// any of those among the groups, all are drawn by their ratio to it.
func trainingCharts(c *experiments.Comparison, groups []group) (byEpoch, bySecond chart) {
	const rounding = 1e-14
	linear := !slices.ContainsFunc(groups, func(g group) bool { return !g.runs[0].AimsAtSVD() })
	byEpoch = chart{xName: "epoch", yName: "error / SVD's error", wholeX: true, limit: 1}
	if linear {
		byEpoch.yName, byEpoch.logY, byEpoch.limit = "excess error", true, evaluate.MaxExcess
	}
	ownLoss := len(groups) > 0 && groups[0].runs[0].LossName() != "" && !linear
	if ownLoss {
		byEpoch.yName, byEpoch.limit = groups[0].runs[0].LossName()+" a row", 0
	}
	bySecond = byEpoch
	bySecond.xName, bySecond.wholeX, bySecond.logX = "seconds", false, len(groups) > 1
	allRows := float64(c.Matrix.Rows)
	trainingRows := func(r experiments.Run) float64 {
		if r.AimsAtSVD() {
			return allRows
		}
		return allRows - float64(r.Validated.Rows)
	}
	// The validation rows' losses are drawn in the same unit.
	validated := func(r experiments.Run) plotter.XYs {
		points := numbered(r.Validated.History)
		for i := 0; i < len(points) && !ownLoss; i++ {
			points[i].Y *= allRows / cmp.Or(r.SVDError, r.SquaredNorm)
		}
		return points
	}
	byEpochs := func(r experiments.Run) plotter.XYs {
		optimum, unit, points := r.SVDError, cmp.Or(r.SVDError, r.SquaredNorm), numbered(r.History)
		if ownLoss {
			for i := range points {
				points[i].Y /= trainingRows(r)
			}
			return points
		}
		if r.Penalized.L2 > 0 && linear {
			optimum, unit = r.Penalized.OptimalError, r.Penalized.OptimalError
		}
		if c := r.ClosedForm; c.Name != "" && linear {
			optimum, unit = allRows*c.OptimalObjective, allRows*c.Unit
		}
		for i, e := range r.History {
			points[i].Y = e / unit * allRows / trainingRows(r)
			if linear {
				points[i].Y = max(rounding, math.Abs(e-optimum)/unit)
			}
		}
		return points
	}
	bySeconds := func(r experiments.Run) plotter.XYs {
		points := byEpochs(r)[:min(len(r.History), len(r.HistorySeconds))]
		for i := range points {
			points[i].X = r.HistorySeconds[i]
		}
		return points
	}
	for _, g := range groups {
		byEpoch.series, bySecond.series = append(byEpoch.series, g.series(byEpochs)), append(bySecond.series, g.series(bySeconds))
		if len(g.finished) > 0 && chosen(g.finished[0]) && len(g.finished[0].Validated.History) > 0 {
			byEpoch.series = append(byEpoch.series, validationSeries(g, validated, len(groups) == 1)...)
		}
	}
	return byEpoch, bySecond
}

// validationSeries are a dotted line, and a ring on it at the epoch that the first run kept.
func validationSeries(g group, curve func(r experiments.Run) plotter.XYs, named bool) []series {
	line := g.series(curve)
	line.name, line.line.Dashes, line.ranges = when(named, func() string { return "validation rows" }), dashes[2], nil
	kept := series{name: when(named, func() string { return "kept" }), line: draw.LineStyle{Color: g.style.Color}, marks: draw.RingGlyph{}, larger: 2}
	first := g.finished[0]
	first.Validated.History = []float64{first.Validated.Loss} // the start has no place in the history
	kept.points = plotter.XYs{{X: float64(first.Validated.Epoch), Y: curve(first)[0].Y}}
	return []series{line, kept}
}

func trainingSections(c *experiments.Comparison, groups []group) (sections []section) {
	for _, linear := range []bool{true, false} {
		byEpoch, bySecond := trainingCharts(c, slices.DeleteFunc(slices.Clone(groups),
			func(g group) bool { return g.runs[0].AimsAtSVD() != linear }))
		s, caption := section{Heading: "Training of the nonlinear networks", Legend: byEpoch.entries()}, "Below the dashed line a run beats the SVD."
		if linear {
			s.Heading, caption = "Training", "The dashed line is the limit of equivalence."
		}
		if byEpoch.limit == 0 {
			s.Heading, caption = "Training", "The loss of all training rows."
		}
		if !slices.ContainsFunc(byEpoch.series, func(s series) bool { return len(s.points) > 2 }) {
			continue
		}
		if len(byEpoch.series) > len(bySecond.series) {
			caption += " Dotted lines are the validation rows, and rings the epochs that were kept."
		}
		s.Figures = []figure{byEpoch.figure("By epoch", caption)}
		if len(bySecond.entries()) > len(c.Winners) { // some runs compete at one rank
			s.Figures = append(s.Figures, bySecond.figure("By time", "Training alone, without the passes that measure the error."))
		}
		sections = append(sections, s)
	}
	return sections
}

// widest is a finished run of the greatest rank.
func widest(groups []group) *experiments.Run {
	run := &experiments.Run{}
	for _, g := range groups {
		if len(g.finished) > 0 && g.finished[0].SVDRank() > run.SVDRank() {
			run = &g.finished[0]
		}
	}
	return run
}

func rankChart(groups []group) chart {
	floor := series{name: "SVD", line: svdStyle, points: plotter.XYs{{X: 0, Y: 1}}}
	for i, share := range widest(groups).Explained {
		floor.points = append(floor.points, plotter.XY{X: float64(i + 1), Y: max(0, floor.points[i].Y-share)})
	}
	c := chart{xName: "rank", yName: "error / squared norm", wholeX: true, series: []series{floor}}
	for i, g := range groups {
		trained := g.series(func(r experiments.Run) plotter.XYs {
			return plotter.XYs{{X: float64(r.SVDRank()), Y: r.AutoencoderError / r.SquaredNorm}}
		})
		held := g.series(func(r experiments.Run) plotter.XYs {
			return plotter.XYs{{X: float64(r.SVDRank()), Y: r.HeldOut.AutoencoderError / r.HeldOut.SquaredNorm}}
		})
		trained.marks, trained.larger = draw.RingGlyph{}, i%4
		held.name, held.marks, held.larger = "", draw.SquareGlyph{}, i%4
		c.series = append(c.series, trained, held)
	}
	rival := series{name: "SVD, held out", line: draw.LineStyle{Color: ink}, marks: draw.CrossGlyph{}, larger: 1}
	for _, g := range groups {
		if len(g.finished) > 0 && g.finished[0].HeldOut.Rows > 0 {
			r := g.finished[0]
			rival.points = append(rival.points, plotter.XY{X: float64(r.SVDRank()), Y: r.HeldOut.SVDError / r.HeldOut.SquaredNorm})
		}
	}
	c.series = append(c.series, rival)
	c.addSparseCurves(groups)
	c.addPrefixes(groups)
	return c
}

// addPrefixes draws the error of an ordered network's first units and, if that is on held-out rows, the SVD's there.
func (c *chart) addPrefixes(groups []group) {
	for _, g := range groups {
		curve := func(errorOf func(p experiments.Prefix) float64) series {
			return g.series(func(r experiments.Run) (points plotter.XYs) {
				for _, p := range r.Prefixes {
					points = append(points, plotter.XY{X: float64(p.Rank), Y: errorOf(p) / cmp.Or(r.HeldOut.SquaredNorm, r.SquaredNorm)})
				}
				return points
			})
		}
		own := curve(func(p experiments.Prefix) float64 { return p.AutoencoderError })
		if len(own.points) == 0 {
			continue
		}
		own.name, own.marks = g.name+", its first units", draw.CircleGlyph{}
		if g.finished[0].HeldOut.Rows > 0 {
			rival := curve(func(p experiments.Prefix) float64 { return p.SVDError })
			rival.name, rival.line = "", draw.LineStyle{Color: ink, Width: 0.8, Dashes: dashes[2]}
			own.name, c.series = own.name+", held out", append(c.series, rival)
		}
		c.series = append(c.series, own)
	}
}

// addSparseCurves joins the sparse codes of each width, and follows the SVD to where it catches up, both on any held-out rows.
func (c *chart) addSparseCurves(groups []group) {
	further := series{line: draw.LineStyle{Color: ink, Width: 0.8, Dashes: dashes[2]}}
	curves := map[int]plotter.XYs{}
	for _, g := range groups {
		if len(g.finished) == 0 || g.finished[0].Active == 0 {
			continue
		}
		r := g.finished[0]
		for rank := len(further.points); rank < len(r.SVDErrors); rank++ {
			further.points = append(further.points, plotter.XY{X: float64(rank), Y: r.SVDErrors[rank] / r.SVDErrors[0]})
		}
		curves[r.Rank] = append(curves[r.Rank],
			plotter.XY{X: float64(r.Active), Y: cmp.Or(r.HeldOut.AutoencoderError, r.AutoencoderError) / r.SVDErrors[0]})
		c.xName = "numbers a row: the rank, or the active units"
	}
	c.series = append(c.series, further)
	for _, width := range slices.Sorted(maps.Keys(curves)) {
		slices.SortStableFunc(curves[width], func(a, b plotter.XY) int { return cmp.Compare(a.X, b.X) })
		c.series = append(c.series, series{points: curves[width], line: lineStyle(0)})
	}
}

// rankChartAlone is rankChart for a legend of its own: runs that differ only in their rank share a name and a colour.
func rankChartAlone(groups []group) chart {
	c := rankChart(groups)
	var names []string
	for i, g := range groups {
		run := g.runs[0]
		name := groupName(slices.DeleteFunc(slices.Clone(groups), func(other group) bool { return other.runs[0].SVDRank() != run.SVDRank() }), run)
		if run.Active > 0 { // their place on the axis tells the active units
			name = fmt.Sprintf("%s, of %d units", name, run.Rank)
		}
		trained, held := &c.series[1+2*i], &c.series[2+2*i]
		trained.name = ""
		if !slices.Contains(names, name) && len(g.finished) > 0 {
			names, trained.name = append(names, name), name
			held.name = when(run.HeldOut.Rows > 0, func() string { return name + ", held out" })
		}
		for _, s := range []*series{trained, held} {
			s.line, s.larger = draw.LineStyle{Color: colors[max(0, slices.Index(names, name))%len(colors)]}, 1
		}
	}
	return c
}

func numbered(values []float64) (points plotter.XYs) {
	for i, value := range values {
		points = append(points, plotter.XY{X: float64(i + 1), Y: value})
	}
	return points
}

func valuesChart(groups []group) chart {
	const mostRings = 40 // more would run together
	values := widest(groups).SingularValues
	c := chart{xName: "component", yName: "singular value", wholeX: true, logY: values[0] > 10*values[len(values)-1]}
	c.series = []series{{name: "SVD", points: numbered(values), line: svdStyle}}
	for i, g := range groups {
		s := g.series(func(r experiments.Run) plotter.XYs { return numbered(r.LearnedSingularValues) })
		s.line.Width, s.marks, s.larger = 0, draw.RingGlyph{}, i%4
		if len(values) > mostRings {
			s.marks, s.larger = draw.CircleGlyph{}, -1
		}
		c.series = append(c.series, s)
	}
	return c
}

func anglesChart(groups []group) chart {
	c := chart{xName: "principal angle", yName: "degrees", wholeX: true, logY: true, limit: evaluate.MaxAngleDegrees}
	for _, g := range groups {
		c.series = append(c.series, g.series(func(r experiments.Run) plotter.XYs {
			points := numbered(r.AnglesDegrees)
			for i := range points {
				points[i].Y = max(points[i].Y, 1e-8)
			}
			return points
		}))
	}
	return c
}

// axesFigures show, for each linear group's first run, the cosines between its units as trained and the singular vectors.
func axesFigures(c *experiments.Comparison, groups []group) (figures []figure) {
	for _, g := range groups {
		network, svd := g.networks(c)
		if network == nil || !g.runs[0].AimsAtSVD() || len(figures) == mostFigures {
			continue
		}
		trained, cosines := cmp.Or(network.TrainedDecoder, network.Decoder), &mat.Dense{}
		cosines.Mul(trained, svd.Decoder.T())
		cosines.Apply(func(unit, _ int, v float64) float64 {
			return math.Abs(v) / cmp.Or(mat.Norm(trained.RowView(unit), 2), 1)
		}, cosines)
		units, vectors := cosines.Dims()
		h := heatMap{cells: cosines, rows: countTicks(units, 1), columns: countTicks(vectors, 1),
			high: 1, even: true, xName: "singular vector", yName: "unit"}
		figures = append(figures, h.figure(g.name, ""))
	}
	return figures
}
