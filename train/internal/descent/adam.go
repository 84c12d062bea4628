package descent

import (
	"math"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Adam is Kingma and Ba's optimiser. Its steps do not follow the gradient's size, so its rate follows the weights'.
var Adam = graph.Rule{
	Name:    "adam",
	Moments: []string{"mean", "variance"},
	Rate: func(columns int, gentle bool) float64 {
		if gentle {
			return 0.1 / math.Sqrt(float64(columns))
		}
		return 0.5 / math.Sqrt(float64(columns))
	},
	Update: func(s graph.Step, weights, gradient blas32.General, moments []blas32.General) {
		const meanDecay, varianceDecay = 0.9, 0.999
		unbias := math.Sqrt(1 - math.Pow(varianceDecay, s.Done+1))
		kernel.Adam(weights.Data, gradient.Data, moments[0].Data, moments[1].Data,
			float32(s.Rate*unbias/(1-math.Pow(meanDecay, s.Done+1))), 1-meanDecay, 1-varianceDecay, float32(1e-10*s.Heaviest*unbias))
	},
}
