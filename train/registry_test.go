package train

import (
	"context"
	"math"
	"path/filepath"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/loss"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/descent"
)

// The two parts here are all that a new built-in loss or optimiser takes.
func TestOneLineRegistersALossOrAnOptimizer(t *testing.T) {
	loss.BuiltIn["absolute"] = &loss.Loss{LossDefinition: graph.LossDefinition{Name: "absolute", Graph: func(g *graph.Graph, _, output *gorgonia.Node) *gorgonia.Node {
		return Must(gorgonia.Abs(Must(gorgonia.Sub(output, g.Batch()))))
	}}}
	optimizers["sign"] = descent.Rule{
		Name: "sign",
		Rate: func(int, bool) float64 { return 0.02 },
		Update: func(p descent.Schedule, weights, gradient kernel.Dense[float32], _ []kernel.Dense[float32]) {
			for i, slope := range gradient.Data {
				weights.Data[i] -= float32(math.Copysign(p.Rate, float64(slope)))
			}
		},
	}.Method()
	defer delete(loss.BuiltIn, "absolute")
	defer delete(optimizers, "sign")

	clean := Cells(50, 8, func(i, j int) float64 { return float64(1+i%3) * float64(1+j%2) })
	x := mat.DenseCopyOf(clean)
	x.Set(0, 0, 30)
	s := &Settings{Loss: "absolute", Optimizer: "sign", Epochs: 1000, Checkpoint: Checkpoint{Path: filepath.Join(t.TempDir(), "checkpoint"), Every: time.Hour}}
	ctx, interrupt := context.WithCancel(t.Context())
	s.OnEpoch = func(p Progress) {
		if p.Epoch == 500 {
			interrupt()
		}
	}
	_, err := Fit(ctx, x, 1, s)
	Fails(t, err, "canceled")
	epochs := 0
	s.Checkpoint.Resume, s.OnEpoch = true, func(Progress) { epochs++ }
	network := Must(Fit(t.Context(), x, 1, s))
	Near(t, "epochs after the checkpoint", float64(epochs), 500, 0)
	Near(t, "a direction that the outlier has not turned", network.Decoder.At(0, 1)/network.Decoder.At(0, 0), 2, 0.02)
	if network.Training.Loss != "absolute" || network.Training.Optimizer != "sign" {
		t.Errorf("the model records %+v", network.Training)
	}
}
