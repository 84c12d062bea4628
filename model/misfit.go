package model

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
)

// Misfit says how badly a row fits a network.
type Misfit struct {
	Loss float64 // in the known cells, or NaN if it has none
	// Excess is how far that is above the loss of a perfect prediction.
	Excess float64
	// Distance is Hotelling's T² of the row's code, and Score that plus the Excess over the noise; for PCA, the squared distance under
	// probabilistic PCA. Odd marks a Score above the limit. They need the network's Spread.
	Distance, Score float64
	Odd             bool
	// WorstColumn is the place of the model's column whose loss is furthest above that of a perfect prediction, or -1 if none is.
	// For an Odd row of the plain linear network, it is the column whose correction would lower the Score most.
	WorstColumn int
	// Leverage is how far out the row's code lies, for the plain linear network, and otherwise 0. The training rows' add up to
	// the rank. One near 1 has a component to itself, and so a small Loss however odd it is.
	Leverage float64
}

// Misfits returns each row's part of Loss, without holding the reconstruction. For a program's own loss with no
// Measure, it uses the squared error.
func (a *Autoencoder) Misfits(ctx context.Context, x mat.Matrix) ([]Misfit, error) {
	return on(ctx, a, x, batch.Known, a.misfits)
}

// cellLosses turns a prediction into each cell's loss, or where the loss has no Measure into its squared error.
func (a *Autoencoder) cellLosses() func(row, prediction []float64) {
	if measure := a.Form().Loss.Measure; measure != nil {
		return measure
	}
	return cellSquares
}

func (a *Autoencoder) misfits(ctx context.Context, s *batch.Source) ([]Misfit, error) {
	form, cellLosses := a.Form(), a.cellLosses()
	misfits := make([]Misfit, s.Own)
	err := a.eachPrediction(ctx, s, a.ownShares(), func(i int, row, prediction []float64) {
		cellLosses(row, prediction)
		s.DropFilled(i, prediction)
		loss := floats.Sum(prediction)
		if form.Loss.Link != nil { // a likelihood costs something even where the prediction is the row itself
			forgive(prediction, row, cellLosses)
			s.DropFilled(i, prediction)
		}
		worst := floats.MaxIdx(prediction)
		if prediction[worst] <= 0 {
			worst = -1
		}
		misfits[i] = Misfit{Loss: loss, Excess: max(0, floats.Sum(prediction)), WorstColumn: worst}
	})
	if slices.ContainsFunc(misfits, func(m Misfit) bool { return math.IsNaN(m.Loss) || math.IsInf(m.Loss, 0) }) {
		err = cmp.Or(err, errNotFinite)
	}
	hasOrderedAxes := form.Plain && form.TwoMatrices && !a.held.RawWeights && a.SingularValues != nil
	if err == nil && hasOrderedAxes {
		err = a.addLeverage(ctx, s, misfits)
	}
	if err == nil && a.Spread != nil {
		err = a.addScores(ctx, s, misfits, hasOrderedAxes && a.held.L2 == 0)
	}
	if err != nil {
		return nil, err
	}
	for _, i := range codeless(s.Given) {
		misfits[i] = Misfit{Loss: math.NaN(), Excess: math.NaN(), Distance: math.NaN(), Score: math.NaN(), WorstColumn: -1}
	}
	return misfits, nil
}

func (a *Autoencoder) addScores(ctx context.Context, s *batch.Source, rows []Misfit, orthonormal bool) error {
	forward, err := a.output()
	if err != nil {
		return err
	}
	distance, cells := a.Spread.distances(), make([]float64, a.columns)
	blame := sync.OnceValue(func() *blamer { return newBlamer(a.outer().Basis, a.Spread) })
	return measure.EachCodes(ctx, s, forward, func(first int, x *batch.Batch[float64], codes linalg.Matrix) error {
		for i := range codes.Rows {
			m, code := &rows[first+i], codes.Row(i)[:a.rank]
			if m.Distance = distance(code); a.Spread.Limit > 0 {
				m.Score = m.Distance + m.Excess/a.Spread.Noise
				m.Odd = m.Score > a.Spread.Limit
			}
			if m.Odd && orthonormal {
				clear(cells)
				x.AddRow(cells, 1, i)
				blame().drops(cells, code)
				s.DropFilled(first+i, cells)
				m.WorstColumn = floats.MaxIdx(cells)
			}
		}
		return nil
	})
}

// addLeverage gives each row the squared length of its code, with each unit over its norm in the training rows.
func (a *Autoencoder) addLeverage(ctx context.Context, s *batch.Source, rows []Misfit) error {
	norms := a.SingularValues
	return measure.EachCodes(ctx, s, a.outer(), func(first int, _ *batch.Batch[float64], codes linalg.Matrix) error {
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
