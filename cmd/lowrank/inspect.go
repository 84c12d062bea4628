package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

const cornerRows, cornerColumns = 6, 6

type inspectCommand struct {
	*app
	input
	preparation     data.Preparation
	top, components int
	row             string
}

type matrixFacts struct {
	Format format.Format `json:"format"`
	weigh.Summary
	UnknownCells int         `json:"unknown_cells,omitempty"`
	RowLabels    []string    `json:"first_row_labels"`
	ColumnLabels []string    `json:"first_column_labels"`
	Corner       [][]float64 `json:"corner"`
}

type vectorFacts struct {
	Format     string   `json:"format"`
	Words      int      `json:"words"`
	Dimensions int      `json:"dimensions"`
	FirstWords []string `json:"first_words"`
}

func (a *app) inspect() *cobra.Command {
	c := &inspectCommand{app: a, top: 8, components: 10}
	command := a.command(&cobra.Command{
		Use:   "inspect FILE...",
		Short: "Say how a matrix, model or vector file is read",
		Example: `  lowrank inspect ratings.csv
  lowrank inspect table.txt --format table --header yes --encoding gbk
  lowrank inspect model.safetensors
  lowrank inspect parts.safetensors --row spring`,
		Args: operands(1, -1),
	}, c.run)
	c.register(command.Flags())
	command.Flags().Var(atLeast(1, &c.top), "top", "of a model: how many labels to show of each component")
	command.Flags().Var(atLeast(0, &c.components), "components", "of a model: how many components to show; 0 for all")
	command.Flags().StringVar(&c.row, "row", "", "of a model: show the strongest units of the row with this `label`")
	c.registerMemory(command.Flags())
	registerWeighting(command.Flags(), &c.preparation)
	mainFlags.take(command.Flags(), "top", "components", "row")
	return command
}

func (c *inspectCommand) run(ctx context.Context, arguments []string) error {
	path := arguments[0]
	if err := checkFound(arguments[:1]); err != nil {
		return err
	}
	found := matrixFile
	if len(arguments) == 1 {
		found = c.kindOf(path, matrixFile)
	}
	if found == modelFile && holdsOtherTensors(path) {
		found = matrixFile
	}
	if err := c.refuse("to a matrix or to vectors", "top", "components", "row"); err != nil && found != modelFile {
		return err
	}
	if found == matrixFile {
		return c.matrix(ctx, arguments)
	}
	if err := c.refuse("to a model or to vectors", "transpose", "min-count", "max-memory", "weight", "smoothing"); err != nil {
		return err
	}
	if found == modelFile {
		return c.model(path)
	}
	return c.vectors(ctx, path)
}

func (c *inspectCommand) matrix(ctx context.Context, paths []string) error {
	path := inputName(paths)
	if err := usage(c.preparation.Validate()); err != nil {
		return err
	}
	m, info, err := c.readShards(ctx, c.input, paths)
	if err != nil {
		return err
	}
	defer m.Close()
	prepared, err := c.preparation.Prepare(m)
	if err != nil {
		return about(path, err)
	}
	given := m
	m = prepared.Weighted
	s, err := weigh.Summarize(m)
	if err != nil {
		return about(path, err)
	}
	_, columnLabels := m.Labels()
	result := matrixFacts{Format: info.Format, Summary: s, UnknownCells: given.Unknown(), ColumnLabels: first(columnLabels, cornerColumns)}
	if result.RowLabels, result.Corner, err = firstRows(m); err != nil {
		return err
	}
	for i, cells := range result.Corner {
		for j := 0; j < len(cells) && given.Unknown() > 0; j++ {
			if math.IsNaN(given.At(i, j)) {
				cells[j] = math.NaN()
			}
		}
	}
	rowLabels := result.RowLabels
	var text facts
	text.add("format", "%s", info.Format)
	text.add("matrix", "%s", shape(s.Rows, s.Columns, s.NonZeros))
	if err := c.describeProcesses(&text, m); err != nil {
		return err
	}
	describeUnknown(&text, given.Unknown())
	text.add("labels", "%s", labelledSides(rowLabels, columnLabels))
	text.add("empty", "%d rows, %d columns", s.EmptyRows, s.EmptyColumns)
	text.add("values", "from %g to %g, sum %.10g, Frobenius norm %.10g", s.Min, s.Max, s.Sum, s.FrobeniusNorm)
	if s.Columns > cornerColumns {
		text.add("below", "the first %d columns", cornerColumns)
	}
	return show(c.app, result, text.String(), corner(rowLabels, columnLabels, result.Corner))
}

func labelledSides(rows, columns []string) string {
	switch {
	case rows != nil && columns != nil:
		return "rows and columns"
	case rows != nil:
		return "rows"
	case columns != nil:
		return "columns"
	}
	return "none"
}

// firstRows returns the corner of a matrix, whose first rows may lie in several processes.
func firstRows(m *data.Matrix) (labels []string, cells [][]float64, err error) {
	rows, columns := m.Dims()
	for i := range min(rows, cornerRows) {
		cells = append(cells, make([]float64, min(columns, cornerColumns)))
		for j := range cells[i] {
			cells[i][j] = m.At(i, j)
		}
	}
	labels, _ = m.Labels()
	allLabels, err := processes.Gather(processes.Of(m), first(labels, cornerRows))
	allCells, failed := processes.Gather(processes.Of(m), cells)
	return first(slices.Concat(allLabels...), cornerRows), first(slices.Concat(allCells...), cornerRows), cmp.Or(err, failed)
}

func corner[F float32 | float64](rowLabels, columnLabels []string, cells [][]F) string {
	name := func(labels []string, i int) string {
		if labels == nil {
			return "(" + strconv.Itoa(i+1) + ")"
		}
		return labels[i]
	}
	rows := [][]string{{""}}
	for j := range cells[0] {
		rows[0] = append(rows[0], name(columnLabels, j))
	}
	for i, values := range cells {
		row := []string{name(rowLabels, i)}
		for _, value := range values {
			row = append(row, fmt.Sprintf("%.6g", value))
		}
		rows = append(rows, row)
	}
	return table(rows)
}

func (c *inspectCommand) vectors(ctx context.Context, path string) error {
	v, err := loadVectors(ctx, path)
	if err != nil {
		return err
	}
	var cells [][]float32
	for i := range first(v.Words, cornerRows) {
		cells = append(cells, first(v.At(i), cornerColumns))
	}
	var text facts
	text.add("format", "vectors")
	text.add("vectors", "%s words of %d dimensions", grouped(len(v.Words)), v.Dimensions)
	return show(c.app, vectorFacts{"vectors", len(v.Words), v.Dimensions, first(v.Words, cornerRows)},
		text.String(), corner(v.Words, nil, cells))
}
