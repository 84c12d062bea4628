package descent

import (
	"bytes"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

var testRows = WithSpectrum(Seeded(1), 40, 6, []float64{9, 7, 3, 2, 1, 1})

// opened returns an optimiser of rank 2 on four batches of testRows.
func opened(t *testing.T, rule *graph.Rule, recipe model.Recipe, saved *safetensors.File) *optimizer[float32] {
	source, _, err := batch.Prepare(testRows, data.Preparation{})
	OK(t, err)
	recipe.BatchSize, recipe.InitScale, recipe.LearningRate = 10, 1, 0.05
	plan := stage.Plan{Recipe: recipe, Asked: recipe, Rank: 2, Form: recipe.Form(), Trainer: By(rule)}
	d := Must(open(t.Context(), &optimizer[float32]{run: &stage.Run{Source: source, Plan: plan}, rule: rule}, saved)).(*optimizer[float32])
	t.Cleanup(d.Close)
	return d
}

func runEpochs(t *testing.T, d *optimizer[float32], from, to int) {
	for epoch := from; epoch < to; epoch++ {
		for i := range d.Batches() {
			OK(t, d.Step(t.Context(), epoch, i))
		}
		Must(d.EndEpoch(t.Context(), epoch))
	}
}

func TestDescentNearsThePlantedOptimumAndResumes(t *testing.T) {
	recipe := model.Recipe{Epochs: 200}
	d := opened(t, &Adam, recipe, nil)
	runEpochs(t, d, 0, 50)
	var file bytes.Buffer
	format := safetensors.Format{Kind: "test", Version: 1}
	f := safetensors.New(format)
	d.Save(f)
	OK(t, f.Write(&file))
	runEpochs(t, d, 50, 200)
	Near(t, "error", Must(d.Loss(t.Context())), 9+4+1+1, 0.02)

	resumed := opened(t, &Adam, recipe, Must(safetensors.Read(&file, format)))
	runEpochs(t, resumed, 50, 200)
	if !slices.Equal(resumed.weights.Data, d.weights.Data) {
		t.Error("the resumed run differs")
	}
}

// The rule never moves, so every batch stands at the snapshot, and the corrected gradient is that of the mean batch.
func TestVarianceReductionGivesEveryBatchTheMeanGradient(t *testing.T) {
	var steps []graph.Step
	var gradients []*mat.Dense
	watcher := &graph.Rule{Update: func(s graph.Step, _, gradient blas32.General, _ []blas32.General) {
		steps, gradients = append(steps, s), append(gradients, kernel.ToGonum(kernel.Convert[float64](dense(gradient))))
	}}
	d := opened(t, watcher, model.Recipe{Epochs: 1, Tied: true, VarianceReduction: new(true)}, nil)
	runEpochs(t, d, 0, 1)

	// With R = X W W' - X, the gradient of |R|² is 2 (X'R + R'X) W.
	w := kernel.ToGonum(kernel.Convert[float64](d.weights.byName["encoder"]))
	var residual, cross, both, want mat.Dense
	residual.Product(testRows, w, w.T())
	residual.Sub(&residual, testRows)
	cross.Mul(testRows.T(), &residual)
	both.Add(&cross, cross.T())
	want.Mul(&both, w)
	want.Scale(2*d.scale*d.scale/4, &want)
	for _, gradient := range gradients {
		Same(t, "gradient", gradient, &want, 1e-4*mat.Norm(&want, 2))
	}
	if len(steps) != 4 {
		t.Fatalf("%d steps", len(steps))
	}
	Same(t, "the cosine's rates", Vector(steps[0].Rate, steps[2].Rate), Vector(0.05, 0.025), 1e-12)
}
