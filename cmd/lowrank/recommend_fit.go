package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/data"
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

func scoreTable(s *recommend.Scores) string {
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
	if d := c.Denoising; d != nil {
		s.Dropout, s.Penalty = fixed("dropout", d.Dropout), fixed("l2", d.Penalty)
	}
	return s
}

// network loads or trains the network for all rows, and puts any scores in the result.
func (c *recommendCommand) network(ctx context.Context, name string, all recommend.Requests, test *data.Matrix, result *recommendResult) (*model.Autoencoder, error) {
	trials := 0
	w := recommend.Workflow{Given: c.given(), Options: &c.filter, At: c.at, Test: test, Holdout: c.holdout, OnTrial: func(s recommend.Settings, score recommend.Score) {
		trials++
		c.progress(-1, fmt.Sprintf("trial %d: %s of rank %d, NDCG %.4f", trials, cmp.Or(s.Training.Method, train.Autoencoder), s.Rank, score.NDCG))
	}}
	c.progress(-1, "choosing the settings")
	if c.model == "" {
		o, err := w.Run(ctx, all)
		result.Trials, result.Scores = o.Trials, o.Scores
		c.warnIfShort(o.Network)
		return o.Network, about(name, err)
	}
	network, err := model.Load(c.model)
	if err == nil {
		_, _, err = c.align(network, all.Matrix, name)
	}
	if err == nil && test != nil {
		result.Scores, err = w.Score(ctx, network, all)
	}
	return network, err
}

func (c *recommendCommand) warnIfBeaten(s *recommend.Scores) {
	if s == nil {
		return
	}
	if own, popular := s.Autoencoder[len(s.Autoencoder)-1].NDCG, s.Popularity[len(s.Popularity)-1].NDCG; popular > own {
		c.notice("popularity scores higher than this model (NDCG %.4f against %.4f): the rows may have too few entries, or too little in common", popular, own)
	}
}
