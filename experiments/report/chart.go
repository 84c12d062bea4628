package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const chartWidth, chartHeight = 360, 250

var (
	// Okabe and Ito's colours, which people with colour blindness can tell apart.
	colors = []color.RGBA{
		{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff},
		{0xcc, 0x79, 0xa7, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff},
	}
	dashes = [][]vg.Length{nil, {6, 2}, {1.5, 1.5}, {6, 2, 1.5, 2}}
	ink    = color.RGBA{0x33, 0x3b, 0x49, 0xff}
	faint  = color.RGBA{0xe6, 0xe9, 0xef, 0xff}
)

// series is one line, or one set of marks.
type series struct {
	name   string
	points plotter.XYs
	ranges [][2]float64   // the least and greatest over the seeds at each point, if there are several
	line   draw.LineStyle // of no width for marks alone
	marks  draw.GlyphDrawer
	larger int // than usual, so that marks in one place all show
}

func lineStyle(i int) draw.LineStyle {
	return draw.LineStyle{Color: colors[i%len(colors)], Width: 1.4, Dashes: dashes[i/len(colors)%len(dashes)]}
}

func (s series) legend() legendEntry {
	r, g, b, _ := s.line.Color.RGBA()
	return legendEntry{s.name, fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8), strings.Trim(fmt.Sprint(s.line.Dashes), "[]")}
}

// chart is a line chart. Points that a log axis cannot show are left out.
type chart struct {
	xName, yName string
	logX, logY   bool
	wholeX       bool    // whether x counts something
	limit        float64 // if positive, where a dashed line lies
	series       []series
	strips       []plot.Tick // if not nil, they name the places on the y axis
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func newPlot() *plot.Plot {
	p := plot.New()
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = sans(11), sans(10)
		axis.Color, axis.Tick.Color, axis.Tick.Length = ink, ink, 4
		axis.Label.Padding, axis.Padding = 4, 3
	}
	p.Legend.TextStyle.Font, p.Legend.Top = sans(10), true
	p.Legend.Padding, p.Legend.YPosition = 2, draw.PosCenter
	return p
}

// place returns where a value lies on an axis. Log axes are linear ones of the exponent, because
// gonum/plot's own leave a gap above the chart.
func place(value float64, logarithmic bool) float64 {
	if logarithmic {
		return math.Log10(value)
	}
	return value
}

func (c chart) plot() *plot.Plot {
	p := newPlot()
	p.X.Label.Text, p.Y.Label.Text = c.xName, c.yName
	p.Add(&plotter.Grid{Horizontal: draw.LineStyle{Color: faint, Width: 0.6}})
	for _, s := range c.series {
		c.addRanges(p, s)
	}
	for _, s := range c.series {
		c.add(p, s)
	}
	limit := place(c.limit, c.logY)
	if c.limit > 0 {
		p.Y.Min, p.Y.Max = min(p.Y.Min, limit), max(p.Y.Max, limit)
	}
	scale(&p.X, c.logX)
	scale(&p.Y, c.logY)
	if c.strips != nil {
		p.Y.Tick.Marker = plot.ConstantTicks(c.strips)
	}
	if c.wholeX {
		p.X.Tick.Marker = plot.TickerFunc(wholeTicks)
	}
	if c.limit > 0 {
		p.Add(&plotter.Line{
			XYs:       plotter.XYs{{X: p.X.Min, Y: limit}, {X: p.X.Max, Y: limit}},
			LineStyle: draw.LineStyle{Color: ink, Width: 0.7, Dashes: []vg.Length{3, 3}},
		})
	}
	return p
}

// entries names the series that have something to show.
func (c chart) entries() (entries []legendEntry) {
	for _, s := range c.series {
		if s.name != "" && len(s.points) > 0 {
			entries = append(entries, s.legend())
		}
	}
	return entries
}

// addRanges draws a band behind a line, and a bar through a mark.
func (c chart) addRanges(p *plot.Plot, s series) {
	var lows, highs plotter.XYs
	for i, r := range s.ranges {
		if x, low, high := place(s.points[i].X, c.logX), place(r[0], c.logY), place(r[1], c.logY); plotter.CheckFloats(x, low, high) == nil {
			lows, highs = append(lows, plotter.XY{X: x, Y: low}), append(highs, plotter.XY{X: x, Y: high})
		}
	}
	if s.line.Width > 0 && len(lows) > 1 {
		shade := color.NRGBAModel.Convert(s.line.Color).(color.NRGBA)
		shade.A = 0x38
		slices.Reverse(highs)
		p.Add(&plotter.Polygon{XYs: []plotter.XYs{slices.Concat(lows, highs)}, Color: shade})
		return
	}
	for i := range lows {
		p.Add(&plotter.Line{XYs: plotter.XYs{lows[i], highs[i]}, LineStyle: draw.LineStyle{Color: s.line.Color, Width: 1}})
	}
}

func (c chart) add(p *plot.Plot, s series) {
	var points plotter.XYs
	for _, point := range s.points {
		if x, y := place(point.X, c.logX), place(point.Y, c.logY); plotter.CheckFloats(x, y) == nil {
			points = append(points, plotter.XY{X: x, Y: y})
		}
	}
	if s.line.Width > 0 && len(points) > 1 {
		line := &plotter.Line{XYs: points, LineStyle: s.line}
		p.Add(line)
	}
	if len(points) == 1 && s.marks == nil {
		s.marks = draw.CircleGlyph{}
	}
	if s.marks != nil && len(points) > 0 {
		marks := &plotter.Scatter{XYs: points,
			GlyphStyle: draw.GlyphStyle{Color: s.line.Color, Radius: 2.4 + 1.1*vg.Length(s.larger), Shape: s.marks}}
		p.Add(marks)
	}
}

func (c chart) figure(title, caption string) figure {
	return figure{title, caption, drawing{chartWidth, chartHeight, c.plot().Draw}}
}

// alone is the chart with its legend beside it.
func (c chart) alone() drawing {
	legend, width := newPlot().Legend, vg.Length(0)
	for _, s := range c.series {
		if s.name != "" && len(s.points) > 0 {
			var sample plot.Thumbnailer = &plotter.Line{LineStyle: draw.LineStyle{Color: s.line.Color, Width: 2, Dashes: s.line.Dashes}}
			if s.line.Width == 0 {
				sample = &plotter.Scatter{GlyphStyle: draw.GlyphStyle{Color: s.line.Color, Radius: 3.5, Shape: s.marks}}
			}
			legend.Add(s.name, sample)
			width = max(width, legend.TextStyle.Width(s.name)+legend.ThumbnailWidth+20)
		}
	}
	legend.Left, legend.XOffs = true, 12
	return drawing{chartWidth + 40 + width, max(chartHeight, vg.Length(14*len(c.entries()))), func(canvas draw.Canvas) {
		c.plot().Draw(draw.Crop(canvas, 0, -width, 0, 0))
		legend.Draw(draw.Crop(canvas, canvas.Size().X-width, 0, 0, 0))
	}}
}
