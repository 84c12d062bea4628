package train_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/experiments/evaluate"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train"
)

// tanhNetwork is tanh(X C + b) D, with the last product in gorgonia's own op.
var tanhNetwork = &graph.Network{
	Encode: func(g *graph.Graph) *gorgonia.Node {
		return Must(gorgonia.Tanh(g.AddBias("bias", g.Project(g.Weights("encoder", g.Columns(), g.Rank())))))
	},
	Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
		return Must(gorgonia.Mul(codes, g.Weights("output", g.Rank(), g.Columns())))
	},
}

func stockSquares(g *graph.Graph, _, output *gorgonia.Node) *gorgonia.Node {
	return Must(gorgonia.Sum(Must(gorgonia.Square(Must(gorgonia.Sub(output, g.Batch()))))))
}

// still is a solver that moves nothing, so an epoch's loss is that of the weights it ends with.
type still struct{}

func (still) Step([]gorgonia.ValueGrad) error { return nil }

func TestTrainingEncodingAndJudgingAgreeWithTheDefinition(t *testing.T) {
	relu := func(v float64) float64 { return max(v, 0) }
	same := func(v float64) float64 { return v }
	for name, c := range map[string]struct {
		settings       train.Settings
		hidden, output func(float64) float64
	}{
		"linear": {train.Settings{}, same, same}, "relu": {train.Settings{Activation: model.ReLU}, same, relu},
		"hidden-relu": {train.Settings{Activation: model.HiddenReLU}, relu, same},
		"own":         {train.Settings{Network: tanhNetwork}, math.Tanh, same}, "own loss": {train.Settings{Network: tanhNetwork, LossFunc: stockSquares}, math.Tanh, same},
	} {
		for _, rank := range []int{1, 3} {
			t.Run(fmt.Sprint(name, rank), func(t *testing.T) {
				x, s := Random(Seeded(1), 41, 9, 0.3), c.settings
				s.BatchSize, s.Epochs = 10, 5 // the last batch has one row
				s.Init = Must(train.Fit(t.Context(), x, rank, &s))
				var trainingLoss float64
				s.Solver, s.Epochs, s.OnEpoch = still{}, 1, func(p train.Progress) { trainingLoss = p.Loss }
				network := Must(train.Fit(t.Context(), x, rank, &s))

				encoder, bias, decoder := network.Encoder, mat.NewDense(1, rank, nil), network.Decoder
				if encoder == nil {
					encoder, bias, decoder = network.Weights["encoder"], network.Weights["bias"], network.Weights["output"]
					Same(t, "the decoder that describes it", network.Decoder, decoder, 1e-9)
				}
				var codes, output mat.Dense
				codes.Mul(x, encoder)
				codes.Apply(func(_, j int, v float64) float64 { return c.hidden(v + bias.At(0, j)) }, &codes)
				output.Mul(&codes, decoder)
				Same(t, "singular values", Vector(network.SingularValues...), Vector(SingularValues(&output)[:rank]...), 1e-7)
				output.Apply(func(_, _ int, v float64) float64 { return c.output(v) }, &output)
				want := SquaredDistance(x, &output)

				Same(t, "codes", Must(network.Encode(t.Context(), x)), &codes, 1e-10)
				Same(t, "output", Must(network.Reconstruct(t.Context(), x)), &output, 1e-10)
				Near(t, "recorded error", network.Training.Error, want, 1e-9)
				Near(t, "judged error", Must(evaluate.Compare(t.Context(), x, network)).AutoencoderError, want, 1e-9)
				if trainingLoss *= 41; s.LossFunc == nil {
					trainingLoss *= network.Training.SquaredNorm / 41
				}
				Near(t, "training's loss", trainingLoss, want, 1e-5*want)
			})
		}
	}
}

func TestGorgoniasSolversNearTheSVD(t *testing.T) {
	x, rate := WithSpectrum(Seeded(1), 64, 10, []float64{5, 4, 1, 0.5}), gorgonia.WithLearnRate
	for _, solver := range []gorgonia.Solver{
		gorgonia.NewVanillaSolver(rate(0.01)), gorgonia.NewMomentum(rate(0.002)), gorgonia.NewAdamSolver(rate(0.01)),
		gorgonia.NewRMSPropSolver(rate(0.003)),
	} {
		_, result := judge(t, x, 2, &train.Settings{Solver: solver, BatchSize: 32, Epochs: 300})
		if result.ExcessError > 0.02 {
			t.Errorf("%T ends at an excess of %g", solver, result.ExcessError)
		}
	}
	_, err := train.Fit(t.Context(), x, 2, &train.Settings{Solver: gorgonia.NewVanillaSolver(rate(100)), LossFunc: stockSquares})
	if diverged, ok := errors.AsType[*train.DivergedError](err); !ok || diverged.Training.Stop != model.Diverged {
		t.Errorf("a huge rate gave %v", err)
	}
}

