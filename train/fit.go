package train

import (
	"cmp"
	"context"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/svd"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// DefaultRank is the rank for a matrix of that shape when none is asked for.
func DefaultRank(rows, columns int) int { return min(32, rows, columns) }

// Fit trains a network with rank hidden units on the rows of x. Nil settings mean the defaults.
func Fit(ctx context.Context, x mat.Matrix, rank int, settings *Settings) (*model.Autoencoder, error) {
	j, err := newJob(x, settings)
	if err != nil {
		return nil, err
	}
	var choice *model.RankChoice
	if rank == AutoRank {
		if choice, err = ChooseRank(ctx, j.rows, settings); err != nil {
			return nil, err
		}
		rank = choice.Rank
	}
	factors, p, err := j.fit(ctx, rank)
	if err != nil {
		return nil, err
	}
	p.RankChoice = choice
	fitted := j.model(factors, p)
	switch {
	case p.Loss.Partial:
		fitted.ColumnEntries, err = weigh.ColumnSums(j.source.Matrix, func(float64) float64 { return 1 })
	case p.Loss.LeaveOneOut || fitted.Encoder == nil: // for recommending, where the weights do not tell of popularity
		fitted.ColumnEntries, err = weigh.Popularity(j.source.Matrix)
	}
	return fitted, err
}

// FitEnergy is Fit at the least rank that keeps the given share of the matrix's squared norm.
// It doubles the rank until that is enough, so it needs the plain linear network and no checkpoint.
func FitEnergy(ctx context.Context, x mat.Matrix, energy float64, settings *Settings) (*model.Autoencoder, error) {
	j, err := newJob(x, settings)
	if err != nil {
		return nil, err
	}
	s := &j.settings
	watched := s.Checkpoint.Path != "" || s.Monitor != nil || j.heldOut != nil
	switch {
	case !(energy > 0 && energy <= 1):
		return nil, fault.Settingf("the energy must be above 0 and at most 1, not %g", energy)
	case !s.parts().Method.Needs.SquaredError || s.L2 != 0 || watched:
		return nil, fault.Settingf("choosing the rank by energy needs newton or svd, with no other loss, relu, L2 penalty, holdout, monitor or checkpoint")
	}
	largest, goal := min(j.source.Rows, j.source.Cols), (energy-1e-12)*j.source.Norm
	for rank := DefaultRank(largest, largest); ; rank = min(2*rank, largest) {
		factors, p, err := j.fit(ctx, rank)
		if err != nil {
			return nil, err
		}
		kept := 0.0
		for i, sigma := range factors.SingularValues {
			kept += sigma * sigma
			if kept >= goal || i+1 == largest {
				p.ExtraUnits += rank - (i + 1)
				return j.model(p.Linear(factors.Truncate(i+1)), p), nil
			}
		}
	}
}

// job is a prepared matrix and the settings to fit it with.
type job struct {
	settings  Settings
	rows      mat.Matrix // to train on, as they were given
	source    *batch.Source
	judged    *batch.Source // the same or, for a network with biases, centred
	heldOut   *data.Matrix  // nil without Settings.Holdout
	transform data.Transform
	started   time.Time // moved on by any time that does not count as training
}

func newJob(x mat.Matrix, settings *Settings) (*job, error) {
	j := &job{started: time.Now()}
	if settings != nil {
		j.settings = *settings
	}
	var err error
	if j.settings.Preparation, err = preparationOf(x, j.settings.Preparation); err != nil {
		return nil, err
	}
	if err := j.settings.Validate(); err != nil {
		return nil, err
	}
	if j.settings.Holdout > 0 {
		if x, err = j.setApart(x); err != nil {
			return nil, err
		}
	}
	j.rows = x
	return j, j.prepare(x, j.settings.parts())
}

// setApart returns the rows to train on, and keeps the others.
func (j *job) setApart(x mat.Matrix) (kept *data.Matrix, err error) {
	all, err := data.From(x)
	if err != nil {
		return nil, err
	}
	kept, j.heldOut, _, err = holdout.Rows(all, j.settings.Holdout, j.settings.Seed)
	return kept, cmp.Or(err, j.settings.checkValues(all))
}

// preparationOf is the one asked for or, if none is, any that x has been prepared by.
func preparationOf(x mat.Matrix, asked data.Preparation) (data.Preparation, error) {
	p, prepared := x.(*data.Prepared)
	switch {
	case !prepared || asked != data.Preparation{}:
	case p.Preparation != nil:
		return *p.Preparation, nil
	case cmp.Or(p.Transform.Weighting, data.Raw) != data.Raw || p.Transform.Mean != nil || weigh.By(p.Transform).HasPowers():
		return asked, fault.Settingf("the matrix was prepared by the weighting of other rows; say which to fit to these, such as the model's Training.Preparation")
	}
	return asked, nil
}

func (j *job) prepare(x mat.Matrix, p stage.Plan) (err error) {
	if p.Loss.Partial {
		if x, err = data.NewPartial(x); err != nil {
			return err
		}
	}
	prepared, err := p.Preparation.Prepare(x)
	if err != nil {
		return err
	}
	if p.Method.Needs.OneProcess && processes.Of(prepared) != nil {
		return fault.Settingf("Settings.Loss=%s does not run on several processes", p.Loss.Name)
	}
	if j.settings.neighbors() > 0 && processes.Of(prepared) != nil {
		return fault.Settingf("a direct term from neighbours cannot be fitted by several processes")
	}
	if err := p.Loss.CheckValues(prepared.Weighted); err != nil {
		return err
	}
	j.source, j.transform, err = batch.Prepare(prepared, p.Preparation)
	j.judged = j.source
	if err == nil && p.Network.Bias {
		p.Preparation.Center = true
		j.judged, _, err = batch.Prepare(prepared, p.Preparation)
	}
	return err
}

func (j *job) seconds() float64 { return time.Since(j.started).Seconds() }

func (j *job) report(p Progress) {
	if j.settings.OnEpoch != nil {
		j.settings.OnEpoch(p)
	}
}

func (j *job) notice(text string) {
	if j.settings.OnNotice != nil {
		j.settings.OnNotice(text)
	}
}

// pause stops the clock until its result is called.
func (j *job) pause() (resume func()) {
	paused := time.Now()
	return func() { j.started = j.started.Add(time.Since(paused)) }
}

func (j *job) fit(ctx context.Context, rank int) (stage.Fitted, stage.Plan, error) {
	p, err := j.plan(rank)
	if err != nil {
		return stage.Fitted{}, p, err
	}
	if p.Method.Stages != nil {
		r := &run{job: j, Run: stage.Run{Source: j.source, Plan: p, Notice: j.notice}}
		fitted, err := r.train(ctx)
		if err == nil && j.heldOut != nil {
			err = r.noteHeldOut(ctx, fitted.Network)
		}
		return fitted, r.outcome(), err
	}
	passes := 0
	result, err := svd.Decompose(ctx, j.source, rank, svd.Options{Tolerance: p.Tolerance, Seed: p.Seed, OnStep: func() {
		passes++
		j.report(Progress{Epoch: passes})
	}})
	if err != nil {
		return stage.Fitted{}, p, err
	}
	p.Converged, p.Stop = result.Converged, model.Converged
	if !p.Converged {
		p.Stop = model.Stalled
	}
	return p.Linear(result.Shrink(p.L2)), p, nil
}

func (j *job) model(f stage.Fitted, p stage.Plan) *model.Autoencoder {
	a := &model.Autoencoder{
		Decoder: kernel.ToGonum(f.Basis.Transposed()), SingularValues: f.SingularValues,
		Transform: j.transform, Training: p.Training, LossDefinition: j.settings.ownLoss(),
	}
	network.Show(f.Network, a)
	if f.Trained.Rows > 0 {
		a.TrainedDecoder = kernel.ToGonum(f.Trained.Transposed())
	}
	_, a.ColumnLabels = j.source.Matrix.Labels()
	a.Training.Error, a.Training.SquaredNorm, a.Training.Seconds = f.Error.Reported(), j.judged.Norm, j.seconds()
	return a
}
