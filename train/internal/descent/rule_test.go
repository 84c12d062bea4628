package descent

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model/graph"
)

const testRate = 0.1

// moved returns where a rule takes weights from zero, by those gradients in turn.
func moved(rule graph.Rule, gradients ...*mat.Dense) *mat.Dense {
	rows, columns := gradients[0].Dims()
	weights := kernel.NewDense[float32](rows, columns)
	var moments []blas32.General
	for range rule.Moments {
		moments = append(moments, general(kernel.NewDense[float32](rows, columns)))
	}
	for i, gradient := range gradients {
		step := graph.Step{Rate: testRate, Left: 1, Done: float64(i), Heaviest: 2, Momentum: rule.Momentum}
		rule.Update(step, general(weights), general(kernel.Convert[float32](kernel.FromGonum(gradient))), moments)
	}
	return kernel.ToGonum(kernel.Convert[float64](weights))
}

func TestAdamAndSGDFollowTheirFormulas(t *testing.T) {
	first, second := Random(Seeded(1), 7, 5, 1), Random(Seeded(2), 7, 5, 1)
	Same(t, "sgd", moved(SGD, first, second), Cells(7, 5, func(i, j int) float64 {
		return -testRate / 2 * (1.9*first.At(i, j) + second.At(i, j))
	}), 1e-6)
	Same(t, "adam", moved(Adam, first, second), Cells(7, 5, func(i, j int) float64 {
		a, b := first.At(i, j), second.At(i, j)
		mean, variance := (0.9*a+b)/1.9, (0.999*a*a+b*b)/1.999
		return -testRate * (math.Copysign(1, a) + mean/math.Sqrt(variance))
	}), 1e-5)
}

func TestMuonStepsAlongTheGradientsSingularVectors(t *testing.T) {
	for _, shape := range [][2]int{{9, 3}, {3, 9}} {
		gradient := WithSpectrum(Seeded(1), shape[0], shape[1], []float64{50, 7, 2})
		var svd mat.SVD
		var u, v, want mat.Dense
		svd.Factorize(gradient, mat.SVDThin)
		svd.UTo(&u)
		svd.VTo(&v)
		want.Mul(&u, v.T())
		want.Scale(-testRate, &want)
		Same(t, "step", moved(Muon, gradient), &want, 1e-4)
	}
}
