package report

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// classColors add four to the colours of lines.
var classColors = append(slices.Clone(colors), ink, color.RGBA{0x88, 0x22, 0x55, 0xff},
	color.RGBA{0x99, 0x99, 0x33, 0xff}, color.RGBA{0x77, 0x44, 0xdd, 0xff})

// codesFigures show the SVD's codes at each rank, and beside them those of the best run of each other network.
func codesFigures(groups []group) (figures []figure) {
	rank := 0
	for _, g := range groups {
		if len(g.finished) == 0 || g.finished[0].Classes.Metric == "" || len(figures) >= mostFigures {
			continue
		}
		r := g.finished[0]
		if r.SVDRank() != rank {
			rival := "SVD"
			if r.Bias || r.Center {
				rival = "PCA"
			}
			if r.Classes.SVDWeighting != "" {
				rival = fmt.Sprint("SVD of ", r.Classes.SVDWeighting)
			}
			if r.Equivalent && r.L2 == 0 {
				rival += " and the equivalent autoencoder"
			}
			figures = append(figures, codesFigure(fmt.Sprintf("%s, rank %d", rival, r.SVDRank()), r.Classes.SVD, r.Classes.SVDCodes))
		}
		rank = r.SVDRank()
		isTheSVD := r.Equivalent && r.L2 == 0 || chosen(r) && r.Validated.Epoch == 0
		hasBetterTwin := slices.ContainsFunc(groups, func(other group) bool {
			o := other.runs[0]
			return o.SVDRank() == rank && slices.Equal(o.Layers, r.Layers) && o.Activation == r.Activation && o.Standing.Behind < r.Standing.Behind
		})
		if isTheSVD || hasBetterTwin {
			continue
		}
		name := g.name
		if len(groups) == 1 {
			name = "autoencoder"
		}
		figures = append(figures, codesFigure(name, r.Classes.Autoencoder, r.Classes.Codes))
	}
	return figures
}

func codesFigure(name string, accuracy float64, sample evaluate.Classified) figure {
	return figure{Title: fmt.Sprintf("%s: %.1f%% classed right", name, 100*accuracy), drawing: codesChart(sample).alone()}
}

// codesChart gives the commonest classes a colour each, and the others grey.
func codesChart(sample evaluate.Classified) chart {
	const longestName, fewPoints = 40, 500
	c := chart{xName: "first principal axis of the codes", yName: "second"}
	if _, units := sample.Codes.Dims(); units <= 2 {
		c.xName, c.yName = "unit 1", when(units == 2, func() string { return "unit 2" })
	}
	byClass := map[string]plotter.XYs{}
	for i, point := range inThePlane(sample.Codes) {
		byClass[sample.Classes[i]] = append(byClass[sample.Classes[i]], point)
	}
	size := -1
	if len(sample.Classes) <= fewPoints {
		size = 0
	}
	others := series{name: "others", points: byClass[""], line: draw.LineStyle{Color: color.Gray{0xbb}},
		marks: draw.CircleGlyph{}, larger: size}
	delete(byClass, "")
	classes := slices.SortedFunc(maps.Keys(byClass),
		func(a, b string) int { return cmp.Or(len(byClass[b])-len(byClass[a]), cmp.Compare(a, b)) })
	named := classes[:min(len(classes), len(classColors))]
	for _, class := range classes[len(named):] {
		others.points = append(others.points, byClass[class]...)
	}
	slices.Sort(named)
	c.series = []series{others}
	for k, class := range named {
		name := fmt.Sprintf("%.*s", longestName, label.Printable(class))
		c.series = append(c.series, series{name: name, points: byClass[class],
			line: draw.LineStyle{Color: classColors[k]}, marks: draw.CircleGlyph{}, larger: size})
	}
	if _, units := sample.Codes.Dims(); units == 1 {
		c.inStrips()
	}
	return c
}

// inStrips gives each series a strip of its own, within which the points are spread only so that they can be seen.
func (c *chart) inStrips() {
	c.series = slices.DeleteFunc(c.series, func(s series) bool { return len(s.points) == 0 })
	for k, s := range c.series {
		c.strips = append(c.strips, plot.Tick{Value: float64(-k), Label: padded(s.name)})
		for i := range s.points {
			_, spread := math.Modf(float64(i) * math.Phi)
			s.points[i].Y = 0.5*(spread-0.5) - float64(k)
		}
		c.series[k].name = ""
	}
}

// inThePlane projects codes of more than two units on their two principal axes.
func inThePlane(codes *mat.Dense) plotter.XYs {
	rows, units := codes.Dims()
	var components stat.PC
	if units > 2 && rows > 2 && components.PrincipalComponents(codes, nil) {
		var axes, plane mat.Dense
		components.VectorsTo(&axes)
		plane.Mul(codes, axes.Slice(0, units, 0, 2))
		codes = &plane
	}
	points := make(plotter.XYs, rows)
	for i := range points {
		points[i] = plotter.XY{X: codes.At(i, 0)}
		if units > 1 {
			points[i].Y = codes.At(i, 1)
		}
	}
	return points
}

func codesSections(groups []group) []section {
	figures := codesFigures(groups)
	if figures == nil {
		return nil
	}
	return []section{{Heading: "Codes by class", Figures: figures, Text: []string{
		"A row is classed right if its class is the commonest among the ten nearest codes. " +
			"With held-out rows, those are the ones scored and drawn.",
	}}}
}
