package model

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// Predict returns the output in single cells of x, each a row and one of the network's columns. A row of -1 stands
// for one with no known cell, and a column of -1 for one that the network has never seen. It needs the observed loss.
func (a *Autoencoder) Predict(ctx context.Context, x mat.Matrix, cells [][2]int) ([]float64, error) {
	if a.solved == nil {
		return nil, fault.Settingf("predicting needs a model of the observed loss; in this one an absent cell counts as zero")
	}
	codes, err := on(ctx, a, x, batch.Unmeasured, a.encode)
	if err != nil {
		return nil, err
	}
	n, none := a.solved, make([]float64, codes.Cols)
	typical := *n
	typical.Offsets, typical.Loadings = []float64{stat.Mean(n.Offsets, nil)}, kernel.NewDense[float64](1, codes.Cols)
	typical.Lows, typical.Highs = nil, nil
	floats.AddScaled(typical.Loadings.Data, 1/float64(len(n.Offsets)), n.Loadings.ColumnSums())
	values := make([]float64, len(cells))
	for p, cell := range cells {
		i, j, code := cell[0], cell[1], none
		switch {
		case min(i, j) < -1 || i >= codes.Rows || j >= len(n.Offsets):
			return nil, fault.Errorf(data.ErrInvalid, "there is no cell with the indices %d and %d", i, j)
		case i >= 0:
			code = codes.Row(i)
		}
		values[p] = typical.Cell(code, 0)
		if j >= 0 {
			values[p] = n.Cell(code, j)
		}
	}
	return values, nil
}

// heldShare is the part of a row's squares about the offsets that the code of a solved network accounts for.
func (a *Autoencoder) heldShare() float64 {
	squares, left := a.solved.Loadings.ColumnSquares(), floats.Sum(a.solved.Noise)
	if a.ColumnEntries != nil {
		left = a.Training.Error / stat.Mean(a.ColumnEntries, nil)
	}
	return floats.Sum(squares[:a.rank]) / (floats.Sum(squares) + left)
}
