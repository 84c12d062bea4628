package train_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train"
)

// bumps are rows that lie on a curve, which no few straight axes follow: each has one bump, somewhere.
func bumps(rows, columns int, height float64) *mat.Dense {
	rng, centre := Seeded(1), 0.0
	return Cells(rows, columns, func(_, j int) float64 {
		if j == 0 {
			centre = rng.Float64() * float64(columns)
		}
		return height * math.Exp(-math.Pow((float64(j)-centre)/4, 2))
	})
}

func offCentre() *mat.Dense {
	x := WithSpectrum(Seeded(1), 600, 12, []float64{60, 45, 30, 12, 8, 5})
	x.Apply(func(_, j int, v float64) float64 { return v + float64(j%3) }, x)
	return x
}

func TestLinearNetworksReachTheRightSVD(t *testing.T) {
	x := offCentre()
	for name, s := range map[string]train.Settings{
		"biases":         {Bias: true},
		"tied":           {Tied: true},
		"biases by adam": {Bias: true, Optimizer: train.Adam},
		"tied by adam":   {Tied: true, Optimizer: train.Adam},
		"both, raw":      {Tied: true, Bias: true, Optimizer: train.Adam, RawWeights: true},
		"small start":    {Optimizer: train.SGD, InitScale: 0.1, Momentum: new(0.8)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			target := x
			if s.Bias {
				target = Centred(x)
			}
			if s.BatchSize = 50; s.Optimizer != "" {
				s.Epochs = 200
			}
			rest := SingularValues(target)[3:]
			optimum, network := floats.Dot(rest, rest), Must(train.Fit(t.Context(), x, 3, &s))
			Near(t, "error of the reconstruction", SquaredDistance(Must(network.Reconstruct(t.Context(), x)), x), optimum, 1e-3*optimum)
			Near(t, "the baseline", Must(evaluate.Compare(t.Context(), x, network)).SVDError, optimum, 1e-9*optimum)
		})
	}
}

func TestRawWeightsSpanTheSubspaceOnOtherAxes(t *testing.T) {
	x, s := offCentre(), train.Settings{Optimizer: train.Adam, BatchSize: 50, Epochs: 200}
	turned := Must(train.Fit(t.Context(), x, 3, &s))
	s.RawWeights = true
	raw := Must(train.Fit(t.Context(), x, 3, &s))
	Same(t, "output", Must(raw.Reconstruct(t.Context(), x)), Must(turned.Reconstruct(t.Context(), x)), 1e-9)
	result, ordered := Must(evaluate.Compare(t.Context(), x, raw)), Must(evaluate.Compare(t.Context(), x, turned))
	if result.MaxAngleDegrees > 1 || result.AxisDistance < 1000*ordered.AxisDistance {
		t.Errorf("an angle of %g°, and axes %g apart", result.MaxAngleDegrees, result.AxisDistance)
	}
}

func TestNonlinearNetworksTrainWithNoRateAtAnyScale(t *testing.T) {
	for name, c := range map[string]struct {
		activation model.Activation
		layers     []int
		most       float64 // of PCA's error
	}{
		"deep": {model.Linear, []int{32}, 0.3}, "deep sigmoid": {model.Sigmoid, []int{32, 16}, 0.3}, "sigmoid": {model.Sigmoid, nil, 0.5},
		"tanh codes": {model.HiddenTanh, nil, 1.1}, "sigmoid codes": {model.HiddenSigmoid, nil, 1.1},
	} {
		for _, height := range []float64{1e-3, 255} {
			t.Run(fmt.Sprint(name, height), func(t *testing.T) {
				t.Parallel()
				x := bumps(800, 40, height)
				network := Must(train.Fit(t.Context(), x, 2, &train.Settings{Activation: c.activation, BatchSize: 50, Bias: true, Layers: c.layers}))
				rest, got := SingularValues(Centred(x))[2:], SquaredDistance(Must(network.Reconstruct(t.Context(), x)), x)
				if Near(t, "recorded error", network.Training.Error, got, 1e-9*got); got > c.most*floats.Dot(rest, rest) {
					t.Errorf("it leaves %.3g of PCA's error", got/floats.Dot(rest, rest))
				}
			})
		}
	}
}

func deepSettings() train.Settings {
	return train.Settings{Activation: model.Sigmoid, Bias: true, Layers: []int{5, 3}, BatchSize: 16, Epochs: 8}
}

