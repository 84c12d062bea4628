package experiments

import (
	"cmp"
	"math"

	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/model"
)

// Run is one network's settings and results.
type Run struct {
	Rank         int              `json:"rank"`
	BatchSize    int              `json:"batch_size"`
	Optimizer    string           `json:"optimizer"`
	Activation   model.Activation `json:"activation"`
	LearningRate float64          `json:"learning_rate,omitempty"`
	ExtraUnits   int              `json:"extra_units"`
	model.Architecture
	model.Descent
	UnderDropout *model.UnderDropout `json:"under_dropout,omitempty"`
	LinearStart  bool                `json:"linear_start,omitempty"`
	RankChoice   *model.RankChoice   `json:"rank_choice,omitempty"`
	LossName     string              `json:"loss,omitempty"` // empty for the squared error
	L2           float64             `json:"l2"`             // or the penalty of the denoising loss
	InitScale    float64             `json:"init_scale,omitempty"`
	Momentum     *float64            `json:"momentum,omitempty"`
	Seed         uint64              `json:"seed"`
	// Group is the same for runs that differ only in their seed.
	Group int `json:"group"`

	Epochs    int        `json:"epochs"`
	Converged bool       `json:"converged"`
	Stop      model.Stop `json:"stop,omitempty"`
	Seconds   float64    `json:"seconds"`
	History   []float64  `json:"history"`
	// ValueHistory has the singular values of a linear run after each epoch.
	ValueHistory   [][]float64 `json:"-"`
	HistorySeconds []float64   `json:"history_seconds,omitempty"`

	// A run that diverged has a Failure. It has learned nothing, so its measures are those of an output of zeros.
	*evaluate.Result
	Failure string `json:"failure,omitempty"`
	// Advice says what would help a linear network that is not equivalent.
	Advice string `json:"advice,omitempty"`
	// Equivalent is Result.Equivalent.
	Equivalent bool `json:"equivalent"`
	// Fastest marks the quickest equivalent run of each rank.
	Fastest bool `json:"fastest"`

	HeldOut *HeldOut     `json:"holdout,omitempty"`
	Classes *ClassScores `json:"classes,omitempty"`

	// These are for a network with Active units, whose rival is the SVD of that rank. EqualSVDRank is the least rank, up to 1024,
	// at which the SVD has no more error, on the held-out rows if there are any. SVDErrors has its error there by rank, from 0.
	DeadUnits    *int      `json:"dead_units,omitempty"`
	EqualSVDRank *int      `json:"equal_svd_rank,omitempty"`
	SVDErrors    []float64 `json:"-"`
}

// HeldOut is the error on rows that neither method saw.
type HeldOut struct {
	Rows             int     `json:"rows"`
	SquaredNorm      float64 `json:"squared_norm"`
	AutoencoderError float64 `json:"autoencoder_error"`
	// SVDError is that of the closed-form optimum, for a run with an L2 penalty.
	SVDError float64 `json:"svd_error"`
	// Loss is set under another loss than the squared error.
	Loss *evaluate.Losses `json:"loss,omitempty"`
}

func newRun(rank, group int, activation model.Activation, t model.Training) Run {
	if t.LearningRate > 0 { // a model leaves out the defaults
		t.Schedule, t.VarianceReduction = cmp.Or(t.Schedule, model.Cosine), cmp.Or(t.VarianceReduction, new(false))
	}
	if t.Denoising != nil {
		t.Dropout = &t.Denoising.Dropout
	}
	return Run{
		Descent: t.Descent, UnderDropout: t.UnderDropout, LinearStart: t.LinearStart, ValueHistory: t.ValueHistory,
		Rank: rank, BatchSize: t.BatchSize, Optimizer: cmp.Or(t.Optimizer, t.Method), Activation: cmp.Or(activation, model.Linear),
		LearningRate: t.LearningRate, ExtraUnits: t.ExtraUnits, Architecture: t.Architecture,
		InitScale: t.InitScale, Momentum: t.Momentum, LossName: t.Loss,
		L2: cmp.Or(t.Denoising, &model.Denoising{Penalty: t.L2}).Penalty, Seed: t.Seed, Group: group,
		Epochs: t.Epochs, Converged: t.Converged, Seconds: t.Seconds,
		History: append([]float64{}, t.History...), HistorySeconds: t.HistorySeconds, Stop: t.Stop,
	}
}

// Linear reports whether the run's network is, but for any biases.
func (r *Run) Linear() bool {
	return r.Activation == model.Linear && len(r.Layers) == 0 && r.Active == 0
}

// SVDRank is that of the SVD which the run is judged against.
func (r *Run) SVDRank() int { return cmp.Or(r.Active, r.Rank) }

// Diverged reports whether the run's loss grew without bound.
func (r *Run) Diverged() bool { return r.Failure != "" || r.Result == nil }

// AimsAtSVD reports whether the SVD is the run's optimum, so that it is judged by equivalence. Any other is judged by Beats.
func (r *Run) AimsAtSVD() bool { return r.Linear() && r.LossName == "" }

// scores are the network's and the SVD's by the run's own loss or, if that cannot score the SVD, by the squared error.
func (r *Run) scores(heldOut bool) (own, svd float64) {
	own, svd, losses := r.AutoencoderError, r.SVDError, r.Loss
	if heldOut && r.HeldOut != nil {
		own, svd, losses = r.HeldOut.AutoencoderError, r.HeldOut.SVDError, r.HeldOut.Loss
	}
	if losses != nil && !math.IsNaN(losses.SVD) {
		return losses.Autoencoder, losses.SVD
	}
	return own, svd
}

// Beats reports whether the network does better than the SVD by its own loss, on the held-out rows if there are any.
func (r *Run) Beats() bool {
	own, svd := r.scores(true)
	return own < svd
}

// Overfitted reports whether a network that can beat the SVD does so on its training rows alone.
func (r *Run) Overfitted() bool {
	own, svd := r.scores(false)
	return !r.AimsAtSVD() && own < svd && !r.Beats()
}

func (r *Run) betterThan(other *Run) bool {
	if r.Equivalent && other.Equivalent && r.Rank == other.Rank && r.L2 == other.L2 {
		return r.Seconds < other.Seconds
	}
	own, _ := r.scores(true)
	others, _ := other.scores(true)
	return own < others
}
