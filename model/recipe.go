package model

import (
	"cmp"
	"time"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/seeds"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Recipe says how a network is built and trained. As train.Settings, a zero field means its default. With the
// defaults filled in, it is what a model records, what a checkpoint is known by, and a grid's row.
//
// A field's tags are all that a setting needs: "json" names it in files and messages, "needs" says which runs have a
// use for it, and a number is finite and not negative, or as "range" says.
type Recipe struct {
	// The matrix is weighted as by data.Preparation. By default it is not, or as a *data.Prepared has been.

	Weighting   data.Weighting `json:"weighting"`
	Smoothing   float64        `json:"smoothing,omitempty"`
	Center      bool           `json:"center"` // which makes the SVD a PCA
	Scale       bool           `json:"scale,omitempty"`
	RowPower    float64        `json:"row_power,omitempty" range:"signed"`
	ColumnPower float64        `json:"column_power,omitempty" range:"signed"`

	// The network is linear by default.

	Activation Activation `json:"activation"`
	// Bias gives every layer biases. The linear network's optimum is then PCA, which newton finds by centring.
	Bias bool `json:"bias,omitempty" needs:"layers" called:"biases"`
	// Tied makes the decoder the encoder transposed.
	Tied bool `json:"tied,omitempty" needs:"layers" called:"tied weights"`
	// Layers are the widths of ReLU layers between the input and the code, mirrored in the decoder.
	Layers []int `json:"layers,omitempty" needs:"layers"`
	// Active, if not zero, is how many of the largest units of a code are kept, if they are positive.
	Active int `json:"active,omitempty" needs:"layers" called:"active units"`

	// A network may be one of these relatives of the plain autoencoder.

	// Variational gives it a Gaussian code, and trains it on the evidence lower bound (ELBO), whose divergence from the prior is
	// weighted by Beta; default 1. It has biases. Under the squared error it learns the variance of the noise.
	Variational bool    `json:"variational,omitempty" needs:"layers" called:"variational code"`
	Beta        float64 `json:"beta,omitempty" needs:"variational"`
	// Noise is the standard deviation of Gaussian noise on the input, in the units of the prepared matrix.
	Noise float64 `json:"noise,omitempty" needs:"layers"`
	// Ordered is nested dropout: training cuts each code at a random place, so that any first units are a code by themselves.
	Ordered bool `json:"ordered,omitempty" needs:"layers" called:"ordered units"`
	// Nonnegative allows the codes and the decoder no negative value: NMF.
	Nonnegative bool `json:"nonnegative,omitempty" needs:"nonnegative" called:"nonnegative factors"`

	// The loss is the squared error by default, which a model records by the empty name.

	Loss Loss `json:"loss,omitempty"`
	// L2 adds that multiple of the squared weights.
	L2 float64 `json:"l2" needs:"l2" called:"L2 penalty"`
	// Dropout is the share of input cells that training hides. The denoising loss hides 0.75 by default, in expectation.
	Dropout *float64 `json:"dropout,omitempty" needs:"dropout" range:"share"`
	// Penalty weighs the squares of encoder times decoder in the denoising loss, in mean squared norms of a column; default 20.
	Penalty *float64 `json:"penalty,omitempty" needs:"denoising"`
	// Neighbors is how many other columns that loss also predicts each from directly; see Autoencoder.Direct.
	Neighbors int `json:"neighbors,omitempty" needs:"denoising" called:"neighbours"`

	// Training is by newton where that can train the network, and otherwise by Adam.

	Method    Method    `json:"method"`
	Optimizer Optimizer `json:"optimizer" needs:"optimizer"`
	BatchSize int       `json:"batch_size" needs:"epochs"`
	// Epochs is an upper bound.
	Epochs int `json:"max_epochs,omitempty" needs:"epochs" called:"epochs"`
	// Tolerance is the excess error to stop at, as estimated without the SVD. The default is tight enough to be
	// judged equivalent. Under the denoising and observed losses it is the change in an epoch to stop at.
	Tolerance float64 `json:"tolerance,omitempty"`
	// ExtraUnits are trained beside the rank and dropped at the end, which speeds newton and muon up.
	// By default they are about a quarter more; train.NoExtraUnits asks for none.
	ExtraUnits int `json:"extra_units" needs:"extra units" range:"or none"`
	// LearningRate is that at the start. The default suits the rule and the matrix.
	LearningRate float64 `json:"learning_rate,omitempty" needs:"rule"`
	// Schedule is "cosine", by default, which takes the rate to zero at the last epoch, or "constant".
	Schedule string   `json:"schedule,omitempty" needs:"rule"`
	Momentum *float64 `json:"momentum,omitempty" needs:"momentum" range:"share"`
	// VarianceReduction corrects each batch's gradient by that at a snapshot of the weights, taken once an epoch (SVRG;
	// Johnson and Zhang, 2013). It triples the work. By default only muon on the linear network has it.
	VarianceReduction *bool `json:"variance_reduction,omitempty" needs:"rule"`
	// InitScale multiplies the random weights that gradient descent starts from; default 1, and 0.01 for muon on the linear network.
	InitScale float64 `json:"init_scale,omitempty" needs:"random start" called:"scale for a random start"`
	// RawWeights leaves the weights as trained, and not turned to ordered axes. Newton's lie on those already.
	RawWeights bool `json:"raw_weights,omitempty" needs:"axes"`
	// Start is where Layers start: "linear", at the linear network's solution, or "random". By default that is linear if
	// each layer is twice as wide as the code, and no InitScale is given.
	Start string `json:"start,omitempty" needs:"start"`
	// Validation is a share of the rows that fits no weight, and chooses the epoch to keep. It is 0.1 by default with Layers, unless a Monitor
	// does the choosing. The linear network has no epoch to choose: it is scored on them, and then fitted to all rows.
	Validation *float64 `json:"validation_share,omitempty" needs:"epochs" range:"share" called:"validation"`
	// Seed is 1 by default; ZeroSeed asks for 0. So is SplitSeed, which alone chooses the rows that are set apart.
	Seed      uint64 `json:"seed"`
	SplitSeed uint64 `json:"split_seed,omitempty"`

	// No file holds the rest.

	// Init is a model to start from; see Inherit. Its columns are matched by label, or else by place, and the matrix
	// may have new ones. Its rows need not be the run's, nor for a built-in network its rank.
	Init *Autoencoder `json:"-" needs:"epochs" called:"model to start from"`

	// A program's own parts take the places of Activation, Loss and Optimizer. They see the weighted
	// rows unscaled, and a batch's loss is a sum, not a mean. A checkpoint knows them by their names,
	// and by the names and shapes of their weights.

	Network        *graph.Network        `json:"-"`
	Code           *graph.Code           `json:"-"`
	LossDefinition *graph.LossDefinition `json:"-"`
	LossFunc       graph.LossFunc        `json:"-"` // short for a LossDefinition with only that Graph
	Rule           *graph.Rule           `json:"-" needs:"gradients" called:"rule"`
	// Solver keeps its own rate and state, so each run needs a new one, and keeps no checkpoint.
	Solver gorgonia.Solver `json:"-" needs:"gradients" called:"solver"`

	Checkpoint Checkpoint `json:"-" needs:"checkpoint" called:"checkpoint"`
	// Monitor sees the network after each epoch, and may stop the run.
	Monitor func(e *Epoch) error `json:"-" needs:"epochs" called:"monitor"`
	// ExactHistory measures the loss after each epoch by a pass over the matrix, which is left
	// out of the times. Otherwise the history has training's own estimates.
	ExactHistory bool `json:"-"`
	// OnEpoch is called after each epoch, or each pass of the SVD over the matrix.
	OnEpoch func(Progress) `json:"-"`
	// OnNotice is told of trouble that the run goes on from, such as a checkpoint that was not written.
	OnNotice func(string) `json:"-"`

	inherited bool
}

// The names of built-in parts. Package train has their constants.
type (
	// Method is a way to find factors or word vectors.
	Method string
	// Optimizer is a way to train the autoencoder.
	Optimizer string
	// Loss is what training minimises.
	Loss string
)

// ZeroSeed is the Seed that stands for 0, since 0 itself means the default.
const ZeroSeed = seeds.Zero

// Checkpoint says where a run keeps its state, so that it can go on after a break and end with
// the same bytes. The state is also saved when the context is cancelled. Training never removes the file.
type Checkpoint struct {
	Path  string        // empty for no checkpoints
	Every time.Duration // default ten seconds
	// Resume goes on from the file at Path, which must come from the same data and settings.
	Resume bool
}

// Preparation returns the fields that weight the matrix.
func (r *Recipe) Preparation() data.Preparation {
	return data.Preparation{
		Weighting: r.Weighting, Smoothing: r.Smoothing, Center: r.Center, Scale: r.Scale, RowPower: r.RowPower, ColumnPower: r.ColumnPower,
	}
}

// Inherit fills the zero fields of the weighting, the network and the loss from those of Init. Training calls it, unless
// the program has: so call it first to set one of them back to zero.
func (r *Recipe) Inherit() {
	if r.Init == nil || r.inherited {
		return
	}
	r.inherited = true
	had := r.Init.Training
	if r.Weighting == "" {
		r.Weighting, r.Smoothing = had.Weighting, cmp.Or(r.Smoothing, had.Smoothing)
	}
	r.RowPower, r.ColumnPower = cmp.Or(r.RowPower, had.RowPower), cmp.Or(r.ColumnPower, had.ColumnPower)
	r.Scale = r.Scale || had.Scale
	askedToCenter := had.Center && !had.Bias // training centres for biases where it has to
	r.Center = r.Center || r.Scale || askedToCenter

	if _, builtIn := graph.Losses()[string(had.Loss)]; builtIn && r.ownLoss() == nil {
		r.Loss = cmp.Or(r.Loss, had.Loss)
	}
	if r.Form().LeaveOneOut && had.Form().LeaveOneOut {
		r.Dropout, r.Penalty, r.Neighbors = cmp.Or(r.Dropout, had.Dropout), cmp.Or(r.Penalty, had.Penalty), cmp.Or(r.Neighbors, had.Neighbors)
	}
	if r.Network != nil {
		return
	}
	if _, builtIn := activations[had.Activation]; builtIn && r.Code == nil {
		r.Activation, r.Active = cmp.Or(r.Activation, had.Activation), cmp.Or(r.Active, had.Active)
	}
	r.Bias, r.Tied = r.Bias || had.Bias, r.Tied || had.Tied
	if r.relatives() == nil {
		r.Variational, r.Noise, r.Ordered, r.Nonnegative = had.Variational, had.Noise, had.Ordered, had.Nonnegative
	}
	if r.Variational {
		r.Beta = cmp.Or(r.Beta, had.Beta)
	}
	if r.Layers == nil {
		r.Layers = had.Layers
	}
}

func (r *Recipe) ownLoss() *graph.LossDefinition {
	if r.LossFunc != nil {
		return &graph.LossDefinition{Graph: r.LossFunc}
	}
	return r.LossDefinition
}
