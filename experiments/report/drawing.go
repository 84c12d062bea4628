package report

import (
	"html/template"
	"image/color"
	"io"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// drawing is a picture that can be painted as SVG, PNG or PDF.
type drawing struct {
	width, height vg.Length
	paint         func(draw.Canvas)
}

// on paints on white, with a small margin.
func (d drawing) on(canvas vg.CanvasSizer) {
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	d.paint(draw.Crop(whole, 2, -8, 2, -6))
}

// SVG returns an svg element. gonum/plot escapes all text in it.
func (d drawing) SVG() template.HTML {
	canvas := vgsvg.New(d.width, d.height)
	d.on(canvas)
	var text strings.Builder
	_, _ = canvas.WriteTo(&text) // a Builder cannot fail
	_, element, _ := strings.Cut(label.Contained(text.String()), "<svg")
	return template.HTML(strings.ReplaceAll("<svg"+element, "<image ", `<image preserveAspectRatio="none" `)) // fill the box
}

func (d drawing) write(w io.Writer, extension string) (err error) {
	switch strings.ToLower(extension) {
	case ".svg":
		_, err = io.WriteString(w, string(d.SVG()))
	case ".png":
		canvas := vgimg.NewWith(vgimg.UseWH(d.width, d.height), vgimg.UseDPI(144))
		d.on(canvas)
		_, err = vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	case ".pdf":
		canvas := vgpdf.New(d.width, d.height)
		d.on(canvas)
		_, err = canvas.WriteTo(w)
	default:
		err = fault.Settingf("a chart is written as .svg, .png or .pdf, not as %q", extension)
	}
	return err
}

// tiled puts figures in rows of three, each under its title.
func tiled(figures []figure) drawing {
	const titleHeight = 18
	across := min(3, len(figures))
	tiles := draw.Tiles{Cols: across, Rows: (len(figures) + across - 1) / across, PadX: 10, PadY: 6}
	return drawing{vg.Length(tiles.Cols) * figures[0].width, vg.Length(tiles.Rows) * (figures[0].height + titleHeight), func(c draw.Canvas) {
		for i, f := range figures {
			tile := tiles.At(c, i%across, i/across)
			tile.FillText(textStyle(12), vg.Point{X: tile.Min.X + 34, Y: tile.Max.Y - 12}, f.Title)
			f.paint(draw.Crop(tile, 0, 0, 0, -titleHeight))
		}
	}}
}

func textStyle(size vg.Length) draw.TextStyle {
	style := newPlot().Legend.TextStyle
	style.Font, style.Color = sans(size), ink
	return style
}
