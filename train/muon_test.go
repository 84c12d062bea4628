package train_test

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Newton's code takes no part: the verdict is on the weights that gorgonia's gradients left.
func TestMuonReachesTheSVDInMiniBatches(t *testing.T) {
	spread := WithSpectrum(Seeded(1), 600, 60, floats.LogSpan(make([]float64, 40), 100, 1))
	for name, c := range map[string]struct {
		x mat.Matrix
		s train.Settings
	}{
		"counts": {Counts(Seeded(1), 900, 200, 20), train.Settings{}}, "spread": {spread, train.Settings{}},
		"centred": {Counts(Seeded(2), 900, 200, 20), train.Settings{Weighting: data.TFIDF, Center: true}},
		"tied":    {spread, train.Settings{Tied: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.s.Optimizer, c.s.BatchSize = train.Muon, 150
			network, result := judge(t, c.x, 6, &c.s)
			requireEquivalent(t, network, result)
			if c.s.Epochs = 2; !(Must(train.Fit(t.Context(), c.x, 6, &c.s)).Training.Error > 1.001*result.SVDError) {
				t.Error("two epochs are as good, so something else than descent found the optimum")
			}
		})
	}
}

func TestVarianceReductionTakesEveryRulePastTheBatchesNoise(t *testing.T) {
	gentle := WithSpectrum(Seeded(1), 400, 12, floats.Span(make([]float64, 12), 10, 4))
	for _, c := range []struct {
		x mat.Matrix
		s train.Settings
	}{
		{gentle, train.Settings{Optimizer: train.Adam, LearningRate: 0.01, Schedule: "constant"}},
		{gentle, train.Settings{Optimizer: train.SGD, Schedule: "constant"}},
		{Counts(Seeded(1), 400, 100, 10), train.Settings{Optimizer: train.Muon}}, // whose steps shrink only with the rate
	} {
		c.s.BatchSize, c.s.Epochs = 20, 80
		var excess [2]float64
		for i, reduced := range []bool{false, true} {
			c.s.VarianceReduction = &reduced
			_, r := judge(t, c.x, 3, &c.s)
			excess[i] = r.ExcessError
		}
		if excess[1] > excess[0]/5 {
			t.Errorf("%s: an excess of %g without it, and %g with it", c.s.Optimizer, excess[0], excess[1])
		}
	}
}
func TestMuonAndSnapshotsResumeAndSpread(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	x := Counts(Seeded(1), 300, 80, 20)
	for name, s := range map[string]train.Settings{
		"muon": {Optimizer: train.Muon}, "adam": {Optimizer: train.Adam, VarianceReduction: new(true), Schedule: "constant"},
		"deep muon": {Optimizer: train.Muon, VarianceReduction: new(true), Schedule: "constant", Bias: true, Layers: []int{100, 6}},
	} {
		s.BatchSize, s.Epochs = 100, 20
		runtime.GOMAXPROCS(1)
		alone := Must(train.Fit(t.Context(), x, 4, &s))
		runtime.GOMAXPROCS(3)
		Near(t, name+": error of three processes", fitTogether(t, x, 0, []int{1, 120}, 4, s).Training.Error/alone.Training.Error, 1, 0.15)
		if saved(t, withBreaks(t, x, 4, &s)) != saved(t, alone) {
			t.Errorf("%s: the resumed model differs", name)
		}
	}
}

func TestAdviceNamesTheObstacle(t *testing.T) {
	x := WithSpectrum(Seeded(1), 400, 12, floats.Span(make([]float64, 12), 10, 4))
	for phrase, s := range map[string]train.Settings{
		"too few epochs":    {Optimizer: train.Adam, Epochs: 5},
		"batches' noise":    {Optimizer: train.Adam, BatchSize: 20, Epochs: 60, Schedule: "constant"},
		"constant rate":     {Optimizer: train.Muon, Epochs: 200, Schedule: "constant"},
		"rate is too high":  {Optimizer: train.Muon, Epochs: 30, LearningRate: 0.5},
		"below the default": {Optimizer: train.SGD, Epochs: 30, LearningRate: 1e-5},
	} {
		s.ExactHistory = true
		if advice := Must(train.Fit(t.Context(), x, 3, &s)).Training.Advice; !strings.Contains(advice, phrase) {
			t.Errorf("want %q, got %q", phrase, advice)
		}
	}
}