func TestASolversStateIsRefusedByACheckpointAndNotByAModel(t *testing.T) {
	x, s := Random(Seeded(1), 20, 5, 1), &train.Settings{Solver: still{}, LossFunc: stockSquares, Epochs: 1}
	loaded := Must(model.Read(strings.NewReader(saved(t, Must(train.Fit(t.Context(), x, 2, s))))))
	if loaded.Training.Loss != "custom" || loaded.Training.Optimizer != "custom" {
		t.Errorf("the model does not record its parts: %+v", loaded.Training)
	}
	if _, err := loaded.Loss(t.Context(), x); !errors.Is(err, model.ErrNeedsDefinition) {
		t.Errorf("measuring a loss that was not given again gave %v", err)
	}
	s.Checkpoint.Path = filepath.Join(t.TempDir(), "checkpoint")
	if _, err := train.Fit(t.Context(), x, 2, s); !errors.Is(err, model.ErrCannotSave) {
		t.Errorf("got %v", err)
	}
}

func TestAFaultyDefinitionIsAnError(t *testing.T) {
	type node = *gorgonia.Node
	for phrase, decode := range map[string]func(g *graph.Graph, codes node) node{
		"5 columns":            func(_ *graph.Graph, codes node) node { return codes },
		"cannot be multiplied": func(g *graph.Graph, codes node) node { return g.Mul(codes, g.Weights("w", 7, 5)) },
		"two shapes":           func(g *graph.Graph, codes node) node { return g.Mul(codes, g.Weights("encoder", 2, 5)) },
		"only the codes":       func(g *graph.Graph, _ node) node { return g.Batch() },
		"my own":               func(*graph.Graph, node) node { panic("my own") },
	} {
		_, err := train.Fit(t.Context(), Random(Seeded(1), 20, 5, 1), 2, &train.Settings{Network: &graph.Network{Encode: tanhNetwork.Encode, Decode: decode}})
		if Fails(t, err, phrase); !errors.Is(err, train.ErrSettings) {
			t.Errorf("%v is not of its kind", err)
		}
	}
}

func TestAMonitorGetsTheNetworkThatItStopsAtOrKeeps(t *testing.T) {
	x := Counts(Seeded(1), 600, 300, 10)
	for _, s := range []train.Settings{{}, {Optimizer: train.Adam}, {Activation: model.ReLU}, {Network: tanhNetwork}} {
		for _, keep := range []int{2, 0} {
			seen := map[int]*model.Autoencoder{}
			s.Monitor = func(e *train.Epoch) error {
				if seen[e.Epoch] = Must(e.Network()); e.Epoch == keep {
					return e.Keep()
				}
				return map[int]error{4: train.ErrStop}[e.Epoch]
			}
			got, want := Must(train.Fit(t.Context(), x, 5, &s)), seen[cmp.Or(keep, 4)]
			Same(t, "decoder", got.Decoder, want.Decoder, 0)
			Near(t, "error", Must(got.SquaredError(t.Context(), x)), want.Training.Error, 1e-9*want.Training.Error)
			if got.Training.Stop != model.ByMonitor || got.Training.Converged || got.Training.EpochsRun != 4 || mat.Equal(seen[1].Decoder, seen[4].Decoder) {
				t.Errorf("the run ended as %+v", got.Training)
			}
		}
	}
	own := errors.New("enough")
	if _, err := train.Fit(t.Context(), x, 5, &train.Settings{Monitor: func(*train.Epoch) error { return own }}); !errors.Is(err, own) {
		t.Errorf("the monitor's error became %v", err)
	}
}

func TestHeldOutStoppingKeepsTheBestEpoch(t *testing.T) {
	x, heldOut := Counts(Seeded(1), 60, 200, 10), Counts(Seeded(2), 60, 200, 10)
	stop, errs := train.StopOnHeldOut(heldOut, 3), []float64{}
	network := Must(train.Fit(t.Context(), x, 20, &train.Settings{Optimizer: train.Adam, Epochs: 500, Monitor: func(e *train.Epoch) error {
		errs = append(errs, Must(Must(e.Network()).SquaredError(t.Context(), heldOut)))
		return stop(e)
	}}))
	Near(t, "held-out error", Must(network.SquaredError(t.Context(), heldOut)), slices.Min(errs), 0)
	Near(t, "epochs", float64(network.Training.EpochsRun), float64(slices.Index(errs, slices.Min(errs))+1+3), 0)
}

