package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/recommend"
	"github.com/lowrank-go/lowrank/internal/plumbing/seeds"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// recommendSettings are what recommend chooses, as a model records them.
type recommendSettings struct {
	Method      model.Method   `json:"method"`
	Loss        model.Loss     `json:"loss"`
	Rank        int            `json:"rank"`
	Weight      data.Weighting `json:"weight"`
	RowPower    float64        `json:"row_power"`
	ColumnPower float64        `json:"column_power"`
	Dropout     float64        `json:"dropout"`
	L2          float64        `json:"l2"`
	Neighbors   int            `json:"neighbors"`
}

func settingsOf(t model.Recipe, rank int) recommendSettings {
	s := recommendSettings{
		Method: t.Method, Loss: cmp.Or(t.Loss, train.Squared), Rank: rank, Weight: t.Weighting,
		RowPower: t.RowPower, ColumnPower: t.ColumnPower, L2: t.L2, Neighbors: t.Neighbors,
	}
	if t.Dropout != nil && t.Penalty != nil {
		s.Dropout, s.L2 = *t.Dropout, *t.Penalty
	}
	return s
}

func (s recommendSettings) flags() string {
	flags := "--loss " + string(s.Loss)
	if s.Method == train.SVD {
		flags = "--method svd"
	}
	flags += fmt.Sprintf(" --rank %d --weight %s --row-power %g --column-power %g", s.Rank, s.Weight, s.RowPower, s.ColumnPower)
	if s.Loss == train.Denoising {
		flags += fmt.Sprintf(" --dropout %g", s.Dropout)
	}
	if s.Loss == train.Denoising || s.L2 > 0 {
		flags += fmt.Sprintf(" --l2 %g", s.L2)
	}
	if s.Neighbors > 0 {
		flags += fmt.Sprint(" --neighbors ", s.Neighbors)
	}
	return flags
}

func (c *recommendCommand) flagsOf(s recommendSettings) string {
	return strings.Join(append([]string{s.flags()}, c.otherFlags()...), " ")
}

// otherFlags are the given ones that a repeat of the run needs, beside those of recommendSettings.
func (c *recommendCommand) otherFlags() (flags []string) {
	printed := []string{"method", "loss", "weight", "row-power", "column-power", "l2"}
	if c.Loss == train.Denoising {
		printed = append(printed, "dropout")
	}
	for _, s := range c.training.given {
		switch {
		case s.texts == nil || slices.Contains(printed, s.name):
		case s.Type() == "bool":
			flags = append(flags, strings.TrimSuffix("--"+s.name+"="+s.texts[0], "=true"))
		default:
			flags = append(flags, "--"+s.name+" "+s.texts[0])
		}
	}
	if c.flags.Changed("seed") && c.saved == nil {
		flags = append(flags, fmt.Sprint("--seed ", seeds.Of(c.seed)))
	}
	return flags
}

// given returns the settings that flags, or a model to start from, have fixed.
func (c *recommendCommand) given() recommend.Settings {
	s := recommend.Settings{Rank: c.rank, Settings: c.Settings}
	if c.flags.Changed("neighbors") {
		s.Neighbors = c.neighbors
	}
	allGiven := !slices.ContainsFunc(searchedFlags, func(flag string) bool { return !c.flags.Changed(flag) })
	for flag, name := range map[string]string{"row-power": "RowPower", "column-power": "ColumnPower", "neighbors": "Neighbors"} {
		if c.flags.Changed(flag) || allGiven {
			s.Zero = append(s.Zero, name)
		}
	}
	return s
}

// trainAndScore gives use the saved network, or one that it trains on all rows, and then puts any scores in the result.
func (c *recommendCommand) trainAndScore(ctx context.Context, all recommend.Requests, test *data.Matrix, result *recommendResult,
	use func(*model.Autoencoder) error) error {
	trials := 0
	w := recommend.Workflow{Given: c.given(), Options: &c.filter, At: c.at, Test: test, Holdout: c.holdout, OnNetwork: use}
	w.OnTrial = func(s recommend.Settings, score recommend.Score) {
		trials++
		c.step(fmt.Sprintf("trial %d: %s: NDCG %.4f", trials, describeTrial(s), score.NDCG))
	}
	if c.saved == nil {
		c.progress(-1, "choosing the settings")
		o, err := w.Run(ctx, all)
		result.Trials, result.Scores = o.Trials, o.Scores
		c.warnIfShort(o.Network)
		return err
	}
	err := use(c.saved)
	if err == nil && test != nil {
		result.Scores, err = w.Score(ctx, c.saved, all)
	}
	return err
}

func describeTrial(s recommend.Settings) string {
	text := fmt.Sprintf("rank %d, %s", s.Rank, s.Weighting)
	if s.Method == train.SVD {
		text = "SVD of " + text
	}
	if s.RowPower != 0 || s.ColumnPower != 0 {
		text += fmt.Sprintf(", powers %g and %g", s.RowPower, s.ColumnPower)
	}
	if s.Dropout != nil && s.Penalty != nil {
		text += fmt.Sprintf(", dropout %g, l2 %g, %d neighbours", *s.Dropout, *s.Penalty, s.Neighbors)
	}
	return text
}

// warnOfDislikes tells of negative entries that the weighting takes for positive ones.
func (c *recommendCommand) warnOfDislikes(network *model.Autoencoder, m *data.Matrix) {
	if network.Transform.Weighting != data.Binary {
		return
	}
	if summary, err := weigh.Summarize(m); err == nil && summary.Min < 0 {
		c.notice("binary weighting takes the negative entries for likes; --weight raw keeps them as dislikes")
	}
}
