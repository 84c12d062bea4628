package descent

import (
	"cmp"
	"context"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// Stage is what checkpoints call it.
const Stage = "descent"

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
	opener := func(ctx context.Context, r *stage.Run, saved *safetensors.File) (stage.Optimizer, error) {
		return open(ctx, &optimizer{run: r, solver: solver, rule: rule}, saved)
	}
	return stage.Trainer{
		Epochs: 100, Tolerance: stage.DefaultTolerance,
		Takes:  stage.Takes{Epochs: true, Architecture: true, L2: true, ExtraUnits: true, Gradients: true},
		Stages: map[string]stage.Opener{Stage: opener},
	}
}

// batchSize is the one asked for. The default is larger where the noise cancels, since each step also works on all the weights.
func batchSize(p *stage.Plan) int {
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
	batches := (rows + batchSize(p) - 1) / batchSize(p)
	return max(epochs, steps/batches)
}

// DefaultRate is the rule's, as the code and the loss change it.
func DefaultRate(p *stage.Plan, columns int) float64 {
	gentle := !p.Form.Linear || p.Init != nil
	return cmp.Or(p.Form.Code.Defaults.Rate, p.Form.Loss.Defaults.Rate, 1) * p.Trainer.Rule.Rate(columns, gentle)
}

// Outline builds a run's graph for that many columns and units, to check it and to learn its weights.
func Outline(r *stage.Run, columns, width int) (flow.Outline, error) {
	return objective(&r.Plan, 0).Outline(min(r.Source.Rows, batchSize(&r.Plan)), columns, width)
}

// objective takes batches that are divided by the network's unit already.
func objective(p *stage.Plan, penalty float64) flow.Objective {
	network := p.Graph(model.Scaling{Low: p.Scaling.Low, High: p.Scaling.High})
	o := flow.NewObjective(network.Encode, network.Decode, p.Form.Loss.Graph, penalty)
	o.Input, o.Dropout = p.Form.Loss.Input, p.DropoutShare()
	return o
}
