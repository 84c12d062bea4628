package stage

import (
	"cmp"

	"github.com/lowrank-go/lowrank/model"
)

// DefaultTolerance is tight enough for a run to be judged equivalent.
const DefaultTolerance = 1e-10

// Plan is a run with every default filled in. Two runs with one plan and one matrix are the same run.
type Plan struct {
	model.Recipe
	// Asked is the recipe as it was given, with zeros where the run may choose.
	Asked   model.Recipe
	Rank    int
	Form    model.Form
	Scaling model.Scaling
	Trainer Trainer

	// LinearStart marks a run whose first stage is newton's, which finds the start for the Trainer.
	LinearStart bool
	// Precise marks a precise rule on a network that HasOptimum.
	Precise bool
	// OnTable marks such a run on a matrix whose singular values may lie too far apart for float32.
	OnTable bool
	// Widen lets newton add units.
	Widen bool
}

// Record is the recipe without what served only this run.
func (p *Plan) Record() model.Recipe {
	r := p.Recipe
	r.Init, r.Solver, r.Checkpoint, r.ExactHistory = nil, nil, model.Checkpoint{}, false
	r.Monitor, r.OnEpoch, r.OnNotice = nil, nil, nil
	return r
}

// DropoutShare is the share of input cells that training hides.
func (p *Plan) DropoutShare() float64 { return *cmp.Or(p.Dropout, new(0.0)) }

// Sparse reports whether only a few units of a code are not zero.
func (p *Plan) Sparse() bool { return p.Form.Code.Active > 0 }

// OwnGraph reports whether a program defines a part of the graph.
func (p *Plan) OwnGraph() bool {
	return p.Network != nil || p.Code != nil || p.LossDefinition != nil || p.LossFunc != nil
}

// StartsTrained reports whether gradient descent starts from weights that fit already. Unlike Run.Start, it holds after a resume.
func (p *Plan) StartsTrained() bool { return p.LinearStart || p.Init != nil }

// HasOptimum reports whether the run's optimum follows from the SVD.
func (p *Plan) HasOptimum() bool { return p.Form.ClosedForm && p.DropoutShare() == 0 }

// KeepsLayersAlike reports whether the encoder and the decoder are averaged after each step.
func (p *Plan) KeepsLayersAlike() bool {
	return p.Precise && p.Form.Quadratic && !p.Tied && !p.RawWeights
}

// Width is the number of units that training starts with.
func (p *Plan) Width() int { return p.Rank + p.ExtraUnits }
