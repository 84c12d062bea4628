package recommend

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Workflow is the whole job: it chooses the settings, scores them on entries that took no part in that, and trains on all.
type Workflow struct {
	Given   Settings
	Options *Options
	// At has the lengths of list to score; by default 20. The settings are chosen for the last.
	At []int
	// Test, or else the share Holdout of the entries, scores the lists. Without either, the validation part
	// does, if anything was chosen or At is given.
	Test    *data.Matrix
	Holdout float64
	// OnTrial, if not nil, is told of each trial of the network's settings, and then of the SVD's rank.
	OnTrial func(Settings, Score)
}

// Scores set a network's lists beside popularity and the plain SVD. That has the network's weighting, and the
// rank that was given or else one chosen in the same way.
type Scores struct {
	On          string  `json:"on"` // test, holdout or validation
	Autoencoder []Score `json:"autoencoder"`
	SVD         []Score `json:"svd"`
	SVDRank     int     `json:"svd_rank"`
	Popularity  []Score `json:"popularity"`
}

// Outcome is the result of a Workflow.
type Outcome struct {
	Network *model.Autoencoder // it has seen all entries
	Trials  int
	Scores  *Scores // nil if nothing was scored
}

func (w Workflow) lengths() []int {
	if len(w.At) == 0 {
		return []int{20}
	}
	return w.At
}

func (w Workflow) choose(ctx context.Context, x *data.Matrix, given Settings) (Choice, error) {
	onEpoch := given.Training.OnEpoch
	given.Training.OnEpoch = nil
	choice, err := Choose(ctx, x, given, w.lengths()[len(w.lengths())-1], w.OnTrial)
	choice.Training.OnEpoch = onEpoch
	return choice, err
}

// Run does the job for those rows.
func (w Workflow) Run(ctx context.Context, all Requests) (o Outcome, err error) {
	on, scored, seed := "test", all, w.Given.Training.Seed
	if w.Holdout > 0 {
		on, scored = "holdout", Requests{}
		if scored.Matrix, w.Test, err = holdout.Entries(all.Matrix, w.Holdout, seed); err != nil {
			return o, err
		}
	}
	chosenOn := scored.Matrix
	choice, err := w.choose(ctx, chosenOn, w.Given)
	if err != nil {
		return o, err
	}
	o.Trials = choice.Trials
	if w.Test == nil && (o.Trials > 0 || w.At != nil) {
		on, scored = "validation", Requests{}
		if scored.Matrix, w.Test, err = ValidationSplit(all.Matrix, seed); err != nil {
			return o, err
		}
	}
	o.Network, err = choice.Fit(ctx, scored.Matrix)
	if err == nil && w.Test != nil {
		o.Scores, err = w.score(ctx, on, o.Network, scored, chosenOn)
	}
	if err == nil && scored.Matrix != all.Matrix {
		o.Network, err = choice.Fit(ctx, all.Matrix)
	}
	return o, err
}

// Score scores a network that is trained already on the Test.
func (w Workflow) Score(ctx context.Context, network *model.Autoencoder, rows Requests) (*Scores, error) {
	if w.Test == nil {
		return nil, fault.Settingf("scoring a trained network needs a test")
	}
	return w.score(ctx, "test", network, rows, rows.Matrix)
}

func (w Workflow) score(ctx context.Context, on string, network *model.Autoencoder, rows Requests, chosenOn *data.Matrix) (*Scores, error) {
	plain, err := w.choose(ctx, chosenOn, Settings{
		Rank: w.Given.Rank, Weighting: network.Transform.Weighting, RowPower: new(0.0), ColumnPower: new(0.0),
		Training: train.Settings{Method: train.SVD, Seed: w.Given.Training.Seed, Tolerance: 1e-4},
	})
	if err != nil {
		return nil, err
	}
	svd, err := plain.Fit(ctx, rows.Matrix)
	if err != nil {
		return nil, err
	}
	measure := func(r *Recommender, failed error) (scores []Score) {
		if err = cmp.Or(err, failed); err == nil {
			scores, err = r.Measure(ctx, rows, w.Test, w.lengths())
		}
		return scores
	}
	s := &Scores{On: on, SVDRank: svd.Rank()}
	s.Autoencoder, s.SVD, s.Popularity = measure(New(network, w.Options)), measure(New(svd, w.Options)), measure(Popular(rows.Matrix, w.Options))
	return s, err
}
