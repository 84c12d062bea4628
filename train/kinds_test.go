package train_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

const kindRank = 8

// truth is what Jacobi rotations say of a matrix.
type truth struct {
	x        *mat.Dense
	values   []float64
	optimum  float64
	rounding float64 // a length
}

func newTruth(x *mat.Dense) truth {
	values := SingularValues(x)
	return truth{x, values, floats.Dot(values[kindRank:], values[kindRank:]), 1e-14 * values[0]}
}

func (w truth) checkValues(t *testing.T, name string, got []float64, tolerance float64) {
	t.Helper()
	for i, sigma := range got {
		Near(t, fmt.Sprint(name, ", value ", i+1), sigma, w.values[i], tolerance*w.values[i]+min(w.rounding, 1e-4*w.values[i]+1e-12))
	}
}

// checkClaims holds a network's error, and any claim to have converged, against the truth.
func (w truth) checkClaims(t *testing.T, name string, network *model.Autoencoder, tolerance float64) {
	t.Helper()
	var codes, output mat.Dense
	codes.Mul(w.x, network.Encoder)
	output.Mul(&codes, network.Decoder)
	actual, slack := SquaredDistance(w.x, &output), w.rounding*(w.rounding+0.1*math.Sqrt(w.optimum))
	Near(t, name+", error", network.Training.Error, actual, 1e-8*actual+slack)
	if network.Training.Converged {
		Near(t, name+", converged error", actual, w.optimum, 10*tolerance*w.optimum+slack)
	}
}

// This is also what runs on other kernels, and under the race detector.
func TestEachOptimizerFitsASmallMatrix(t *testing.T) {
	x := WithSpectrum(Seeded(1), 96, 40, floats.LogSpan(make([]float64, 8), 10, 1))
	rest := SingularValues(x)[3:]
	all := []train.Settings{{Method: train.SVD}, {Method: train.SVD, Tolerance: 1e-9}}
	for _, optimizer := range train.Optimizers() {
		all = append(all, train.Settings{Optimizer: optimizer, BatchSize: 32})
	}
	for _, s := range all {
		network := Must(train.Fit(t.Context(), x, 3, &s))
		Near(t, fmt.Sprint(s.Method, s.Optimizer, " error"), SquaredDistance(x, Must(network.Reconstruct(t.Context(), x)))/floats.Dot(rest, rest), 1, 0.02)
	}
	counts := Counts(Seeded(1), 300, 200, 20) // large enough for float32
	Near(t, "sparse error", Must(train.Fit(t.Context(), counts, 20, &train.Settings{Tolerance: 1e-5})).Training.Error/
		Must(train.Fit(t.Context(), counts, 20, &train.Settings{Method: train.SVD, Tolerance: 1e-7})).Training.Error, 1, 1e-4)
}

func TestEveryKindOfMatrix(t *testing.T) {
	for number, kind := range Kinds {
		for _, shape := range [][2]int{{90, 60}, {140, 200}} {
			t.Run(fmt.Sprint(kind.Name, shape), func(t *testing.T) {
				t.Parallel()
				w := newTruth(kind.Make(Seeded(uint64(number)), shape[0], shape[1]))
				for _, m := range []*data.Matrix{Must(data.From(w.x)), Stored(w.x, 0), Stored(w.x, 1<<30)} {
					checkEverySolver(t, w, m)
					m.Close()
				}
			})
		}
	}
}

func checkEverySolver(t *testing.T, w truth, m *data.Matrix) {
	network := Must(train.Fit(t.Context(), m, kindRank, &train.Settings{BatchSize: 50}))
	w.checkClaims(t, "newton", network, 1e-10)
	w.checkValues(t, "newton", network.SingularValues, 1e-6)
	for _, solver := range []string{"dense", "krylov"} {
		baseline := Must(evaluate.NewBaseline(t.Context(), m, data.Transform{}, kindRank, solver))
		result := Must(baseline.Compare(t.Context(), network))
		w.checkValues(t, solver, result.SingularValues, 1e-10)
		w.checkClaims(t, solver, Must(baseline.Network(kindRank, 0)), 1e-11)
		requireEquivalent(t, network, result)
	}
	for name, s := range map[string]train.Settings{
		"svd to a tolerance": {Method: train.SVD, Tolerance: 1e-6}, "newton to a tolerance": {Tolerance: 1e-5},
		"no extra units": {ExtraUnits: train.NoExtraUnits, Tolerance: 1e-6, Epochs: 150},
		"adam":           {Optimizer: train.Adam, Tolerance: 1e-3, Epochs: 30, BatchSize: 50},
	} {
		w.checkClaims(t, name, Must(train.Fit(t.Context(), m, kindRank, &s)), s.Tolerance)
	}
}

// checkSteps takes the SVD of spectra that fall in a step, by that ratio, some places before the rank.
func checkSteps(t *testing.T, seed uint64, ratio float64) {
	t.Helper()
	span := func(n int, from, to float64) []float64 { return floats.Span(make([]float64, n), from, to) }
	diagonal := slices.Concat(slices.Repeat([]float64{1.3 * ratio}, 16), slices.Repeat([]float64{1.3}, 20), span(2364, 1, 1e-3))
	b := data.NewBuilder(0)
	for i, value := range diagonal {
		b.Add(i, i, value)
	}
	dense := slices.Concat(span(8, 3*ratio, ratio), span(81, 1, 0.5))
	for _, c := range []struct {
		x      mat.Matrix
		values []float64
	}{{Must(b.Build(len(diagonal), len(diagonal))), diagonal[:33]}, {WithSpectrum(Seeded(seed), 90, 89, dense), dense[:17]}} {
		for _, tolerance := range []float64{0, 1e-9} {
			network, err := train.Fit(t.Context(), c.x, len(c.values), &train.Settings{Method: train.SVD, Tolerance: tolerance, Seed: seed})
			if err != nil {
				t.Errorf("ratio %g, rank %d, tolerance %g: %v", ratio, len(c.values), tolerance, err)
				continue
			}
			Same(t, "singular values", Vector(network.SingularValues...), Vector(c.values...), 1e-9+1e3*tolerance+1e-15*ratio)
		}
	}
}

func TestAStepInTheSpectrumIsNoObstacle(t *testing.T) {
	for _, ratio := range []float64{1000, 3000 / 1.3} {
		checkSteps(t, 1, ratio)
	}
}

// checkTable trains a table at those ranks: as it is, centred, and standardised, in turn.
func checkTable(t *testing.T, x mat.Matrix, s train.Settings, ranks ...int) {
	t.Helper()
	for _, rank := range ranks {
		turn := (rank + int(s.Seed)) % 3
		s.Center, s.Scale = turn > 0, turn > 1
		if network, r := judge(t, x, rank, &s); !r.Equivalent || s.Optimizer == "" && !network.Training.Converged {
			t.Errorf("rank %d, batches of %d, seed %d: an excess of %g after %d epochs",
				rank, s.BatchSize, s.Seed, r.ExcessError, network.Training.EpochsRun)
		}
	}
}

func TestNewtonConvergesOnALongTableWithACliff(t *testing.T) {
	x := Tables[len(Tables)-1].Make(Seeded(7), 30000, 9)
	for seed := range uint64(3) {
		checkTable(t, x, train.Settings{Seed: seed + 1, Epochs: 40}, 6, 7, 8, 9)
	}
}
