package model

import (
	"github.com/lowrank-go/lowrank/data"
)

// Stop says why training ended.
type Stop string

// The ends of training. Only the first says anything about the distance from the optimum.
const (
	Converged  Stop = "converged"         // the estimated excess error is within the tolerance
	Stalled    Stop = "stopped improving" // further epochs would gain little or nothing
	EpochLimit Stop = "epoch limit"
	ByMonitor  Stop = "stopped by the monitor"
	Diverged   Stop = "diverged"
)

// Denoising tunes the loss that predicts each cell from the others of its row.
type Denoising struct {
	// Dropout is the share of cells that the network is taken to lose, from 0 to below 1. It acts in
	// expectation: nothing is sampled.
	Dropout float64 `json:"dropout"`
	// Penalty weighs the squares of encoder times decoder, as a multiple of the columns' mean squared norm.
	Penalty float64 `json:"penalty"`
	// Neighbors is how many other columns each is also predicted from directly, beside the code; see Autoencoder.Direct.
	Neighbors int `json:"neighbors,omitempty"`
}

// Schedule says how the learning rate changes during a run.
type Schedule string

// The schedules.
const (
	Cosine   Schedule = "cosine" // down to zero at the last epoch; for Muon, times a parabola that falls to zero too
	Constant Schedule = "constant"
)

// Descent tunes gradient descent by a built-in rule. A zero field means its default. Settings, checkpoints, models
// and the runs of a grid all hold it whole.
type Descent struct {
	Schedule Schedule `json:"schedule,omitempty"` // default Cosine
	// VarianceReduction corrects each batch's gradient by that at a snapshot of the weights, taken once an epoch (SVRG;
	// Johnson and Zhang, 2013). It triples the work. By default only Muon on the linear network has it.
	VarianceReduction *bool `json:"variance_reduction,omitempty"`
	// Dropout is the share of input cells that training hides. By default only the multinomial loss and sparse codes have any.
	Dropout *float64 `json:"dropout,omitempty"`
}

// Training records how a network was fitted, with every default filled in.
type Training struct {
	Method      string           `json:"method"`
	Preparation data.Preparation `json:"preparation"`
	// Loss is empty for the squared error, and unless it has a name "custom" for a program's own, as Optimizer is for its solver.
	Loss         string  `json:"loss,omitempty"`
	Optimizer    string  `json:"optimizer,omitempty"`
	BatchSize    int     `json:"batch_size,omitempty"`
	ExtraUnits   int     `json:"extra_units"`
	LearningRate float64 `json:"learning_rate,omitempty"`
	L2           float64 `json:"l2,omitempty"`
	Tolerance    float64 `json:"tolerance,omitempty"`
	Seed         uint64  `json:"seed"`
	Architecture
	Descent
	InitScale float64  `json:"init_scale,omitempty"`
	Momentum  *float64 `json:"momentum,omitempty"` // of SGD and Muon
	// RawWeights marks weights that are as trained, and not in the standard form.
	RawWeights bool `json:"raw_weights,omitempty"`
	// Denoising is set for that loss.
	Denoising *Denoising `json:"denoising,omitempty"`
	// LinearStart marks a network with layers that started as the linear solution.
	LinearStart bool `json:"linear_start,omitempty"`
	// WarmStart marks a run that started from another model.
	WarmStart bool `json:"warm_start,omitempty"`
	// Tokens says how text was cut into the columns, for a network made straight from text.
	Tokens string `json:"tokens,omitempty"`
	// Document, StopWords and Dictionary are the other corpus.Options that new text has to share.
	Document   string   `json:"document,omitempty"`
	StopWords  []string `json:"stop_words,omitempty"`
	Dictionary []string `json:"dictionary,omitempty"`

	Epochs int `json:"epochs"`
	// Converged means that the estimated excess error is within the tolerance. Only the linear
	// network under the squared error has a known optimum, so no other ever is.
	Converged bool `json:"converged"`
	// Stop is empty in a model from a release that did not record it.
	Stop Stop `json:"stop,omitempty"`
	// Crowded marks a run that did not converge and had too few units to tell nearly equal singular values apart.
	Crowded bool `json:"crowded,omitempty"`
	// Error is the sum of squared differences over all cells of the weighted, centred matrix, or NaN
	// where rounding hides it. SquaredNorm is the sum of their squares. Under the observed loss, both are over the known cells.
	Error       float64 `json:"error"`
	SquaredNorm float64 `json:"squared_norm"`
	// History has the loss after each epoch.
	History []float64 `json:"history,omitempty"`

	// UnderDropout is set if gradient descent hid input cells from a network that fitted them already.
	UnderDropout *UnderDropout `json:"under_dropout,omitempty"`
	// HeldOut is set if some rows were not trained on.
	HeldOut *HeldOut `json:"holdout,omitempty"`
	// RankChoice is set if the rank was chosen from the data.
	RankChoice *RankChoice `json:"rank_choice,omitempty"`
	// ValueHistory has the singular values after each epoch, for a linear network under Settings.ExactHistory. It is not saved.
	ValueHistory [][]float64 `json:"-"`
	// Obstacle is what kept gradient descent from the SVD, as far as its history tells. It is not saved.
	Obstacle Obstacle `json:"-"`
	// Times are not saved, so that equal runs give equal files.
	Seconds        float64   `json:"-"`
	HistorySeconds []float64 `json:"-"`
}

// UnderDropout is the squared error with input cells hidden, which is what training lowers. The error with
// none hidden may rise meanwhile.
type UnderDropout struct {
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

// HeldOut tells of the epoch that was kept, for having the least loss on rows that were not trained on.
// The linear network cannot overfit its way past the SVD, so it keeps its last.
type HeldOut struct {
	Rows  int     `json:"rows"`
	Epoch int     `json:"kept_epoch"`
	Loss  float64 `json:"loss"` // the mean for a row
}
