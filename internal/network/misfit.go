package network

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// Misfit is model.Misfit.
type Misfit struct {
	Loss        float64
	WorstColumn int
	Leverage    float64
}

// Misfits returns those of this process's rows.
func (n *Network) Misfits(ctx context.Context, s *batch.Source) ([]Misfit, error) {
	cellLosses := n.Loss.Measure
	if cellLosses == nil {
		cellLosses = loss.Squared.Measure
	}
	losses, worst := make([]float64, s.Own), make([]int, s.Own)
	err := n.EachPrediction(ctx, s, func(i int, row, prediction []float64) {
		cellLosses(row, prediction)
		losses[i] = floats.Sum(prediction)
		if n.Loss.Link != nil { // a likelihood costs something even where the prediction is the row itself
			forgive(prediction, row, cellLosses)
		}
		worst[i] = floats.MaxIdx(prediction)
		if prediction[worst[i]] <= 0 {
			worst[i] = -1
		}
	})
	if err == nil && !kernel.Finite(losses) {
		err = fault.Mark(data.ErrValues, measure.ErrNotFinite)
	}
	if err != nil {
		return nil, err
	}
	misfits := make([]Misfit, s.Own)
	for i := range misfits {
		misfits[i] = Misfit{Loss: losses[i], WorstColumn: worst[i]}
	}
	return misfits, nil
}

// AddLeverage gives each row the squared length of its code, with each unit over its norm in the training rows.
func (n *Network) AddLeverage(ctx context.Context, s *batch.Source, norms []float64, rows []Misfit) error {
	return measure.EachCodes(ctx, s, n.Matrices(), func(first int, _ *batch.Batch[float64], codes linalg.Matrix) error {
		for i := range codes.Rows {
			for unit, value := range codes.Row(i) {
				if norms[unit] > 1e-9*norms[0] { // a weaker unit holds only rounding
					rows[first+i].Leverage += math.Pow(value/norms[unit], 2)
				}
			}
		}
		return nil
	})
}

// forgive takes from each cell's loss what a perfect prediction would have.
func forgive(losses, row []float64, cellLosses func(row, prediction []float64)) {
	least := append([]float64{}, row...)
	cellLosses(row, least)
	for j, value := range least {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			losses[j] -= value
		}
	}
}
