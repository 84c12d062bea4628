package experiments

import (
	"context"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/ranking"
	"github.com/lowrank-go/lowrank/model"
)

// RealWords is the share of the best derived words that are known to be real, beside the share
// that ranking by popularity gets.
type RealWords struct {
	Top100            float64 `json:"top_100"`
	Top1000           float64 `json:"top_1000"`
	PopularityTop100  float64 `json:"popularity_top_100"`
	PopularityTop1000 float64 `json:"popularity_top_1000"`
}

// MeasureRealWords scores a network fitted to a dictionary's matrix. isReal tells the cells whose
// words exist but were left out of it.
func MeasureRealWords(ctx context.Context, x *data.Matrix, network *model.Autoencoder, isReal func(Cell) bool) (RealWords, error) {
	derived, err := Derive(ctx, x, network, &DeriveOptions{Top: 1000})
	if err != nil {
		return RealWords{}, err
	}
	found, err := ranking.BestByPopularity(ctx, x, 1000)
	popular := labelled(found, x)
	share := func(cells []Cell, top int) float64 {
		cells = cells[:min(top, len(cells))]
		hits := 0.0
		for _, cell := range cells {
			if isReal(cell) {
				hits++
			}
		}
		return hits / float64(max(1, len(cells)))
	}
	return RealWords{share(derived, 100), share(derived, 1000), share(popular, 100), share(popular, 1000)}, err
}
