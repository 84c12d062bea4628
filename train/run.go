package train

import (
	"cmp"
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/descent"
	"github.com/lowrank-go/lowrank/train/internal/newton"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// run is one training of an autoencoder: the one loop, over whichever optimiser each stage has.
type run struct {
	*job
	stage.Run
	historySeconds []float64
	checkpoints    checkpointer
	kept           *stage.Fitted // by the monitor
	keptEpoch      int
}

func (r *run) outcome() stage.Plan {
	p := r.Plan
	p.Training.Epochs, p.Stop, p.Converged = r.At.Epoch, r.Stop, r.Stop == model.Converged
	p.LearningRate = cmp.Or(r.LastRate, p.LearningRate)
	p.ExtraUnits, p.Crowded = p.ExtraUnits+r.At.AddedUnits, r.Crowded && !p.Converged
	p.History, p.HistorySeconds = r.At.History, r.historySeconds
	return p
}

// train goes through the stages that the plan needs, from the start or from a checkpoint.
func (r *run) train(ctx context.Context) (f stage.Fitted, err error) {
	if r.Start, err = r.warmStart(); err != nil {
		return f, err
	}
	r.At.Stage = stage.Descending
	if r.settings.alternates() {
		r.At.Stage = stage.Alternating
	} else if r.settings.usesNewton() && !r.startsTrained() {
		r.At.Stage = newton.FirstStage(&r.Run)
	}
	saved, err := r.resume()
	for ; err == nil; saved = nil {
		f, err = r.finish(ctx, saved)
		switch {
		case errors.Is(err, stage.ErrNeedsDouble):
			err = nil
			r.begin(stage.NewtonDouble)
		case err == nil && r.WarmingUp():
			r.Start = flow.Weights[float64]{graph.EncoderWeights: f.Encoder, graph.DecoderWeights: f.Basis}
			r.begin(stage.Descending)
		case err == nil:
			if r.At.Stage == stage.Descending && r.settings.linear() && r.settings.squared() && r.withinTolerance(ctx, f.Factors) {
				r.Stop = model.Converged
			}
			if r.At.Stage == stage.Descending && r.settings.squared() && r.Plan.L2 == 0 && f.Error.Value > 0.999*r.judged.Norm {
				r.notice(wording.Sprintf("the network has learned next to nothing; try a lower Settings.LearningRate, or more Settings.Epochs"))
			}
			return f, nil
		}
	}
	return f, r.explain(err)
}

func (r *run) begin(name string) {
	r.At, r.Stop, r.Crowded, r.historySeconds = stage.Position{Stage: name, AddedUnits: r.At.AddedUnits}, "", false, nil
}

// explain puts a stage's error in the caller's terms.
func (r *run) explain(err error) error {
	switch {
	case errors.Is(err, stage.ErrDiverged):
		t := r.outcome().Training
		t.Seconds, t.Stop, t.Converged = r.seconds(), model.Diverged, false
		return &DivergedError{t}
	case errors.Is(err, stage.ErrDamaged):
		return fault.Errorf(model.ErrDamaged, "%s is damaged; start again without resuming", r.settings.Checkpoint.Path)
	}
	return err
}

func (r *run) optimizer(ctx context.Context, saved *safetensors.File) (stage.Optimizer, error) {
	switch name, alternates := r.At.Stage, r.settings.alternates(); {
	case alternates != (name == stage.Alternating):
	case alternates:
		return losses[r.settings.Loss].optimizer(ctx, &r.Run, saved)
	case name == stage.NewtonSingle:
		return newton.New[float32](ctx, &r.Run, saved)
	case name == stage.NewtonDouble:
		return newton.New[float64](ctx, &r.Run, saved)
	case name == stage.Descending:
		return descent.New(ctx, &r.Run, r.parts(), saved)
	}
	return nil, stage.ErrDamaged
}

// finish runs the present stage to its end.
func (r *run) finish(ctx context.Context, saved *safetensors.File) (stage.Fitted, error) {
	o, err := r.optimizer(ctx, saved)
	if err != nil {
		return stage.Fitted{}, err
	}
	err = r.epochs(ctx, o)
	if o.Close(); err != nil {
		return stage.Fitted{}, err
	}
	if r.kept != nil {
		if r.keptEpoch != r.At.Epoch && r.Stop == model.Converged { // which is true of another network
			r.Stop = model.ByMonitor
		}
		return *r.kept, nil
	}
	// The short last passes are not cancelled, so that a break always finds a state to save.
	f, err := o.Fitted(context.WithoutCancel(ctx))
	if err != nil || r.Plan.Loss != "" {
		return f, err
	}
	if len(r.At.History) > 0 {
		r.At.History[len(r.At.History)-1] = f.Error.Reported()
	}
	if r.Stop == model.Stalled && f.Error.Reported() == 0 {
		r.Stop = model.Converged
	}
	return f, nil
}

func (r *run) epochs(ctx context.Context, o stage.Optimizer) error {
	limit, whole := r.Plan.Epochs, context.WithoutCancel(ctx)
	if r.WarmingUp() {
		limit = stage.NewtonEpochs
	}
	for r.Stop == "" {
		for ; r.At.Batch < o.Batches(); r.At.Batch++ {
			if err := r.checkpoint(ctx, o); err != nil {
				return err
			}
			if err := o.Step(whole, r.At.Epoch, r.At.Batch); err != nil {
				return err
			}
		}
		s, err := o.EndEpoch(whole, r.At.Epoch)
		if err != nil {
			return err
		}
		if r.At.Epoch, r.At.Batch = r.At.Epoch+1, 0; s.Stop == "" && r.At.Epoch >= limit {
			s.Stop = model.EpochLimit
		}
		if r.WarmingUp() {
			r.Stop = s.Stop
			continue
		}
		progress := Progress{Epoch: r.At.Epoch, Expected: min(limit, r.At.Epoch+s.EpochsLeft)}
		if r.Stop, err = r.watch(&Epoch{Progress: progress, ctx: whole, run: r, optimizer: o, status: s}); err != nil {
			return err
		}
	}
	return nil
}
