package train

import (
	"cmp"
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// fitValidated is fit with any validation rows set apart. They have had their share in the weighting, so that
// the network's errors are in the units of the SVD of all rows.
func (j *job) fitValidated(ctx context.Context, rank int) (*model.Autoencoder, error) {
	if j.share == 0 {
		return j.fit(ctx, rank)
	}
	if j.resumesOld {
		return j.fitAsOld(ctx, rank)
	}
	part, err := j.withoutValidationRows()
	if err != nil {
		return nil, err
	}
	p, err := j.plan(rank)
	if err != nil {
		return nil, err
	}
	if !p.HasOptimum() {
		fitted, err := part.fit(ctx, rank)
		if err != nil || !p.Trainer.Takes.Gradients { // the other solvers describe their own networks
			return fitted, err
		}
		return j.describedOnAllRows(context.WithoutCancel(ctx), fitted)
	}
	part.settings.Checkpoint, part.settings.Monitor, part.settings.ExactHistory = Checkpoint{}, nil, false
	part.settings.Solver = nil // whose state the second run needs
	resume := j.pause()
	scored, err := part.fit(ctx, min(rank, part.source.Rows))
	if resume(); err != nil {
		return nil, err
	}
	fitted, err := j.fit(ctx, rank)
	if err == nil {
		fitted.Training.Validated = scored.Training.Validated
		fitted.Training.Validated.Epoch = fitted.Training.EpochsRun
	}
	return fitted, err
}

// describedOnAllRows gives a network the error and the singular values that it has with the validation rows.
func (j *job) describedOnAllRows(ctx context.Context, fitted *model.Autoencoder) (*model.Autoencoder, error) {
	a, err := fitted.Standardized(ctx, j.source, fitted.Rank())
	if err != nil {
		return nil, err
	}
	record := fitted.Training
	record.Error, record.SquaredNorm = a.Training.Error, j.judged.Norm
	a.Training, a.Transform, a.ColumnLabels, a.Typical = record, fitted.Transform, fitted.ColumnLabels, fitted.Typical
	return a, nil
}

func (j *job) withoutValidationRows() (*job, error) {
	kept, apart, err := holdout.Places(j.given, j.share, j.settings.SplitSeed)
	if err != nil {
		return nil, err
	}
	part := *j
	if part.validation, err = j.prepared.Select(apart); err != nil {
		return nil, err
	}
	training, err := j.prepared.Select(kept)
	if err != nil {
		return nil, err
	}
	if part.source, err = batch.NewSource(training); err != nil {
		return nil, err
	}
	part.judged = part.source
	if j.judged != j.source {
		if training, err = training.Centered(); err == nil {
			part.judged, err = batch.NewSource(training)
		}
	}
	return &part, cmp.Or(err, part.source.CheckSignal())
}

// keepStart makes a linear start the epoch to beat.
func (r *run) keepStart(ctx context.Context, o stage.Optimizer) error {
	isAtStart := r.At.Epoch == 0 && r.At.Batch == 0 && r.kept == nil
	if r.validation == nil || !r.Plan.LinearStart || r.Plan.Init != nil || r.WarmingUp() || !isAtStart {
		return nil
	}
	defer r.pause()()
	_, err := (&watched{run: r, optimizer: o}).keepIfBest(ctx, r.validation)
	return err
}

// validate records the loss on the validation rows, and keeps the epoch if it is the best. A run whose goal
// is the SVD is left alone: an unfinished one does better on other rows only by luck.
func (w *watched) validate(ctx context.Context) error {
	r := w.run
	network, err := w.quickNetwork(ctx)
	if err != nil {
		return err
	}
	loss, err := network.Loss(ctx, r.validation)
	if err != nil {
		return err
	}
	r.At.Validated = append(r.At.Validated, loss)
	better := r.isBest(loss) && !r.Plan.HasOptimum()
	if startIsKept := r.kept != nil && r.At.KeptEpoch == 0; better && startIsKept && !r.Plan.Form.Random { // which has no loss of single rows
		better, err = r.clearlyBeatsStart(ctx, network)
	}
	if err != nil || !better {
		return err
	}
	return r.keepWith(w.optimizer, loss)
}

// clearlyBeatsStart reports whether the mean gain of a validation row is over its standard error.
// Among hundreds of epochs and on a few rows, one would beat the start by a little through luck alone.
func (r *run) clearlyBeatsStart(ctx context.Context, network *model.Autoencoder) (bool, error) {
	if r.startMisfits == nil {
		start, err := r.keptNetwork(ctx)
		if err != nil {
			return false, err
		}
		r.complete(start)
		if r.startMisfits, err = start.Misfits(ctx, r.validation); err != nil {
			return false, err
		}
	}
	misfits, err := network.Misfits(ctx, r.validation)
	if err != nil {
		return false, err
	}
	sums := make([]float64, 3) // of the gains' powers
	for i, misfit := range misfits {
		if gain := r.startMisfits[i].Loss - misfit.Loss; !math.IsNaN(gain) {
			sums[0], sums[1], sums[2] = sums[0]+1, sums[1]+gain, sums[2]+gain*gain
		}
	}
	err = processes.Sum(r.Source.Processes, sums)
	rows, mean := sums[0], sums[1]/sums[0]
	return mean > math.Sqrt(max(0, sums[2]/rows-mean*mean)/(rows-1)), err
}

// validated measures the finished network on the validation rows.
func (r *run) validated(ctx context.Context, network *model.Autoencoder) (model.Validated, error) {
	rows, _, _, err := processes.Shape(r.validation)
	if err != nil {
		return model.Validated{}, err
	}
	v := model.Validated{Rows: rows, Epoch: r.At.Epoch, History: []float64{}}
	if r.kept != nil {
		v.Epoch = r.At.KeptEpoch
	}
	for _, loss := range r.At.Validated {
		v.History = append(v.History, loss/float64(rows))
	}
	loss, err := network.Loss(context.WithoutCancel(ctx), r.validation)
	v.Loss = loss / float64(rows)
	return v, err
}
