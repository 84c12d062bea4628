package train_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/processes"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// fitTogether trains in one process more than there are cuts, and checks that all end with the same bytes.
func fitTogether(t *testing.T, x mat.Matrix, memoryLimit int64, cuts []int, rank int, s train.Settings) *model.Autoencoder {
	t.Helper()
	networks := make([]*model.Autoencoder, len(cuts)+1)
	OK(t, errors.Join(Processes(len(networks), func(p *processes.Communicator) (err error) {
		own := Share(p, x, memoryLimit, cuts...)
		defer own.Close()
		networks[p.Index()], err = train.Fit(t.Context(), own, rank, &s)
		return err
	})...))
	for i, network := range networks {
		if saved(t, network) != saved(t, networks[0]) {
			t.Fatalf("process %d ends with another model than the first", i+1)
		}
	}
	return networks[0]
}

func TestProcessesReachTheSVDOnEveryKind(t *testing.T) {
	const rank = 8
	for _, kind := range Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			x := kind.Make(Seeded(3), 70, 50)
			rows, _ := x.Dims()
			for _, method := range []model.Method{train.Autoencoder, train.SVD} {
				alone := Must(train.Fit(t.Context(), Stored(x, 0), rank, &train.Settings{Method: method}))
				network := fitTogether(t, x, 0, []int{1, 1, rows / 4}, rank, train.Settings{Method: method})
				if !network.Training.Converged {
					t.Fatalf("%s: %s", method, network.Training.Stop)
				}
				values := SingularValues(x)
				for i, sigma := range network.SingularValues {
					Near(t, fmt.Sprint(method, " value ", i+1), sigma, values[i], 1e-5*values[i]+1e-13*values[0])
				}
				if want := alone.Training.Error; !math.IsNaN(want) {
					Near(t, "error", network.Training.Error, want, 1e-4*want)
				}
			}
		})
	}
}

func TestProcessesTrainAsOneDoes(t *testing.T) {
	counts := mat.DenseCopyOf(Counts(Seeded(1), 900, 300, 30))
	adam := train.Settings{Optimizer: train.Adam, BatchSize: 900, Epochs: 25} // one batch, so the steps are the same
	with := func(change func(s *train.Settings)) train.Settings {
		s := adam
		change(&s)
		return s
	}
	for name, c := range map[string]struct {
		train.Settings
		within float64
	}{
		"newton":    {train.Settings{}, 1e-9},
		"tfidf":     {train.Settings{Weighting: data.TFIDF, Center: true, Scale: true}, 1e-9},
		"ppmi":      {train.Settings{Weighting: data.PPMI, RowPower: 0.5, ColumnPower: 0.25, L2: 1e-4}, 1e-6},
		"warm":      {train.Settings{Init: Must(train.Fit(t.Context(), counts.Slice(0, 800, 0, 300), 20, nil))}, 1e-9},
		"gram":      {train.Settings{Method: train.SVD, Tolerance: 1e-9}, 1e-9},
		"denoising": {train.Settings{Loss: train.Denoising}, 1e-4},
		"adam":      {with(func(s *train.Settings) { s.L2 = 30 }), 1e-5},
		"sgd":       {with(func(s *train.Settings) { s.Optimizer, s.Tied = train.SGD, true }), 1e-5},
		"deep": {with(func(s *train.Settings) {
			s.Activation, s.Bias, s.Layers, s.ExactHistory = model.Sigmoid, true, []int{24}, true
			s.Validation = new(0.0) // for which each process would draw among its own rows
		}), 1e-3},
		"relu":    {with(func(s *train.Settings) { s.Activation = model.ReLU }), 1e-2},
		"batches": {with(func(s *train.Settings) { s.BatchSize, s.Epochs = 64, 30 }), 2e-2},
	} {
		t.Run(name, func(t *testing.T) {
			want := Must(train.Fit(t.Context(), counts, 20, &c.Settings))
			for limit, cuts := range map[int64][]int{0: {1, 1, 700}, 1 << 28: {0, 500}} {
				got := fitTogether(t, counts, limit, cuts, 20, c.Settings)
				Near(t, "squared norm", got.Training.SquaredNorm/want.Training.SquaredNorm, 1, 1e-13)
				Near(t, "error", got.Training.Error/want.Training.Error, 1, c.within)
				Near(t, "first singular value", got.SingularValues[0]/want.SingularValues[0], 1, 10*c.within)
				Near(t, "error as one process measures it", Must(got.SquaredError(t.Context(), counts))/got.Training.Error, 1, 1e-11)
				if c.ExactHistory {
					Near(t, "history", got.Training.History[3]/want.Training.History[3], 1, c.within)
				}
				if !slices.Equal(got.ColumnEntries, want.ColumnEntries) || got.Training.Converged != want.Training.Converged {
					t.Fatalf("the columns' entries differ, or it %s", got.Training.Stop)
				}
			}
		})
	}
}

