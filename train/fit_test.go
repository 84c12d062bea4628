package train_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/jieba"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func judge(t Tester, x mat.Matrix, rank int, settings *train.Settings) (*model.Autoencoder, *evaluate.Result) {
	t.Helper()
	network, err := train.Fit(context.Background(), x, rank, settings)
	OK(t, err)
	result, err := evaluate.Compare(context.Background(), x, network)
	OK(t, err)
	return network, result
}

func requireEquivalent(t Tester, network *model.Autoencoder, r *evaluate.Result) {
	t.Helper()
	if !r.Equivalent || !network.Training.Converged {
		t.Fatalf("after %d epochs (converged %v): error %g against %g, angle %g",
			network.Training.EpochsRun, network.Training.Converged, r.AutoencoderError, r.SVDError, r.MaxAngleDegrees)
	}
}

func TestNewtonReachesTheSVDOnRandomMatrices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := rapid.IntRange(2, 90).Draw(t, "rows"), rapid.IntRange(1, 90).Draw(t, "columns")
		x := Random(Rand(t), rows, columns, rapid.SampledFrom([]float64{0.01, 0.1, 1}).Draw(t, "density"))
		x.Set(0, 0, 1)
		s := train.Settings{BatchSize: rapid.IntRange(1, rows).Draw(t, "batch"), Seed: rapid.Uint64().Draw(t, "seed")}
		s.Center = rapid.Bool().Draw(t, "center")
		rank := rapid.IntRange(1, min(rows, columns)).Draw(t, "rank")
		network, result := judge(t, Stored(x, 0), rank, &s)
		requireEquivalent(t, network, result)

		if s.Center {
			x = Centred(x)
		}
		var output mat.Dense
		output.Product(x, network.Encoder, network.Decoder)
		tail := SingularValues(x)[rank:]
		Near(t, "error by gonum", SquaredDistance(x, &output), floats.Dot(tail, tail), 1e-8*result.SquaredNorm)
	})
}

// These are large enough to start in float32.
func TestNewtonReachesTheSVDOnHardSpectra(t *testing.T) {
	spectrum := func(f func(i float64) float64) []float64 {
		values := make([]float64, 150)
		for i := range values {
			values[i] = f(float64(i))
		}
		return values
	}
	slope := func(i float64) float64 { return 10 / (1 + i/10) }
	for name, values := range map[string][]float64{
		"flat":       spectrum(func(i float64) float64 { return 1 - i/1000 }),
		"all equal":  spectrum(func(float64) float64 { return 1 }),
		"steep":      spectrum(func(i float64) float64 { return math.Pow(0.4, i) }),
		"rank 5":     {5, 4, 3, 2, 1},
		"rank 20":    spectrum(slope)[:20],
		"one huge":   append([]float64{1e9}, spectrum(slope)...),
		"one large":  append([]float64{2e3}, spectrum(slope)...),
		"tiny noise": spectrum(func(i float64) float64 { return slope(i) * math.Pow(1e-5, min(1, math.Floor(i/16))) }),
		"near tie":   slices.Insert(spectrum(slope), 16, slope(15)*(1-1e-5)),
	} {
		t.Run(name, func(t *testing.T) {
			x := WithSpectrum(Seeded(1), 900, 200, values)
			for _, size := range []int{0, 40} {
				network, result := judge(t, x, 16, &train.Settings{BatchSize: size})
				requireEquivalent(t, network, result)
			}
		})
	}
}

