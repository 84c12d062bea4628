package train

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/svd"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// DefaultRank is the rank for a matrix of that shape when none is asked for: that of any model to start from,
// or else 32, as far as the matrix allows. The settings may be nil.
func DefaultRank(rows, columns int, s *Settings) int {
	if s != nil && s.Init != nil {
		return s.Init.Rank()
	}
	return min(32, rows, columns)
}

// SettleRank returns a rank as Fit takes it. AutoRank is chosen. So is a rank of 0, by the linear network, where DefaultRank would
// rebuild any matrix of this shape; the choice is otherwise nil.
func SettleRank(ctx context.Context, x *data.Matrix, rank int, s *Settings) (int, *model.RankChoice, error) {
	rows, columns, _, err := processes.Shape(x)
	usual, form := DefaultRank(rows, columns, s), s.Form()
	squeezesNothing := usual == min(rows, columns) && s.Init == nil && form.Code.Active == 0 && !form.Partial && !form.LeaveOneOut
	canChoose := rows >= holdout.Folds && columns > 1
	if err != nil || rank != AutoRank && !(rank == 0 && squeezesNothing && canChoose) {
		return cmp.Or(rank, usual), nil, err
	}
	if rank == 0 {
		linear := withPreparationOf(s)
		s = &linear
	}
	choice, err := ChooseRank(ctx, x, s)
	if rank == 0 && errors.Is(err, data.ErrValues) { // a fold has nothing to learn from
		return usual, nil, nil
	}
	if err != nil {
		return 0, nil, err
	}
	return choice.Rank, choice, nil
}

