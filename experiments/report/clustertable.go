package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// CoclusterSummary says in a few sentences how the clusters were found, how well they fit, and what was empty.
func CoclusterSummary(c *experiments.Coclusters) string {
	text := fmt.Sprintf("%d row clusters by %d column clusters, grouped by %s. "+
		"The error of A P Q is %s, or %.4g of the squared norm.",
		len(c.TopRows), len(c.TopColumns), c.Criterion, label.Figure(c.Error, 8), c.Error/c.SquaredNorm)
	rowLabels, columnLabels := c.Weighted.Labels()
	return text + emptyNote("rows", c.RowClusters, rowLabels) + emptyNote("columns", c.ColumnClusters, columnLabels)
}

func emptyNote(side string, clusters []int, labels []string) string {
	const named = 10
	var empty []string
	for member, c := range clusters {
		if c < 0 {
			empty = append(empty, label.At(labels, member))
		}
	}
	if len(empty) > named {
		empty = append(empty[:named], fmt.Sprintf("and %d more", len(empty)-named))
	}
	return when(len(empty) > 0,
		func() string { return fmt.Sprintf(" Empty %s, in no cluster: %s.", side, strings.Join(empty, ", ")) })
}

// CoclusterTables returns the clusters and P for people to read, each under a row of names.
func CoclusterTables(c *experiments.Coclusters) (rows, columns, matching [][]string) {
	matching = [][]string{{"P"}}
	for l := range c.TopColumns {
		matching[0] = append(matching[0], strconv.Itoa(l))
	}
	for k, means := range c.Matching {
		row := []string{strconv.Itoa(k)}
		for _, mean := range means {
			row = append(row, strconv.FormatFloat(mean, 'g', 4, 64))
		}
		matching = append(matching, row)
	}
	return clusterTable("row", c.RowClusters, c.TopRows), clusterTable("column", c.ColumnClusters, c.TopColumns), matching
}

func clusterTable(side string, clusters []int, top [][]string) [][]string {
	sizes := map[int]int{}
	for _, c := range clusters {
		sizes[c]++
	}
	table := [][]string{{side + " cluster", "size", "heaviest " + side + "s"}}
	for c, labels := range top {
		table = append(table, []string{strconv.Itoa(c), strconv.Itoa(sizes[c]), strings.Join(labels, ", ")})
	}
	return table
}
