package recommend

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/ranking"
	"github.com/lowrank-go/lowrank/internal/loss"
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
	// Neighbors is how many other columns each is also predicted from directly, under the denoising loss.
	// Choose fills it in only if it is AutoNeighbors.
	Neighbors int
	// Training has the rest, such as the seed. Its Loss is by default Denoising, unless its Method is SVD.
	Training train.Settings
}

// AutoNeighbors is the Settings.Neighbors that leaves it to Choose.
const AutoNeighbors = -1

// The middling values, for settings that have not been chosen.
const (
	usualRowPower, usualDropout, usualPenalty = 0.5, 0.75, 10.0
	firstRank, mostRank                       = 32, 512
)

// takesPowers reports whether the loss does. A likelihood is of the values as they are.
func (s Settings) takesPowers() bool {
	if own := s.Training.LossDefinition; own != nil {
		return own.Check == nil
	}
	return cmp.Or(loss.BuiltIn[string(s.Training.Loss)], loss.Squared).Check == nil
}

// copiesAtFullRank reports whether the network then gives each row back, so that its empty cells score only rounding.
func (s Settings) copiesAtFullRank() bool {
	return !s.denoises() && s.takesPowers() && s.Training.Architecture.Active == 0
}

func (s Settings) takesNeighbors() bool { return s.denoises() && !s.Training.Preparation.Center }

func (s Settings) denoises() bool {
	return s.Training.Loss == train.Denoising || s.Training.Loss == "" && s.Training.Method != train.SVD
}

// forTraining returns what Fit gives to train.Fit. Settings that have not been chosen take middling values.
func (s Settings) forTraining() train.Settings {
	t := s.Training
	t.Preparation.Weighting = cmp.Or(s.Weighting, data.Binary)
	t.Preparation.RowPower, t.Preparation.ColumnPower = *cmp.Or(s.RowPower, new(0.0)), *cmp.Or(s.ColumnPower, new(0.0))
	if s.RowPower == nil && s.takesPowers() {
		t.Preparation.RowPower = usualRowPower
	}
	if s.denoises() {
		t.Loss = train.Denoising
	}
	if s.denoises() || s.Dropout != nil || s.Penalty != nil || s.Neighbors > 0 {
		dropout, penalty := cmp.Or(s.Dropout, new(usualDropout)), cmp.Or(s.Penalty, new(usualPenalty))
		t.Denoising = &model.Denoising{Dropout: *dropout, Penalty: *penalty}
		if s.Neighbors != AutoNeighbors {
			t.Denoising.Neighbors = s.Neighbors
		}
	}
	if !s.denoises() {
		t.Tolerance = cmp.Or(t.Tolerance, ranking.Tolerance)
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
	network.ColumnEntries, err = weigh.Popularity(x)
	return network, err
}
