package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/recommend"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// recommendSettings are what recommend chooses, as a model records them.
type recommendSettings struct {
	Method      string         `json:"method"`
	Loss        train.Loss     `json:"loss"`
	Rank        int            `json:"rank"`
	Weight      data.Weighting `json:"weight"`
	RowPower    float64        `json:"row_power"`
	ColumnPower float64        `json:"column_power"`
	Dropout     float64        `json:"dropout"`
	L2          float64        `json:"l2"`
}

func settingsOf(network *model.Autoencoder) recommendSettings {
	t, p := network.Training, network.Training.Preparation
	d := cmp.Or(t.Denoising, &model.Denoising{Penalty: t.L2})
	return recommendSettings{t.Method, cmp.Or(train.Loss(t.Loss), train.Squared), network.Rank(), p.Weighting, p.RowPower, p.ColumnPower, d.Dropout, d.Penalty}
}

func (s recommendSettings) flags() string {
	shared := fmt.Sprintf("--rank %d --weight %s --row-power %g --column-power %g", s.Rank, s.Weight, s.RowPower, s.ColumnPower)
	switch {
	case s.Method == string(train.SVD):
		return "--method svd " + shared
	case s.Loss == train.Denoising:
		return fmt.Sprintf("--loss denoising %s --dropout %g --l2 %g", shared, s.Dropout, s.L2)
	}
	return fmt.Sprintf("--loss %s %s", s.Loss, shared)
}

type rankingScores struct {
	On          string            `json:"on"` // test, holdout or validation
	Autoencoder []recommend.Score `json:"autoencoder"`
	SVD         []recommend.Score `json:"svd"`
	SVDRank     int               `json:"svd_rank"`
	Popularity  []recommend.Score `json:"popularity"`
}

func (s *rankingScores) table() string {
	if s == nil {
		return ""
	}
	rows := [][]string{{"on the " + s.On, "this model", fmt.Sprintf("plain SVD, rank %d", s.SVDRank), "popularity"}}
	for k, own := range s.Autoencoder {
		recall, ndcg := []string{fmt.Sprint("recall@", own.At)}, []string{fmt.Sprint("NDCG@", own.At)}
		for _, score := range []recommend.Score{own, s.SVD[k], s.Popularity[k]} {
			recall, ndcg = append(recall, fmt.Sprintf("%.4f", score.Recall)), append(ndcg, fmt.Sprintf("%.4f", score.NDCG))
		}
		rows = append(rows, recall, ndcg)
	}
	return table(rows)
}

// given returns the settings that flags, or a model to start from, have fixed.
func (c *recommendCommand) given() recommend.Settings {
	s := recommend.Settings{Rank: c.rank, Weighting: c.Preparation.Weighting, Training: c.Settings}
	fixed := func(flag string, value float64) *float64 {
		if c.flags.Changed(flag) || c.Init != nil {
			return &value
		}
		return nil
	}
	s.RowPower, s.ColumnPower = fixed("row-power", c.Preparation.RowPower), fixed("column-power", c.Preparation.ColumnPower)
	if c.Denoising != nil {
		s.Dropout, s.Penalty = fixed("dropout", c.Denoising.Dropout), fixed("l2", c.Denoising.Penalty)
	}
	return s
}

func (c *recommendCommand) choose(ctx context.Context, x *data.Matrix, given recommend.Settings, what string) (recommend.Choice, error) {
	c.progress(-1, "choosing "+what)
	trials, onEpoch := 0, given.Training.OnEpoch
	given.Training.OnEpoch = nil
	choice, err := recommend.Choose(ctx, x, given, c.at[len(c.at)-1], func(s recommend.Settings, score recommend.Score) {
		trials++
		c.progress(-1, fmt.Sprintf("choosing %s, trial %d: rank %d, NDCG %.4f", what, trials, s.Rank, score.NDCG))
	})
	choice.Training.OnEpoch = onEpoch
	return choice, err
}

// network loads or trains the network for all rows, and puts any scores in the result.
func (c *recommendCommand) network(ctx context.Context, name string, all recommend.Requests, test *data.Matrix, result *recommendResult) (*model.Autoencoder, error) {
	if c.model != "" {
		network, err := model.Load(c.model)
		if err == nil {
			_, _, err = c.align(network, all.Matrix, name)
		}
		if err == nil && test != nil {
			result.Scores, err = c.score(ctx, "test", network, all, all.Matrix, test)
		}
		return network, err
	}
	network, err := c.trainAndScore(ctx, all, test, result)
	return network, about(name, err)
}

// trainAndScore chooses settings without the entries that score them. The network that it returns has seen all of INPUT.
func (c *recommendCommand) trainAndScore(ctx context.Context, all recommend.Requests, test *data.Matrix, result *recommendResult) (_ *model.Autoencoder, err error) {
	on, scored := "test", all
	if c.holdout > 0 {
		on, scored = "holdout", recommend.Requests{}
		if scored.Matrix, test, err = experiments.HideEntries(all.Matrix, c.holdout, c.seed); err != nil {
			return nil, err
		}
	}
	chosenOn := scored.Matrix
	choice, err := c.choose(ctx, chosenOn, c.given(), "the settings")
	if err != nil {
		return nil, err
	}
	if result.Trials = choice.Trials; test == nil && (choice.Trials > 0 || c.flags.Changed("at")) {
		on, scored = "validation", recommend.Requests{}
		if scored.Matrix, test, err = recommend.ValidationSplit(all.Matrix, c.seed); err != nil {
			return nil, err
		}
	}
	network, err := choice.Fit(ctx, scored.Matrix)
	if err == nil && test != nil {
		result.Scores, err = c.score(ctx, on, network, scored, chosenOn, test)
	}
	if err == nil && scored.Matrix != all.Matrix {
		network, err = choice.Fit(ctx, all.Matrix)
	}
	c.warnIfShort(network)
	return network, err
}

// score sets the network beside popularity and the plain SVD. That has the network's weighting, and
// the rank that was given or else one chosen in the same way.
func (c *recommendCommand) score(ctx context.Context, on string, network *model.Autoencoder, rows recommend.Requests, chosenOn, test *data.Matrix) (*rankingScores, error) {
	plain, err := c.choose(ctx, chosenOn, recommend.Settings{
		Rank: c.rank, Weighting: network.Transform.Weighting, RowPower: new(0.0), ColumnPower: new(0.0),
		Training: train.Settings{Method: train.SVD, Seed: c.seed, Tolerance: 1e-4},
	}, "the SVD's rank")
	if err != nil {
		return nil, err
	}
	c.progress(-1, "scoring")
	svd, err := plain.Fit(ctx, rows.Matrix)
	if err != nil {
		return nil, err
	}
	s := &rankingScores{On: on, SVDRank: svd.Rank()}
	measure := func(r *recommend.Recommender, failed error) (scores []recommend.Score) {
		if err = cmp.Or(err, failed); err == nil {
			scores, err = r.Measure(ctx, rows, test, c.at)
		}
		return scores
	}
	s.Autoencoder, s.SVD = measure(recommend.New(network, &c.filter)), measure(recommend.New(svd, &c.filter))
	s.Popularity = measure(recommend.Popular(rows.Matrix, &c.filter))
	if last := len(c.at) - 1; err == nil && s.Popularity[last].NDCG > s.Autoencoder[last].NDCG {
		c.notice("popularity scores higher than this model (NDCG %.4f against %.4f): the rows may have too few entries, or too little in common",
			s.Popularity[last].NDCG, s.Autoencoder[last].NDCG)
	}
	return s, err
}
