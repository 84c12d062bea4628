package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments/predict"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// cells returns the cells to predict, if any are named, and the matrix to predict them from.
func (c *predictCommand) cells(m *data.Matrix, info format.Info) (visible *data.Matrix, cells []format.Cell, err error) {
	switch {
	case c.holdout > 0:
		numbered, err := c.numberRepeats(m)
		if err != nil {
			return nil, nil, err
		}
		visible, hidden, err := holdout.Entries(numbered, c.holdout, c.seed)
		if err == nil {
			cells, err = predict.Known(hidden)
		}
		if err == nil && cells == nil {
			err = errors.New("no cell was held out; raise --holdout")
		}
		return visible, cells, err
	case c.test == "":
		return m, nil, nil
	}
	options := c.forTest(info).options()
	cells, read, err := format.ReadCells(c.test, &options)
	// Two or three columns beside a wider table name cells, whatever they would be alone.
	_, columns := m.Dims()
	narrow := err == nil && read.Format == format.Table && columnCount(cells) <= 3 && columns > 3
	if options.Format == "" && (narrow || errors.Is(err, format.ErrAmbiguous)) {
		options.Format = format.Triplets
		cells, read, err = format.ReadCells(c.test, &options)
	}
	for _, note := range read.Notes {
		c.notice("%s: %s", textfile.Name(c.test), note)
	}
	if err == nil && cells == nil {
		err = fmt.Errorf("%s names no cell", textfile.Name(c.test))
	}
	return m, cells, err
}

// numberRepeats numbers the rows, or the columns, if their labels do not tell them apart.
func (c *predictCommand) numberRepeats(m *data.Matrix) (*data.Matrix, error) {
	var labels [2][]string
	labels[0], labels[1] = m.Labels()
	for side := range labels {
		if indices.Repeated(labels[side]) >= 0 {
			c.repeats[side], labels[side] = labels[side], nil
		}
	}
	return m.WithLabels(labels[0], labels[1])
}

// named undoes numberRepeats for a row or a column.
func (c *predictCommand) named(side int, name string) string {
	if c.repeats[side] == nil {
		return name
	}
	number, _ := strconv.Atoi(name) // it was made from one
	return c.repeats[side][number-1]
}

func columnCount(cells []format.Cell) int {
	columns := map[string]bool{}
	for _, cell := range cells {
		columns[cell.Column] = true
	}
	return len(columns)
}
