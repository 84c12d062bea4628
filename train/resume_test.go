package train_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train"
)

// wine has columns in very different units, so that gradient descent often does worse than its linear start.
func wine(t *testing.T) *data.Matrix {
	m, _, err := format.Read("../docs/examples/wine.csv", &format.Options{Drop: "cultivar"})
	OK(t, err)
	return m
}

// noisyNetwork adds noise to its codes in training, as a variational one does.
func noisyNetwork(deviation float64) *graph.Network {
	return &graph.Network{
		Encode: func(g *graph.Graph) *gorgonia.Node {
			codes := g.Project(g.Weights("encoder", g.Columns(), g.Rank()))
			if !g.Training() {
				return codes
			}
			noise := g.Noise(g.Rows(), g.Rank(), func(rng *rand.Rand) float64 { return deviation * rng.NormFloat64() })
			return gorgonia.Must(gorgonia.Add(codes, noise))
		},
		Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
			return g.MulTransposed(codes, g.Weights("decoder", g.Columns(), g.Rank()))
		},
	}
}

var resumedNetworks = map[string]train.Settings{
	"linear":      {},
	"biases":      {Bias: true},
	"tied":        {Tied: true},
	"relu":        {Activation: model.ReLU},
	"tanh":        {Activation: model.HiddenTanh},
	"deep":        {Layers: []int{8}},
	"deep, bias":  {Layers: []int{8}, Bias: true, Activation: model.Sigmoid},
	"narrow":      {Layers: []int{4}},
	"sparse":      {Active: 2},
	"multinomial": {Loss: train.Multinomial},
	"denoising":   {Loss: train.Denoising},
	"observed":    {Loss: train.Observed},
	"own":         {Network: noisyNetwork(0.1)},
}

// drawSettings adds to a network each further setting that it takes, or by chance not.
func drawSettings(t *rapid.T, s train.Settings, start *model.Autoencoder) train.Settings {
	s.Epochs, s.Seed = rapid.IntRange(2, 12).Draw(t, "epochs"), rapid.Uint64Range(0, 9).Draw(t, "seed")
	s.BatchSize = rapid.SampledFrom([]int{16, 60, 178}).Draw(t, "batch size")
	optimizer := rapid.SampledFrom(append(train.Optimizers(), "", "")).Draw(t, "optimizer")
	changes := map[string]func(*train.Settings){
		"a high rate": func(s *train.Settings) { s.LearningRate = 0.05 },
		"warm start":  func(s *train.Settings) { s.Init = start },
		"dropout":     func(s *train.Settings) { s.Dropout = new(0.2) },
		"snapshots":   func(s *train.Settings) { s.VarianceReduction = new(true) },
		"penalty":     func(s *train.Settings) { s.L2 = 0.5 },
		"holdout":     func(s *train.Settings) { s.Validation = new(0.2) },
	}
	try := func(change func(*train.Settings)) {
		changed := s
		if change(&changed); train.Validate(nil, 0, &changed) == nil {
			s = changed
		}
	}
	try(func(s *train.Settings) { s.Optimizer = optimizer })
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if rapid.IntRange(0, 2).Draw(t, name) == 0 {
			try(changes[name])
		}
	}
	return s
}

// ending is a run's model as it is saved, or its error.
func ending(t *testing.T, network *model.Autoencoder, err error) string {
	if err != nil {
		return err.Error()
	}
	return saved(t, network)
}

func TestEveryRunResumesToTheSameBytes(t *testing.T) {
	x := wine(t)
	starts := map[string]*model.Autoencoder{}
	for name, s := range resumedNetworks {
		s.Epochs = 20
		starts[name] = Must(train.Fit(t.Context(), x, 3, &s))
	}
	rapid.Check(t, func(r *rapid.T) {
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(resumedNetworks))).Draw(r, "network")
		s := drawSettings(r, resumedNetworks[name], starts[name])
		network, err := train.Fit(t.Context(), x, 3, &s)
		want := ending(t, network, err)

		// The first break is after an epoch, and the second anywhere.
		s.Checkpoint.Path = filepath.Join(t.TempDir(), "checkpoint")
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		last := rapid.IntRange(1, s.Epochs-1).Draw(r, "last epoch")
		first := s
		first.OnEpoch = func(p train.Progress) {
			if p.Epoch >= last {
				stop()
			}
		}
		network, err = train.Fit(ctx, x, 3, &first)
		for _, after := range []int64{rapid.Int64Range(1, 40).Draw(r, "checks"), 1 << 40} {
			if errors.Is(err, context.Canceled) {
				_, missing := os.Stat(s.Checkpoint.Path)
				s.Checkpoint.Resume = missing == nil
				network, err = interrupted(t, x, 3, s, after)
			}
		}
		if ending(t, network, err) != want {
			r.Fatalf("the resumed run differs, and its error is %v", err)
		}
	})
}

