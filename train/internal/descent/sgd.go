package descent

import (
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/model/graph"
)

// SGD is gradient descent with momentum.
var SGD = graph.Rule{
	Name: "sgd", Momentum: 0.9,
	Moments: []string{"mean"},
	Rate:    func(int, bool) float64 { return 0.05 },
	Update: func(s graph.Step, weights, gradient blas32.General, moments []blas32.General) {
		mean := dense(moments[0])
		kernel.AddScaled(mean, float32(s.Momentum), mean, dense(gradient))
		kernel.AddScaled(dense(weights), float32(-s.Rate/s.Heaviest), mean, dense(weights))
	},
}