func TestNewtonOnJieba(t *testing.T) {
	m, _, err := jieba.Read(nil)
	OK(t, err)
	for _, c := range []struct {
		rank, batch int
		weighting   data.Weighting
	}{{8, 0, data.Raw}, {32, 0, data.Raw}, {100, 0, data.Raw}, {8, 0, data.Log}, {32, 0, data.Log}, {100, 0, data.Log},
		{32, 16, data.Raw}, {32, 256, data.Raw}, {32, 4000, data.Raw}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			network, r := judge(t, m, c.rank, &train.Settings{BatchSize: c.batch, Weighting: c.weighting})
			requireEquivalent(t, network, r)
			Near(t, "excess", r.ExcessError, 0, 1e-8)
			Same(t, "singular values", Vector(r.LearnedSingularValues...), Vector(r.SingularValues...), 1e-6)
			if c.rank == 32 && c.weighting == data.Raw {
				Near(t, "SVD's share of error", r.SVDError/r.SquaredNorm, 0.3743907, 5e-8)
			}
		})
	}
}

func TestTheToleranceIsKept(t *testing.T) {
	for seed := range uint64(4) {
		m := Counts(Seeded(seed), 3000, 2000, 30)
		for _, weighting := range []data.Weighting{data.Raw, data.TFIDF} {
			s := train.Settings{Seed: seed, Weighting: weighting, Center: seed%2 == 1}
			epochs := 0
			for _, s.Tolerance = range []float64{1e-3, 1e-6, 1e-13} {
				network, r := judge(t, m, 20, &s)
				if Near(t, "excess", r.ExcessError, 0, s.Tolerance); network.Training.EpochsRun <= epochs {
					t.Fatalf("a tolerance of %g took no more epochs than a looser one", s.Tolerance)
				}
				epochs = network.Training.EpochsRun
			}
		}
	}
}

func TestExtraUnitsCanBeLeftOut(t *testing.T) {
	x := WithSpectrum(Seeded(1), 300, 40, floats.LogSpan(make([]float64, 30), 10, 0.1))
	network, result := judge(t, x, 5, &train.Settings{ExtraUnits: train.NoExtraUnits})
	if requireEquivalent(t, network, result); network.Training.ExtraUnits != 0 {
		t.Fatalf("%d extra units", network.Training.ExtraUnits)
	}
}

func TestThreadCountChangesNoBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	m := Counts(Seeded(1), 3000, 1500, 40)
	for _, s := range []train.Settings{
		{Center: true}, {Method: train.SVD}, {Optimizer: train.Adam, Epochs: 2}, {Activation: model.ReLU, Epochs: 2},
		{Layers: []int{100}, Epochs: 1}, {Loss: train.Multinomial, Epochs: 1}, {Active: 3, Epochs: 2}, {Optimizer: train.Muon, Epochs: 1},
	} {
		fit := func() string { return saved(t, Must(train.Fit(t.Context(), m, 20, &s))) }
		runtime.GOMAXPROCS(1)
		want := fit()
		runtime.GOMAXPROCS(3)
		if fit() != want {
			t.Errorf("%+v: three threads give another model than one", s)
		}
		parallel.Model(16, func() {
			if fit() != want {
				t.Errorf("%+v: work that is cut for 16 threads gives another model", s)
			}
		})
	}
}

func TestDescentNearsTheSVDAndIsJudgedAsTrained(t *testing.T) {
	x := WithSpectrum(Seeded(1), 400, 30, floats.LogSpan(make([]float64, 12), 10, 1))
	for _, optimizer := range []model.Optimizer{train.Adam, train.SGD} {
		network, r := judge(t, x, 4, &train.Settings{Optimizer: optimizer, BatchSize: 40, Epochs: 300})
		Near(t, string(optimizer)+" excess", r.ExcessError, 0, 1e-3)
		if mat.EqualApprox(network.Encoder, network.Decoder.T(), 1e-6) {
			t.Fatal("the trained encoder was replaced by the decoder's projection")
		}
	}
	if _, r := judge(t, x, 4, &train.Settings{Optimizer: train.SGD, Epochs: 1}); r.Equivalent || r.ExcessError < 0.1 {
		t.Fatalf("one epoch of sgd: %+v", r)
	}
}

