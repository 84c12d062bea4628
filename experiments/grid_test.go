package experiments

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/holdout"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func optimizers(names ...model.Optimizer) Axis {
	return Vary(func(s *train.Settings, name model.Optimizer) { s.Optimizer = name }, names...)
}

func TestAGridReportsEveryPoint(t *testing.T) {
	grid := Grid{
		Ranks: []int{2, 5}, Settings: train.Settings{Epochs: 40},
		Axes: []Axis{
			Vary(func(s *train.Settings, size int) { s.BatchSize = size }, 20, 200),
			optimizers(train.Newton, train.SGD),
			Vary(func(s *train.Settings, rate float64) { s.LearningRate = rate }, 0.01, 1e6),
		},
	}
	c := Must(grid.Run(t.Context(), Counts(Seeded(1), 200, 60, 15)))
	if want := "Linear runs equivalent to the SVD: 4 of 12. Runs that diverged: 4"; !strings.HasPrefix(c.Verdict(), want) {
		t.Fatal(c.Verdict())
	}
	for _, r := range c.Runs {
		beaten := slices.ContainsFunc(c.Runs, func(o Run) bool { return o.Equivalent && o.Rank == r.Rank && o.Seconds < r.Seconds })
		if r.Fastest != (r.Equivalent && !beaten) || r.Diverged() != (r.LearningRate == 1e6) || r.Diverged() && math.Abs(r.AutoencoderError/r.SquaredNorm-1) > 1e-12 {
			t.Errorf("%+v", r)
		}
		if !r.Diverged() {
			Near(t, "last of the history", r.History[r.EpochsRun-1], r.AutoencoderError, 1e-9*r.SquaredNorm)
		}
	}
}

func TestAnInterruptedGridKeepsItsFinishedRuns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	grid := Grid{Ranks: []int{1, 2, 3}, OnEpoch: func(run, _ int, _ train.Progress) {
		if run == 2 {
			cancel()
		}
	}}
	c, err := grid.Run(ctx, Counts(Seeded(1), 100, 60, 15))
	if Fails(t, err, "canceled"); len(c.Runs) != 2 {
		t.Fatalf("%d runs", len(c.Runs))
	}
}

func TestHeldOutRowsTakeNoPartInFitting(t *testing.T) {
	m := Counts(Seeded(1), 100, 80, 15)
	settings := train.Settings{Weighting: data.TFIDF, Center: true}
	r := Must((&Grid{Ranks: []int{30}, Holdout: 0.2, Settings: settings}).Run(t.Context(), m)).Runs[0]

	kept, heldOut, _, err := holdout.Rows(m, 0.2, 0)
	OK(t, err)
	settings.Method = train.SVD
	alone := Must(train.Fit(t.Context(), kept, 30, &settings))
	want := SquaredDistance(Must(alone.Transform.Prepare(heldOut, nil)).Weighted, Must(alone.Reconstruct(t.Context(), heldOut)))
	Same(t, "errors", Vector(r.SVDError, r.HeldOut.SVDError, r.HeldOut.AutoencoderError), Vector(alone.Training.Error, want, want), 1e-4)
	if r.HeldOut.Rows != 20 || want/r.HeldOut.SquaredNorm < 1.5*r.SVDError/r.SquaredNorm {
		t.Fatalf("overfitting does not show: %+v", r.HeldOut)
	}
}

func TestSeedsRepeatEachRunOfAGrid(t *testing.T) {
	grid := Grid{Ranks: []int{2}, Seeds: []uint64{4, 5}, Settings: train.Settings{Epochs: 3}}
	grid.Axes = []Axis{optimizers(train.Newton, train.Adam), Vary(func(s *train.Settings, scale float64) { s.InitScale = scale }, 0.1, 1)}
	m := Counts(Seeded(1), 100, 30, 8)
	runs := Must(grid.Run(t.Context(), m)).Runs
	if len(runs) != 6 { // newton has no random start to scale
		t.Fatalf("%d runs", len(runs))
	}
	for i, r := range runs {
		alone := train.Settings{Optimizer: r.Optimizer, InitScale: r.InitScale, Seed: grid.Seeds[i%2], Epochs: 3}
		Near(t, "error", r.AutoencoderError, Must(train.Fit(t.Context(), m, 2, &alone)).Training.Error, 1e-9*r.SquaredNorm)
		if r.Seed != alone.Seed || r.Group != i/2 || r.AutoencoderError == runs[i^1].AutoencoderError {
			t.Errorf("run %d: %+v", i, r)
		}
	}
}
