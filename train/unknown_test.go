package train_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func table(t *testing.T, name string) *data.Matrix {
	m, _, err := format.Read("../data/format/testdata/tables/"+name+".csv", nil)
	OK(t, err)
	return m
}

func hideCells(x mat.Matrix, share float64) *mat.Dense {
	rng, holes := Seeded(7), mat.DenseCopyOf(x)
	holes.Apply(func(_, _ int, v float64) float64 {
		if rng.Float64() < share {
			return math.NaN()
		}
		return v
	}, holes)
	return holes
}

func TestNewRowsAreEncodedFromTheirKnownCells(t *testing.T) {
	for name, s := range map[string]train.Settings{
		"linear": {Center: true, Scale: true}, "uncentred": {}, "adam with biases": {Bias: true, Optimizer: train.Adam},
		"deep": {Scale: true, Bias: true, Layers: []int{16}, Epochs: 30}, "logarithms": {Weighting: data.Log, Center: true, Scale: true},
	} {
		fitted := Must(train.Fit(t.Context(), table(t, "whole"), 3, &s))
		network := Must(model.Load(File(t, "model", saved(t, fitted))))
		want := Must(network.Encode(t.Context(), table(t, "new-whole")))
		within := 0.45 * network.SingularValues[2] / math.Sqrt(120*1.732) // in the units of the scaled table's codes
		if !s.Scale {
			within *= 4 // whose columns weigh unequally
		}
		for file, tolerance := range map[string]float64{"new-holes": within, "new-narrow": within, "new-capitals": 0} {
			Same(t, name+": "+file, Must(network.Encode(t.Context(), table(t, file))), want, tolerance)
		}
	}
}

func TestEveryNetworkTrainsOnHolesAndScoresOnlyKnownCells(t *testing.T) {
	counts := hideCells(topics(1, 60), 0.1)
	for _, s := range []train.Settings{
		{}, {Method: train.SVD}, {Activation: model.ReLU, Epochs: 5}, {Active: 1, Epochs: 5}, {Layers: []int{6}, Epochs: 5},
		{Loss: train.Multinomial, Epochs: 5}, {Loss: train.Bernoulli, Weighting: data.Binary, Epochs: 5}, {Loss: train.Denoising},
	} {
		network, result := judge(t, counts, 3, &s)
		if network.Training.UnknownCells == 0 || math.IsNaN(result.AutoencoderError) {
			t.Errorf("%+v", result)
		}
		if s.Loss != "" {
			continue
		}
		if network.Form().Linear {
			requireEquivalent(t, network, result)
		}
		var misses mat.Dense
		misses.Sub(counts, Must(network.Reconstruct(t.Context(), counts)))
		misses.Apply(func(_, _ int, v float64) float64 { return map[bool]float64{false: v * v}[math.IsNaN(v)] }, &misses)
		Near(t, "error", Must(network.SquaredError(t.Context(), counts))/mat.Sum(&misses), 1, 1e-9)
	}
}

// Were a filled cell to help in predicting the cells that it came from, holes would seem to make that easier.
func TestHolesLeaveTheChosenRank(t *testing.T) {
	for _, rank := range []int{2, 6} {
		choice := Must(train.ChooseRank(t.Context(), hideCells(planted(1, 300, 30, rank), 0.3), &train.Settings{Center: true}))
		Near(t, "rank", float64(choice.Rank), float64(rank), 0)
		whole := Must(train.ChooseRank(t.Context(), planted(1, 300, 30, rank), &train.Settings{Center: true}))
		if left, least := choice.Errors[rank]/choice.Errors[0], whole.Errors[rank]/whole.Errors[0]; left < least {
			t.Errorf("with fewer cells to go by, it leaves %g and not %g", left, least)
		}
	}
}
