package evaluate

import "math"

// Result compares one network with the SVD of the same rank.
type Result struct {
	AutoencoderError float64 `json:"autoencoder_error"`
	SVDError         float64 `json:"svd_error"`
	// ExcessError is AutoencoderError/SVDError - 1, or NaN where SVDError is zero or rounding hides the excess.
	ExcessError float64 `json:"excess_error"`
	// ClippedSVDError is the error of max(0, the SVD's reconstruction), for a network with an output ReLU.
	ClippedSVDError float64 `json:"clipped_svd_error,omitzero"`
	SquaredNorm     float64 `json:"squared_norm"`
	// Loss is set for a network of another loss than the squared error. The errors above are then those of its predictions.
	Loss Losses `json:"training_loss,omitzero"`
	// Penalized is set for a linear network trained with an L2 penalty.
	Penalized Penalized `json:"penalized,omitzero"`

	// ClosedForm is set for a linear network that is variational, ordered or has input noise.
	ClosedForm ClosedForm `json:"closed_form,omitzero"`
	// CollapsedUnits is set for a variational network.
	CollapsedUnits *int `json:"collapsed_units,omitempty"`

	// AnglesDegrees are the principal angles between the decoder's rows and the top right singular
	// vectors, ascending. Axes that a penalty removes are left out.
	AnglesDegrees   []float64 `json:"angles_degrees"`
	MaxAngleDegrees float64   `json:"max_angle_degrees"`
	// SubspaceDistance is the mean squared sine of those angles.
	SubspaceDistance float64 `json:"subspace_distance"`
	// AxisDistance is the mean, over singular vectors, of one less the best squared cosine with a decoder row.
	AxisDistance float64 `json:"axis_distance"`
	// SubspaceUnique is false where the last singular value kept ties with the next.
	SubspaceUnique bool `json:"subspace_unique"`

	// OtherRows marks a network that was fitted to another matrix. All its measures are of this one.
	OtherRows bool `json:"-"`

	SingularValues        []float64 `json:"singular_values"`
	LearnedSingularValues []float64 `json:"learned_singular_values"`
	// Explained is each component's share of the squared norm, in the SVD.
	Explained []float64 `json:"explained"`

	SVDSolver  string  `json:"svd_solver"`
	SVDSeconds float64 `json:"svd_seconds"`
	// SVDResidual is the SVD's largest residual relative to the top singular value, and
	// SVDOwnResidual the largest relative to its own.
	SVDResidual    float64 `json:"svd_residual"`
	SVDOwnResidual float64 `json:"svd_own_residual"`

	// Equivalent is true for a linear network within MaxExcess and, if the subspace is unique, MaxAngleDegrees.
	Equivalent bool `json:"equivalent"`
	// Undecided marks a linear network that passes no limit, but may: rounding hides its excess or its angle.
	Undecided bool `json:"undecided"`
}

// Penalized compares a network with the closed-form optimum of error + L2 (|encoder|² + |decoder|²).
// Equivalence is then judged by this Excess.
type Penalized struct {
	L2 float64 `json:"l2"`
	// Objective is taken with the weights balanced between the two layers, where the penalty is least.
	Objective        float64 `json:"objective"`
	OptimalObjective float64 `json:"optimal_objective"`
	OptimalError     float64 `json:"optimal_error"`
	Excess           float64 `json:"excess"`
}

// Excess is the figure that equivalence is judged by: that of Penalized or ClosedForm, or else ExcessError.
func (r *Result) Excess() (excess float64, defined bool) {
	if r.ClosedForm.Name != "" {
		return r.ClosedForm.Excess, !math.IsNaN(r.ClosedForm.Excess)
	}
	if r.Penalized.L2 > 0 {
		return r.Penalized.Excess, true
	}
	return r.ExcessError, !math.IsNaN(r.ExcessError)
}
