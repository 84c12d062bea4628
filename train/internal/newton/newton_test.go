package newton

import (
	"bytes"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

const testRank, testTolerance = 50, 1e-7

var testValues = Cells(1, 150, func(_, j int) float64 { return math.Pow(float64(j+1), -0.4) }).RawRowView(0)

func newTestRun(t *testing.T, rows, columns int) *stage.Run {
	source, _, err := batch.Prepare(WithSpectrum(Seeded(1), rows, columns, testValues), data.Preparation{})
	OK(t, err)
	plan := stage.Plan{Rank: testRank}
	plan.ExtraUnits, plan.Tolerance, plan.Asked.BatchSize = 14, testTolerance, 40
	return &stage.Run{Source: source, Plan: plan}
}

// trainFrom runs to convergence, calls afterEpoch until it returns false, and checks the error against the planted values.
func trainFrom(t *testing.T, r *stage.Run, saved *safetensors.File, epoch int, afterEpoch func(n *optimizer[float32], epoch int) bool) *model.Autoencoder {
	n, watching := Must(open[float32](t.Context(), r, saved)).(*optimizer[float32]), afterEpoch != nil
	for ; ; epoch++ {
		for i := range n.Batches() {
			OK(t, n.Step(t.Context(), epoch, i))
		}
		if stop := Must(n.EndEpoch(t.Context(), epoch)).Stop; stop == model.Converged {
			break
		} else if stop != "" || epoch > 60 {
			t.Fatalf("%q after %d epochs", stop, epoch)
		}
		watching = watching && afterEpoch(n, epoch)
	}
	if watching {
		t.Fatal("the run ended before half of its units were frozen")
	}
	f, optimum := Must(n.Fitted(t.Context())), floats.Dot(testValues[testRank:], testValues[testRank:])
	Near(t, "error", f.Training.Error, optimum, testTolerance*optimum)
	return f
}

func TestFrozenUnitsKeepTheToleranceAndResume(t *testing.T) {
	for _, shape := range [][2]int{{160, 900}, {900, 160}} { // T'T is tracked for the first
		var file bytes.Buffer
		r, next, format := newTestRun(t, shape[0], shape[1]), 0, safetensors.Format{Kind: "test", Version: 1}
		want := trainFrom(t, r, nil, 0, func(n *optimizer[float32], epoch int) bool {
			if n.state.Frozen < testRank/2 {
				return true
			}
			f := safetensors.New(format)
			n.Save(f)
			OK(t, f.Write(&file))
			next = epoch + 1
			return false
		})
		if got := trainFrom(t, r, Must(safetensors.Read(&file, format)), next, nil); !mat.Equal(got.Decoder, want.Decoder) {
			t.Errorf("%v: the resumed run differs", shape)
		}
	}
}

func TestUnitsFrozenTooSoonAreThawed(t *testing.T) {
	trainFrom(t, newTestRun(t, 400, 300), nil, 0, func(n *optimizer[float32], epoch int) bool {
		if epoch == 1 {
			OK(t, n.freezeUpTo(t.Context(), 48, n.estimator().weights()))
		}
		if epoch == 2 && (n.state.Frozen > 0 || !n.state.Thawed) {
			t.Fatalf("%d units are still frozen", n.state.Frozen)
		}
		return epoch < 2
	})
}
