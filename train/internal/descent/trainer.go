package descent

import (
	"cmp"
	"context"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// Stage is what checkpoints call it, and double the same in float64.
const (
	Stage  = "descent"
	double = "descent64"
)

// BatchSize is the default.
const BatchSize = 256

// By returns the way to train by that rule.
func By(rule *graph.Rule) stage.Trainer {
	t := trainer(rule, nil)
	t.Name, t.Subject, t.Rule, t.Takes.Checkpoint = model.Optimizer(rule.Name), rule.Name, rule, true
	return t
}

// BySolver returns the way to train by a program's solver, which keeps its own rate and state.
func BySolver(solver gorgonia.Solver) stage.Trainer {
	t := trainer(&graph.Rule{}, solver)
	t.Name, t.Subject = "custom", "a gorgonia.Solver"
	return t
}

func trainer(rule *graph.Rule, solver gorgonia.Solver) stage.Trainer {
	return stage.Trainer{
		Epochs: 100, Tolerance: stage.DefaultTolerance,
		Takes:  stage.Takes{Epochs: true, Architecture: true, L2: true, ExtraUnits: true, Gradients: true},
		Stages: map[string]stage.Opener{Stage: opener[float32](rule, solver), double: opener[float64](rule, solver)},
		First:  firstStage,
	}
}

func opener[T kernel.Float](rule *graph.Rule, solver gorgonia.Solver) stage.Opener {
	return func(ctx context.Context, r *stage.Run, saved *safetensors.File) (stage.Optimizer, error) {
		return open(ctx, &optimizer[T]{run: r, solver: solver, rule: rule}, saved)
	}
}

func firstStage(r *stage.Run) string {
	if r.Plan.OnTable {
		return double
	}
	return Stage
}

// IsTable reports whether a matrix is narrow, or has columns in very different units. Its singular values may then lie
// further apart than float32 can follow.
func IsTable(s *batch.Source) bool {
	const narrow, farApart = 256, 1e6
	return s.Cols <= narrow || s.Dense() && ColumnSpread(s) > farApart
}

// ColumnSpread is the sum of squares of the largest column over that of the median one that is not empty.
func ColumnSpread(s *batch.Source) float64 {
	norms := slices.DeleteFunc(slices.Sorted(slices.Values(s.ColumnNorms)), func(norm float64) bool { return norm <= 0 })
	return norms[len(norms)-1] / norms[(len(norms)-1)/2]
}

// batchSize is the one asked for. The default is larger where the noise cancels, since each step also works on all the weights.
func batchSize(p *stage.Plan, rows int) int {
	if p.OnTable { // a snapshot goes stale within a few steps
		const stepsInAnEpoch, most = 8, 1 << 15
		return cmp.Or(p.Asked.BatchSize, max(2*BatchSize, min(most, (rows+stepsInAnEpoch-1)/stepsInAnEpoch)))
	}
	if p.Precise {
		return cmp.Or(p.Asked.BatchSize, 2*BatchSize)
	}
	return cmp.Or(p.Asked.BatchSize, BatchSize)
}

// DefaultEpochs gives a matrix with few batches enough steps.
func DefaultEpochs(p *stage.Plan, rows int) int {
	epochs, steps := cmp.Or(p.Form.Code.Defaults.Epochs, p.Form.Loss.Defaults.Epochs, p.Trainer.Epochs), 1000
	if p.Precise {
		epochs, steps = 70, 1200
	}
	if turnsSlowly(p) {
		steps *= 3
	}
	batches := (rows + batchSize(p, rows) - 1) / batchSize(p, rows)
	return max(epochs, steps/batches)
}

// DefaultRate is the rule's, as the code and the loss change it.
func DefaultRate(p *stage.Plan, columns int) float64 {
	gentle := !p.Form.Linear || p.Init != nil
	rate := cmp.Or(p.Form.Code.Defaults.Rate, p.Form.Loss.Defaults.Rate, 1) * p.Trainer.Rule.Rate(columns, gentle)
	if turnsSlowly(p) {
		return 3 * rate
	}
	return rate
}

// turnsSlowly marks a precise run whose axes feel only a very weak pull: a variational code's is of second order in their gaps.
func turnsSlowly(p *stage.Plan) bool { return p.Precise && p.Variational }

// DefaultMomentum is for a rule that takes one.
func DefaultMomentum(p *stage.Plan) float64 {
	switch {
	case turnsSlowly(p):
		return 0.97
	case p.OnTable && !p.Form.FixedAxes: // whose weak directions cannot wait for a momentum to forget the strong ones
		return 0
	}
	return p.Trainer.Rule.Momentum
}

// Outline builds a run's graph for that many columns and units, to check it and to learn its weights.
func Outline(r *stage.Run, columns, width int) (flow.Outline, error) {
	return objective(&r.Plan, 1, 0).Outline(min(r.Source.Rows, batchSize(&r.Plan, r.Source.Rows)), columns, width)
}

// objective takes batches that are multiplied by that scale, and so divided by any unit of the network already.
func objective(p *stage.Plan, scale, penalty float64) flow.Objective {
	recipe := p.Recipe
	recipe.Noise *= scale
	network, loss := recipe.Objective(model.Scaling{Low: p.Scaling.Low, High: p.Scaling.High})
	o := flow.NewObjective(network.Encode, network.Decode, loss, penalty)
	o.Input, o.Dropout = p.Form.Loss.Input, p.DropoutShare()
	return o
}
