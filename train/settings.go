package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/model"
)

// Method is a way to find factors or word vectors.
type Method string

// The methods of Fit.
const (
	Autoencoder Method = "autoencoder"
	SVD         Method = "svd"
)

// Optimizer is a way to train the autoencoder.
type Optimizer string

// The optimisers. A network with a ReLU starts from Newton's linear solution, and Adam trains it
// from there unless SGD is chosen.
const (
	Newton Optimizer = "newton" // aggregated gradients with a Newton preconditioner; no learning rate
	Adam   Optimizer = "adam"
	SGD    Optimizer = "sgd" // with momentum 0.9
)

// NoExtraUnits is the Settings.ExtraUnits that trains exactly as many hidden units as the rank.
const NoExtraUnits = -1

// DivergedError ends a run whose loss grew without bound.
type DivergedError struct {
	// Training has the run's settings, and the epochs that it finished.
	Training model.Training
}

func (e *DivergedError) Error() string {
	return fmt.Sprintf("training diverged in epoch %d; use a Settings.LearningRate well below %g", e.Training.Epochs+1, e.Training.LearningRate)
}

// Settings tune Fit. A zero field means its default.
type Settings struct {
	Preparation data.Preparation
	Method      Method // default Autoencoder
	// Tolerance is the excess error to stop at, as estimated without the SVD.
	// The default is tight enough to be judged equivalent.
	Tolerance float64
	// L2 adds that multiple of the squared weights to the error.
	L2   float64
	Seed uint64

	// The rest is for the Autoencoder method only.

	Optimizer    Optimizer        // default Newton
	Activation   model.Activation // default linear
	BatchSize    int
	Epochs       int // an upper bound
	LearningRate float64
	// ExtraUnits are trained beside the rank and dropped at the end. They speed Newton up. By
	// default it starts with about a quarter more, and adds others where singular values crowd.
	ExtraUnits int
	// ExactHistory measures the error after each epoch by a pass over the matrix, which is left
	// out of the times. Otherwise the history has training's own estimates.
	ExactHistory bool
	Checkpoint   Checkpoint

	// OnEpoch, if not nil, is called after each epoch, or each pass of the SVD over the matrix.
	OnEpoch func(Progress)
	// OnNotice, if not nil, is told of trouble that the run goes on from, such as a checkpoint that was not written.
	OnNotice func(string)
}

// Checkpoint says where a run keeps its state, so that it can go on after a break and end with
// the same bytes. The state is also saved when the context is cancelled. Fit never removes the file.
type Checkpoint struct {
	Path  string        // empty for no checkpoints
	Every time.Duration // default ten seconds
	// Resume goes on from the file at Path, which must come from the same data and settings.
	Resume bool
}

// Progress describes a run after an epoch.
type Progress struct {
	Epoch int
	// Expected is how many epochs the run is likely to take, or 0 if that is not known.
	Expected int
	// Loss is the error as a share of the matrix's squared norm, or the mean loss of word vectors.
	Loss float64
}

// Validate reports a setting that is out of range, or that the chosen method would ignore.
func (s *Settings) Validate() error {
	for name, value := range map[string]float64{
		"tolerance": s.Tolerance, "L2 penalty": s.L2, "learning rate": s.LearningRate,
		"batch size": float64(s.BatchSize), "number of epochs": float64(s.Epochs), "number of extra units": float64(s.ExtraUnits + 1),
	} {
		if !(value >= 0) || math.IsInf(value, 0) {
			return fmt.Errorf("the %s must be finite and not negative", name)
		}
	}
	switch {
	case !slices.Contains([]Method{"", Autoencoder, SVD}, s.Method):
		return fmt.Errorf("unknown method %q; use autoencoder or svd", s.Method)
	case !slices.Contains([]Optimizer{"", Newton, Adam, SGD}, s.Optimizer):
		return fmt.Errorf("unknown optimizer %q; use newton, adam or sgd", s.Optimizer)
	case !slices.Contains([]model.Activation{"", model.Linear, model.ReLU, model.HiddenReLU}, s.Activation):
		return fmt.Errorf("unknown activation %q; use linear, relu or hidden-relu", s.Activation)
	case s.Method == SVD && (s.Optimizer != "" || !s.linear() || s.BatchSize != 0 || s.Epochs != 0 ||
		s.LearningRate != 0 || s.ExtraUnits != 0 || s.Checkpoint.Path != ""):
		return errors.New("the svd method has no optimizer, activation, batches, epochs, extra units or checkpoints")
	case s.LearningRate != 0 && !s.UsesLearningRate():
		return errors.New("newton needs no learning rate; leave it out, or choose the optimizer adam or sgd")
	case s.Activation == model.ReLU && s.Preparation.Center:
		return errors.New("an output relu cannot rebuild the negative cells of a centred matrix; leave out centring")
	}
	return s.Preparation.Validate()
}

// UsesLearningRate reports whether Adam or SGD takes part in the run.
func (s *Settings) UsesLearningRate() bool {
	return !s.linear() || s.Optimizer == Adam || s.Optimizer == SGD
}

func (s *Settings) linear() bool { return s.Activation == "" || s.Activation == model.Linear }

const (
	defaultTolerance     = 1e-10
	defaultNewtonEpochs  = 500
	defaultDescentEpochs = 100
	descentBatchSize     = 256
)

// plan is a run with every default filled in. Two runs with one plan and one matrix are the same run.
type plan struct {
	Rank       int
	Activation model.Activation
	Epochs     int
	// WatchAngle also holds the estimated angle to what equivalence needs.
	WatchAngle bool
	// Widen lets newton add units.
	Widen bool
	model.Training
}

func (p plan) width() int { return p.Rank + p.ExtraUnits }

// newPlan fills in every default but the batch size, which depends on memory.
func (s *Settings) newPlan(rank, rows, columns int) plan {
	p := plan{Rank: rank, Activation: cmp.Or(s.Activation, model.Linear), WatchAngle: s.Tolerance <= defaultTolerance}
	p.Training = model.Training{
		Method: string(cmp.Or(s.Method, Autoencoder)), Preparation: s.Preparation,
		Tolerance: s.Tolerance, L2: s.L2, Seed: s.Seed,
	}
	p.Preparation.Weighting = cmp.Or(s.Preparation.Weighting, data.Raw)
	if s.Method == SVD {
		return p
	}
	p.Optimizer, p.Tolerance = string(cmp.Or(s.Optimizer, Newton)), cmp.Or(s.Tolerance, defaultTolerance)
	p.Epochs, p.ExtraUnits = cmp.Or(s.Epochs, defaultNewtonEpochs), max(s.ExtraUnits, 0)
	if s.UsesLearningRate() {
		p.Epochs = cmp.Or(s.Epochs, defaultDescentEpochs)
		p.LearningRate = cmp.Or(s.LearningRate, defaultRate(s.Optimizer, p.Activation, columns))
	}
	if s.ExtraUnits == 0 && (!s.linear() || !s.UsesLearningRate()) {
		// A quarter more, rounded up to whole cache lines of float32, which cost no more than part lines.
		p.ExtraUnits, p.Widen = (rank+max(8, rank/4)+15)&^15-rank, s.linear()
	}
	p.ExtraUnits = min(p.ExtraUnits, min(rows, columns)-rank)
	return p
}
