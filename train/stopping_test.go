package train_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func TestDescentConvergesOnlyWithinTheTolerance(t *testing.T) {
	x := WithSpectrum(Seeded(1), 400, 30, floats.LogSpan(make([]float64, 12), 10, 1))
	for want, s := range map[model.Stop]train.Settings{
		model.Converged:  {Optimizer: train.Adam, BatchSize: 40, Epochs: 300, Tolerance: 1e-2},
		model.Stalled:    {Optimizer: train.Adam, LearningRate: 1e-12},
		model.EpochLimit: {Optimizer: train.SGD, Epochs: 3, Tolerance: 1e-3},
	} {
		network, r := judge(t, x, 4, &s)
		if got := network.Training; got.Stop != want || got.Converged != (want == model.Converged) || got.Converged != (r.ExcessError <= got.Tolerance) {
			t.Errorf("want %s, got %s at an excess of %g", want, got.Stop, r.ExcessError)
		}
	}
}

func plateau() *mat.Dense {
	rng := Seeded(1)
	return Cells(4000, 100, func(i, j int) float64 { return 10*Indicator(i%30 == j) + 0.05*rng.NormFloat64() })
}

func TestNewtonWidensAmongNearlyEqualValues(t *testing.T) {
	network, result := judge(t, plateau(), 8, nil)
	if requireEquivalent(t, network, result); network.Training.EpochsRun > 12 || network.Training.ExtraUnits != 24 {
		t.Fatalf("%d epochs with %d extra units", network.Training.EpochsRun, network.Training.ExtraUnits)
	}
	fixed := Must(train.Fit(t.Context(), plateau(), 8, &train.Settings{ExtraUnits: 8, Epochs: 30})).Training
	if fixed.ExtraUnits != 8 || fixed.Converged || !strings.Contains(fixed.Advice, "ExtraUnits") {
		t.Fatalf("%+v", fixed)
	}
}

func TestAReLUNetworkEndsBelowItsStart(t *testing.T) {
	rng := Seeded(3)
	sizes := Cells(1200, 1, func(int, int) float64 { return math.Pow(rng.Float64(), -1/1.2) - 0.9 })
	x := Cells(1200, 300, func(i, j int) float64 {
		return distuv.Poisson{Lambda: sizes.At(i, 0) * 5 / float64(j+1), Src: rng}.Rand()
	})
	if _, r := judge(t, x, 16, &train.Settings{Activation: model.ReLU, Epochs: 40}); r.AutoencoderError > 0.9995*r.ClippedSVDError {
		t.Errorf("the error went from %g to %g", r.ClippedSVDError, r.AutoencoderError)
	}
	notices := 0
	_, r := judge(t, x, 16, &train.Settings{Activation: model.ReLU, Epochs: 3, LearningRate: 0.02, OnNotice: func(string) { notices++ }})
	Near(t, "error at too high a rate, over the start's", r.AutoencoderError/r.ClippedSVDError, 1, 1e-4)
	Near(t, "notices", float64(notices), 1, 0)
}

func TestVeryManyStepsAnEpochStillConverge(t *testing.T) {
	x := bumps(6000, 300, 255)
	network := Must(train.Fit(t.Context(), x, 6, &train.Settings{BatchSize: 12, Epochs: 25}))
	if result := Must(evaluate.Compare(t.Context(), x, network)); !network.Training.Converged || !result.Equivalent {
		t.Fatalf("%s after %d epochs, at an angle of %g°", network.Training.Stop, network.Training.EpochsRun, result.MaxAngleDegrees)
	}
}

func TestColumnsOfWidelyDifferentScalesEndEarly(t *testing.T) {
	rng := Seeded(1)
	x := Cells(300, 40, func(_, j int) float64 { return rng.NormFloat64() * math.Pow(10, 16*float64(j)/39-8) })
	if epochs := Must(train.Fit(t.Context(), x, 39, nil)).Training.EpochsRun; epochs > 100 {
		t.Errorf("%d epochs", epochs)
	}
}

func TestNewtonDoesNotWidenInNoise(t *testing.T) {
	rng, noise := Seeded(2), data.NewBuilder(0)
	for entry := range 60000 {
		noise.Add(entry/10, rng.IntN(4000), float64(2*rng.IntN(2)-1))
	}
	fitted := Must(train.Fit(t.Context(), Must(noise.Build(6000, 4000)), 8, &train.Settings{Tolerance: 1e-6}))
	if fitted.Training.ExtraUnits != 8 || !fitted.Training.Converged {
		t.Errorf("%d extra units, %s", fitted.Training.ExtraUnits, fitted.Training.Stop)
	}
}

func TestATallMatrixTakesAFewStepsAnEpoch(t *testing.T) {
	const rows = 140000
	x := Counts(Seeded(3), rows, 40, 3)
	fitted := Must(train.Fit(t.Context(), x, 2, nil))
	exact := Must(train.Fit(t.Context(), x, 2, &train.Settings{Method: train.SVD}))
	Near(t, "the error", fitted.Training.Error/exact.Training.Error, 1, 1e-9)
	if fitted.Training.BatchSize < rows/4 {
		t.Errorf("steps of %d rows", fitted.Training.BatchSize)
	}
}
