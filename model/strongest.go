package model

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// Loading is a column's weight in one row of the decoder.
type Loading struct {
	Label  string  `json:"label"`
	Weight float64 `json:"weight"`
}

// Strongest returns the top columns of a unit, counted from 0, by the size of their weights. For LSA they are its topic.
func (a *Autoencoder) Strongest(unit, top int) []Loading {
	weights := a.Decoder.RawRowView(unit)
	var loadings []Loading
	for _, j := range indices.Strongest(weights, top) {
		loadings = append(loadings, Loading{label.At(a.ColumnLabels, j), weights[j]})
	}
	return loadings
}

// ExcitingRows returns the remembered rows in which a unit, counted from 0, is largest, and above
// zero. Weight is its value there.
func (a *Autoencoder) ExcitingRows(unit, top int) (rows []Loading) {
	if a.Codes == nil {
		return nil
	}
	values := mat.Col(nil, unit, a.Codes)
	labels := a.rowLabels()
	for i, value := range values {
		if value > 0 {
			rows = append(rows, Loading{labels[i], value})
		}
	}
	slices.SortStableFunc(rows, func(a, b Loading) int { return cmp.Compare(b.Weight, a.Weight) })
	return rows[:min(top, len(rows))]
}

// UnitValue is one number of a code. Units are counted from 0.
type UnitValue struct {
	Unit  int
	Value float64
}

// StrongestUnits returns the units of a remembered row that are not zero, the largest in size first.
func (a *Autoencoder) StrongestUnits(rowLabel string) ([]UnitValue, error) {
	row := slices.Index(a.rowLabels(), rowLabel)
	switch {
	case a.Codes == nil:
		return nil, errNoCodes
	case row < 0:
		return nil, fault.Errorf(data.ErrMismatch, "the model remembers no row %q; its first is %q", rowLabel, a.rowLabels()[0])
	}
	units := unitsOf(a.Codes, row)
	slices.SortStableFunc(units, func(a, b UnitValue) int { return cmp.Compare(math.Abs(b.Value), math.Abs(a.Value)) })
	return units, nil
}

func unitsOf(codes *data.Matrix, row int) (units []UnitValue) {
	b, _ := codes.Gather([]int{row}) // it is in memory
	numbers, values := b.Row(0)
	for p, value := range values {
		if value != 0 {
			units = append(units, UnitValue{int(numbers[p]), value})
		}
	}
	return units
}
