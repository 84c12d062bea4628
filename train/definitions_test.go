package train_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train"
)

// noisy has a code wider than its input, behind dropout and with noise, and a constant matrix that doubles it.
var noisy = &graph.Network{
	Encode: func(g *graph.Graph) *gorgonia.Node {
		codes := g.Tanh(g.Mul(g.Dropout(g.Batch(), 0.2), g.Weights("encoder", g.Columns(), g.Rank())))
		if g.Training() {
			codes = Must(gorgonia.Add(codes, g.Scale(0.05, g.Noise(g.Rows(), g.Rank(), (*rand.Rand).NormFloat64))))
		}
		return g.Mul(codes, g.Matrix(mat.NewDiagDense(g.Rank(), slices.Repeat([]float64{2}, g.Rank()))))
	},
	Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
		return g.AddBias("decoder.bias", g.MulTransposed(codes, g.Weights("decoder", g.Columns(), g.Rank())))
	},
}

// crossEntropy feeds the encoder three times the row.
var crossEntropy = &graph.LossDefinition{
	Name: "cross-entropy",
	Graph: func(g *graph.Graph, _, logits *gorgonia.Node) *gorgonia.Node {
		return Must(gorgonia.Sub(Must(gorgonia.Log1p(Must(gorgonia.Exp(logits)))), Must(gorgonia.HadamardProd(g.Batch(), logits))))
	},
	Input: func(row []float64) { floats.Scale(3, row) },
	Link:  func(g *graph.Graph, logits *gorgonia.Node) *gorgonia.Node { return g.Sigmoid(logits, 0, 1) },
}

func bits(seed uint64, rows int) *mat.Dense {
	rng := Seeded(seed)
	return Cells(rows, 8, func(i, j int) float64 { return Indicator((i%3 == j%3) != (rng.Float64() < 0.05)) })
}

func TestOwnPartsPredictThroughTheLinkAndWithoutNoise(t *testing.T) {
	x := bits(1, 90)
	network := Must(train.Fit(t.Context(), x, 12, &train.Settings{Network: noisy, LossDefinition: crossEntropy, BatchSize: 20, Epochs: 30}))
	var codes, output mat.Dense
	codes.Mul(x, network.Weights["encoder"])
	codes.Apply(func(_, _ int, v float64) float64 { return 2 * math.Tanh(3*v) }, &codes)
	output.Mul(&codes, network.Weights["decoder"].T())
	loss := 0.0
	output.Apply(func(i, j int, v float64) float64 {
		p := 1 / (1 + math.Exp(-v-network.Weights["decoder.bias"].At(0, j)))
		loss -= math.Log(1 - math.Abs(x.At(i, j)-p))
		return p
	}, &output)
	Same(t, "codes", Must(network.Encode(t.Context(), x)), &codes, 1e-12)
	Same(t, "probabilities", Must(network.Reconstruct(t.Context(), x)), &output, 1e-12)
	Same(t, "decoded codes", Must(network.Decode(t.Context(), &codes)), &output, 1e-12)
	Near(t, "loss", Must(network.Loss(t.Context(), x)), loss, 1e-9)

	result := Must(evaluate.Compare(t.Context(), x, network))
	Near(t, "judged error", result.AutoencoderError, SquaredDistance(x, &output), 1e-9)
	Near(t, "judged loss", result.Loss.Autoencoder, loss/90, 1e-9)
	if result.AutoencoderError > 0.2*result.SquaredNorm {
		t.Errorf("it leaves %g of %g", result.AutoencoderError, result.SquaredNorm)
	}
}

func TestOwnPartsResumeToTheSameBytesOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	x := Stored(bits(1, 90), 0)
	s := train.Settings{Network: noisy, LossDefinition: crossEntropy, BatchSize: 20, Epochs: 30, Monitor: train.StopOnHeldOut(bits(2, 30), 4)}
	want := saved(t, Must(train.Fit(t.Context(), x, 12, &s)))
	runtime.GOMAXPROCS(3)
	if saved(t, withBreaks(t, x, 12, &s)) != want {
		t.Error("the resumed model differs")
	}
	_, err := train.Fit(t.Context(), x, 12, &train.Settings{Network: tanhNetwork, LossDefinition: crossEntropy, BatchSize: 20, Epochs: 30, Checkpoint: s.Checkpoint})
	if !errors.Is(err, train.ErrOtherRun) {
		t.Errorf("resuming with another network gave %v", err)
	}
}

// withBreaks interrupts a run again and again, and resumes it.
func withBreaks(t *testing.T, x *data.Matrix, rank int, s *train.Settings) *model.Autoencoder {
	t.Helper()
	s.Checkpoint = train.Checkpoint{Path: filepath.Join(t.TempDir(), "checkpoint")}
	for breaks := range 500 {
		network, err := interrupted(t, x, rank, *s, int64(21+2*breaks))
		if !errors.Is(err, context.Canceled) {
			OK(t, err)
			if !s.Checkpoint.Resume {
				t.Fatal("the run was never resumed")
			}
			return network
		}
		_, missing := os.Stat(s.Checkpoint.Path)
		s.Checkpoint.Resume = missing == nil
	}
	t.Fatal("the run never ended")
	return nil
}

func TestAFileAsksForTheDefinitionsThatItNeeds(t *testing.T) {
	x := bits(1, 30)
	for _, own := range []model.Definitions{{Network: noisy}, {Loss: crossEntropy}, {Network: noisy, Loss: crossEntropy}} {
		network := Must(train.Fit(t.Context(), x, 3, &train.Settings{Network: own.Network, LossDefinition: own.Loss, Epochs: 2}))
		file := saved(t, network)
		Same(t, "output", Must(Must(model.ReadWith(strings.NewReader(file), own)).Reconstruct(t.Context(), x)), Must(network.Reconstruct(t.Context(), x)), 0)
		if _, err := model.Read(strings.NewReader(file)); !errors.Is(err, model.ErrNeedsDefinition) {
			t.Errorf("without them, reading gave %v", err)
		}
		for _, wrong := range []model.Definitions{{Network: tanhNetwork, Loss: own.Loss}, {Network: own.Network, Loss: &graph.LossDefinition{Graph: poisson}}} {
			if _, err := model.ReadWith(strings.NewReader(file), wrong); !errors.Is(err, train.ErrSettings) {
				t.Errorf("with others, reading gave %v", err)
			}
		}
	}
}

func TestNoiseIsNewInEachStepAndDropoutKeepsTheMean(t *testing.T) {
	var losses []float64
	survivors := func(g *graph.Graph, _, output *gorgonia.Node) *gorgonia.Node {
		return Must(gorgonia.Add(g.Dropout(g.Batch(), 0.3), g.Scale(0, output)))
	}
	Must(train.Fit(t.Context(), Cells(200, 50, func(int, int) float64 { return 1 }), 1, &train.Settings{
		LossFunc: survivors, Epochs: 3, OnEpoch: func(p train.Progress) { losses = append(losses, p.Loss) },
	}))
	Same(t, "a row's sum", Vector(losses...), Vector(50, 50, 50), 0.03)
	if losses[0] == losses[1] || losses[1] == losses[2] {
		t.Errorf("the noise repeats: %v", losses)
	}
}

func TestHeldOutStoppingUsesTheRunsOwnLoss(t *testing.T) {
	counts, _ := poissonCounts(160, 0.25)
	x, heldOut := counts.Slice(0, 60, 0, 60), counts.Slice(60, 160, 0, 60)
	for _, s := range []train.Settings{{LossFunc: poisson, BatchSize: 20}, {Loss: train.Denoising}, {Loss: train.Observed}} {
		stop, losses := train.StopOnHeldOut(heldOut, 5), []float64{}
		s.Monitor = func(e *train.Epoch) error {
			losses = append(losses, plainLoss(t, Must(e.Network()), heldOut))
			return stop(e)
		}
		network := Must(train.Fit(t.Context(), x, 10, &s))
		least := slices.Min(losses)
		Same(t, string(network.Training.Loss)+" loss", Vector(plainLoss(t, network, heldOut), Must(network.Loss(t.Context(), heldOut))), Vector(least, least), 1e-9)
	}
}

