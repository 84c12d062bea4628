package recommend

import (
	"cmp"
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/ranking"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Settings are those of a network for recommending. Its Loss is by default Denoising, unless its Method is SVD.
// Of the Rank, Weighting, RowPower, ColumnPower, Dropout, Penalty and Neighbors, Choose fills in those that are zero or nil.
type Settings struct {
	Rank int
	train.Settings
	// Zero names those of "RowPower", "ColumnPower" and "Neighbors" that are to stay zero. After an Init, all do.
	Zero []string
}

const firstRank, mostRank = 32, 512

// roughTolerance takes half the epochs of the denoising loss's own. The lists have about settled by then.
const roughTolerance = 1e-2

// open reports whether a number is left to the search.
func (s Settings) open(name string, value float64) bool {
	return value == 0 && s.Init == nil && !slices.Contains(s.Zero, name)
}

// completed has what is not searched for filled in.
func (s Settings) completed() Settings {
	s.Inherit()
	ownLoss := s.LossDefinition != nil || s.LossFunc != nil
	if s.Method != train.SVD && !ownLoss {
		s.Loss = cmp.Or(s.Loss, train.Denoising)
	}
	if s.Init != nil {
		s.Rank = cmp.Or(s.Rank, s.Init.Rank())
	}
	return s
}

// takesPowers reports whether the loss does. A likelihood is of the values as they are.
func (s Settings) takesPowers() bool { return s.Form().Loss.Check == nil }

func (s Settings) denoises() bool { return s.Form().LeaveOneOut }

// copiesAtFullRank reports whether the network then gives each row back, so that its empty cells score only rounding.
func (s Settings) copiesAtFullRank() bool { return !s.denoises() && s.takesPowers() && s.Active == 0 }

// Fit trains on x, by default with binary weighting, and keeps its columns' popularity with the network.
func (s Settings) Fit(ctx context.Context, x *data.Matrix) (*model.Autoencoder, error) {
	s = s.completed()
	s.Weighting = cmp.Or(s.Weighting, data.Binary)
	if !s.denoises() {
		s.Tolerance = cmp.Or(s.Tolerance, ranking.Tolerance)
	} else if s.Rank >= costlyRank {
		s.Tolerance = cmp.Or(s.Tolerance, roughTolerance)
	}
	if len(s.Layers) > 0 { // the settings are validated on entries, and no row may be left out
		s.Validation = cmp.Or(s.Validation, new(0.0))
	}
	network, err := train.Fit(ctx, x, s.Rank, &s.Settings)
	if err != nil {
		return nil, err
	}
	network.ColumnEntries, err = weigh.Popularity(x)
	return network, err
}
