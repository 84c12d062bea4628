package report

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
)

const pictureCount, mostStrips = 10, 24

// strip is a named row of pictures, each a row of the matrix.
type strip struct {
	name   string
	rows   *mat.Dense
	sparse bool // whether they are of a network with few active units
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
			all = append(all, strip{name: name, sparse: network.Form().Code.Active > 0})
			all[len(all)-1].rows, err = view(network)
		}
	}
	rank := 0
	for _, g := range groups {
		network, svd := g.networks(c)
		if network == nil {
			continue
		}
		if g.runs[0].SVDRank() != rank {
			rank = g.runs[0].SVDRank()
			add(fmt.Sprint("SVD, rank ", rank), svd)
		}
		add(g.name, network)
	}
	return all, err
}

// rowsToShow returns some of this process's rows with any unknown cells as they were filled, and those rows in the units of a
// reconstruction: weighted, but with no power or scale.
func rowsToShow(all *data.Prepared, places []int) (rows *data.Prepared, shown *mat.Dense, err error) {
	rows = &data.Prepared{Transform: all.Transform}
	given, weighted := *all.Matrix, *all.Weighted
	if all.Unknown() > 0 { // which rules out a row power, so that only the weighted rows are used
		given = weighted
	}
	processes.Give(&given, nil)
	processes.Give(&weighted, nil)
	if rows.Matrix, err = given.SelectRows(places); err != nil {
		return nil, nil, err
	}
	if rows.Weighted, err = weighted.SelectRows(places); err != nil {
		return nil, nil, err
	}
	shown = mat.DenseCopyOf(rows.Weighted)
	return rows, shown, rows.EachRow(func(i int, _ []int32, values []float64) {
		floats.Scale(weigh.By(all.Transform).RowDivisor(values), shown.RawRowView(i))
		if divisors := all.Transform.ColumnDivisors; divisors != nil {
			floats.Mul(shown.RawRowView(i), divisors)
		}
	})
}

func reconstructionGallery(ctx context.Context, c *experiments.Comparison, groups []group) (drawing, error) {
	from, heldOut := cmp.Or(c.HeldOut, c.Rows), c.HeldOut != nil
	all, _ := from.Dims()
	samples, weighted, err := rowsToShow(from, indices.Range(0, min(pictureCount, all)))
	if err != nil {
		return drawing{}, err
	}
	originals := strip{name: "originals" + when(heldOut, func() string { return ", held out" }), rows: weighted}
	rebuilt, err := strips(c, groups,
		func(network *model.Autoencoder) (*mat.Dense, error) { return network.Reconstruct(ctx, samples) })
	for _, g := range groups {
		if network, _ := g.networks(c); err == nil && network != nil && network.Training.Variational && len(rebuilt) < mostStrips {
			drawn := strip{name: g.name + ": new rows, from codes drawn at random"}
			drawn.rows, err = network.Decode(ctx, priorCodes(network.Rank()))
			rebuilt = append(rebuilt, drawn)
		}
	}
	return gallery(append([]strip{originals}, rebuilt...), c.Picture, mat.Min(originals.rows), mat.Max(originals.rows)), err
}

func priorCodes(rank int) *mat.Dense {
	rng, codes := rand.New(rand.NewPCG(1, 0)), mat.NewDense(pictureCount, rank, nil)
	codes.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, codes)
	return codes
}

func componentGallery(c *experiments.Comparison, groups []group) (drawing, error) {
	components, err := strips(c, groups, func(network *model.Autoencoder) (*mat.Dense, error) {
		return cmp.Or(network.TrainedDecoder, network.Decoder), nil
	})
	var all []strip
	for i := 0; err == nil && i < len(components); i++ {
		all = append(all, componentStrips(components[i], len(components))...)
	}
	return gallery(all, c.Picture, 0, 0), err
}

// componentStrips shows the first components and, of a wide code that has few rivals, several strips of parts from all over it.
func componentStrips(s strip, networks int) (strips []strip) {
	const partStrips, fewNetworks = 5, 6
	units, columns := s.rows.Dims()
	if !s.sparse || networks > fewNetworks {
		s.name += when(units > pictureCount, func() string { return fmt.Sprintf(": the first %d", pictureCount) })
		return []strip{s}
	}
	shown := indices.Spread(units, partStrips*pictureCount)
	for chunk := range slices.Chunk(shown, pictureCount) {
		parts := mat.NewDense(len(chunk), columns, nil)
		for i, unit := range chunk {
			parts.SetRow(i, s.rows.RawRowView(unit))
		}
		strips = append(strips, strip{rows: parts})
	}
	strips[0].name = fmt.Sprintf("%s: %d of %d parts, the most used first", s.name, len(shown), units)
	return strips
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
