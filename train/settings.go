package train

import (
	"cmp"
	"slices"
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
	// Architecture adds biases, tying, layers or a sparse code. With biases the linear network's optimum
	// is PCA, which newton finds by centring.
	Architecture model.Architecture
	// InitScale multiplies the random weights that gradient descent starts from; default 1, and 0.01 for
	// Muon on the linear network.
	InitScale float64
	Momentum  *float64 // of SGD and Muon; default 0.9
	// Descent has the schedule of the rate, variance reduction and dropout.
	Descent model.Descent
	// RawWeights leaves the weights as trained, and not turned to ordered axes. Newton's lie on those already.
	RawWeights bool
	Loss       Loss // default Squared
	// Denoising tunes that loss; nil means DefaultDenoising.
	Denoising *model.Denoising
	BatchSize int
	Epochs    int // an upper bound
	// LearningRate is that at the start; by default 0.05 for SGD, and for Adam 0.5 / sqrt(columns),
	// or a fifth of that unless the network is linear and new
	LearningRate float64
	// ExtraUnits are trained beside the rank and dropped at the end. They speed Newton up. By
	// default it starts with about a quarter more, and adds others where singular values crowd.
	ExtraUnits int
	// Holdout is a share of the rows that is not trained on. The epoch with the least loss on them is kept.
	Holdout float64
	// ExactHistory measures the loss after each epoch by a pass over the matrix, which is left
	// out of the times. Otherwise the history has training's own estimates.
	ExactHistory bool
	Checkpoint   Checkpoint

	// Init, if not nil, is a model to start from. Its columns are matched by label, or else by
	// place, and the matrix may have new ones. Its rows need not be the run's, nor for a built-in network its rank.
	Init *model.Autoencoder

	// A program's own parts take the places of Activation, Loss and Optimizer. They see the weighted
	// rows unscaled, and a batch's loss is a sum, not a mean. A checkpoint knows them by the names
	// and shapes of their weights, and by the name of the loss.
	Network        *graph.Network
	LossDefinition *graph.LossDefinition
	LossFunc       graph.LossFunc // short for a LossDefinition with only that Graph
	// Solver keeps its own rate and state, so each run needs a new one, and keeps no checkpoint.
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

// UsesLearningRate reports whether gradient descent takes part in the run.
func (s *Settings) UsesLearningRate() bool { return s.parts().Method.Takes.Gradients }

// Inherit fills the fields that are zero from the way that Init was trained: its preparation, its loss and its network.
func (s *Settings) Inherit() {
	had, p, a := s.Init.Training, &s.Preparation, &s.Architecture
	if s.Network == nil && s.Activation == "" && slices.Contains(model.Activations(), s.Init.Activation) {
		s.Activation = s.Init.Activation
	}
	if s.Loss == "" && s.LossFunc == nil && s.LossDefinition == nil && slices.Contains(Losses(), Loss(had.Loss)) {
		s.Loss = Loss(had.Loss)
	}
	if s.parts().Method.Takes.Denoising {
		s.Denoising = cmp.Or(s.Denoising, had.Denoising)
	}
	if p.Weighting == "" {
		p.Weighting, p.Smoothing = had.Preparation.Weighting, cmp.Or(p.Smoothing, had.Preparation.Smoothing)
	}
	p.RowPower, p.ColumnPower = cmp.Or(p.RowPower, had.Preparation.RowPower), cmp.Or(p.ColumnPower, had.Preparation.ColumnPower)
	p.Scale = p.Scale || had.Preparation.Scale
	p.Center = p.Center || p.Scale || had.Preparation.Center && !had.Bias // training centres for biases where it has to
	a.Active = cmp.Or(a.Active, had.Active)
	a.Bias, a.Tied = a.Bias || had.Bias, a.Tied || had.Tied
	if a.Layers == nil {
		a.Layers = had.Layers
	}
}

// HasBiases reports whether the network has biases, asked for or brought by its loss. Its rival is then the centred SVD.
func (s *Settings) HasBiases() bool { return s.parts().Network.Bias }

// SetPenalty sets L2 or, under the denoising loss, the penalty of that.
func (s *Settings) SetPenalty(penalty float64) {
	if !s.parts().Method.Takes.Denoising {
		s.L2 = penalty
		return
	}
	s.Denoising = new(*cmp.Or(s.Denoising, new(DefaultDenoising())))
	s.Denoising.Penalty = penalty
}

// SetDropout sets the dropout of gradient descent or, under the denoising loss, that of the loss.
func (s *Settings) SetDropout(share float64) {
	if !s.parts().Method.Takes.Denoising {
		s.Descent.Dropout = &share
		return
	}
	s.Denoising = new(*cmp.Or(s.Denoising, new(DefaultDenoising())))
	s.Denoising.Dropout = share
}

func (s *Settings) neighbors() int { return cmp.Or(s.Denoising, &model.Denoising{}).Neighbors }

func (s *Settings) dropout() float64 { return *cmp.Or(s.Descent.Dropout, new(0.0)) }