func TestAResumedRunStillFallsBackToItsLinearStart(t *testing.T) {
	x := wine(t)
	s := train.Settings{Layers: []int{16}, Validation: new(0.0), LearningRate: 0.05, Epochs: 100}
	tail := mat.NewVecDense(10, SingularValues(mat.DenseCopyOf(x))[3:])
	Near(t, "error", withBreaks(t, x, 3, &s).Training.Error, mat.Dot(tail, tail), 0.01)
}

func TestDropoutIsJudgedByItsOwnLoss(t *testing.T) {
	s := &train.Settings{Layers: []int{16}, Validation: new(0.0), Dropout: new(0.2), Epochs: 200}
	x := wine(t)
	u := Must(train.Fit(t.Context(), x, 3, s)).Training.UnderDropout
	// The linear start passes on what dropout does to a cell: a variance of 0.2/0.8 of its square.
	Near(t, "the start's loss", u[0]/Must(train.Fit(t.Context(), x, 3, nil)).Training.SquaredNorm, 0.25, 0.1)
	if u[1] > u[0]/2 {
		t.Errorf("the loss went from %g to %g", u[0], u[1])
	}
}

func TestANetworkWithNoiseTrainsAtTheDefaultRate(t *testing.T) {
	x := WithSpectrum(Seeded(1), 200, 6, []float64{30, 20, 1})
	loss := func(g *graph.Graph, codes, output *gorgonia.Node) *gorgonia.Node {
		prior := g.Sum(gorgonia.Must(gorgonia.Square(codes)))
		return gorgonia.Must(gorgonia.Add(graph.SquaredError(g, codes, output), g.Scale(1e-3, prior)))
	}
	network := Must(train.Fit(t.Context(), x, 2, &train.Settings{Network: noisyNetwork(3), LossFunc: loss}))
	if left := network.Training.Error / network.Training.SquaredNorm; left > 0.1 {
		t.Errorf("it leaves %g of the norm", left)
	}
}

func TestTheAdviceAfterDivergingWorks(t *testing.T) {
	x := wine(t)
	s := &train.Settings{Optimizer: train.SGD, LearningRate: 1e6}
	_, err := train.Fit(t.Context(), x, 3, s)
	Fails(t, err, "diverged", "LearningRate=0.05")
	s.LearningRate = 0.05
	Must(train.Fit(t.Context(), x, 3, s))

	unbounded := func(g *graph.Graph, _, output *gorgonia.Node) *gorgonia.Node {
		return gorgonia.Must(gorgonia.Log(gorgonia.Must(gorgonia.Sqrt(g.Scale(0, output)))))
	}
	_, err = train.Fit(t.Context(), x, 3, &train.Settings{LossFunc: unbounded})
	Fails(t, err, "diverged")
}

func TestALinearNetworkConvergesWhateverIsHeldOut(t *testing.T) {
	x := Counts(Seeded(3), 400, 300, 4)
	network := Must(train.Fit(t.Context(), x, 8, &train.Settings{Validation: new(0.2)}))
	if h := network.Training.Validated; !network.Training.Converged || h.Epoch != network.Training.EpochsRun || !(h.Loss > 0) {
		t.Errorf("it ended as %s after %d epochs, and kept %+v", network.Training.Stop, network.Training.EpochsRun, h)
	}
}

func TestGradientDescentConvergesOnAnExactFit(t *testing.T) {
	for values, exact := range map[[3]float64]bool{{5, 2, 0}: true, {5, 2, 1e-6}: false} {
		x := WithSpectrum(Seeded(1), 30, 300, values[:]) // wide enough for float32
		if got := Must(train.Fit(t.Context(), x, 2, &train.Settings{Optimizer: train.Muon})).Training; got.Converged != exact {
			t.Error(fmt.Sprint(values, ": ", got.Stop, ". ", got.Advice))
		}
	}
}
