package train_test

import (
	"runtime"
	"testing"

	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/train"
)

func liveBytes() float64 {
	var stats runtime.MemStats
	for range 3 { // finalizers and pools each hold memory for one more collection
		runtime.GC()
	}
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// A graph that stays takes 16 KiB or more.
func TestGraphsAreFreed(t *testing.T) {
	const calls, allowed = 300, 1 << 20
	x, before := wine(t), 0.0
	s := &train.Settings{Layers: []int{16}, Bias: true, Validation: new(0.2), Epochs: calls + 10, Tolerance: 1e-300}
	s.OnEpoch = func(p train.Progress) {
		switch p.Epoch {
		case 10:
			before = liveBytes()
		case calls:
			Near(t, "the growth in training", liveBytes()-before, 0, allowed)
		}
	}
	network := Must(train.Fit(t.Context(), x, 3, s))
	Near(t, "epochs", float64(network.Training.EpochsRun), calls+10, 0)

	row, before := Must(x.SelectRows([]int{0})), liveBytes()
	for range calls {
		Must(network.Encode(t.Context(), row))
	}
	Near(t, "the growth in encoding", liveBytes()-before, 0, allowed)
}
