package model_test

import (
	"context"
	"math"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
)

// layer returns f(x w + bias).
func layer(x, w, bias mat.Matrix, f func(float64) float64) *mat.Dense {
	var out mat.Dense
	out.Mul(x, w)
	out.Apply(func(_, j int, v float64) float64 { return f(v + bias.At(0, j)) }, &out)
	return &out
}

func TestANetworkRunsItsWeightsAsTheFormulaDoes(t *testing.T) {
	relu, same := func(v float64) float64 { return max(0, v) }, func(v float64) float64 { return v }
	codes := map[model.Activation]func(float64) float64{model.Linear: same, model.HiddenReLU: relu, model.HiddenTanh: math.Tanh}
	rapid.Check(t, func(t *rapid.T) {
		rng, ctx := Rand(t), context.Background()
		activation := rapid.SampledFrom([]model.Activation{model.Linear, model.HiddenReLU, model.HiddenTanh}).Draw(t, "activation")
		w := map[string]*mat.Dense{
			"encoder": Random(rng, 7, 5, 1), "encoder.1": Random(rng, 5, 2, 1), "decoder.1": Random(rng, 5, 2, 1), "decoder": Random(rng, 7, 5, 1),
			"encoder.bias": Random(rng, 1, 5, 1), "encoder.1.bias": Random(rng, 1, 2, 1),
			"decoder.1.bias": Random(rng, 1, 5, 1), "decoder.bias": Random(rng, 1, 7, 1),
		}
		network := Must(model.New(model.Recipe{Activation: activation, Bias: true, Layers: []int{5}}, 7, 2, w))
		x := Random(rng, rapid.IntRange(1, 20).Draw(t, "rows"), 7, rapid.SampledFrom([]float64{0.2, 1}).Draw(t, "density"))

		want := layer(layer(x, w["encoder"], w["encoder.bias"], relu), w["encoder.1"], w["encoder.1.bias"], codes[activation])
		Same(t, "codes", Must(network.Encode(ctx, Stored(x, 0))), want, 1e-12)
		output := layer(layer(want, w["decoder.1"].T(), w["decoder.1.bias"], relu), w["decoder"].T(), w["decoder.bias"], same)
		Same(t, "output", Must(network.Reconstruct(ctx, x)), output, 1e-12)
		Same(t, "decoded", Must(network.Decode(ctx, want)), output, 1e-12)
	})
}

func TestEncodingOneRowCopiesNoWeights(t *testing.T) {
	const columns, rank = 40000, 64
	network := Must(model.New(model.Recipe{}, columns, rank, map[string]*mat.Dense{"encoder": mat.NewDense(columns, rank, nil)}))
	network.Transform.Mean = make([]float64, columns)
	for name, row := range map[string]mat.Matrix{"sparse": Counts(Seeded(1), 1, columns, 30), "dense": Stored(Random(Seeded(1), 1, columns, 1), 0)} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		Must(network.Encode(t.Context(), row))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 1e6 {
			t.Errorf("a %s row took %d bytes", name, allocated)
		}
	}
}
