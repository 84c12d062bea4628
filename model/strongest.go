package model

import (
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// Loading is a column's weight in one row of the decoder.
type Loading struct {
	Label  string  `json:"label"`
	Weight float64 `json:"weight"`
}

// Strongest returns the top columns of a unit, counted from 0, by the size of their weights. For LSA they are its topic.
func (a *Autoencoder) Strongest(unit, top int) []Loading {
	weights := a.Decoder.RawRowView(unit)
	var loadings []Loading
	for _, j := range indices.Strongest(weights, top) {
		loadings = append(loadings, Loading{label.At(a.ColumnLabels, j), weights[j]})
	}
	return loadings
}
