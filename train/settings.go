package train

import (
	"cmp"
	"time"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Method is a way to find factors or word vectors.
type Method string

// The methods of Fit.
const (
	Autoencoder Method = "autoencoder"
	SVD         Method = "svd"
)

// NoExtraUnits is the Settings.ExtraUnits that trains exactly as many hidden units as the rank.
const NoExtraUnits = -1

// DefaultDenoising is a dropout of 0.75 and a penalty of 20. Package recommend chooses better ones for a matrix.
func DefaultDenoising() model.Denoising { return model.Denoising{Dropout: 0.75, Penalty: 20} }

// Settings tune Fit. A zero field means its default.
type Settings struct {
	// Preparation is by default none or, for a *data.Prepared, the one that it has.
	Preparation data.Preparation
	Method      Method // default Autoencoder
	// Tolerance is the excess error to stop at, as estimated without the SVD.
	// The default is tight enough to be judged equivalent. Under Denoising and Observed it is the change in an epoch to stop at.
	Tolerance float64
	// L2 adds that multiple of the squared weights to the error.
	L2   float64
	Seed uint64

	// The rest is for the Autoencoder method only.

	Optimizer  Optimizer        // default Newton
	Activation model.Activation // default linear
	// Architecture adds biases, tying or layers. With biases the linear network's optimum is PCA, which newton finds by centring.
	Architecture model.Architecture
	// InitScale multiplies the random weights that gradient descent starts from; default 1.
	InitScale float64
	Momentum  *float64 // of SGD; default 0.9
	// RawWeights leaves the weights as trained, and not turned to ordered axes. Newton's lie on those already.
	RawWeights bool
	Loss       Loss // default Squared
	// Denoising tunes that loss; nil means DefaultDenoising.
	Denoising    *model.Denoising
	BatchSize    int
	Epochs       int     // an upper bound
	LearningRate float64 // at the start; by default 0.05 for SGD, and for Adam 0.5 / sqrt(columns), or a fifth of that unless the network is linear and new
	// ExtraUnits are trained beside the rank and dropped at the end. They speed Newton up. By
	// default it starts with about a quarter more, and adds others where singular values crowd.
	ExtraUnits int
	// ExactHistory measures the error after each epoch by a pass over the matrix, which is left
	// out of the times. Otherwise the history has training's own estimates.
	ExactHistory bool
	Checkpoint   Checkpoint

	// Init, if not nil, is a model to start from. Its columns are matched by label, or else by
	// place, and the matrix may have new ones. Its rows need not be the run's, nor for a built-in network its rank.
	Init *model.Autoencoder

	// A program's own parts take the places of Activation, Loss and Optimizer. They see the weighted
	// rows unscaled, and a batch's loss is a sum, not a mean. A run with any of them keeps no checkpoint.

	Network  *graph.Network
	LossFunc graph.LossFunc
	// Solver keeps its own rate and state, so each run needs a new one.
	Solver gorgonia.Solver

	// Monitor, if not nil, sees the network after each epoch, and may stop the run.
	Monitor Monitor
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

// startsAtRandom reports whether gradient descent starts from random weights.
func (s *Settings) startsAtRandom() bool {
	return s.UsesLearningRate() && !s.usesNewton() && s.Init == nil
}

// plain reports whether the network is just an encoder and a decoder matrix.
func (s *Settings) plain() bool {
	return s.Network == nil && s.Architecture.Plain(cmp.Or(s.Activation, model.Linear))
}

// UsesLearningRate reports whether gradient descent takes part in the run.
func (s *Settings) UsesLearningRate() bool {
	return !s.alternates() && (!s.linear() || !s.squared() || s.Solver != nil || cmp.Or(s.Optimizer, Newton) != Newton)
}

func (s *Settings) linear() bool {
	return s.Network == nil && cmp.Or(s.Activation, model.Linear) == model.Linear && len(s.Architecture.Layers) == 0
}

func (s *Settings) squared() bool { return s.LossFunc == nil && cmp.Or(s.Loss, Squared) == Squared }

// usesNewton reports whether newton trains the network, or finds its start.
func (s *Settings) usesNewton() bool {
	return s.squared() && (!s.UsesLearningRate() || !s.linear() && s.plain())
}

// preparation centres the rows of a network with biases although nobody asked, which changes no network that they can
// express. Newton and scaling need it, and without it the mean swamps the first steps of deep layers.
func (s *Settings) preparation() data.Preparation {
	p := s.Preparation
	deep := len(s.Architecture.Layers) > 0 && s.Activation != model.ReLU && s.Activation != model.Sigmoid
	if s.Architecture.Bias && (p.Scale || s.squared() && (deep || !s.UsesLearningRate())) {
		p.Center = true
	}
	return p
}