func TestAWeightedPenaltyShrinksTheOutput(t *testing.T) {
	x := WithSpectrum(Seeded(1), 40, 6, []float64{5, 1})
	summed := func(g *graph.Graph, codes, output *gorgonia.Node) *gorgonia.Node {
		return Must(gorgonia.Add(g.Scale(2, graph.SquaredError(g, codes, output)), g.Scale(2, g.Sum(Must(gorgonia.Square(output))))))
	}
	// 2 (y - x)² + 2 y² is least at y = x/2.
	Near(t, "singular value", Must(train.Fit(t.Context(), x, 1, &train.Settings{LossFunc: summed, Epochs: 300})).SingularValues[0], 2.5, 0.01)
}

func TestASolverThatPanicsIsRefused(t *testing.T) {
	for _, solver := range []gorgonia.Solver{gorgonia.NewAdamW(), gorgonia.NewBarzilaiBorweinSolver()} {
		_, err := train.Fit(t.Context(), Random(Seeded(1), 20, 5, 1), 2, &train.Settings{Solver: solver})
		if !errors.Is(err, train.ErrSettings) {
			t.Errorf("%T gave %v", solver, err)
		}
	}
}

// Sum gives a float64 in a float32 graph, so the stock ops on both sides of it need constants of their own.
func TestStockOpsMayFollowASum(t *testing.T) {
	type op = func(*gorgonia.Node) (*gorgonia.Node, error)
	x := WithSpectrum(Seeded(1), 40, 6, []float64{5, 1})
	for name, outer := range map[string]op{"sqrt": gorgonia.Sqrt, "log1p": gorgonia.Log1p, "square": gorgonia.Square, "cube": gorgonia.Cube} {
		loss := func(g *graph.Graph, _, output *gorgonia.Node) *gorgonia.Node {
			return Must(outer(g.Sum(Must(gorgonia.Square(Must(gorgonia.Sub(output, g.Batch())))))))
		}
		network, err := train.Fit(t.Context(), x, 1, &train.Settings{LossFunc: loss, Epochs: 1000, LearningRate: 0.1})
		OK(t, err)
		Near(t, name+": singular value", network.SingularValues[0], 5, 0.1)
	}
}

func TestAShapeErrorSpeaksOfTheRunsOwnBatch(t *testing.T) {
	loss := func(_ *graph.Graph, _, output *gorgonia.Node) *gorgonia.Node {
		return Must(gorgonia.LogSumExp(output, 1))
	}
	_, err := train.Fit(t.Context(), Random(Seeded(1), 37, 5, 1), 2, &train.Settings{LossFunc: loss})
	Fails(t, err, "a batch of 37 x 5", "(37, 5)")
}

func poisson(g *graph.Graph, _, output *gorgonia.Node) *gorgonia.Node {
	return Must(gorgonia.Sub(Must(gorgonia.Exp(output)), Must(gorgonia.HadamardProd(g.Batch(), output))))
}

// poissonCounts returns counts whose log rates have rank 10, and the Poisson loss of those rates.
func poissonCounts(rows int, spread float64) (counts *mat.Dense, loss float64) {
	rng, logs := Seeded(1), &mat.Dense{}
	logs.Mul(Random(rng, rows, 9, 1), Random(rng, 9, 60, 1))
	return Cells(rows, 60, func(i, j int) float64 {
		rate := math.Exp(1 + spread*logs.At(i, j))
		count := distuv.Poisson{Lambda: rate, Src: rng}.Rand()
		loss += rate - count*math.Log(rate)
		return count
	}), loss
}

func TestALossWithAnExponentialFitsLargeCounts(t *testing.T) {
	for _, spread := range []float64{0.16, 0.25, 0.36} { // counts up to about 30, 80 and 350
		x, truth := poissonCounts(500, spread)
		history := Must(train.Fit(t.Context(), x, 10, &train.Settings{LossFunc: poisson})).Training.History
		if last := history[len(history)-1]; last > 0.85*truth {
			t.Errorf("counts up to %g: the loss is %g, and that of the true rates %g", mat.Max(x), last, truth)
		}
	}
}

func TestNoRunEndsFarAboveItsStartInSilence(t *testing.T) {
	x, _ := poissonCounts(500, 0.25)
	for name, s := range map[string]train.Settings{
		"own loss": {LossFunc: poisson, LearningRate: 0.1}, "squared error": {Optimizer: train.Adam, LearningRate: 3, Epochs: 3},
		"solver": {Solver: gorgonia.NewAdamSolver(gorgonia.WithLearnRate(3)), Epochs: 3},
	} {
		_, err := train.Fit(t.Context(), x, 10, &s)
		if _, diverged := errors.AsType[*train.DivergedError](err); !diverged {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
