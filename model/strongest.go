package model

import (
	"math"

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
	sizes := make([]float64, len(weights))
	for j, weight := range weights {
		sizes[j] = math.Abs(weight)
	}
	var loadings []Loading
	for _, j := range indices.Descending(sizes)[:min(top, len(sizes))] {
		loadings = append(loadings, Loading{label.At(a.ColumnLabels, j), weights[j]})
	}
	return loadings
}