func TestReLU(t *testing.T) {
	m := Counts(Seeded(1), 300, 200, 6)
	for _, activation := range []model.Activation{model.ReLU, model.HiddenReLU} {
		network, r := judge(t, m, 8, &train.Settings{Activation: activation, BatchSize: 32})
		Near(t, "error", r.AutoencoderError, SquaredDistance(m, Must(network.Reconstruct(t.Context(), m))), 1e-7)
		if r.Equivalent || (activation == model.ReLU) != (r.ExcessError < 0) || r.ExcessError > 0.05 {
			t.Fatalf("%s: equivalent %v with excess %g", activation, r.Equivalent, r.ExcessError)
		}
		if activation == model.ReLU && !(r.AutoencoderError < 0.95*r.ClippedSVDError && r.ClippedSVDError < r.SVDError) {
			t.Fatalf("errors %g, %g, %g", r.AutoencoderError, r.ClippedSVDError, r.SVDError)
		}
	}
}

// Adam knows nothing of the closed form, so its reaching it checks the formula too.
func TestL2(t *testing.T) {
	x := WithSpectrum(Seeded(1), 200, 10, []float64{4, 3, 1, 0.5})
	const l2, optimum = 4, (8 - 16.0/16) + (8 - 16.0/9) + 1 + 0.25
	network, r := judge(t, x, 3, &train.Settings{L2: l2})
	requireEquivalent(t, network, r)
	Near(t, "objective", r.Penalized.Objective, optimum, 1e-6)
	Same(t, "singular values", Vector(network.SingularValues...), Vector(3, 3-4.0/3, 0), 1e-6)
	_, r = judge(t, x, 3, &train.Settings{L2: l2, Optimizer: train.Adam, BatchSize: 50, Epochs: 400})
	Near(t, "Adam's objective", r.Penalized.Objective, optimum, 1e-3)

	for _, optimizer := range train.Optimizers() {
		tied := Must(train.Fit(t.Context(), mat.NewDiagDense(3, []float64{4, 3, 1}), 2, &train.Settings{
			L2: l2, Optimizer: optimizer, Epochs: 1000, Tied: true,
		}))
		Same(t, "tied values by "+string(optimizer), Vector(tied.SingularValues...), Vector(3, 3-4.0/3), 1e-3)
	}
}

func TestEnergyChoosesTheLeastRank(t *testing.T) {
	x := WithSpectrum(Seeded(1), 120, 80, slices.Concat([]float64{math.Sqrt(50)}, slices.Repeat([]float64{1}, 50)))
	for energy, want := range map[float64]int{0.5: 1, 0.505: 2, 0.9: 41, 1: 51} {
		for _, method := range []model.Method{train.Autoencoder, train.SVD} {
			network := Must(train.FitEnergy(t.Context(), x, energy, &train.Settings{Method: method}))
			Near(t, "rank", float64(network.Rank()), float64(want), 0)
			Near(t, "error", network.Training.Error, float64(51-want), 1e-7)
		}
	}
}

func TestStreamingGivesTheSameError(t *testing.T) {
	m := Counts(Seeded(1), 3000, 400, 30)
	streamed := Stored(m, 80<<20)
	defer streamed.Close()
	s := &train.Settings{Weighting: data.PPMI, Center: true}
	network, result := judge(t, streamed, 10, s)
	requireEquivalent(t, network, result)
	Near(t, "error", network.Training.Error/Must(train.Fit(t.Context(), m, 10, s)).Training.Error, 1, 1e-9)
	_, err := train.Fit(t.Context(), streamed, 300, s)
	Fails(t, err, "needs Options.MemoryLimit", "MiB or more")
}

func TestAHighRankOnFewRowsTakesOneStepAnEpoch(t *testing.T) {
	x := Counts(Seeded(2), 600, 300, 10)
	for rank, batch := range map[int]int{20: 300, 210: 600} {
		network := Must(train.Fit(t.Context(), x, rank, &train.Settings{Epochs: 1}))
		Near(t, "batch size", float64(network.Training.BatchSize), float64(batch), 0)
	}
}
