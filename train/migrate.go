package train

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/descent"
	"github.com/lowrank-go/lowrank/train/internal/newton"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// oldIdentity is what checkpoints of versions 1 to 3 know their run by.
type oldIdentity struct {
	Weighting, Optimizer, Activation        string
	Center, WatchAngle                      bool
	Rank, ExtraUnits, BatchSize, Epochs     int
	Smoothing, Tolerance, LearningRate, L2  float64
	Seed                                    uint64
	MemoryLimit                             int64
	Loss, Init, Network, Descent, Weights   string
	RowPower, ColumnPower, Dropout, Penalty float64
	Active, Processes                       int
}

// adoptOldDefaults gives a run that resumes such a checkpoint the defaults of its release, before any rows are set apart.
func adoptOldDefaults(s *Settings, t *processes.Communicator) (isOld bool) {
	if !s.Checkpoint.Resume {
		return false
	}
	f, err := safetensors.Open(t.Path(s.Checkpoint.Path), checkpointFormat)
	if err != nil || f.Version() >= 4 { // resuming reports the error
		return false
	}
	var old oldIdentity
	safetensors.GetJSON(f, "settings", &old)
	if s.Seed == 0 && old.Seed == 0 {
		s.Seed = model.ZeroSeed
	}
	s.SplitSeed, s.Validation = cmp.Or(s.SplitSeed, s.Seed), cmp.Or(s.Validation, new(0.0))
	if draft(s).LinearStart && len(s.Layers) > 0 && s.Init == nil && cmp.Or(s.Optimizer, Newton) != Newton {
		s.Start = cmp.Or(s.Start, randomStart)
	}
	return true
}

// fitAsOld resumes a run whose weighting saw only the training rows, as in those releases.
func (j *job) fitAsOld(ctx context.Context, rank int) (*model.Autoencoder, error) {
	kept, apart, _, err := holdout.Rows(j.given, j.share, j.settings.SplitSeed)
	if err == nil {
		err = j.prepare(kept, draft(&j.settings))
	}
	if err == nil {
		j.validation, err = j.prepared.PrepareOthers(apart)
	}
	if err != nil {
		return nil, err
	}
	return j.fit(ctx, rank)
}

// oldDifference is identity.difference for such a checkpoint. The run first takes on the epochs that its release had.
func (r *run) oldDifference(f *safetensors.File) string {
	var old oldIdentity
	safetensors.GetJSON(f, "settings", &old)
	old.Processes = max(1, old.Processes)
	p := &r.Plan
	if p.Asked.Epochs == 0 && p.Trainer.Takes.Gradients && old.Epochs == p.Trainer.Epochs {
		p.Epochs = old.Epochs
	}
	now := oldIdentity{
		Weighting: string(p.Weighting), Center: p.Center, Smoothing: p.Smoothing, RowPower: p.RowPower, ColumnPower: p.ColumnPower,
		Activation: string(p.Activation), Rank: p.Rank, ExtraUnits: p.ExtraUnits, Network: oldNetwork(p), Active: p.Active,
		Loss: string(p.Loss), L2: p.L2, Descent: oldDescent(p), Init: hashOf(p.Init), Weights: r.ownWeights(),
		Optimizer: string(cmp.Or(p.Asked.Optimizer, Newton)), BatchSize: p.Asked.BatchSize, Epochs: p.Epochs, Seed: p.Seed,
		Tolerance: p.Tolerance, WatchAngle: p.Asked.Tolerance <= stage.DefaultTolerance, LearningRate: p.LearningRate,
		MemoryLimit: r.Source.Matrix.MemoryLimit(), Processes: r.Source.Processes.Size(),
	}
	if p.Trainer.Takes.Denoising {
		now.Dropout, now.Penalty = *p.Dropout, *p.Penalty
	}
	if len(p.Layers) > 0 {
		now.ExtraUnits = max(0, p.Asked.ExtraUnits)
	}
	if p.Rule != nil {
		now.Optimizer = p.Rule.Name
	}
	return identityOf(old).difference(identityOf(now))
}

func oldNetwork(p *stage.Plan) string {
	const usualMomentum = 0.9
	scale, momentum := cmp.Or(p.InitScale, 1), *cmp.Or(p.Momentum, new(usualMomentum))
	plain := p.Form.TwoMatrices || p.Form.Partial
	if plain && !p.Tied && !p.Scale && scale == 1 && momentum == usualMomentum {
		return ""
	}
	return fmt.Sprintf("{Bias:%v Tied:%v Layers:%v}, scaled columns %v, init scale %g, momentum %g",
		p.Bias, p.Tied, p.Layers, p.Scale, scale, momentum)
}

func oldDescent(p *stage.Plan) string {
	settings := struct {
		Schedule          string   `json:"schedule,omitempty"`
		VarianceReduction *bool    `json:"variance_reduction,omitempty"`
		Dropout           *float64 `json:"dropout,omitempty"`
	}{p.Asked.Schedule, p.Asked.VarianceReduction, p.Dropout}
	if p.Precise {
		settings.VarianceReduction = p.VarianceReduction
	}
	text, _ := json.Marshal(settings) // they are plain values
	if !p.Trainer.Takes.Gradients || string(text) == "{}" {
		return ""
	}
	return string(text)
}

// unrecordedBatchSize is the batch size of a streamed run whose checkpoint does not record one.
// The releases that wrote those chose it by this formula, from the mean row.
func (r *run) unrecordedBatchSize() int {
	s, width := r.Source, r.Plan.Width()
	preferred, row := newton.BatchSize(s.Rows), 4*width
	if r.At.Stage == newton.Double {
		row = 8 * width
	}
	fixed, perRow := row*(s.Rows+2*s.Cols)+8*(3*s.Cols*width+12*width*width), 7*row
	if r.At.Stage == descent.Stage {
		if r.Plan.LinearStart {
			width = r.Plan.Rank
		}
		preferred, fixed, perRow = descent.BatchSize, 88*s.Cols*width, 32*width
		if !r.Plan.Form.FreeOutput {
			perRow += 8 * s.Cols
		}
	}
	if r.Plan.Asked.BatchSize > 0 && !r.WarmingUp() {
		preferred = r.Plan.Asked.BatchSize
	}
	rowLabels, columnLabels := s.Matrix.Labels()
	fixed += 64<<20 + 32*(s.Rows+s.Cols) + 48*(len(rowLabels)+len(columnLabels))
	fit := (0.9*float64(s.Matrix.MemoryLimit()) - float64(fixed)) / (float64(perRow) + 64*float64(s.Matrix.NonZeros())/float64(s.Rows))
	return max(1, min(int(fit), preferred))
}
