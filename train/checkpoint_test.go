package train_test

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// endsAfter is a context that ends once it has been asked so many times, which can be within an epoch.
type endsAfter struct {
	context.Context
	left *atomic.Int64
}

func (c endsAfter) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func interrupted(t *testing.T, m *data.Matrix, rank int, s train.Settings, after int64) (*model.Autoencoder, error) {
	ctx := endsAfter{t.Context(), &atomic.Int64{}}
	ctx.left.Store(after)
	return train.Fit(ctx, m, rank, &s)
}

func saved(t *testing.T, network *model.Autoencoder) string {
	path := filepath.Join(t.TempDir(), "model")
	OK(t, network.Save(path))
	return string(Must(os.ReadFile(path)))
}

func TestAResumedRunEndsWithTheSameBytes(t *testing.T) {
	m := Counts(Seeded(1), 1500, 900, 30)
	for name, s := range map[string]train.Settings{
		"warm": {Init: Must(train.Fit(t.Context(), m, 10, nil))}, "sgd": {Optimizer: train.SGD, Epochs: 12},
		"widening": {}, "float32": {}, "float64": {Tolerance: 1e-12}, "adam": {Optimizer: train.Adam, Epochs: 12}, "relu": {Activation: model.ReLU, Epochs: 12},
	} {
		t.Run(name, func(t *testing.T) {
			m, rank := m, 20
			if s.BatchSize = 300; name == "widening" {
				m, rank = Stored(plateau(), 0), 8
			}
			want := saved(t, Must(train.Fit(t.Context(), m, rank, &s)))
			s.Checkpoint.Path = filepath.Join(t.TempDir(), "checkpoint")
			for breaks := 0; ; breaks++ {
				network, err := interrupted(t, m, rank, s, int64(29+2*breaks))
				_, missing := os.Stat(s.Checkpoint.Path)
				if s.Checkpoint.Resume = missing == nil; errors.Is(err, context.Canceled) && breaks < 50 {
					continue
				}
				if OK(t, err); missing != nil || saved(t, network) != want {
					t.Fatalf("after %d breaks the model differs", breaks)
				}
				return
			}
		})
	}
}

func TestACheckpointIsRefusedForOtherDataOrSettings(t *testing.T) {
	m := Counts(Seeded(1), 400, 90, 30)
	s := train.Settings{BatchSize: 50, Checkpoint: train.Checkpoint{Path: filepath.Join(t.TempDir(), "checkpoint")}}
	_, err := interrupted(t, m, 5, s, 30)
	Fails(t, err, "canceled")
	s.Checkpoint.Resume = true
	_, err = train.Fit(t.Context(), Counts(Seeded(2), 400, 90, 30), 5, &s)
	Fails(t, err, "other data")
	_, err = train.Fit(t.Context(), m, 6, &s)
	Fails(t, err, "other settings", "rank was 5")
}

// Every later release must resume from these files, each saved within an epoch of such a run.
func TestCheckpointsOfFormatVersion1(t *testing.T) {
	x := Rows(row{4, 1, 0, 0}, row{0, 3, 1, 0}, row{0, 0, 2, 1}, row{1, 0, 0, 1}, row{2, 2, 0, 0}, row{0, 1, 0, 1})
	tail := SingularValues(x)[2:]
	for _, optimizer := range []model.Optimizer{train.Newton, train.Adam} {
		fixture := filepath.Join("testdata", "v1-"+string(optimizer)+".checkpoint")
		s := train.Settings{Optimizer: optimizer, BatchSize: 2, ExtraUnits: 1, Checkpoint: train.Checkpoint{Path: fixture}}
		s.Checkpoint = train.Checkpoint{Path: File(t, "checkpoint", string(Must(os.ReadFile(fixture)))), Resume: true}
		first := 0
		s.OnEpoch = func(p train.Progress) { first = cmp.Or(first, p.Epoch) }
		network, err := train.Fit(t.Context(), Stored(x, 0), 2, &s)
		if OK(t, err); first < 2 {
			t.Fatalf("%s started again", optimizer)
		}
		Near(t, "error", network.Training.Error, tail[0]*tail[0]+tail[1]*tail[1], 1e-2)
	}
}

func TestARunOutlivesACheckpointThatCannotBeWritten(t *testing.T) {
	var notices []string
	s := train.Settings{
		Checkpoint: train.Checkpoint{Path: filepath.Join(t.TempDir(), "absent", "checkpoint"), Every: time.Nanosecond},
		OnNotice:   func(text string) { notices = append(notices, text) },
	}
	network, result := judge(t, Counts(Seeded(1), 400, 90, 30), 5, &s)
	if requireEquivalent(t, network, result); len(notices) != 1 || !strings.Contains(notices[0], "training goes on") {
		t.Fatalf("notices: %q", notices)
	}
}

// The file was saved from a streamed run whose batches the limit had shrunk, to a size that it does not record.
func TestAStreamedCheckpointOfFormatVersion1(t *testing.T) {
	m := Stored(Counts(Seeded(1), 700, 60, 30), 71<<20+500<<10)
	defer m.Close()
	path := File(t, "checkpoint", string(Must(os.ReadFile("testdata/v1-streamed.checkpoint"))))
	network, result := judge(t, m, 2, &train.Settings{ExtraUnits: 2, Checkpoint: train.Checkpoint{Path: path, Resume: true}})
	requireEquivalent(t, network, result)
	Near(t, "batch size", float64(network.Training.BatchSize), 215, 0)
}

// tapering has whole numbers, which are the same on every CPU, and sixteen columns far above the rest.
func tapering() *mat.Dense {
	rng := Seeded(1)
	return Cells(40, 32, func(_, j int) float64 { return float64((rng.IntN(19) - 9) * (40 - j) * (1 + 9*int(Indicator(j < 16)))) })
}

// The file was saved when the units of those columns had been frozen.
func TestACheckpointWithFrozenUnitsOfFormatVersion2(t *testing.T) {
	path, first := File(t, "checkpoint", string(Must(os.ReadFile("testdata/v2-frozen.checkpoint")))), 0
	network, result := judge(t, Stored(tapering(), 0), 18, &train.Settings{
		BatchSize: 20, ExtraUnits: 4, Checkpoint: train.Checkpoint{Path: path, Resume: true},
		OnEpoch: func(p train.Progress) { first = cmp.Or(first, p.Epoch) },
	})
	if requireEquivalent(t, network, result); first < 3 {
		t.Fatal("the run started again")
	}
}
