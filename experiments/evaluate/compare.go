// Package evaluate measures a network's error and subspace against the exact SVD, in float64.
//
// An error is the sum of squared differences over all cells of the weighted, centred matrix.
// One that rounding hides is NaN.
package evaluate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/svd"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
)

// The limits of equivalence.
const (
	MaxExcess       = 1e-6
	MaxAngleDegrees = 0.1
)

// ErrImpossible is the cause given for a network that seems to beat the SVD where none can.
var ErrImpossible = errors.New("this is a fault in lowrank, not in the data or the network; please report it")

// ErrUnsound is the cause given when no solver's SVD passes its check.
var ErrUnsound = svd.ErrUnsound

// Compare judges the network on the rows of x, which are given unweighted, as for training.
// One with biases is held against the centred SVD.
func Compare(ctx context.Context, x mat.Matrix, network *model.Autoencoder) (*Result, error) {
	m, err := network.Prepare(x)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	judged := m
	if network.Training.Bias {
		if judged, err = m.Centered(); err != nil {
			return nil, err
		}
	}
	baseline, err := NewBaseline(ctx, judged, judged.Transform, network.Rank(), Auto)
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
	if _, columns := network.Decoder.Dims(); columns != b.source.Cols {
		return nil, fault.Errorf(data.ErrMismatch, "the network has %d columns and the matrix %d", columns, b.source.Cols)
	}
	if network.Training.Bias && b.source.Mean == nil {
		return nil, fault.Errorf(data.ErrMismatch, "a network with biases needs a centred baseline")
	}
	exact, err := b.truncated(rank)
	if err != nil {
		return nil, err
	}
	learned, learnedError, err := b.measure(ctx, network)
	if err != nil {
		return nil, err
	}
	if bounded := network.Encoder != nil && network.Activation != model.ReLU || network.IsLinear(); bounded && clearlyBelow(learnedError, exact.Error) {
		return nil, fmt.Errorf("a network of rank %d has the error %.10g, below the SVD's %.10g: %w", rank, learnedError.Value, exact.Error.Value, ErrImpossible)
	}
	r := b.newResult(exact)
	r.AutoencoderError, r.LearnedSingularValues = learnedError.Reported(), network.SingularValues
	if network.Activation == model.ReLU && b.source.Mean == nil {
		if r.ClippedSVDError, err = b.clippedError(ctx, rank); err != nil {
			return nil, err
		}
	}

	var byError, byAngle finding
	r.ExcessError, byError = b.judgeError(learnedError, exact.Error)
	axes, linear := rank, network.IsLinear()
	if l2 := network.Training.L2; l2 > 0 && linear && network.Training.Loss == "" {
		r.Penalized, axes, byError = b.penalize(exact, learned, learnedError, l2)
	}
	if axes > 0 {
		r.measureSubspace(exact.Basis.ColRange(0, axes), learned.Basis.ColRange(0, axes))
		var bound float64
		if r.SubspaceUnique, bound = b.separation(axes); r.SubspaceUnique {
			byAngle = against(MaxAngleDegrees, r.MaxAngleDegrees, bound)
		}
	}
	worst := max(byError, byAngle)
	r.Equivalent, r.Undecided = linear && worst == within, linear && worst == hidden
	return r, nil
}

// measure returns the network's error, and its decoder as a Basis. Only a linear one has the Encoder too.
func (b *Baseline) measure(ctx context.Context, network *model.Autoencoder) (measure.Weights, measure.Amount, error) {
	if network.IsLinear() && network.Encoder != nil {
		w := measure.FromGonum(network.Encoder, network.Decoder)
		amount, err := measure.Error(ctx, b.source, w)
		return w, amount, err
	}
	onBaseline := *network
	if onBaseline.Transform, onBaseline.ColumnLabels = b.prepared.Transform, nil; network.Transform.Mean == nil {
		onBaseline.Transform.Mean = nil // its biases stand for that
	}
	reported, err := onBaseline.SquaredError(ctx, b.prepared)
	w := measure.Weights{Basis: kernel.FromGonum(network.Decoder).Transposed()}
	if network.IsLinear() {
		w.Encoder = kernel.FromGonum(network.Weights[graph.EncoderWeights]).Clone()
		floats.Scale(1/cmp.Or(network.Scaling.Unit, 1), w.Encoder.Data)
	}
	return w, measure.FromReported(b.source, reported), err
}

func (b *Baseline) clippedError(ctx context.Context, rank int) (*float64, error) {
	clipped, err := b.Network(rank, 0)
	if err != nil {
		return nil, err
	}
	clipped.Activation = model.ReLU
	squaredError, err := clipped.SquaredError(ctx, b.prepared)
	return &squaredError, err
}

func (b *Baseline) newResult(exact measure.Factors) *Result {
	r := &Result{
		SVDError: exact.Error.Reported(), SquaredNorm: b.source.Norm, SingularValues: exact.SingularValues,
		Solver: Solver(b.exact.Solver), SVDSeconds: b.seconds, AnglesDegrees: []float64{}, SubspaceUnique: true,
	}
	for i, sigma := range exact.SingularValues {
		r.Explained = append(r.Explained, sigma*sigma/b.source.Norm)
		if r.SVDResidual = max(r.SVDResidual, b.exact.Residuals[i]/exact.SingularValues[0]); sigma > 0 {
			r.SVDOwnResidual = max(r.SVDOwnResidual, b.exact.Residuals[i]/sigma)
		}
	}
	return r
}

func (r *Result) measureSubspace(exact, learned linalg.Matrix) {
	for _, radians := range angles(exact, measure.Orthonormal(learned)) {
		r.AnglesDegrees = append(r.AnglesDegrees, radians*180/math.Pi)
		r.SubspaceDistance += math.Pow(math.Sin(radians), 2) / float64(exact.Cols)
	}
	r.MaxAngleDegrees, r.AxisDistance = floats.Max(r.AnglesDegrees), axisDistance(exact, learned)
}

// penalize also returns how many axes survive in the optimum. p is nil where rounding hides the excess.
func (b *Baseline) penalize(exact measure.Factors, learned measure.Weights, learnedError measure.Amount, l2 float64) (p *Penalized, axes int, f finding) {
	shares, optimalError := measure.Shrinkage(exact.SingularValues, l2), exact.Shrink(l2).Error
	objective, optimum := learnedError.Plus(learned.Penalty(l2)), optimalError.Plus(2*l2*floats.Sum(shares))
	excess, f := b.judgeError(objective, optimum)
	if excess != nil {
		p = &Penalized{l2, objective.Value, optimum.Value, optimalError.Reported(), *excess}
	}
	return p, floats.Count(func(share float64) bool { return share > 0 }, shares), f
}
