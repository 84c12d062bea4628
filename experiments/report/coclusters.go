package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"github.com/lowrank-go/lowrank/experiments"
)

const mostPixels = 150

// Coclusters writes the page of a co-clustering: the matrix reordered by cluster, the matching
// matrix, and each cluster's top labels.
func Coclusters(w io.Writer, c *experiments.Coclusters, source Source) error {
	rowLabels, columnLabels := c.Weighted.Labels()
	rows, columns := arrange(c.RowClusters, len(c.TopRows), rowLabels), arrange(c.ColumnClusters, len(c.TopColumns), columnLabels)
	cells := mat.NewDense(len(rows.sizes), len(columns.sizes), nil)
	err := c.Weighted.EachRow(func(i int, index []int32, values []float64) {
		for p, j := range index {
			if y, x := rows.pixels[i], columns.pixels[j]; values[p] != 0 {
				cells.RawRowView(y)[x] += values[p] / (rows.sizes[y] * columns.sizes[x])
			}
		}
	})
	if err != nil {
		return err
	}
	reordered := heatMap{cells: cells, rows: rows.ticks, columns: columns.ticks, rowLines: rows.lines, columnLines: columns.lines}
	reordered.low, reordered.high = valueRange(cells)
	matching := heatMap{
		cells: mat.NewDense(len(c.TopRows), len(c.TopColumns), slices.Concat(c.Matching...)),
		rows:  countTicks(len(c.TopRows), 0), columns: countTicks(len(c.TopColumns), 0),
	}
	matching.low, matching.high = valueRange(matching.cells)

	rowTable, columnTable, matchingTable := CoclusterTables(c)
	return page{"Co-clusters of " + source.Name, CoclusterSummary(c), []section{
		{Heading: "Blocks", Figures: []figure{
			reordered.figure("The matrix, reordered by cluster", fmt.Sprintf("Past %d rows or columns a pixel is the mean of several. "+
				"Empty ones are left out. Shades follow the square root.", mostPixels)),
			matching.figure("The matching matrix P", "The mean cell of each block: row clusters down, column clusters across."),
		}},
		{Heading: "Matching matrix", Table: matchingTable},
		{Heading: "Row clusters", Table: rowTable, Class: "prose"},
		{Heading: "Column clusters", Table: columnTable, Class: "prose"},
	}, source}.write(w)
}

// countTicks numbers some of the cells, from first.
func countTicks(count, first int) (ticks []plot.Tick) {
	for c := 0; c < count; c += 1 + count/17 {
		ticks = append(ticks, plot.Tick{Value: float64(c) + 0.5, Label: strconv.Itoa(first + c)})
	}
	return ticks
}

// arrangement lays one side's members along an axis, cluster by cluster.
type arrangement struct {
	pixels []int     // of each member
	sizes  []float64 // members in each pixel
	lines  []float64 // between clusters
	ticks  []plot.Tick
}

func arrange(clusters []int, count int, labels []string) arrangement {
	members := make([][]int, count)
	for member, c := range clusters {
		if c >= 0 {
			members[c] = append(members[c], member)
		}
	}
	order := slices.Concat(members...)
	a := arrangement{pixels: make([]int, len(clusters)), sizes: make([]float64, min(len(order), mostPixels))}
	for place, member := range order {
		a.pixels[member] = place * len(a.sizes) / len(order)
		a.sizes[a.pixels[member]]++
	}
	edge := 0.0
	for c, group := range members {
		width := float64(len(group)*len(a.sizes)) / float64(len(order))
		if width*25 >= float64(len(a.sizes)) {
			a.ticks = append(a.ticks, plot.Tick{Value: edge + width/2, Label: strconv.Itoa(c)})
		}
		edge += width
		a.lines = append(a.lines, min(edge, float64(len(a.sizes))))
	}
	if len(order) <= cornerSize {
		a.ticks = labelTicks(names(labels, order))
	}
	return a
}