// plainLoss works a network's loss out from its dense reconstruction.
func plainLoss(t *testing.T, network *model.Autoencoder, x mat.Matrix) (total float64) {
	output := Must(network.Reconstruct(t.Context(), x))
	output.Apply(func(i, j int, v float64) float64 {
		switch network.Training.Loss {
		case "custom":
			total += math.Exp(v) - x.At(i, j)*v
		case "denoising":
			total += math.Pow(v-x.At(i, j)*(1+mat.Dot(network.Encoder.RowView(j), network.Decoder.ColView(j))), 2)
		default:
			total += math.Pow(v-x.At(i, j), 2) * Indicator(!math.IsNaN(x.At(i, j)))
		}
		return v
	}, output)
	return total
}

func TestTheDenoisingLossOfSparseRowsIsThatOfDenseOnes(t *testing.T) {
	x := Counts(Seeded(1), 80, 90, 6)
	network := Must(train.Fit(t.Context(), x, 4, &train.Settings{Loss: train.Denoising}))
	Near(t, "loss", Must(network.Loss(t.Context(), x)), plainLoss(t, network, x), 1e-9)
}

func TestOnlyTheLinearNetworkIsBoundByTheMatrixsRank(t *testing.T) {
	x := bumps(60, 5, 3)
	for _, s := range []train.Settings{
		{Activation: model.HiddenReLU}, {Activation: model.ReLU}, {Activation: model.HiddenTanh}, {Bias: true, Layers: []int{16}},
	} {
		s.BatchSize = 20
		network, result := judge(t, x, 9, &s)
		loaded := Must(model.Read(strings.NewReader(saved(t, network))))
		Near(t, "error", SquaredDistance(x, Must(loaded.Reconstruct(t.Context(), x))), result.AutoencoderError, 1e-9)
		if _, units := Must(loaded.Encode(t.Context(), x)).Dims(); units != 9 || result.AutoencoderError > 0.1*result.SquaredNorm {
			t.Errorf("%s: %d units leave %g of %g", s.Activation, units, result.AutoencoderError, result.SquaredNorm)
		}
	}
	_, err := train.Fit(t.Context(), x, 9, &train.Settings{Optimizer: train.Adam})
	Fails(t, err, "largest allowed is 5")
}

func TestRefusalsFollowFromWhatAMethodNeedsAndTakes(t *testing.T) {
	for phrase, s := range map[string]train.Settings{
		"newton needs no learning rate; leave it out, or choose the optimizer adam": {LearningRate: 1},
		"adam needs no momentum; leave it out, or choose the optimizer":             {Optimizer: train.Adam, Momentum: new(0.5)},
		"the svd method needs no epochs":                                            {Method: train.SVD, Epochs: 3},
		"the svd method cannot train for this loss":                                 {Method: train.SVD, Loss: train.Denoising},
		"newton cannot train this network":                                          {Optimizer: train.Newton, Activation: model.HiddenTanh},
		"the denoising loss needs no biases":                                        {Loss: train.Denoising, Bias: true},
		"the observed loss cannot train this network":                               {Loss: train.Observed, Network: noisy},
		"with this network and loss, needs no extra units":                          {LossFunc: poisson, ExtraUnits: 2},
		"a gorgonia.Solver needs no optimizer":                                      {Solver: still{}, Optimizer: train.SGD},
		"cannot take a centred matrix":                                              {LossDefinition: crossEntropy, Center: true},
	} {
		Fails(t, train.Validate(nil, 0, &s), phrase)
	}
}
