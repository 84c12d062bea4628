package train_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

type row = []float64

// everyWay fits x by both methods, stored dense, sparse and on disk, and requires equivalence.
func everyWay(t *testing.T, x *mat.Dense, rank int, settings train.Settings, check func(*testing.T, *model.Autoencoder, *evaluate.Result)) {
	t.Helper()
	for storage, m := range map[string]mat.Matrix{"dense": x, "sparse": Stored(x, 0), "disk": Stored(x, 1<<30)} {
		for _, s := range []train.Settings{settings, {Method: train.SVD, Weighting: settings.Weighting, Center: settings.Center, Scale: settings.Scale}} {
			t.Run(fmt.Sprint(storage, s.Method), func(t *testing.T) {
				network, err := train.Fit(t.Context(), m, rank, &s)
				OK(t, err)
				result, err := evaluate.Compare(t.Context(), m, network)
				if OK(t, err); !result.Equivalent || !network.Training.Converged {
					t.Fatalf("%+v\n%+v", result, network.Training)
				}
				check(t, network, result)
			})
		}
	}
}

func values(want ...float64) func(*testing.T, *model.Autoencoder, *evaluate.Result) {
	return func(t *testing.T, network *model.Autoencoder, _ *evaluate.Result) {
		Same(t, "singular values", Vector(network.SingularValues...), Vector(want...), 1e-6)
	}
}

func errorAndDirection(want float64, direction ...float64) func(*testing.T, *model.Autoencoder, *evaluate.Result) {
	return func(t *testing.T, network *model.Autoencoder, _ *evaluate.Result) {
		Near(t, "error", network.Training.Error, want, 1e-9)
		Same(t, "direction", network.Decoder.RowView(0).T(), Vector(direction...), 1e-6)
	}
}

func TestAnUnseenWordScoresOnlyBelowFullRank(t *testing.T) {
	x := Rows(row{1, 1, 1, 1, 0}, row{1, 1, 1, 1, 1})
	everyWay(t, x, 2, train.Settings{}, values(2.920810, 0.684742))
	for rank, want := range map[int]float64{1: 0.496139, 2: 0} {
		everyWay(t, x, rank, train.Settings{}, func(t *testing.T, network *model.Autoencoder, _ *evaluate.Result) {
			Near(t, "score", Must(network.Reconstruct(t.Context(), x)).At(0, 4), want, 1e-6)
		})
	}
}

func TestEverySeedFindsTheSubspace(t *testing.T) {
	for seed := range uint64(20) {
		everyWay(t, Rows(row{3, 0, 0}, row{0, 2, 0}, row{0, 0, 1}, row{0, 0, 0}), 2, train.Settings{Seed: seed},
			func(t *testing.T, _ *model.Autoencoder, r *evaluate.Result) {
				Near(t, "error", r.AutoencoderError, 1, 1e-12)
				Near(t, "angle", r.MaxAngleDegrees, 0, 1e-9)
			})
	}
}

func TestOrderAndSign(t *testing.T) {
	everyWay(t, Rows(row{0, 2, 0}, row{0, 0, 5}, row{1, 0, 0}), 2, train.Settings{}, values(5, 2))
	everyWay(t, Rows(row{3, -4}, row{-6, 8}), 1, train.Settings{}, errorAndDirection(0, -0.6, 0.8))
	everyWay(t, Rows(row{-6, 8}, row{3, -4}), 1, train.Settings{}, errorAndDirection(0, -0.6, 0.8))
}

func TestCentring(t *testing.T) {
	x := Rows(row{10, 1}, row{10, -1}, row{10, 1}, row{10, -1})
	everyWay(t, x, 1, train.Settings{}, errorAndDirection(4, 1, 0))
	everyWay(t, x, 1, train.Settings{Center: true}, errorAndDirection(0, 0, 1))
}

func TestARankAboveTheMatrixsOwn(t *testing.T) {
	x := Rows(row{1, 2}, row{2, 4}, row{3, 6})
	everyWay(t, x, 2, train.Settings{}, values(8.366600, 0))
	_, err := train.Fit(t.Context(), x, 3, nil)
	Fails(t, err, "largest allowed is 2")
}

func TestNothingToLearn(t *testing.T) {
	for phrase, x := range map[string]mat.Matrix{
		"all zeros": mat.NewDense(2, 2, nil), "no rows": &mat.Dense{}, "too large": Vector(1e200, 1), "too small": Vector(1e-200, 0),
		"no cell is known": Vector(math.NaN(), math.NaN()), "row 1, column 1 is infinite": Vector(math.Inf(1), 1),
	} {
		_, err := train.Fit(t.Context(), x, 1, nil)
		Fails(t, err, phrase)
	}
}

func TestTheShortLastBatchCounts(t *testing.T) {
	x := Rows(row{1, 0, 0}, row{0, 1, 0}, row{1, 0, 0}, row{0, 1, 0}, row{0, 0, 9})
	for seed := range uint64(10) {
		everyWay(t, x, 1, train.Settings{BatchSize: 2, Seed: seed}, errorAndDirection(4, 0, 0, 1))
	}
	everyWay(t, x, 2, train.Settings{BatchSize: 2}, func(t *testing.T, _ *model.Autoencoder, r *evaluate.Result) {
		if r.SubspaceUnique {
			t.Fatal("the tie was not reported")
		}
	})
}

func TestSpectraBeyondFloat32(t *testing.T) {
	for _, top := range []float64{1e6, 1e11} {
		everyWay(t, Rows(row{top, 0, 0}, row{0, 100, 100}, row{0, 100, 100}), 2, train.Settings{}, values(top, 200))
	}
	for _, scale := range []float64{1e-100, 1e100} {
		everyWay(t, Rows(row{3 * scale, 0}, row{0, scale}), 1, train.Settings{}, func(t *testing.T, _ *model.Autoencoder, r *evaluate.Result) {
			Near(t, "error", r.AutoencoderError/scale/scale, 1, 1e-9)
		})
	}
}

func TestAHugeMatrixWithThreeEntries(t *testing.T) {
	b := data.NewBuilder(0)
	b.Add(7, 49999, 3)
	b.Add(299999, 11, 2)
	b.Add(1000, 0, 1)
	m := Must(b.Build(300000, 50000))
	network := Must(train.Fit(t.Context(), m, 2, nil))
	result := Must(evaluate.Compare(t.Context(), m, network))
	Same(t, "learned and exact", Vector(append(network.SingularValues, result.SingularValues...)...), Vector(3, 2, 3, 2), 1e-9)
	Near(t, "error", network.Training.Error, 1, 1e-9)
	_, err := evaluate.NewBaseline(t.Context(), m, data.Transform{}, 2, "dense")
	Fails(t, err, "would need", "GiB")
}

func TestDivergenceIsAnError(t *testing.T) {
	for _, epochs := range []int{1, 100} {
		_, err := train.Fit(t.Context(), Counts(Seeded(1), 100, 50, 10), 4, &train.Settings{Optimizer: train.SGD, LearningRate: 1e6, Epochs: epochs})
		if _, ok := errors.AsType[*train.DivergedError](err); !ok {
			t.Fatalf("got %v", err)
		}
		Fails(t, err, "diverged", "Settings.LearningRate")
	}
}
