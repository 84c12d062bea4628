package train

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/descent"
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
	exactFit       bool           // whether gradient descent has left only rounding
	startMisfits   []model.Misfit // of the validation rows, once an epoch has to beat those
	kept           []byte         // the optimiser's state at the epoch that a monitor has kept
}

// record is the run so far.
func (r *run) record() model.Training {
	t := model.Training{Recipe: r.Plan.Record(), SquaredNorm: r.judged.Norm}
	t.UnknownCells, t.Reading = r.given.Unknown(), r.given.Reading()
	t.Reading.Entries = false
	t.LearningRate = cmp.Or(r.LastRate, t.LearningRate)
	t.ExtraUnits += r.At.AddedUnits
	t.Outcome = model.Outcome{
		WarmStart: r.Plan.Init != nil, LinearStart: r.Plan.LinearStart && len(t.Layers) > 0 && r.Plan.Init == nil,
		EpochsRun: r.At.Epoch, Stop: r.Stop, Converged: r.Stop == model.Converged, UnderDropout: r.UnderDropout,
		History: append([]float64{}, r.At.History...), HistorySeconds: slices.Clone(r.historySeconds), ValueHistory: r.valueHistory,
		Seconds: r.seconds(), Advice: r.advice(),
	}
	if len(r.At.Estimates) == len(t.History) {
		t.Estimates = slices.Clone(r.At.Estimates)
	}
	return t
}

// complete gives a network of this run the way to prepare rows, and its record.
func (r *run) complete(a *model.Autoencoder) {
	squaredError := a.Training.Error
	a.Transform, a.Training, a.Typical = r.transform, r.record(), r.typical
	a.Training.Error = squaredError
	_, a.ColumnLabels = r.source.Matrix.Labels()
}

// train goes through the stages that the plan needs, from the start or from a checkpoint.
func (r *run) train(ctx context.Context) (fitted *model.Autoencoder, err error) {
	r.At.Stage = r.firstStage(r.Plan.Trainer)
	if r.Plan.LinearStart && !r.initIsTrained() {
		r.At.Stage = r.firstStage(newton.Trainer)
	}
	saved, err := r.resume()
	if err == nil {
		r.Start, err = r.warmStart()
	}
	for ; err == nil; saved = nil {
		fitted, err = r.finish(ctx, saved)
		switch {
		case errors.Is(err, stage.ErrNeedsDouble):
			err = nil
			r.begin(newton.Double)
		case err == nil && r.WarmingUp():
			r.Start, r.StartsLinear = flow.FromGonum(fitted.Weights), true
			if r.source.Mean == nil {
				r.StartMean = r.judged.Mean
			}
			r.begin(r.firstStage(r.Plan.Trainer))
		case err == nil:
			r.review(ctx, fitted)
			return fitted, nil
		}
	}
	return nil, r.explain(err)
}

func (r *run) firstStage(m stage.Trainer) string {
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
		r.Stop = model.Diverged
		diverged := &DivergedError{Training: r.record(), firstRate: r.Plan.LearningRate}
		if r.Plan.Trainer.Rule != nil {
			diverged.usualRate = descent.DefaultRate(&r.Plan, r.Source.Cols)
		}
		return diverged
	case errors.Is(err, stage.ErrDamaged):
		return fault.Errorf(model.ErrDamaged, "%s is damaged; start again without resuming", r.settings.Checkpoint.Path)
	}
	return err
}

func (r *run) optimizer(ctx context.Context, saved *safetensors.File) (stage.Optimizer, error) {
	open := r.Plan.Trainer.Stages[r.At.Stage]
	r.Source = r.source
	if r.WarmingUp() {
		open, r.Source = newton.Trainer.Stages[r.At.Stage], r.judged
	}
	if open == nil {
		return nil, stage.ErrDamaged
	}
	return open(ctx, &r.Run, saved)
}

// finish runs the present stage to its end.
func (r *run) finish(ctx context.Context, saved *safetensors.File) (*model.Autoencoder, error) {
	o, err := r.optimizer(ctx, saved)
	if err != nil {
		return nil, err
	}
	if err = r.keepStart(context.WithoutCancel(ctx), o); err == nil {
		err = r.epochs(ctx, o)
	}
	o.Close()
	if err != nil {
		return nil, err
	}
	// The short last passes are not cancelled, so that a break always finds a state to save.
	ctx = context.WithoutCancel(ctx)
	if r.kept != nil {
		if r.At.KeptEpoch != r.At.Epoch && r.Stop == model.Converged { // which is true of another network
			r.Stop = model.ByMonitor
		}
		if r.At.KeptEpoch != r.At.Epoch {
			r.UnderDropout = nil
		}
	}
	f, err := o.Fitted(ctx)
	if err == nil && r.minimisesError() {
		r.endHistory(f)
	}
	if err == nil && r.kept != nil {
		return r.keptNetwork(ctx)
	}
	return f, err
}

// endHistory gives the last epoch the error that its network has been measured to have.
func (r *run) endHistory(f *model.Autoencoder) {
	for _, history := range [][]float64{r.At.History, r.At.Estimates} {
		if len(history) > 0 {
			history[len(history)-1] = f.Training.Error
		}
	}
	if r.recordsValues() && len(r.valueHistory) < len(r.At.History) {
		r.valueHistory = append(r.valueHistory, f.SingularValues)
	}
	if r.Stop == model.Stalled && f.Training.Error == 0 {
		r.Stop = model.Converged
	}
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
		if r.Stop, err = r.watch(whole, &watched{Progress: progress, run: r, optimizer: o, status: s}); err != nil {
			return err
		}
	}
	return nil
}

// minimisesError reports whether the run's loss is just the squared error.
func (r *run) minimisesError() bool { return r.Plan.Form.Quadratic && !r.AddsTerms }
