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
	// SharedNoise marks a Rank that is lower than that, since columns share their noise, and so predict it.
	SharedNoise bool `json:"shared_noise,omitempty"`
	// EnergyRank is, for a narrow table, the least that keeps UsualEnergy of the squared norm.
	EnergyRank int `json:"energy_rank,omitempty"`
}

// UsualEnergy is the share of the variance that a common rule of thumb keeps.
const UsualEnergy = 0.9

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
	if c.SharedNoise {
		text = fmt.Sprintf("Rank %d stands clear of noise that the columns share, by which rank %d predicts held-out cells better",
			c.Rank, best)
	} else if best != c.Rank {
		text = fmt.Sprintf("Rank %d predicts held-out cells within a standard error of the best of ranks 0 to %d, which is %d",
			c.Rank, last, best)
	}
	text += fmt.Sprintf(": it leaves %.3g of their squared norm.", c.Errors[c.Rank]/c.Errors[0])
	if c.EnergyRank > c.Rank {
		text += fmt.Sprintf(" To keep %g of the squared norm takes rank %d.", UsualEnergy, c.EnergyRank)
	}
	return text
}
