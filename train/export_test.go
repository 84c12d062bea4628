package train_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/advancedclimatesystems/gonnx"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/advancedclimatesystems/gonnx/ops"
	"github.com/advancedclimatesystems/gonnx/ops/opset13"

	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train"
)

// rowSums is the one operator that these models need and the Go runtime lacks.
type rowSums struct{ ops.Operator }

func (rowSums) ValidateInputs(in []tensor.Tensor) ([]tensor.Tensor, error) { return in, nil }

func (rowSums) Apply(in []tensor.Tensor) ([]tensor.Tensor, error) {
	sums := Must(tensor.Sum(in[0], 1))
	return []tensor.Tensor{sums}, sums.Reshape(in[0].Shape()[0], 1)
}

func TestAnotherRuntimeRunsTheONNXFile(t *testing.T) {
	x := mat.DenseCopyOf(Counts(Seeded(1), 60, 12, 8))
	own := &graph.Network{
		Encode: func(g *graph.Graph) *gorgonia.Node {
			return gorgonia.Must(gorgonia.Tanh(gorgonia.Must(gorgonia.Mul(g.Batch(), g.Weights("in", g.Columns(), g.Rank())))))
		},
		Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
			return gorgonia.Must(gorgonia.Sub(g.Dense("out", codes, g.Columns()), g.Scale(2, g.Dense("less", codes, g.Columns()))))
		},
	}
	for name, s := range map[string]train.Settings{
		"PCA": {Center: true, Scale: true}, "deep": {Bias: true, Layers: []int{7}, Activation: model.Sigmoid, Tied: true},
		"variational": {Variational: true, Layers: []int{7}}, "own": {Network: own},
	} {
		s.Epochs = 10
		network := Must(train.Fit(t.Context(), x, 3, &s))
		var file bytes.Buffer
		OK(t, network.WriteONNX(&file))
		runtime := Must(gonnx.NewModelFromBytes(file.Bytes()))
		runtime.GetOperator = func(name string) (ops.Operator, error) {
			if name == "ReduceSum" {
				return rowSums{Must(opset13.GetOperator("Add"))}, nil
			}
			return opset13.GetOperator(name)
		}
		rows := tensor.New(tensor.WithShape(60, 12), tensor.WithBacking(kernel.Convert[float32](kernel.FromGonum(x)).Data[:60*12]))
		outputs := Must(runtime.Run(gonnx.Tensors{"rows": rows}))
		for output, want := range map[string]*mat.Dense{
			"codes": Must(network.Encode(t.Context(), x)), "reconstruction": Must(network.Reconstruct(t.Context(), x)),
		} {
			got := kernel.Shape(outputs[output].Data().([]float32), 60, outputs[output].Shape()[1])
			Same(t, name+" "+output, kernel.ToGonum(kernel.Convert[float64](got)), want, 1e-4)
		}
	}
}

func TestWhatONNXCannotHoldIsRefused(t *testing.T) {
	byHeight := &graph.Code{Graph: func(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node { return g.Scale(1/float64(g.Rows()), a) }}
	cubed := &graph.Code{Graph: func(_ *graph.Graph, a *gorgonia.Node) *gorgonia.Node { return gorgonia.Must(gorgonia.Cube(a)) }}
	for phrase, s := range map[string]train.Settings{
		"known cells": {Loss: train.Observed}, "NMF has an encoder": {Nonnegative: true}, "height": {Code: byHeight}, "no twin": {Code: cubed},
	} {
		s.Epochs = 2
		err := Must(train.Fit(t.Context(), Counts(Seeded(1), 60, 12, 8), 2, &s)).WriteONNX(io.Discard)
		if Fails(t, err, phrase); !errors.Is(err, model.ErrCannotSave) {
			t.Errorf("%v is of another kind", err)
		}
	}
}

func TestOnePercentOfNewGaussianRowsAreOdd(t *testing.T) {
	for _, shape := range [][3]int{{500, 30, 5}, {3000, 8, 2}, {1000, 100, 20}} {
		all := planted(7, shape[0]+10000, shape[1], shape[2])
		x, fresh := all.Slice(0, shape[0], 0, shape[1]), all.Slice(shape[0], shape[0]+10000, 0, shape[1])
		network := Must(train.Fit(t.Context(), x, shape[2], &train.Settings{Center: true}))
		OK(t, network.Calibrate(t.Context(), x))
		odd := 0.0
		for _, m := range Must(Must(model.Read(strings.NewReader(saved(t, network)))).Misfits(t.Context(), fresh)) {
			odd += Indicator(m.Odd) / 100
		}
		Near(t, "percent odd", odd, 1.25, 0.75)
	}
}

func TestTheScoreIsTheDistanceUnderProbabilisticPCA(t *testing.T) {
	x := standardWine(t)
	network := Must(train.Fit(t.Context(), x, 3, &train.Settings{Center: true}))
	OK(t, network.Calibrate(t.Context(), x))
	var covariance mat.SymDense
	noise, loadings := stat.Mean(eigenvalues(x)[3:], nil), Must(network.Loadings())
	shrunk := Cells(13, 3, func(j, unit int) float64 { return loadings.At(j, unit) * math.Sqrt(1-noise/eigenvalues(x)[unit]) })
	covariance.SymOuterK(1, shrunk)
	for j := range 13 {
		covariance.SetSym(j, j, covariance.At(j, j)+noise)
	}
	var factor mat.Cholesky
	factor.Factorize(&covariance)
	for i, m := range Must(network.Misfits(t.Context(), x)) {
		Near(t, "score", m.Score, math.Pow(stat.Mahalanobis(x.RowView(i), mat.NewVecDense(13, nil), &factor), 2), 1e-6)
	}
	codes := Must(network.Encode(t.Context(), x))
	Near(t, "loading", loadings.At(4, 1)/50, stat.Correlation(mat.Col(nil, 4, x), mat.Col(nil, 1, codes), nil), 1e-9)
}
