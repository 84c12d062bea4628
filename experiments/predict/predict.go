package predict

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/model"
)

// DefaultRank suits ratings and tables. Units that the data do not bear out fade by themselves, but
// with one for every column the model could not tell noise from signal.
func DefaultRank(rows, columns int) int { return min(16, rows, max(1, columns-1)) }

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

// Fill returns x with its known cells as they are and the others predicted. It leaves the columns of Unfillable,
// and if one of those has a hole, the result is partial too. Otherwise it is dense.
func Fill(ctx context.Context, network *model.Autoencoder, x *data.Matrix) (*data.Matrix, error) {
	x, err := data.NewPartial(x)
	if err != nil {
		return nil, err
	}
	rows, columns := x.Dims()
	const cellBytes = 8 + 16 + 8
	job := fmt.Sprintf("filling a %d x %d table", rows, columns)
	if err := memory.Check(job, cellBytes*float64(rows)*float64(columns)); err != nil {
		return nil, err
	}
	learned := learnedColumns(network, x)
	places := make([][2]int, rows*columns)
	for p := range places {
		places[p] = [2]int{p / columns, learned[p%columns]}
	}
	values, err := network.Predict(ctx, x, places)
	if err != nil {
		return nil, err
	}
	for p, place := range places {
		if place[1] < 0 {
			values[p] = math.NaN()
		}
	}
	err = x.EachRow(func(i int, index []int32, given []float64) {
		for p, j := range index {
			values[i*columns+int(j)] = given[p]
		}
	})
	if err != nil {
		return nil, err
	}
	convert := data.From
	if floats.HasNaN(values) {
		convert = data.NewPartial
	}
	filled, err := convert(mat.NewDense(rows, columns, values))
	if err != nil {
		return nil, err
	}
	return filled.WithLabels(x.Labels())
}

// Unfillable names the columns of x of which the network has seen no cell, so that nothing tells their units.
func Unfillable(network *model.Autoencoder, x *data.Matrix) (names []string) {
	_, labels := x.Labels()
	for j, place := range learnedColumns(network, x) {
		if place < 0 {
			names = append(names, label.At(labels, j))
		}
	}
	return names
}

// learnedColumns returns where the network has each column of x, or -1 if it has seen no cell of it.
func learnedColumns(network *model.Autoencoder, x *data.Matrix) []int {
	_, columns := x.Dims()
	places := indices.Range(0, columns)
	if _, labels := x.Labels(); labels != nil && network.ColumnLabels != nil && !slices.Equal(labels, network.ColumnLabels) {
		places = indices.Find(network.ColumnLabels, labels)
	}
	for j, place := range places {
		if place >= 0 && place < len(network.ColumnEntries) && network.ColumnEntries[place] == 0 {
			places[j] = -1
		}
	}
	return places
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
