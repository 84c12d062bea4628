package evaluate_test

import (
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestNeighborAccuracyIsThatOfSortingAllDistances(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng, metric := Rand(t), rapid.SampledFrom([]evaluate.Metric{evaluate.Euclidean, evaluate.Cosine}).Draw(t, "metric")
		draw := func(rows int) *evaluate.Classified {
			c := &evaluate.Classified{Codes: Random(rng, rows, 3, 1)}
			for range rows {
				c.Classes = append(c.Classes, strconv.Itoa(rng.IntN(3)))
			}
			return c
		}
		known := draw(rapid.IntRange(2, 40).Draw(t, "rows"))
		for _, queries := range []*evaluate.Classified{nil, draw(7)} {
			asked, skipped, hits := queries, 0, 0.0
			if queries == nil {
				asked, skipped = known, 1
			}
			for i, class := range asked.Classes {
				var distances []float64
				for j := range known.Classes {
					a, b := mat.Row(nil, i, asked.Codes), mat.Row(nil, j, known.Codes)
					if metric == evaluate.Cosine {
						distances = append(distances, -floats.Dot(a, b)/floats.Norm(b, 2))
					} else {
						distances = append(distances, floats.Distance(a, b, 2))
					}
				}
				order := indices.Ascending(distances)[skipped:min(len(distances), 10+skipped)]
				votes := make([]float64, 3)
				for place, j := range order {
					votes[known.Classes[j][0]-'0'] += 1 + 0.5/float64(int(1)<<place)
				}
				hits += Indicator(strconv.Itoa(floats.MaxIdx(votes)) == class)
			}
			Near(t, "accuracy", Must(evaluate.NeighborAccuracy(t.Context(), *known, queries, metric)), hits/float64(len(asked.Classes)), 1e-12)
		}
	})
}
