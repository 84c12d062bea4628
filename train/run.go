package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/batch/measure"
	"github.com/lowrank-go/lowrank/internal/kernel/tensorfile"
	"github.com/lowrank-go/lowrank/model"
)

// optimizer is one stage of training.
type optimizer interface {
	// batches is the number of steps in an epoch.
	batches() int
	// step moves the parameters by one batch. Both numbers count from 0.
	step(ctx context.Context, epoch, batch int) error
	endEpoch(ctx context.Context, epoch int) (status, error)
	// factors returns the network as it stands, and leaves the training state alone.
	factors(ctx context.Context) (measure.Factors, error)
	// save stores all that the optimiser's constructor needs to go on.
	save(f *tensorfile.File)
	// close frees the batches. Only factors works after it.
	close()
}

// status is what an optimiser knows after an epoch.
type status struct {
	error      float64    // estimated, in the matrix's units
	stop       model.Stop // empty to go on
	epochsLeft int        // estimated
}

// The stages. Newton starts in single precision where that may do, and starts again in double
// where it turns out not to.
const (
	newtonSingle = "newton32"
	newtonDouble = "newton64"
	descending   = "descent"
)

// The independent streams of random numbers that one seed gives.
const (
	dealingStream = iota + 2
	weightStream
	firstEpochStream
	wideningStream = -1 << 32 // plus the number of units
)

// position is how far a run has come.
type position struct {
	Stage        string
	Epoch, Batch int
	History      []float64
	BatchSize    int // 0 until it is chosen, and in a checkpoint that does not record it
	AddedUnits   int // by widening, in this stage or one before
}

// run is one training of an autoencoder.
type run struct {
	*job
	plan           plan
	at             position
	stop           model.Stop // empty until the stage has ended
	lastRate       float64    // the learning rate that a run ended with, if it may have lowered it
	crowded        bool       // whether newton wants more units
	historySeconds []float64
	checkpoints    checkpointer
}

func (r *run) random(stream int) *rand.Rand {
	return rand.New(rand.NewPCG(r.plan.Seed, uint64(stream)))
}

func (r *run) outcome() plan {
	p := r.plan
	p.Training.Epochs, p.Stop, p.Converged = r.at.Epoch, r.stop, r.stop == model.Converged
	p.LearningRate = cmp.Or(r.lastRate, p.LearningRate)
	p.ExtraUnits, p.Crowded = p.ExtraUnits+r.at.AddedUnits, r.crowded && !p.Converged
	p.History, p.HistorySeconds = r.at.History, r.historySeconds
	return p
}

// train goes through the stages that the plan needs, from the start or from a checkpoint.
func (r *run) train(ctx context.Context) (measure.Factors, error) {
	r.at.Stage = descending
	if !r.settings.linear() || !r.settings.UsesLearningRate() {
		r.at.Stage = r.firstNewtonStage()
	}
	saved, err := r.resume()
	if err != nil {
		return measure.Factors{}, err
	}
	var f measure.Factors
	if r.at.Stage == newtonSingle {
		if f, err = r.finish(ctx)(newNewton[float32](ctx, r, saved)); errors.Is(err, errNeedsDouble) {
			r.begin(newtonDouble)
			saved = nil
		}
	}
	if r.at.Stage == newtonDouble {
		f, err = r.finish(ctx)(newNewton[float64](ctx, r, saved))
	}
	if r.at.Stage != descending {
		if err != nil || r.settings.linear() {
			return f, err
		}
		r.begin(descending)
		saved = nil
	}
	if f, err = r.finish(ctx)(newDescent(ctx, r, f.Weights, saved)); err == nil && r.settings.linear() && r.withinTolerance(ctx, f) {
		r.stop = model.Converged
	}
	return f, err
}

func (r *run) begin(stage string) {
	r.at, r.stop, r.crowded, r.historySeconds = position{Stage: stage, AddedUnits: r.at.AddedUnits}, "", false, nil
}

// warmingUp reports whether this stage only finds the linear start of a network with a ReLU.
func (r *run) warmingUp() bool { return r.at.Stage != descending && r.plan.Activation != model.Linear }

// finish runs a newly made optimiser to its end.
func (r *run) finish(ctx context.Context) func(optimizer, error) (measure.Factors, error) {
	return func(o optimizer, err error) (measure.Factors, error) {
		if err != nil {
			return measure.Factors{}, err
		}
		err = r.epochs(ctx, o)
		if o.close(); err != nil {
			return measure.Factors{}, err
		}
		// The short last passes are not cancelled, so that a break always finds a state to save.
		f, err := o.factors(context.WithoutCancel(ctx))
		if err == nil && len(r.at.History) > 0 {
			r.at.History[len(r.at.History)-1] = f.Error.Reported()
		}
		if err == nil && r.stop == model.Stalled && f.Error.Reported() == 0 {
			r.stop = model.Converged
		}
		return f, err
	}
}

func (r *run) epochs(ctx context.Context, o optimizer) error {
	limit, whole := r.plan.Epochs, context.WithoutCancel(ctx)
	if r.warmingUp() {
		limit = defaultNewtonEpochs
	}
	for r.stop == "" {
		for ; r.at.Batch < o.batches(); r.at.Batch++ {
			if err := r.checkpoint(ctx, o); err != nil {
				return err
			}
			if err := o.step(whole, r.at.Epoch, r.at.Batch); err != nil {
				return err
			}
		}
		s, err := o.endEpoch(whole, r.at.Epoch)
		if err != nil {
			return err
		}
		if r.at.Epoch, r.at.Batch, r.stop = r.at.Epoch+1, 0, s.stop; r.stop == "" && r.at.Epoch >= limit {
			r.stop = model.EpochLimit
		}
		if r.warmingUp() {
			continue
		}
		r.historySeconds = append(r.historySeconds, r.seconds())
		if r.settings.ExactHistory && r.stop == "" {
			paused := time.Now()
			f, err := o.factors(whole)
			if err != nil {
				return err
			}
			s.error, r.started = f.Error.Reported(), r.started.Add(time.Since(paused))
		}
		r.at.History = append(r.at.History, s.error)
		r.report(Progress{r.at.Epoch, min(limit, r.at.Epoch+s.epochsLeft), s.error / r.source.Norm})
	}
	return nil
}

// batchSize returns the size asked for, or the default, reduced to fit the memory limit. A resumed
// stage keeps the size that it had.
func (r *run) batchSize(preferred int, need batch.Need) (size int, err error) {
	least := min(preferred, 64)
	if r.settings.BatchSize > 0 && !r.warmingUp() {
		least, preferred = r.settings.BatchSize, r.settings.BatchSize
	}
	if r.at.BatchSize > 0 {
		least, preferred = r.at.BatchSize, r.at.BatchSize
	}
	if r.at.BatchSize == 0 || r.source.Budget.Limit == 0 { // a resumed stage has run under this limit
		r.at.BatchSize, err = r.source.Fit(need, least, preferred)
	}
	if !r.warmingUp() {
		r.plan.BatchSize = r.at.BatchSize
	}
	return r.at.BatchSize, err
}

// need describes the memory of a stage, beside its batches.
func (r *run) need(precision int, fixed, perRow float64) batch.Need {
	return batch.Need{
		Job: fmt.Sprintf("training at rank %d", r.plan.Rank), Fixed: fixed, PerRow: perRow, Precision: precision,
		Dealer: func() *rand.Rand { return r.random(dealingStream) },
	}
}
