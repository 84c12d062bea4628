package model

import (
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// RankChoice is the rank that best predicts each held-out cell from the rest of its row.
type RankChoice struct {
	// Rank is the least within a standard error of the best, and at least 1.
	Rank int `json:"rank"`
	// Errors has the squared error of all cells for each rank that was tried, from 0.
	Errors []float64 `json:"errors"`
	// Predicts is false if no rank is clearly better than predicting nothing.
	Predicts bool `json:"predicts"`
}

// Reason says in a sentence or two why the rank was chosen.
func (c *RankChoice) Reason() string {
	best, last := floats.MinIdx(c.Errors), len(c.Errors)-1
	if !c.Predicts {
		return wording.Sprintf("No rank up to %d predicts held-out cells better than none, so rank 1 was taken. "+
			"The matrix may be noise, or a few large entries or columns may dominate it. "+
			"Look for outliers; counts may need Settings.Weighting=log, "+
			"and columns in different units Settings.Center with Settings.Scale.", last)
	}
	text := fmt.Sprintf("Rank %d predicts held-out cells best of ranks 0 to %d", c.Rank, last)
	if best != c.Rank {
		text = fmt.Sprintf("Rank %d predicts held-out cells within a standard error of the best of ranks 0 to %d, which is %d",
			c.Rank, last, best)
	}
	return text + fmt.Sprintf(": it leaves %.3g of their squared norm.", c.Errors[c.Rank]/c.Errors[0])
}
