// Package predict gives the values of unknown cells by a network of the observed loss, and scores
// them beside simple baselines.
package predict

import (
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/model"
)

// DefaultRank suits ratings and tables. Units that the data do not bear out fade by themselves.
func DefaultRank(rows, columns int) int { return min(16, rows, columns) }

// Predictions are the values of some cells, in their order.
type Predictions struct {
	Values []float64
	// UnknownRows counts the cells whose row the matrix lacks, and UnknownColumns those whose column the
	// network lacks. They are predicted from what is known of their other side.
	UnknownRows, UnknownColumns int
}

// locate returns the indices of cells among those labels, with -1 for one that is not. It refuses a label that several have.
func locate(cells []format.Cell, labels [2][]string) ([][2]int, error) {
	places, names := make([][2]int, len(cells)), make([]string, len(cells))
	for side, kind := range []string{"rows", "columns"} {
		for p, cell := range cells {
			names[p] = [2]string{cell.Row, cell.Column}[side]
		}
		repeated := map[int]bool{}
		for i, first := range indices.Find(labels[side], labels[side]) {
			if first != i {
				repeated[first] = true
			}
		}
		for p, place := range indices.Find(labels[side], names) {
			if repeated[place] {
				return nil, fault.Errorf(data.ErrMismatch, "several %s are labelled %q, so that names no one cell; give each its own label", kind, names[p])
			}
			places[p][side] = place
		}
	}
	return places, nil
}

// Cells predicts the named cells from the known ones in x. Their own values are not read.
// A cell whose label stands for several rows or columns is an error.
func Cells(ctx context.Context, network *model.Autoencoder, x *data.Matrix, cells []format.Cell) (p Predictions, err error) {
	prepared, err := network.Prepare(x)
	if err != nil {
		return p, err
	}
	defer prepared.Close()
	labels := label.Of(prepared)
	if network.ColumnLabels != nil {
		labels[1] = network.ColumnLabels
	}
	places, err := locate(cells, labels)
	if err != nil {
		return p, err
	}
	for _, place := range places {
		p.UnknownRows, p.UnknownColumns = p.UnknownRows-min(0, place[0]), p.UnknownColumns-min(0, place[1])
	}
	p.Values, err = network.Predict(ctx, prepared, places)
	return p, err
}

// Fill returns x, dense, with its known cells as they are and the others predicted.
func Fill(ctx context.Context, network *model.Autoencoder, x *data.Matrix) (*data.Matrix, error) {
	x, err := data.NewPartial(x)
	if err != nil {
		return nil, err
	}
	rows, columns := x.Dims()
	const cellBytes = 8 + 16 + 8
	if err := memory.Check(fmt.Sprintf("filling a %d x %d table", rows, columns), cellBytes*float64(rows)*float64(columns)); err != nil {
		return nil, err
	}
	rowLabels, columnLabels := x.Labels()
	known := indices.Range(0, columns)
	if columnLabels != nil && network.ColumnLabels != nil && !slices.Equal(columnLabels, network.ColumnLabels) {
		known = indices.Find(network.ColumnLabels, columnLabels)
	}
	places := make([][2]int, rows*columns)
	for p := range places {
		places[p] = [2]int{p / columns, known[p%columns]}
	}
	values, err := network.Predict(ctx, x, places)
	if err != nil {
		return nil, err
	}
	err = x.EachRow(func(i int, index []int32, given []float64) {
		for p, j := range index {
			values[i*columns+int(j)] = given[p]
		}
	})
	if err != nil {
		return nil, err
	}
	filled, err := data.New(data.Block{Rows: rows, Columns: columns, Values: values})
	if err != nil {
		return nil, err
	}
	return filled.WithLabels(rowLabels, columnLabels)
}

// Known lists the known cells of a partial matrix, row by row.
func Known(x *data.Matrix) (cells []format.Cell, err error) {
	labels := label.Of(x)
	err = x.EachRow(func(i int, index []int32, values []float64) {
		for p, j := range index {
			cells = append(cells, format.Cell{Row: labels[0][i], Column: labels[1][j], Value: values[p]})
		}
	})
	return cells, err
}
