package model

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/fill"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

// fill gives unknown cells the values that the network expects from the rest of their row.
func (a *Autoencoder) fill(weighted *data.Matrix) (*data.Matrix, error) {
	form := a.Form()
	rowFiller := a.fillTypical
	if form.Plain && a.SingularValues != nil {
		rowFiller = a.gaussian().Row
	}
	filled, err := weighted.Map(func(_ int, columns []int32, values []float64) { rowFiller(columns, values) })
	if err != nil || form.Plain || form.LeaveOneOut {
		return filled, err
	}
	return a.refill(weighted, filled)
}

// MeansAndScales returns what is subtracted from each weighted column, and what it is then divided by.
func (a *Autoencoder) MeansAndScales() (mean, scale []float64) {
	mean, scale = make([]float64, a.columns), slices.Repeat([]float64{1}, a.columns)
	copy(scale, a.Transform.ColumnDivisors)
	copy(mean, a.Transform.Mean)
	floats.Mul(mean, scale)
	return mean, scale
}

// gaussian is the probabilistic PCA that a linear network stands for.
func (a *Autoencoder) gaussian() *fill.Model {
	mean, scale := a.MeansAndScales()
	axes := measure.Orthonormal(kernel.FromGonum(a.Decoder).Transposed())
	for j, typical := range a.Typical {
		if a.Transform.Mean == nil && a.held.Bias { // the biases stand for the mean
			mean[j] = typical
		}
	}
	return fill.New(mean, scale, axes, fill.ShrinkageOf(a.SingularValues, a.Training.Error, a.columns))
}

func (a *Autoencoder) fillTypical(columns []int32, values []float64) {
	for p, j := range columns {
		if math.IsNaN(values[p]) {
			values[p] = a.Typical[int(j)]
		}
	}
}

// refill feeds a network its own output in the unknown cells, a few times. Many more would let it drift to wherever it fits the
// known cells best. That may also run away, so a row keeps the last values that fitted its known cells no worse than the first did.
func (a *Autoencoder) refill(rows, start *data.Matrix) (filled *data.Matrix, err error) {
	const rounds = 10
	first, tried, err := a.predictUnknown(rows, start)
	kept := make([][]float64, len(tried))
	for round := 0; round < rounds && err == nil; round++ {
		var losses []float64
		var next [][]float64
		if filled, err = a.fillWith(rows, tried); err == nil {
			losses, next, err = a.predictUnknown(rows, filled)
		}
		for i, loss := range losses {
			if loss <= first[i] && kernel.Finite(next[i]) {
				kept[i], tried[i] = tried[i], next[i]
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return a.fillWith(rows, kept)
}

// predictUnknown returns each filled row's loss in its known cells, and the network's prediction for the others.
func (a *Autoencoder) predictUnknown(rows, filled *data.Matrix) (losses []float64, predicted [][]float64, err error) {
	t := a.Transform
	t.Weighting = data.Raw
	p, err := t.Prepare(filled, nil)
	if err != nil {
		return nil, nil, err
	}
	s, err := batch.Unmeasured(p)
	if err != nil {
		return nil, nil, err
	}
	s.Given = rows
	mean, scale := a.MeansAndScales()
	cellLosses := a.cellLosses()
	losses, predicted = make([]float64, s.Own), make([][]float64, s.Own)
	err = a.eachPrediction(context.Background(), s, nil, func(i int, row, prediction []float64) {
		s.EachFilled(i, func(j int) { predicted[i] = append(predicted[i], mean[j]+scale[j]*prediction[j]) })
		cellLosses(row, prediction)
		s.DropFilled(i, prediction)
		losses[i] = floats.Sum(prediction)
	})
	return losses, predicted, err
}

// fillWith gives each row's unknown cells those values or, if it has none, the typical ones.
func (a *Autoencoder) fillWith(rows *data.Matrix, given [][]float64) (*data.Matrix, error) {
	return rows.Map(func(i int, columns []int32, values []float64) {
		rest := given[i]
		for p, v := range values {
			if math.IsNaN(v) && len(rest) > 0 {
				values[p], rest = rest[0], rest[1:]
			}
		}
		a.fillTypical(columns, values)
	})
}

// codeless lists the rows that have no known cell.
func codeless(given *data.Matrix) []int {
	if given == nil || given.Unknown() == 0 {
		return nil
	}
	rows, _ := weigh.RowsWithNoneKnown(given) // a matrix with unknown cells is in memory
	return rows
}

// blank makes those rows NaN.
func blank(m linalg.Matrix, rows []int) {
	for _, i := range rows {
		floats.AddConst(math.NaN(), m.Row(i))
	}
}
