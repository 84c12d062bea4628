package main

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// realWords is the share of the best derived words that a dictionary has, but left out of its matrix.
type realWords struct {
	Top100            float64  `json:"top_100"`
	Top1000           float64  `json:"top_1000"`
	PopularityTop100  float64  `json:"popularity_top_100"`
	PopularityTop1000 float64  `json:"popularity_top_1000"`
	SVDRank           int      `json:"svd_rank,omitempty"`
	SVDTop100         *float64 `json:"svd_top_100,omitempty"`
	SVDTop1000        *float64 `json:"svd_top_1000,omitempty"`
}

// realWords sets the network's shares beside those of popularity and, if it has another loss, of the plain SVD.
// That has the rank that it would have in a run of its own.
func (c *deriveCommand) realWords(ctx context.Context, m *data.Matrix, network *model.Autoencoder, isReal func(experiments.Cell) bool) (w *realWords, err error) {
	shares := func(network *model.Autoencoder) (top100, top1000 float64) {
		cells, failed := experiments.Derive(ctx, m, network, &experiments.DeriveOptions{Top: 1000})
		err = cmp.Or(err, failed)
		return shareOf(first(cells, 100), isReal), shareOf(cells, isReal)
	}
	w = &realWords{}
	w.Top100, w.Top1000 = shares(network)
	w.PopularityTop100, w.PopularityTop1000 = shares(nil)
	if err != nil || network.Form().Quadratic {
		return w, err
	}
	rows, columns := m.Dims()
	w.SVDRank = min(wordRank, rows, columns)
	if c.flags.Changed("rank") {
		w.SVDRank = network.Rank()
	}
	svd, err := train.Fit(ctx, m, w.SVDRank, &train.Settings{Method: train.SVD, Tolerance: 1e-9, Weighting: network.Transform.Weighting})
	if err != nil {
		return nil, err
	}
	top100, top1000 := shares(svd)
	w.SVDTop100, w.SVDTop1000 = &top100, &top1000
	return w, err
}

func shareOf(cells []experiments.Cell, isReal func(experiments.Cell) bool) float64 {
	hits := 0.0
	for _, cell := range cells {
		if isReal(cell) {
			hits++
		}
	}
	return hits / float64(max(1, len(cells)))
}
