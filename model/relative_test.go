package model_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model"
)

// lossAndSlopes runs a recipe's objective on one batch of counts, from random weights.
func lossAndSlopes(t *testing.T, r model.Recipe) (run func(seed uint64) (float64, []kernel.Dense[float64]), weights []kernel.Dense[float64]) {
	source, _, err := batch.Prepare(Cells(9, 6, func(i, j int) float64 { return float64((i*j + i) % 4) }), data.Preparation{})
	OK(t, err)
	x := Must(Must(batch.NewSet[float64](t.Context(), source, 9, 1, nil)).At(0))
	network, loss := r.Objective(model.Scaling{})
	objective, named := flow.NewObjective(network.Encode, network.Decode, loss, 0), flow.Weights[float64]{}
	for i, spec := range Must(objective.Outline(9, 6, 3)).Weights {
		w := Random(Seeded(uint64(i)), spec.Rows, spec.Cols, 1)
		w.Scale(0.2, w)
		named[spec.Name] = kernel.FromGonum(w)
		weights = append(weights, named[spec.Name])
	}
	gradient := flow.NewGradient(objective, 6, 3, named)
	return func(seed uint64) (float64, []kernel.Dense[float64]) {
		gradient.Seed(seed)
		value, slopes, err := gradient.Run(x)
		OK(t, err)
		return value, slopes
	}, weights
}

func TestTheRelativesSlopesAreThoseOfTheirLosses(t *testing.T) {
	for _, layers := range [][]int{nil, {5}} {
		for _, r := range []model.Recipe{
			{Variational: true, Beta: 2}, {Variational: true, Loss: "poisson"}, {Noise: 0.7}, {Ordered: true, Tied: true},
		} {
			r.Layers = layers
			run, weights := lossAndSlopes(t, r)
			for k, w := range weights {
				_, slopes := run(1)
				want := mat.DenseCopyOf(kernel.ToGonum(slopes[k]))
				Same(t, r.Form().Relatives[0], want, Cells(w.Rows, w.Cols, func(i, j int) float64 {
					const step = 1e-6
					w.Row(i)[j] += step
					above, _ := run(1)
					w.Row(i)[j] -= 2 * step
					below, _ := run(1)
					w.Row(i)[j] += step
					return (above - below) / (2 * step)
				}), 1e-5)
			}
		}
	}
}

// A program's own squared error makes the linear network draw, as a deep one does.
func TestDrawsHaveTheExpectedLoss(t *testing.T) {
	for _, r := range []model.Recipe{{Noise: 2}, {Ordered: true}} {
		exact, _ := lossAndSlopes(t, r)
		r.LossFunc = r.Form().Loss.Graph
		drawn, _ := lossAndSlopes(t, r)
		want, _ := exact(0)
		var sum, squares float64
		for seed := range uint64(2000) {
			value, _ := drawn(seed)
			sum, squares = sum+value-want, squares+(value-want)*(value-want)
		}
		if squares == 0 || math.Abs(sum) > 4*math.Sqrt(squares) {
			t.Errorf("%s: the draws are off by %g", r.Form().Relatives, sum/2000)
		}
	}
}

func TestPoissonIsTheNegativeLogProbability(t *testing.T) {
	r := model.Recipe{Loss: "poisson"}
	counts, rates := []float64{0, 3, 1e6}, []float64{0.5, 2, 999000}
	want := Cells(1, 3, func(_, j int) float64 { return -distuv.Poisson{Lambda: rates[j]}.LogProb(counts[j]) })
	r.Form().Loss.Measure(counts, rates)
	Same(t, "nats", Vector(rates...), Vector(want.RawRowView(0)...), 1e-8)
}
