package report

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
)

const (
	cornerSize     = 20
	topLabels      = 8
	mostComponents = 200
)

// names numbers the places from 1 where there are no labels.
func names(labels []string, places []int) (chosen []string) {
	for _, i := range places {
		chosen = append(chosen, label.At(labels, i))
	}
	return chosen
}

// heaviestCorner returns the rows with the most weight, and the columns that have the most in those rows.
func heaviestCorner(weighted *data.Matrix) (rows, columns []int, err error) {
	m, n := weighted.Dims()
	rowMass, columnMass := make([]float64, m), make([]float64, n)
	if err := weighted.EachRow(func(i int, _ []int32, values []float64) { rowMass[i] = floats.Norm(values, 1) }); err != nil {
		return nil, nil, err
	}
	rows = indices.Strongest(rowMass, cornerSize)
	block, err := weighted.Gather(rows)
	for i := range block.Rows {
		index, values := block.Row(i)
		for p, j := range index {
			columnMass[j] += math.Sqrt(math.Abs(values[p])) // the root favours columns that many rows share
		}
	}
	return rows, indices.Strongest(columnMass, cornerSize), err
}

// closeUp is what is needed to look at one run's reconstructions.
type closeUp struct {
	rows         *data.Prepared
	network, svd *model.Autoencoder
	equivalent   bool
}

func bestOf(c *experiments.Comparison) closeUp {
	best := c.Runs[c.Best]
	svd, _ := c.Baseline.Network(best.SVDRank(), best.Model.Training.L2) // the run was judged against it
	return closeUp{c.Rows, best.Model, svd, best.Equivalent}
}

// cornerMaps has the original, the network's reconstruction, the SVD's, and the difference of those two.
func cornerMaps(ctx context.Context, best closeUp) ([]heatMap, error) {
	rows, columns, err := heaviestCorner(best.rows.Weighted)
	if err != nil {
		return nil, err
	}
	chosen, weighted, err := rowsToShow(best.rows, rows)
	if err != nil {
		return nil, err
	}
	byNetwork, err := best.network.Reconstruct(ctx, chosen)
	if err != nil {
		return nil, err
	}
	bySVD, err := best.svd.Reconstruct(ctx, chosen)
	if err != nil {
		return nil, err
	}
	if t := best.rows.Transform; best.network.Training.Scale { // or one column's unit would take the whole scale of shades
		for _, cells := range []*mat.Dense{weighted, byNetwork, bySVD} {
			cells.Apply(func(_, j int, v float64) float64 { return v/t.ColumnDivisors[j] - t.Mean[j] }, cells)
		}
	}
	corner := func(at func(i, column int) float64) *mat.Dense {
		cells := mat.NewDense(len(rows), len(columns), nil)
		cells.Apply(func(i, j int, _ float64) float64 { return at(i, columns[j]) }, cells)
		return cells
	}
	original, network, exact := corner(weighted.At), corner(byNetwork.At), corner(bySVD.At)
	difference := corner(func(i, j int) float64 { return byNetwork.At(i, j) - bySVD.At(i, j) })

	rowLabels, columnLabels := best.rows.Labels()
	draw := func(cells *mat.Dense, scale ...*mat.Dense) heatMap {
		h := heatMap{cells: cells, rows: labelTicks(names(rowLabels, rows)), columns: labelTicks(names(columnLabels, columns))}
		h.low, h.high = valueRange(scale...)
		return h
	}
	return []heatMap{
		draw(original, original, network, exact), draw(network, original, network, exact), draw(exact, original, network, exact), draw(difference, difference),
	}, nil
}

func cornerSection(ctx context.Context, best closeUp) (section, error) {
	maps, err := cornerMaps(ctx, best)
	if err != nil {
		return section{}, err
	}
	if best.equivalent {
		return section{Heading: "Reconstruction", Text: []string{"The heaviest rows, and their heaviest columns, on one scale; shades follow the square root."},
			Figures: []figure{
				maps[0].figure("Original", "After weighting, and any scaling."),
				maps[1].figure("Autoencoder and SVD", fmt.Sprintf("At rank %d they are the same.", best.network.Rank())),
			}}, nil
	}
	return section{
		Heading: "Reconstructions",
		Text: []string{"The heaviest rows, and their heaviest columns. " +
			"The first three maps share one scale; shades follow the square root."},
		Figures: []figure{
			maps[0].figure("Original", "After weighting, and any scaling."),
			maps[1].figure("Autoencoder", fmt.Sprintf("At rank %d.", best.network.Rank())),
			maps[2].figure("SVD", "At the same rank."),
			maps[3].figure("Autoencoder minus SVD", "On a scale of its own."),
		},
	}, nil
}

func componentSection(ctx context.Context, best closeUp) (section, error) {
	network := best.network
	rowLabels, _ := best.rows.Labels()
	s := section{
		Heading: "Components", Class: "prose", Table: [][]string{{"component", "singular value", "share", "strongest labels"}},
		Text: []string{"The columns with the largest weights in each row of the decoder. A minus marks a negative weight."},
	}
	var codes *mat.Dense
	shares := network.Explained()
	if rowLabels != nil && best.rows.MemoryLimit() == 0 && processes.Of(best.rows.Matrix) == nil {
		var err error
		if codes, err = network.Encode(ctx, best.rows); err != nil {
			return s, err
		}
		s.Text[0] = "The rows with the largest codes, and the columns with the largest decoder weights. A minus marks a negative one."
	}
	for k, sigma := range network.SingularValues[:min(mostComponents, network.Rank())] {
		text := signedLabels(network.Decoder.RawRowView(k), network.ColumnLabels)
		if codes != nil {
			text = "rows " + signedLabels(mat.Col(nil, k, codes), rowLabels) + "\u2003|\u2003columns " + text
		}
		s.Table = append(s.Table,
			[]string{strconv.Itoa(k + 1), strconv.FormatFloat(sigma, 'g', 6, 64), fmt.Sprintf("%.2f%%", 100*shares[k]), text})
	}
	return s, nil
}

func signedLabels(weights []float64, labels []string) string {
	places := indices.Strongest(weights, topLabels)
	places = slices.DeleteFunc(places, func(i int) bool { return weights[i] == 0 || math.IsNaN(weights[i]) })
	chosen := names(labels, places)
	for k, i := range places {
		if weights[i] < 0 {
			chosen[k] = "−" + chosen[k]
		}
	}
	return strings.Join(chosen, ", ")
}