// Fit trains a network with rank hidden units on the rows of x. Nil settings, and a rank of 0, mean the defaults.
func Fit(ctx context.Context, x mat.Matrix, rank int, settings *Settings) (*model.Autoencoder, error) {
	j, err := newJob(x, settings)
	if err != nil {
		return nil, err
	}
	rank, choice, err := SettleRank(ctx, j.given, rank, &j.settings)
	if err != nil {
		return nil, err
	}
	all := j.source.Matrix
	fitted, err := j.fitQuietRows(ctx, rank)
	if err != nil {
		return nil, err
	}
	fitted.Training.RankChoice = choice
	switch form := fitted.Form(); {
	case form.Partial:
		fitted.ColumnEntries, err = weigh.ColumnSums(all, func(float64) float64 { return 1 })
	case form.LeaveOneOut || !form.TwoMatrices: // for recommending, where the weights do not tell of popularity
		fitted.ColumnEntries, err = weigh.Popularity(all)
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
	watched := s.Checkpoint.Path != "" || s.Monitor != nil || j.share > 0
	switch {
	case !(energy > 0 && energy <= 1):
		return nil, fault.Settingf("the energy must be above 0 and at most 1, not %g", energy)
	case !draft(s).Trainer.Needs.SquaredError || s.L2 != 0 || watched:
		return nil, fault.Settingf("choosing the rank by energy needs newton or svd, with no other loss, relu, L2 penalty, validation, monitor or checkpoint")
	}
	largest, goal := min(j.source.Rows, j.source.Cols), (energy-1e-12)*j.source.Norm
	for rank := DefaultRank(largest, largest, nil); ; rank = min(2*rank, largest) {
		fitted, err := j.fit(ctx, rank)
		if err != nil {
			return nil, err
		}
		kept := 0.0
		for i, sigma := range fitted.SingularValues {
			kept += sigma * sigma
			if kept >= goal || i+1 == largest {
				return j.truncated(ctx, fitted, i+1)
			}
		}
	}
}

// truncated keeps the first axes of a projection. The others count as extra units.
func (j *job) truncated(ctx context.Context, whole *model.Autoencoder, rank int) (*model.Autoencoder, error) {
	axes := mat.DenseCopyOf(whole.Encoder.Slice(0, j.source.Cols, 0, rank))
	a, err := model.New(whole.Training.Recipe, j.source.Cols, rank, map[string]*mat.Dense{flow.Encoder: axes, flow.Decoder: axes})
	if err != nil {
		return nil, err
	}
	a.Transform, a.ColumnLabels, a.Typical = whole.Transform, whole.ColumnLabels, whole.Typical
	a.SingularValues, a.Training = whole.SingularValues[:rank], whole.Training
	a.Training.ExtraUnits += whole.Rank() - rank
	a.Training.Error, err = a.SquaredError(ctx, j.source)
	return a, err
}

// job is a prepared matrix and the settings to fit it with.
type job struct {
	settings   Settings
	prepared   *data.Prepared // all rows
	source     *batch.Source
	judged     *batch.Source  // the same or, for a network with biases, centred
	resumesOld bool           // whether the checkpoint is of a format version below 4
	share      float64        // of the rows, for validation
	validation *data.Prepared // nil until those are set apart
	transform  data.Transform
	given      *data.Matrix // the rows before they are weighted and filled
	typical    map[int]float64
	started    time.Time // moved on by any time that does not count as training
}

func newJob(x mat.Matrix, settings *Settings) (*job, error) {
	j := &job{started: time.Now()}
	if settings != nil {
		j.settings = *settings
	}
	if err := adoptPreparation(&j.settings, x); err != nil {
		return nil, err
	}
	j.settings.Inherit()
	var spread *processes.Communicator
	if m, ours := x.(processes.Matrix); ours {
		spread = processes.Of(m)
	}
	j.resumesOld = adoptOldDefaults(&j.settings, spread)
	if !j.resumesOld {
		j.settings.Center = j.settings.Center || centersForCode(draft(&j.settings))
	}
	if err := Validate(nil, 0, &j.settings); err != nil {
		return nil, err
	}
	if err := j.prepare(x, draft(&j.settings)); err != nil {
		return nil, err
	}
	j.share = validationShare(&j.settings, j.source.Rows)
	return j, nil
}

// adoptPreparation gives settings that ask for no weighting any that x has been prepared by.
func adoptPreparation(s *Settings, x mat.Matrix) error {
	prepared, done := x.(*data.Prepared)
	if !done || s.Preparation() != (data.Preparation{}) {
		return nil
	}
	if p := prepared.Preparation; p != nil {
		s.Weighting, s.Smoothing, s.RowPower, s.ColumnPower = p.Weighting, p.Smoothing, p.RowPower, p.ColumnPower
		s.Center, s.Scale = p.Center, p.Scale
		return nil
	}
	t := prepared.Transform
	changesRows := cmp.Or(t.Weighting, data.Raw) != data.Raw || t.Mean != nil || weigh.By(t).HasPowers()
	if changesRows && s.Init == nil {
		return fault.Settingf("the matrix was prepared by the weighting of other rows; say which to fit to these")
	}
	return nil
}

func (j *job) prepare(x mat.Matrix, p *stage.Plan) (err error) {
	preparation := p.Preparation()
	if p.Form.Partial {
		if x, err = data.NewPartial(x); err != nil {
			return err
		}
	}
	prepared, err := preparation.Prepare(x)
	if err != nil {
		return err
	}
	switch spread := processes.Of(prepared) != nil; {
	case spread && p.Trainer.Needs.OneProcess:
		return fault.Settingf("Settings.Loss=%s does not run on several processes", p.Loss)
	case spread && p.Neighbors > 0:
		return fault.Settingf("a direct term from neighbours cannot be fitted by several processes")
	}
	if err := batch.CheckValues(prepared.Weighted, p.Form.Loss.Name, p.Form.Loss.Check); err != nil {
		return err
	}
	j.source, j.transform, err = batch.Prepare(prepared, preparation)
	j.judged, j.given, j.prepared = j.source, prepared.Matrix, prepared
	if err == nil {
		j.typical, err = j.typicalValues(p)
	}
	if err == nil && p.Bias && !p.Center {
		preparation.Center = true
		j.judged, _, err = batch.Prepare(prepared, preparation)
	}
	return err
}

// typicalValues is the network's Typical. A column for a category's value counts whatever its share.
func (j *job) typicalValues(p *stage.Plan) (map[int]float64, error) {
	_, labels := j.given.Labels()
	needed := labels != nil || !p.Form.Plain || p.Bias
	if !needed || !p.Preparation().ByCell() || p.Form.Partial {
		return nil, nil
	}
	entries, err := weigh.ColumnEntries(j.given)
	if err != nil {
		return nil, err
	}
	sums, err := weigh.ColumnSums(j.source.Matrix, nil)
	if j.transform.ColumnDivisors != nil {
		floats.Mul(sums, j.transform.ColumnDivisors)
	}
	rows, typical := float64(j.source.Rows), map[int]float64{}
	for _, category := range j.given.Reading().Categories {
		for _, column := range slices.DeleteFunc(indices.Find(labels, category.Labels()), func(j int) bool { return j < 0 }) {
			entries[column] = rows
		}
	}
	for column, count := range entries {
		if 2*count > rows {
			typical[column] = sums[column] / rows
		}
	}
	return typical, err
}

func (j *job) seconds() float64 { return time.Since(j.started).Seconds() }

func (j *job) report(p Progress) {
	if j.settings.OnEpoch != nil {
		j.settings.OnEpoch(p)
	}
}

// pause stops the clock until its result is called.
func (j *job) pause() (resume func()) {
	paused := time.Now()
	return func() { j.started = j.started.Add(time.Since(paused)) }
}

func (j *job) fit(ctx context.Context, rank int) (*model.Autoencoder, error) {
	p, err := j.plan(rank)
	if err != nil {
		return nil, err
	}
	r := &run{job: j, Run: stage.Run{Source: j.source, Plan: *p}}
	find := r.train
	if p.Trainer.Stages == nil {
		find = r.decompose
	}
	fitted, err := find(ctx)
	if err != nil {
		return nil, err
	}
	r.complete(fitted)
	if j.validation != nil {
		fitted.Training.Validated, err = r.validated(ctx, fitted)
	}
	return fitted, err
}

// decompose is the svd method.
func (r *run) decompose(ctx context.Context) (*model.Autoencoder, error) {
	passes := 0
	result, err := svd.Decompose(ctx, r.source, r.Plan.Rank, svd.Options{Tolerance: r.Plan.Tolerance, Seed: r.Plan.Seed, OnStep: func() {
		passes++
		r.report(Progress{Epoch: passes})
	}})
	if err != nil {
		return nil, err
	}
	r.Stop = model.Stalled
	if result.Converged {
		r.Stop = model.Converged
	}
	return r.Linear(result.Shrink(r.Plan.L2))
}
