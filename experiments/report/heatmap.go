package report

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
	xdraw "golang.org/x/image/draw"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// heatMap draws a matrix, first row at the top, in grey for positive and violet for negative, which no run has.
// The shade follows the square root, so that counts show beside far larger ones.
type heatMap struct {
	cells         *mat.Dense
	rows, columns []plot.Tick // counted in cells from the top left
	rowLines      []float64
	columnLines   []float64
	low, high     float64 // the range of the colour bar
	even          bool    // whether the shade follows the value itself
	xName, yName  string
}

// valueRange returns the range of the values, widened to hold zero.
func valueRange(matrices ...*mat.Dense) (low, high float64) {
	for _, m := range matrices {
		low, high = min(low, mat.Min(m)), max(high, mat.Max(m))
	}
	return low, high
}

func (h heatMap) shade(value float64) color.Color {
	end, depth := color.RGBA{0x14, 0x18, 0x20, 0xff}, 0.0
	if value < 0 {
		end = color.RGBA{0x5b, 0x21, 0xb6, 0xff}
	}
	if value != 0 {
		depth = min(1, math.Abs(value)/max(h.high, -h.low))
	}
	if !h.even {
		depth = math.Sqrt(depth)
	}
	mix := func(channel uint8) uint8 { return uint8(255 - depth*float64(255-channel)) }
	return color.RGBA{mix(end.R), mix(end.G), mix(end.B), 0xff}
}

func (h heatMap) picture(cells mat.Matrix) image.Image {
	rows, columns := cells.Dims()
	picture := image.NewRGBA(image.Rect(0, 0, columns, rows))
	for i := range rows {
		for j := range columns {
			picture.Set(j, i, h.shade(cells.At(i, j)))
		}
	}
	return picture
}

// enlarged repeats each pixel until the longer side has about that many, since a PNG canvas would blur them.
func enlarged(small image.Image, pixels int) image.Image {
	size := small.Bounds().Size()
	factor := max(1, pixels/max(size.X, size.Y))
	large := image.NewRGBA(image.Rectangle{Max: size.Mul(factor)})
	xdraw.NearestNeighbor.Scale(large, large.Bounds(), small, small.Bounds(), xdraw.Src, nil)
	return large
}

// labelTicks puts each label at the middle of its cell.
func labelTicks(labels []string) (ticks []plot.Tick) {
	for i, label := range labels {
		ticks = append(ticks, plot.Tick{Value: float64(i) + 0.5, Label: padded(runewidth.Truncate(plain(label), 28, "…"))})
	}
	return ticks
}

// plain keeps a label on one line, and never empty, which would turn its tick into a minor one.
func plain(label string) string {
	quoted := strconv.QuoteToGraphic(label)
	if label == "" || slices.ContainsFunc([]rune(label), func(c rune) bool { return !strconv.IsGraphic(c) }) {
		return quoted
	}
	return label
}

func (h heatMap) figure(title, caption string) figure {
	const barWidth, height = 62, 300
	rows, columns := h.cells.Dims()
	width, top := float64(columns), float64(rows)
	p := newPlot()
	p.X.Label.Text, p.Y.Label.Text = h.xName, h.yName
	p.Add(plotter.NewImage(enlarged(h.picture(h.cells), 400), 0, 0, width, top))
	rule := func(x0, y0, x1, y1 float64) {
		p.Add(&plotter.Line{XYs: plotter.XYs{{X: x0, Y: y0}, {X: x1, Y: y1}}, LineStyle: draw.LineStyle{Color: ink, Width: 0.5}})
	}
	for _, y := range append([]float64{0, top}, h.rowLines...) {
		rule(0, top-y, width, top-y)
	}
	for _, x := range append([]float64{0, width}, h.columnLines...) {
		rule(x, 0, x, top)
	}
	flipped := slices.Clone(h.rows)
	for i := range flipped {
		flipped[i].Value = top - flipped[i].Value
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.ConstantTicks(h.columns), plot.ConstantTicks(flipped)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Width, axis.Tick.Length, axis.Tick.Width, axis.Padding, axis.Tick.Label.Font = 0, 0, 0, 2, sans(9)
	}
	if slices.ContainsFunc(h.columns, func(t plot.Tick) bool { return runewidth.StringWidth(t.Label)*len(h.columns) > 48 }) {
		p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/2, draw.XRight, draw.YCenter
	}
	return figure{title, caption, drawing{chartWidth, height, func(c draw.Canvas) {
		p.Draw(draw.Crop(c, 4, -barWidth, 0, 0))
		h.colorBar().Draw(draw.Crop(c, c.Size().X-barWidth+vg.Length(6), 4, height/4, -height/6))
	}}}
}

func (h heatMap) colorBar() *plot.Plot {
	const steps = 128
	p, span := newPlot(), h.high-h.low
	p.HideX()
	values := mat.NewVecDense(steps, nil)
	for i := range steps {
		values.SetVec(i, h.high-span*(float64(i)+0.5)/steps)
	}
	p.Add(plotter.NewImage(h.picture(values), 0, 0, 1, 1))
	ticks := plot.ConstantTicks{{Value: 0, Label: number(h.low, 2)}, {Value: 1, Label: number(h.high, 2)}}
	if zero := -h.low / span; zero > 0.1 && zero < 0.9 {
		ticks = append(ticks, plot.Tick{Value: zero, Label: "0"})
	}
	p.Y.Tick.Marker, p.Y.Tick.Label.Font, p.Y.Padding, p.Y.Tick.Length = ticks, sans(9), 0, 2
	return p
}

// padded leaves room after a label, since the reader's font may be wider than the one that it is measured in.
func padded(text string) string { return text + strings.Repeat(" ", utf8.RuneCountInString(text)/3) }
