package experiments

import (
	"cmp"
	"math"

	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/model"
)

// Run is one network's settings and results.
type Run struct {
	Rank int `json:"rank"`
	// In the Recipe, L2 also stands for the penalty of the denoising loss.
	model.Recipe
	// Settings are those that the run was given, with which train.Fit makes it again.
	Settings model.Recipe `json:"-"`
	// Group is the same for runs that differ only in their seed.
	Group int `json:"group"`
	// The Outcome has Advice only for a linear network that is not equivalent.
	model.Outcome
	// Model is the network, for the winners and, as far as they are small, for the first of each group.
	Model *model.Autoencoder `json:"-"`

	// A run that diverged has a Failure. It has learned nothing, so its measures are those of an output of zeros.
	*evaluate.Result
	Failure string `json:"failure,omitempty"`
	// Equivalent is Result.Equivalent.
	Equivalent bool `json:"equivalent"`
	// Fastest marks the quickest equivalent run of each rank.
	Fastest bool `json:"fastest"`

	Standing Standing `json:"standing"`

	HeldOut HeldOut     `json:"holdout,omitzero"`
	Classes ClassScores `json:"classes,omitzero"`

	// These are for a network with Active units, whose rival is the SVD of that rank. EqualSVDRank is the least rank, up to 1024,
	// at which the SVD has no more error, on the held-out rows if there are any. SVDErrors has its error there by rank, from 0.
	DeadUnits    *int      `json:"dead_units,omitempty"`
	EqualSVDRank *int      `json:"equal_svd_rank,omitempty"`
	SVDErrors    []float64 `json:"-"`

	// Prefixes are set for Ordered units.
	Prefixes []Prefix `json:"prefixes,omitempty"`

	rowLosses   []float64 // of the validation rows
	commonScore float64   // on those, of a run whose own loss depends on its Beta or its Noise
}

// HeldOut is the error on rows that neither method saw.
type HeldOut struct {
	Rows             int     `json:"rows"`
	SquaredNorm      float64 `json:"squared_norm"`
	AutoencoderError float64 `json:"autoencoder_error"`
	// SVDError is that of the closed-form optimum, for a run with an L2 penalty.
	SVDError float64 `json:"svd_error"`
	// Loss is set under another loss than the squared error.
	Loss evaluate.Losses `json:"loss,omitzero"`
}

func newRun(network *model.Autoencoder, group int) Run {
	r := Run{Rank: network.Rank(), Recipe: network.Training.Recipe, Group: group, Outcome: network.Training.Outcome, Model: network}
	r.Optimizer = cmp.Or(r.Optimizer, model.Optimizer(r.Method))
	r.L2 = *cmp.Or(r.Penalty, &r.L2)
	r.History = append([]float64{}, r.History...)
	if r.LearningRate > 0 { // the models of earlier releases left out the defaults
		r.Schedule, r.VarianceReduction = cmp.Or(r.Schedule, "cosine"), cmp.Or(r.VarianceReduction, new(false))
	}
	return r
}

// SVDRank is that of the SVD which the run is judged against.
func (r *Run) SVDRank() int { return cmp.Or(r.Form().Code.Active, r.Rank) }

// Diverged reports whether the run's loss grew without bound.
func (r *Run) Diverged() bool { return r.Failure != "" || r.Result == nil }

// AimsAtSVD reports whether the run's optimum follows from the SVD, so that it is judged by equivalence. Any other is judged by Beats.
func (r *Run) AimsAtSVD() bool { return r.Form().ClosedForm }

// LossName is what the run's Losses are called, or empty under the squared error.
func (r *Run) LossName() string {
	switch {
	case r.Variational:
		return "negative ELBO"
	case r.Recipe.Loss != "":
		return string(r.Recipe.Loss) + " loss"
	}
	return ""
}

// scores are the network's and the SVD's by the run's own loss or, if that cannot score the SVD, by the squared error.
func (r *Run) scores(heldOut bool) (own, svd float64) {
	own, svd, losses := r.AutoencoderError, r.SVDError, r.Result.Loss
	if heldOut && r.HeldOut.Rows > 0 {
		own, svd, losses = r.HeldOut.AutoencoderError, r.HeldOut.SVDError, r.HeldOut.Loss
	}
	if scoresSVD(losses) {
		return losses.Autoencoder, losses.SVD
	}
	return own, svd
}

// scoresSVD reports whether there is another loss than the squared error, and the SVD has been scored by it.
func scoresSVD(l evaluate.Losses) bool { return l != evaluate.Losses{} && !math.IsNaN(l.SVD) }

// Beats reports whether the network does better than the SVD by its own loss, on the held-out rows if there are any.
func (r *Run) Beats() bool {
	own, svd := r.scores(true)
	return own < svd && !r.keptItsStart()
}

// Overfitted reports whether a network that can beat the SVD does so on its training rows alone.
func (r *Run) Overfitted() bool {
	own, svd := r.scores(false)
	return !r.AimsAtSVD() && own < svd && !r.Beats() && !r.keptItsStart()
}

func (r *Run) keptItsStart() bool { return r.Validated.Rows > 0 && r.Validated.Epoch == 0 }

// choosingLoss is the run's own loss on the validation rows or, with none, on the training rows.
func (r *Run) choosingLoss() float64 {
	switch {
	case r.commonScore != 0:
		return r.commonScore
	case r.Validated.Rows > 0:
		return r.Validated.Loss
	case r.Result.Loss != evaluate.Losses{}:
		return r.Result.Loss.Autoencoder
	}
	return r.AutoencoderError
}