func TestProcessesTakeSeveralBatchesInAStep(t *testing.T) {
	x := Counts(Seeded(1), 140_000, 24, 2)
	got, want := fitTogether(t, x, 0, []int{20_000}, 3, train.Settings{}), Must(train.Fit(t.Context(), x, 3, &train.Settings{Method: train.SVD}))
	if Near(t, "error", got.Training.Error/want.Training.Error, 1, 1e-9); got.Training.BatchSize <= 2<<14 {
		t.Fatalf("a step has %d rows", got.Training.BatchSize)
	}
}

func TestProcessesResumeToTheSameBytesWhenOneIsInterrupted(t *testing.T) {
	counts, cuts := mat.DenseCopyOf(Counts(Seeded(1), 900, 300, 30)), []int{30, 30}
	for name, s := range map[string]train.Settings{
		"newton": {BatchSize: 200}, "widening": {}, "adam": {Optimizer: train.Adam, Epochs: 12}, "denoising": {Loss: train.Denoising, Tolerance: 1e-5},
	} {
		t.Run(name, func(t *testing.T) {
			x, rank := mat.Matrix(counts), 20
			if name == "widening" {
				x, rank = plateau(), 8
			}
			want := saved(t, fitTogether(t, x, 0, cuts, rank, s))
			s.Checkpoint.Path = filepath.Join(t.TempDir(), "checkpoint")
			for breaks := range 50 {
				var network *model.Autoencoder
				err := Processes(3, func(p *processes.Communicator) error {
					ctx := endsAfter{t.Context(), &atomic.Int64{}}
					if ctx.left.Store(math.MaxInt64); p.Index() == 2 {
						ctx.left.Store(int64(9 + 2*breaks))
					}
					own, err := train.Fit(ctx, Share(p, x, 0, cuts...), rank, &s)
					if p.Leads() {
						network = own
					}
					return err
				})[0]
				_, missing := os.Stat(s.Checkpoint.Path)
				if s.Checkpoint.Resume = missing == nil; errors.Is(err, context.Canceled) {
					continue
				}
				if OK(t, err); missing != nil || saved(t, network) != want {
					t.Fatalf("after %d breaks the model differs", breaks)
				}
				return
			}
			t.Fatal("it never ended")
		})
	}
}

func TestAFaultEndsEveryProcess(t *testing.T) {
	x := mat.DenseCopyOf(Counts(Seeded(1), 400, 90, 30))
	requires := func(x mat.Matrix, memoryLimit int64, cuts []int, s train.Settings, phrases ...string) {
		t.Helper()
		for _, err := range Processes(len(cuts)+1, func(p *processes.Communicator) error {
			own := Share(p, x, memoryLimit, cuts...)
			defer own.Close()
			_, err := train.Fit(t.Context(), own, 50, &s)
			return err
		}) {
			Fails(t, err, phrases...)
		}
	}
	requires(x, 0, []int{1, 1}, train.Settings{Optimizer: train.SGD, LearningRate: 1e6}, "diverged")
	requires(x, 0, []int{100}, train.Settings{Loss: train.Observed}, "observed does not run on several processes")
	requires(Counts(Seeded(1), 30000, 90, 3), 76<<20, []int{10}, train.Settings{}, "process 2 of 2", "needs Options.MemoryLimit")

	s := train.Settings{Checkpoint: train.Checkpoint{Path: filepath.Join(t.TempDir(), "checkpoint"), Every: time.Nanosecond}}
	fitTogether(t, x, 0, []int{100}, 50, s)
	s.Checkpoint.Resume = true
	requires(x, 0, nil, s, "processes was 2 and is now 1")
	requires(x, 0, []int{101}, s, "other data")
	OK(t, os.Remove(s.Checkpoint.Path+".2"))
	requires(x, 0, []int{100}, s, "process 2 of 2", "checkpoint.2", "the file that it wrote")

	x.Set(399, 4, -1)
	requires(x, 0, []int{100}, train.Settings{Weighting: data.Log}, "process 2 of 2", "needs counts")
}

// The files were saved by two processes with 15 and 25 of the rows.
func TestACheckpointOfSeveralProcessesOfFormatVersion2(t *testing.T) {
	path := File(t, "checkpoint", string(Must(os.ReadFile("testdata/v2-processes.checkpoint"))))
	OK(t, os.WriteFile(path+".2", Must(os.ReadFile("testdata/v2-processes.checkpoint.2")), 0o600))
	var early atomic.Bool
	network := fitTogether(t, tapering(), 0, []int{15}, 4, train.Settings{
		BatchSize: 20, ExtraUnits: 2, Checkpoint: train.Checkpoint{Path: path, Resume: true},
		OnEpoch: func(p train.Progress) { early.Store(early.Load() || p.Epoch < 3) },
	})
	if requireEquivalent(t, network, Must(evaluate.Compare(t.Context(), tapering(), network))); early.Load() {
		t.Fatal("the run started again")
	}
}
