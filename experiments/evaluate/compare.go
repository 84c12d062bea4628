// Package evaluate measures a network's error and subspace against the exact SVD, in float64.
//
// An error is the sum of squared differences over all cells of the weighted, centred matrix.
package evaluate

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/model"
)

// The limits of equivalence.
const (
	MaxExcess       = 1e-6
	MaxAngleDegrees = 0.1
)

// Result compares one network with the SVD of the same rank.
type Result struct {
	AutoencoderError float64 `json:"autoencoder_error"`
	SVDError         float64 `json:"svd_error"`
	// ExcessError is AutoencoderError/SVDError - 1, or nil where SVDError is zero to rounding.
	ExcessError *float64 `json:"excess_error"`
	// ClippedSVDError is the error of max(0, the SVD's reconstruction), for a network with an output ReLU.
	ClippedSVDError *float64 `json:"clipped_svd_error,omitempty"`
	SquaredNorm     float64  `json:"squared_norm"`
	// Penalized is set for a linear network trained with an L2 penalty.
	Penalized *Penalized `json:"penalized,omitempty"`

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

	SingularValues        []float64 `json:"singular_values"`
	LearnedSingularValues []float64 `json:"learned_singular_values"`

	Solver     Solver  `json:"svd_solver"`
	SVDSeconds float64 `json:"svd_seconds"`
	// SVDResidual is the SVD's largest residual, relative to the top singular value.
	SVDResidual float64 `json:"svd_residual"`

	// Equivalent is true for a linear network within MaxExcess and, if the subspace is unique, MaxAngleDegrees.
	Equivalent bool `json:"equivalent"`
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

// Excess is the figure that equivalence is judged by: Penalized.Excess, or else ExcessError.
func (r *Result) Excess() (excess float64, defined bool) {
	switch {
	case r.Penalized != nil:
		return r.Penalized.Excess, true
	case r.ExcessError != nil:
		return *r.ExcessError, true
	}
	return 0, false
}

// Compare judges the network on the rows of x, which are given unweighted, as for training.
func Compare(ctx context.Context, x mat.Matrix, network *model.Autoencoder) (*Result, error) {
	m, _, err := network.Align(x)
	if err != nil {
		return nil, err
	}
	baseline, err := NewBaseline(ctx, m, network.Transform, network.Rank(), Auto)
	if err != nil {
		return nil, err
	}
	return baseline.Compare(ctx, network)
}

// Compare judges a network that has the baseline's columns and transform.
func (b *Baseline) Compare(ctx context.Context, network *model.Autoencoder) (*Result, error) {
	if err := network.Validate(); err != nil {
		return nil, err
	}
	rank := network.Rank()
	if columns, _ := network.Encoder.Dims(); columns != b.source.Cols {
		return nil, fmt.Errorf("the network has %d columns and the matrix %d", columns, b.source.Cols)
	}
	exact, err := b.truncated(rank)
	if err != nil {
		return nil, err
	}
	r := &Result{
		SVDError: exact.Error, SquaredNorm: b.source.Norm,
		SingularValues: exact.SingularValues, LearnedSingularValues: network.SingularValues,
		Solver: Solver(b.exact.Solver), SVDSeconds: b.seconds, SVDResidual: b.exact.Residual,
	}
	learned := loss.FromGonum(network.Encoder, network.Decoder, network.Activation == model.HiddenReLU, network.Activation == model.ReLU)
	if r.AutoencoderError, err = loss.Error(ctx, b.source, learned); err != nil {
		return nil, err
	}
	if learned.ClipOutput {
		clipped := exact.Weights
		clipped.ClipOutput, r.ClippedSVDError = true, new(float64)
		if *r.ClippedSVDError, err = loss.Error(ctx, b.source, clipped); err != nil {
			return nil, err
		}
	}
	// Where the SVD leaves no error, the network may leave what seven digits of each cell allow.
	errorAgrees := r.AutoencoderError <= 1e-14*b.source.RawNorm
	if resolution := loss.Resolution(b.source, rank, r.SVDError); r.SVDError > resolution {
		r.ExcessError = new(r.AutoencoderError/r.SVDError - 1)
		errorAgrees = r.AutoencoderError <= r.SVDError*(1+MaxExcess)+resolution
	}
	axes, linear := rank, network.Activation == model.Linear
	if l2 := network.Training.L2; l2 > 0 && linear {
		r.Penalized, axes = penalize(exact, learned, r.AutoencoderError, l2)
		errorAgrees = r.Penalized.Excess <= MaxExcess
	}
	r.AnglesDegrees, r.SubspaceUnique = []float64{}, true
	if axes > 0 {
		r.SubspaceUnique = b.unique(axes)
		r.measureSubspace(exact.Basis.ColRange(0, axes), learned.Basis.ColRange(0, axes))
	}
	r.Equivalent = linear && errorAgrees && (!r.SubspaceUnique || r.MaxAngleDegrees <= MaxAngleDegrees)
	return r, nil
}

func (r *Result) measureSubspace(exact, learned linalg.Matrix) {
	for _, radians := range angles(exact, loss.Orthonormal(learned)) {
		r.AnglesDegrees = append(r.AnglesDegrees, radians*180/math.Pi)
		r.SubspaceDistance += math.Pow(math.Sin(radians), 2) / float64(exact.Cols)
	}
	r.MaxAngleDegrees, r.AxisDistance = floats.Max(r.AnglesDegrees), axisDistance(exact, learned)
}

// penalize also returns how many axes survive in the optimum. The least penalty of two layers
// with a given product is twice the sum of that product's singular values.
func penalize(exact loss.Factors, learned loss.Weights, learnedError, l2 float64) (p *Penalized, axes int) {
	shares := loss.Shrinkage(exact.SingularValues, l2)
	p = &Penalized{L2: l2, Objective: learnedError, OptimalError: exact.Shrink(l2).Error}
	p.OptimalObjective = p.OptimalError + 2*l2*floats.Sum(shares)

	product := kernel.Mul(learned.Encoder, kernel.Cross(learned.Basis, loss.Orthonormal(learned.Basis)))
	squares, _ := linalg.Eigen(kernel.Gram(product), 0)
	for _, square := range squares {
		p.Objective += 2 * l2 * math.Sqrt(max(0, square))
	}
	p.Excess = p.Objective/p.OptimalObjective - 1
	return p, floats.Count(func(share float64) bool { return share > 0 }, shares)
}
