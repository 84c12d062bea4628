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
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/svd"
	"github.com/lowrank-go/lowrank/model"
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
// One with biases is held against the centred SVD, and one with Active units against the SVD of that rank.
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
	rows, columns, _, err := processes.Shape(m)
	if err != nil {
		return nil, err
	}
	baseline, err := NewBaseline(ctx, judged, judged.Transform,
		min(cmp.Or(network.Training.Active, network.Rank()), rows, columns), Auto)
	if err != nil {
		return nil, err
	}
	return baseline.Compare(ctx, network)
}

// Compare judges a network that has the baseline's columns and transform.
func (b *Baseline) Compare(ctx context.Context, fitted *model.Autoencoder) (*Result, error) {
	if err := fitted.Validate(); err != nil {
		return nil, err
	}
	n := network.Of(fitted)
	if n.Columns != b.source.Cols {
		return nil, fault.Errorf(data.ErrMismatch, "the network has %d columns and the matrix %d", n.Columns, b.source.Cols)
	}
	if fitted.Training.Bias && b.source.Mean == nil {
		return nil, fault.Errorf(data.ErrMismatch, "a network with biases needs a centred baseline")
	}
	exact, err := b.truncated(n.Numbers())
	if err != nil {
		return nil, err
	}
	source, err := b.sourceFor(fitted, b.prepared)
	if err != nil {
		return nil, err
	}
	learnedError, err := n.SquaredError(ctx, source)
	if err != nil {
		return nil, err
	}
	if n.LowRank() && n.Loss.Plain() && n.Direct == nil && clearlyBelow(learnedError, exact.Error) {
		return nil, fmt.Errorf("a network of rank %d has the error %.10g, below the SVD's %.10g: %w", n.Rank, learnedError.Value, exact.Error.Value, ErrImpossible)
	}
	if n.Loss.Partial { // both are scored on the known cells alone
		if exact.Error, err = network.FromMatrices(exact.Weights, n.Loss).SquaredError(ctx, source); err != nil {
			return nil, err
		}
	}
	r := b.newResult(exact)
	r.AutoencoderError, r.LearnedSingularValues = learnedError.Reported(), fitted.SingularValues
	basis, trainedNorm := kernel.FromGonum(fitted.Decoder).Transposed(), fitted.Training.SquaredNorm
	if r.OtherRows = trainedNorm > 0 && math.Abs(trainedNorm/r.SquaredNorm-1) > 1e-12; r.OtherRows {
		if r.LearnedSingularValues, err = n.Values(ctx, source, basis); err != nil {
			return nil, err
		}
	}
	if r.ClippedSVDError, err = b.clippedError(ctx, n, exact); err != nil {
		return nil, err
	}
	if r.Loss, err = b.CompareLoss(ctx, fitted, b.prepared); err != nil {
		return nil, err
	}

	var byError, byAngle finding
	r.ExcessError, byError = b.judgeError(learnedError, exact.Error)
	axes, linear := exact.Basis.Cols, fitted.IsLinear()
	if l2 := fitted.Training.L2; l2 > 0 && linear && n.Loss.Quadratic {
		r.Penalized, axes, byError = b.penalize(exact,
			measure.Weights{Encoder: n.InUnits(n.Matrices().Encoder), Basis: basis}, learnedError, l2)
	}
	if axes > 0 && exact.Basis.Cols == n.Rank { // a sparse code, or one wider than the matrix, has no subspace to compare
		r.measureSubspace(exact.Basis.ColRange(0, axes), basis.ColRange(0, axes))
		var bound float64
		r.SubspaceUnique, bound = b.separation(axes)
		if r.SubspaceUnique {
			byAngle = against(MaxAngleDegrees, r.MaxAngleDegrees, bound)
		}
	}
	worst := max(byError, byAngle)
	r.Equivalent, r.Undecided = linear && worst == within, linear && worst == hidden
	return r, nil
}

// sourceFor weights rows as the baseline's are, but does not centre them if the network's biases stand for that.
func (b *Baseline) sourceFor(fitted *model.Autoencoder, rows mat.Matrix) (*batch.Source, error) {
	t := b.prepared.Transform
	if fitted.Transform.Mean == nil && fitted.Training.Bias {
		t.Mean = nil
	} else if rows == b.prepared {
		return b.source, nil
	}
	p, err := t.Prepare(rows, nil)
	if err != nil {
		return nil, err
	}
	return batch.NewSource(p)
}

// clippedError is that of the SVD behind the network's output ReLU, if it has one.
func (b *Baseline) clippedError(ctx context.Context, n *network.Network, exact measure.Factors) (*float64, error) {
	if n.FreeOutput() || n.Spanning() || b.source.Mean != nil {
		return nil, nil
	}
	clipped := network.FromMatrices(exact.Weights, loss.Squared)
	clipped.Activation = n.Activation
	amount, err := clipped.SquaredError(ctx, b.source)
	return new(amount.Reported()), err
}

func (b *Baseline) newResult(exact measure.Factors) *Result {
	r := &Result{
		SVDError: exact.Error.Reported(), SquaredNorm: b.source.Norm, SingularValues: exact.SingularValues,
		Solver: Solver(b.exact.Solver), SVDSeconds: b.seconds, AnglesDegrees: []float64{}, SubspaceUnique: true,
	}
	for i, sigma := range exact.SingularValues {
		r.Explained = append(r.Explained, sigma*sigma/b.source.Norm)
		r.SVDResidual = max(r.SVDResidual, b.exact.Residuals[i]/exact.SingularValues[0])
		if sigma > 0 {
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