func TestANetworkIsSavedAndResumed(t *testing.T) {
	x := Stored(bumps(64, 12, 9), 0)
	for _, s := range []train.Settings{
		deepSettings(),
		{Activation: model.HiddenTanh, Tied: true, Layers: []int{4}, Optimizer: train.SGD, BatchSize: 16, Epochs: 8},
		{Tied: true, Bias: true, Optimizer: train.Adam, BatchSize: 16, Epochs: 8},
	} {
		whole := Must(train.Fit(t.Context(), x, 2, &s))
		loaded := Must(model.Read(strings.NewReader(saved(t, whole))))
		Same(t, "output", Must(loaded.Decode(t.Context(), Must(loaded.Encode(t.Context(), x)))), Must(whole.Reconstruct(t.Context(), x)), 1e-12)

		s.Checkpoint.Path = filepath.Join(t.TempDir(), "checkpoint")
		if _, err := interrupted(t, x, 2, s, 18); !errors.Is(err, context.Canceled) {
			t.Fatalf("the run was not broken: %v", err)
		}
		s.Checkpoint.Resume = true
		if saved(t, Must(train.Fit(t.Context(), x, 2, &s))) != saved(t, whole) {
			t.Errorf("%+v: the resumed model differs", s)
		}
	}
}

// The layers are worked out here as docs/model-files.md gives them.
func TestADeepModelOfFormatVersion2(t *testing.T) {
	m, _, err := format.Read("testdata/v2-deep.npy", nil) // a checkpoint knows its data to the bit, and CPUs differ in exp's
	if err != nil {
		t.Fatal(err)
	}
	x, network := mat.DenseCopyOf(m), Must(model.Load("testdata/v2-deep.safetensors"))
	a, scaling := mat.DenseCopyOf(x), network.Scaling
	a.Scale(1/scaling.Unit, a)
	for _, name := range []string{"encoder", "encoder.1", "encoder.2", "decoder.2", "decoder.1", "decoder"} {
		var w mat.Matrix = network.Weights[name]
		if strings.HasPrefix(name, "decoder") {
			w = w.T()
		}
		next := &mat.Dense{}
		next.Mul(a, w)
		next.Apply(func(_, j int, v float64) float64 {
			switch v += network.Weights[name+".bias"].At(0, j); name {
			case "encoder.2":
				return v
			case "decoder":
				return scaling.Unit * (scaling.Low + (scaling.High-scaling.Low)/(1+math.Exp(-v)))
			}
			return max(0, v)
		}, next)
		a = next
	}
	Same(t, "output", Must(network.Reconstruct(t.Context(), x)), a, 1e-12)

	s := deepSettings()
	s.Checkpoint = train.Checkpoint{Path: File(t, "checkpoint", string(Must(os.ReadFile("testdata/v2-deep.checkpoint")))), Resume: true}
	Same(t, "the resumed run's output", Must(Must(train.Fit(t.Context(), x, 2, &s)).Reconstruct(t.Context(), x)), a, 1e-3)
}

func TestScalingGivesTheCorrelationsComponents(t *testing.T) {
	x := Random(Seeded(1), 50, 5, 0.7)
	x.Apply(func(_, j int, v float64) float64 { return (v + 1) * math.Pow(100, float64(j)) }, x)
	var correlations mat.SymDense
	stat.CorrelationMatrix(&correlations, x, nil)
	shares := slices.Clone(SingularValues(&correlations))
	floats.Scale(1.0/5, shares)
	network := Must(train.Fit(t.Context(), x, 3, &train.Settings{Center: true, Scale: true}))
	Same(t, "shares of the variance", Vector(network.Explained()...), Vector(shares[:3]...), 1e-8)
}

// brightCurve has rows near a curve, far from the origin.
func brightCurve() *mat.Dense {
	return Cells(600, 24, func(i, j int) float64 { return 40 + 5*math.Sin(float64(i)/200*float64(1+j%4)+float64(j)) })
}

func TestDeepLayersWithBiasesLearnAsWellFarFromTheOrigin(t *testing.T) {
	s := &train.Settings{Bias: true, Layers: []int{32}, BatchSize: 50, Epochs: 40}
	network, result := judge(t, brightCurve(), 2, s)
	if result.AutoencoderError > result.SVDError/2 {
		t.Errorf("the error is %g, and PCA's %g", result.AutoencoderError, result.SVDError)
	}
	Near(t, "error of the reconstruction", SquaredDistance(brightCurve(), Must(network.Reconstruct(t.Context(), brightCurve())))/result.AutoencoderError, 1, 1e-9)
}

func TestANetworkThatLearnsNothingSaysSo(t *testing.T) {
	dead := &graph.Network{ // its ReLU is never above zero
		Encode: func(g *graph.Graph) *gorgonia.Node {
			return g.ReLU(g.Sigmoid(g.Project(g.Weights("in", g.Columns(), g.Rank())), -2, -1))
		},
		Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
			return g.MulTransposed(codes, g.Weights("out", g.Columns(), g.Rank()))
		},
	}
	for network, want := range map[*graph.Network]int{dead: 1, new(model.Recipe).Graph(model.Scaling{}): 0} {
		var notices []string
		Must(train.Fit(t.Context(), brightCurve(), 2, &train.Settings{Network: network, Epochs: 10, OnNotice: func(text string) { notices = append(notices, text) }}))
		if len(notices) != want || want > 0 && !strings.Contains(notices[0], "next to nothing") {
			t.Errorf("notices: %q", notices)
		}
	}
}
