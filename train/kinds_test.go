package train_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	. "github.com/lowrank-go/lowrank/internal/testkit"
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
	for _, solver := range []evaluate.Solver{evaluate.Dense, evaluate.Krylov} {
		baseline := Must(evaluate.NewBaseline(t.Context(), m, data.Transform{}, kindRank, solver))
		result := Must(baseline.Compare(t.Context(), network))
		w.checkValues(t, string(solver), result.SingularValues, 1e-10)
		w.checkClaims(t, string(solver), Must(baseline.Network(kindRank, 0)), 1e-11)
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