func TestAdviceOnUnscaledColumnsWorksWhenFollowed(t *testing.T) {
	x, s := wine(t), train.Settings{Center: true, Optimizer: train.SGD}
	network, r := judge(t, x, 3, &s)
	if r.Equivalent || !strings.Contains(network.Training.Advice, "Settings.Scale") {
		t.Errorf("an excess of %g, and the advice %q", r.ExcessError, network.Training.Advice)
	}
	s.Scale = true
	_, scaled := judge(t, x, 3, &s)
	Near(t, "excess when scaled", scaled.ExcessError, 0, r.ExcessError/100)
	network, r = judge(t, x, 3, &train.Settings{Center: true, Optimizer: train.Muon})
	requireEquivalent(t, network, r)
}

// At a small constant rate from a small start, each mode grows along a sigmoid, the strongest first (Saxe and others, 2014).
func TestModesAreLearnedOneAfterAnother(t *testing.T) {
	values := []float64{8, 4, 2}
	history := Must(train.Fit(t.Context(), WithSpectrum(Seeded(1), 100, 20, values), 3, &train.Settings{
		Optimizer: train.SGD, InitScale: 1e-3, Momentum: new(0.0), LearningRate: 0.2, Epochs: 1500, ExactHistory: true, Schedule: "constant",
	})).Training.ValueHistory
	before := 0
	for k, value := range values {
		half := slices.IndexFunc(history, func(learned []float64) bool { return learned[k] > value/2 })
		if half < 2*before+1 {
			t.Fatalf("mode %d is half learned in epoch %d, and the one before in %d", k+1, half, before)
		}
		before = half
	}
	Same(t, "last values", Vector(history[len(history)-1]...), Vector(values...), 1e-2)
}

func TestDeepLayersStartAsTheLinearSolutionAndNeverEndAboveIt(t *testing.T) {
	x := offCentre()
	x.Apply(func(_, j int, v float64) float64 { return (v + 9) * math.Pow(10, float64(j%3)) }, x)
	for name, s := range map[string]train.Settings{
		"biases":   {Bias: true, Layers: []int{9, 6, 7}},
		"none":     {Layers: []int{6}},
		"tied":     {Bias: true, Tied: true, Layers: []int{9, 7}},
		"relu":     {Bias: true, Layers: []int{8}, Activation: model.ReLU},
		"from one": {Bias: true, Layers: []int{8}, Init: Must(train.Fit(t.Context(), x, 2, nil))},
	} {
		s.Epochs, s.Validation = 2, new(0.0)
		for _, s.LearningRate = range []float64{1e-12, 0.05} {
			_, r := judge(t, x, 3, &s)
			if r.ExcessError > 1e-5 || s.LearningRate < 1e-9 && r.ExcessError < -1e-5 {
				t.Errorf("%s, at a rate of %g: an excess of %g", name, s.LearningRate, r.ExcessError)
			}
		}
	}
	if _, r := judge(t, x, 3, &train.Settings{Layers: []int{6}, Start: "random", Epochs: 1}); r.ExcessError < 1 {
		t.Errorf("it does not start at random: an excess of %g", r.ExcessError)
	}
}

func TestASmallTableGetsEnoughSteps(t *testing.T) {
	network, r := judge(t, bumps(150, 12, 3), 2, &train.Settings{Bias: true, Layers: []int{16}})
	if network.Training.EpochsRun < 500 || r.ExcessError > -0.3 {
		t.Errorf("%d epochs leave an excess of %g", network.Training.EpochsRun, r.ExcessError)
	}
}
