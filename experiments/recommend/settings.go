package recommend

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Settings are those of a network for recommending. Choose fills in the ones that are zero or nil.
type Settings struct {
	Rank                  int
	Weighting             data.Weighting
	RowPower, ColumnPower *float64
	// Dropout and Penalty are for the denoising loss alone.
	Dropout, Penalty *float64
	// Training has the rest, such as the seed. Its Loss is by default Denoising, unless its Method is SVD.
	Training train.Settings
}

func (s Settings) denoises() bool {
	return s.Training.Loss == train.Denoising || s.Training.Loss == "" && s.Training.Method != train.SVD
}

// forTraining returns what Fit gives to train.Fit. Settings that have not been chosen take middling values.
func (s Settings) forTraining() train.Settings {
	t := s.Training
	t.Preparation.Weighting = cmp.Or(s.Weighting, data.Binary)
	t.Preparation.RowPower, t.Preparation.ColumnPower = rowPower.of(s), columnPower.of(s)
	if s.denoises() {
		t.Loss = train.Denoising
	}
	if s.denoises() || s.Dropout != nil || s.Penalty != nil {
		t.Denoising = &model.Denoising{Dropout: dropout.of(s), Penalty: penalty.of(s)}
	}
	if !s.denoises() {
		t.Tolerance = cmp.Or(t.Tolerance, 1e-6) // no list changes past that
	}
	return t
}

// Fit trains on x, and keeps its columns' popularity with the network.
func (s Settings) Fit(ctx context.Context, x *data.Matrix) (*model.Autoencoder, error) {
	rows, columns := x.Dims()
	network, err := train.Fit(ctx, x, cmp.Or(s.Rank, min(firstRank, rows, columns)), new(s.forTraining()))
	if err != nil {
		return nil, err
	}
	network.ColumnEntries, err = weigh.ColumnEntries(x)
	return network, err
}

const firstRank, mostRank = 32, 512

// hyperparameter is a number that Choose may turn, by whole steps from a middling one.
type hyperparameter struct {
	field func(s *Settings) **float64
	steps []float64
	first int
}

var (
	rowPower    = hyperparameter{func(s *Settings) **float64 { return &s.RowPower }, []float64{0, 0.25, 0.5, 0.75, 1}, 2}
	columnPower = hyperparameter{func(s *Settings) **float64 { return &s.ColumnPower }, []float64{-0.125, 0, 0.125, 0.25, 0.375, 0.5, 0.625}, 1}
	dropout     = hyperparameter{func(s *Settings) **float64 { return &s.Dropout }, []float64{0, 0.3, 0.5, 0.75, 0.9, 0.97}, 3}
	penalty     = hyperparameter{func(s *Settings) **float64 { return &s.Penalty }, []float64{0.1, 0.3, 1, 3, 10, 30, 100, 300}, 4}
)

func (d hyperparameter) of(s Settings) float64 { return *cmp.Or(*d.field(&s), &d.steps[d.first]) }
