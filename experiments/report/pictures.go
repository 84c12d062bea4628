package report

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/model"
)

const pictureCount, mostStrips = 10, 24

// strip is a named row of pictures, each a row of the matrix.
type strip struct {
	name string
	rows *mat.Dense
}

// gallery draws strips one below the other, each under its name. Shades run from low to high
// or, where those are equal, over each picture's own magnitudes.
func gallery(strips []strip, size [2]int, low, high float64) drawing {
	const side, gap, nameHeight = 34, 2, 15
	key, keyHeight := "", vg.Length(0)
	if low == high {
		key, keyHeight = "Grey is positive and violet negative.", nameHeight
	}
	longer := vg.Length(max(size[0], size[1]))
	height, width := max(2, side*vg.Length(size[0])/longer), max(2, side*vg.Length(size[1])/longer)
	return drawing{pictureCount*(side+gap) + 10, vg.Length(len(strips))*(height+nameHeight+gap) + 8 + keyHeight, func(c draw.Canvas) {
		c.FillText(textStyle(9), vg.Point{X: c.Min.X, Y: c.Min.Y + 2}, key)
		for k, s := range strips {
			top := c.Max.Y - vg.Length(k)*(height+nameHeight+gap) - nameHeight
			c.FillText(textStyle(10), vg.Point{X: c.Min.X, Y: top + 3}, s.name)
			for i := range min(pictureCount, s.rows.RawMatrix().Rows) {
				h := heatMap{cells: mat.NewDense(size[0], size[1], mat.Row(nil, i, s.rows)), high: high - low, even: true}
				if low == high {
					h.low, h.high = valueRange(h.cells)
				} else {
					h.cells.Apply(func(_, _ int, v float64) float64 { return max(0, v-low) }, h.cells)
				}
				left := c.Min.X + vg.Length(i)*(side+gap)
				box := vg.Rectangle{Min: vg.Point{X: left, Y: top - height}, Max: vg.Point{X: left + width, Y: top}}
				c.DrawImage(box, enlarged(h.picture(h.cells), 2*side))
				c.SetLineStyle(draw.LineStyle{Color: faint, Width: 0.5})
				c.Stroke(box.Path())
			}
		}
	}}
}

// strips applies view to the SVD at each rank, and below it to the first network of each group with that rank.
func strips(c *experiments.Comparison, groups []group, view func(*model.Autoencoder) (*mat.Dense, error)) (all []strip, err error) {
	add := func(name string, network *model.Autoencoder) {
		if err == nil && len(all) < mostStrips {
			all = append(all, strip{name: name})
			all[len(all)-1].rows, err = view(network)
		}
	}
	rank := 0
	for _, g := range groups {
		network, svd := c.Networks(g.runs[0].Group)
		if network == nil {
			continue
		}
		if network.Rank() != rank {
			rank = network.Rank()
			add(fmt.Sprint("SVD, rank ", rank), svd)
		}
		add(g.name, network)
	}
	return all, err
}

// unpowered returns rows in the units of a reconstruction: weighted, but with no power or scale.
func unpowered(t data.Transform, rows *data.Matrix) (*data.Matrix, error) {
	t.RowPower, t.ColumnDivisors = 0, nil
	return t.Weigh(rows)
}

func reconstructionGallery(ctx context.Context, c *experiments.Comparison, groups []group) (drawing, error) {
	samples, heldOut, err := c.Samples(pictureCount)
	if err != nil {
		return drawing{}, err
	}
	weighted, err := unpowered(c.Best.SVD.Transform, samples)
	if err != nil {
		return drawing{}, err
	}
	originals := strip{"originals" + when(heldOut, func() string { return ", held out" }), mat.DenseCopyOf(weighted)}
	rebuilt, err := strips(c, groups, func(network *model.Autoencoder) (*mat.Dense, error) { return network.Reconstruct(ctx, samples) })
	return gallery(append([]strip{originals}, rebuilt...), c.Picture, mat.Min(originals.rows), mat.Max(originals.rows)), err
}

func componentGallery(c *experiments.Comparison, groups []group) (drawing, error) {
	components, err := strips(c, groups, func(network *model.Autoencoder) (*mat.Dense, error) {
		return cmp.Or(network.TrainedDecoder, network.Decoder), nil
	})
	for i := 0; err == nil && i < len(components); i++ {
		if units, _ := components[i].rows.Dims(); units > pictureCount {
			components[i].name += fmt.Sprintf(": the first %d", pictureCount)
		}
	}
	return gallery(components, c.Picture, 0, 0), err
}

// hasPictures reports whether the rows are pictures, of as many pixels as there are columns.
func hasPictures(c *experiments.Comparison) bool {
	return min(c.Picture[0], c.Picture[1]) > 0 && c.Picture[0]*c.Picture[1] == c.Matrix.Columns
}

func pictureSection(ctx context.Context, c *experiments.Comparison, groups []group) (section, error) {
	rebuilt, err := reconstructionGallery(ctx, c, groups)
	if err != nil {
		return section{}, err
	}
	components, err := componentGallery(c, groups)
	return section{Heading: "Pictures", Figures: []figure{
		{"Reconstructions", "By each run's first seed, in the originals' range.", rebuilt},
		{"Components", "The first rows of each decoder, as trained, and for a nonlinear one its best linear fit.", components},
	}}, err
}
