package predict

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Errors are the root mean square and the mean absolute error.
type Errors struct {
	RMSE float64 `json:"rmse"`
	MAE  float64 `json:"mae"`
}

// Scores compare predictions with baselines that are fitted to the same known cells.
type Scores struct {
	Cells int `json:"cells"`
	// Seen counts the cells that are left out, since the matrix has them too.
	Seen        int    `json:"seen_entries"`
	Autoencoder Errors `json:"autoencoder"`
	// Biases is the mean plus a bias for each row and column, each shrunk as far as the data suggest.
	Biases Errors `json:"biases"`
	Mean   Errors `json:"mean"`
	// SVD has the network's rank, and takes unknown cells for zero. CenteredSVD takes them for their column's mean.
	SVD         Errors `json:"svd"`
	CenteredSVD Errors `json:"centered_svd"`
}

// Score judges the predictions of those cells that have a value, and that x lacks. The baselines get the network's rank and bounds.
func Score(ctx context.Context, network *model.Autoencoder, x *data.Matrix, cells []format.Cell, predictions []float64) (s Scores, err error) {
	if !network.Form().Partial || len(cells) != len(predictions) {
		return s, fault.Settingf("scoring needs a model of the observed loss, and its prediction for each cell")
	}
	if x, err = data.NewPartial(x); err != nil {
		return s, err
	}
	places, err := locate(cells, label.Of(x))
	if err != nil {
		return s, err
	}
	scored, seen, err := unseen(x, cells, places)
	s.Cells, s.Seen = len(scored), seen
	switch {
	case err != nil:
		return s, err
	case s.Cells == 0 && s.Seen > 0:
		return s, fault.Errorf(data.ErrValues, "every cell to score is in the matrix too, so none tests a prediction")
	case s.Cells == 0:
		return s, fault.Errorf(data.ErrValues, "no cell has a value to score against")
	}
	bounds := network.Weights[measure.Bounds]
	errorsOf := func(predict func(p, i, j int) float64) (e Errors) {
		for _, p := range scored {
			miss := min(bounds.At(0, 1), max(bounds.At(0, 0), predict(p, places[p][0], places[p][1]))) - cells[p].Value
			e.RMSE, e.MAE = e.RMSE+miss*miss, e.MAE+math.Abs(miss)
		}
		return Errors{math.Sqrt(e.RMSE / float64(s.Cells)), e.MAE / float64(s.Cells)}
	}
	b, err := fitBiases(x)
	if err != nil {
		return s, err
	}
	s.Autoencoder = errorsOf(func(p, _, _ int) float64 { return predictions[p] })
	s.Mean = errorsOf(func(_, _, _ int) float64 { return b.mean })
	s.Biases = errorsOf(func(_, i, j int) float64 { return b.mean + at(b.sides[0], i, 0) + at(b.sides[1], j, 0) })
	plain, err := bySVD(ctx, x, network.Rank(), nil, 0)
	if err != nil {
		return s, err
	}
	centered, err := bySVD(ctx, x, network.Rank(), b.columnMeans, b.mean)
	if err != nil {
		return s, err
	}
	s.SVD, s.CenteredSVD = errorsOf(plain), errorsOf(centered)
	return s, nil
}

// unseen returns the positions of the cells that have a value and are not in x, and counts those that are.
func unseen(x *data.Matrix, cells []format.Cell, places [][2]int) (positions []int, seen int, err error) {
	known := make(map[[2]int]bool, len(places))
	for _, place := range places {
		known[place] = false
	}
	err = x.EachRow(func(i int, columns []int32, _ []float64) {
		for _, j := range columns {
			if _, asked := known[[2]int{i, int(j)}]; asked {
				known[[2]int{i, int(j)}] = true
			}
		}
	})
	for p, cell := range cells {
		switch {
		case math.IsNaN(cell.Value):
		case known[places[p]]:
			seen++
		default:
			positions = append(positions, p)
		}
	}
	return positions, seen, err
}

// at is values[i], or the fallback for an index that they lack.
func at(values []float64, i int, fallback float64) float64 {
	if i < 0 || i >= len(values) {
		return fallback
	}
	return values[i]
}

// bySVD predicts by the SVD of the known cells less their columns' offsets, with zeros in the others.
func bySVD(ctx context.Context, x *data.Matrix, rank int, offsets []float64, fallback float64) (func(p, i, j int) float64, error) {
	rest, err := x.Map(func(_ int, index []int32, values []float64) {
		for p, j := range index {
			values[p] -= at(offsets, int(j), fallback)
		}
	})
	if err != nil {
		return nil, err
	}
	rows, columns := x.Dims()
	svd, err := train.Fit(ctx, rest, min(rank, rows, columns), &train.Settings{Method: train.SVD, Tolerance: 1e-6})
	if errors.Is(err, data.ErrValues) { // nothing is left
		return func(_, _, j int) float64 { return at(offsets, j, fallback) }, nil
	}
	if err != nil {
		return nil, err
	}
	codes, err := svd.Encode(ctx, rest)
	return func(_, i, j int) float64 {
		if i < 0 || j < 0 {
			return at(offsets, j, fallback)
		}
		return at(offsets, j, fallback) + floats.Dot(codes.RawRowView(i), svd.Encoder.RawRowView(j))
	}, err
}
