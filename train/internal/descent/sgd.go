package descent

import "github.com/lowrank-go/lowrank/internal/kernel"

// SGD is gradient descent with momentum.
var SGD = Rule{
	Name: "sgd", TakesMomentum: true,
	Moments: []string{"mean"},
	Rate:    func(int, bool) float64 { return 0.05 },
	Update: func(p Schedule, weights, gradient kernel.Dense[float32], moments []kernel.Dense[float32]) {
		kernel.AddScaled(moments[0], float32(p.Momentum), moments[0], gradient)
		kernel.AddScaled(weights, float32(-p.Rate/p.Heaviest), moments[0], weights)
	},
}
