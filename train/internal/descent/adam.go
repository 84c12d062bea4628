package descent

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/kernel"
)

// Adam is Kingma and Ba's optimiser. Its steps do not follow the gradient's size, so its rate follows the weights'.
var Adam = Rule{
	Name:    "adam",
	Moments: []string{"mean", "variance"},
	Rate: func(columns int, gentle bool) float64 {
		if gentle {
			return 0.1 / math.Sqrt(float64(columns))
		}
		return 0.5 / math.Sqrt(float64(columns))
	},
	Update: func(p Schedule, weights, gradient kernel.Dense[float32], moments []kernel.Dense[float32]) {
		const meanDecay, varianceDecay = 0.9, 0.999
		unbias := math.Sqrt(1 - math.Pow(varianceDecay, p.Done+1))
		kernel.Adam(weights.Data, gradient.Data, moments[0].Data, moments[1].Data,
			float32(p.Rate*unbias/(1-math.Pow(meanDecay, p.Done+1))), 1-meanDecay, 1-varianceDecay, float32(1e-10*p.Heaviest*unbias))
	},
}
