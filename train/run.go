package train

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/newton"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// run is one training of an autoencoder: the one loop, over whichever optimiser each stage has.
type run struct {
	*job
	stage.Run
	historySeconds []float64
	valueHistory   [][]float64
	checkpoints    checkpointer
	kept           []byte // the optimiser's state at the epoch that a monitor has kept
}

func (r *run) outcome() stage.Plan {
	p := r.Plan
	p.Training.Epochs, p.Stop, p.Converged = r.At.Epoch, r.Stop, r.Stop == model.Converged
	p.LearningRate = cmp.Or(r.LastRate, p.LearningRate)
	p.ExtraUnits, p.Crowded = p.ExtraUnits+r.At.AddedUnits, r.Crowded && !p.Converged
	p.History, p.HistorySeconds = r.At.History, r.historySeconds
	p.ValueHistory = r.valueHistory
	return p
}

// train goes through the stages that the plan needs, from the start or from a checkpoint.
func (r *run) train(ctx context.Context) (f stage.Fitted, err error) {
	if r.Start, err = r.warmStart(); err != nil {
		return f, err
	}
	r.At.Stage = r.firstStage(r.Plan.Method)
	if r.Plan.LinearStart && !r.startsTrained() {
		r.At.Stage = r.firstStage(newton.Method)
	}
	saved, err := r.resume()
	for ; err == nil; saved = nil {
		f, err = r.finish(ctx, saved)
		switch {
		case errors.Is(err, stage.ErrNeedsDouble):
			err = nil
			r.begin(newton.Double)
		case err == nil && r.WarmingUp():
			r.Start, r.StartsLinear = f.Network.Weights, true
			if r.source.Mean == nil {
				r.StartMean = r.judged.Mean
			}
			r.begin(r.firstStage(r.Plan.Method))
		case err == nil:
			r.review(ctx, f)
			return f, nil
		}
	}
	return f, r.explain(err)
}

func (r *run) firstStage(m stage.Method) string {
	if m.First != nil {
		return m.First(&r.Run)
	}
	return slices.Collect(maps.Keys(m.Stages))[0]
}

func (r *run) begin(name string) {
	r.At = stage.Position{Stage: name, AddedUnits: r.At.AddedUnits}
	r.Stop, r.Crowded, r.historySeconds, r.valueHistory, r.kept = "", false, nil, nil, nil
}

// explain puts a stage's error in the caller's terms.
func (r *run) explain(err error) error {
	switch {
	case errors.Is(err, stage.ErrDiverged):
		t := r.outcome().Training
		t.Seconds, t.Stop, t.Converged = r.seconds(), model.Diverged, false
		diverged := &DivergedError{Training: t, firstRate: r.Plan.LearningRate}
		if r.Plan.Method.Rate != nil {
			diverged.usualRate = usualRate(r.Plan, r.Source.Cols)
		}
		return diverged
	case errors.Is(err, stage.ErrDamaged):
		return fault.Errorf(model.ErrDamaged, "%s is damaged; start again without resuming", r.settings.Checkpoint.Path)
	}
	return err
}

func (r *run) optimizer(ctx context.Context, saved *safetensors.File) (stage.Optimizer, error) {
	open := r.Plan.Method.Stages[r.At.Stage]
	r.Source = r.source
	if r.WarmingUp() {
		open, r.Source = newton.Method.Stages[r.At.Stage], r.judged
	}
	if open == nil {
		return nil, stage.ErrDamaged
	}
	return open(ctx, &r.Run, saved)
}

// finish runs the present stage to its end.
func (r *run) finish(ctx context.Context, saved *safetensors.File) (stage.Fitted, error) {
	o, err := r.optimizer(ctx, saved)
	if err != nil {
		return stage.Fitted{}, err
	}
	err = r.epochs(ctx, o)
	o.Close()
	if err != nil {
		return stage.Fitted{}, err
	}
	// The short last passes are not cancelled, so that a break always finds a state to save.
	ctx = context.WithoutCancel(ctx)
	if r.kept != nil {
		if r.At.KeptEpoch != r.At.Epoch && r.Stop == model.Converged { // which is true of another network
			r.Stop = model.ByMonitor
		}
		if r.At.KeptEpoch != r.At.Epoch {
			r.Plan.UnderDropout = nil
		}
		return r.keptNetwork(ctx)
	}
	f, err := o.Fitted(ctx)
	if err != nil || !r.Plan.Loss.Quadratic {
		return f, err
	}
	if len(r.At.History) > 0 {
		r.At.History[len(r.At.History)-1] = f.Error.Reported()
	}
	if r.recordsValues() && len(r.valueHistory) < len(r.At.History) {
		r.valueHistory = append(r.valueHistory, f.SingularValues)
	}
	if r.Stop == model.Stalled && f.Error.Reported() == 0 {
		r.Stop = model.Converged
	}
	return f, nil
}

func (r *run) epochs(ctx context.Context, o stage.Optimizer) error {
	limit, whole := r.Plan.Epochs, context.WithoutCancel(ctx)
	if r.WarmingUp() {
		limit = newton.Epochs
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
		r.At.Epoch, r.At.Batch = r.At.Epoch+1, 0
		if s.Stop == "" && r.At.Epoch >= limit {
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
