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
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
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
// Unknown cells are filled as for training too, so that both sides have one whole matrix.
// One with biases is held against the centred SVD, and one with Active units against the SVD of that rank.
func Compare(ctx context.Context, x mat.Matrix, network *model.Autoencoder) (*Result, error) {
	m, err := network.PrepareWith(x, nil)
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
		min(rivalRank(network), rows, columns), "")
	if err != nil {
		return nil, err
	}
	return baseline.Compare(ctx, network)
}

// rivalRank is how many units of a code can be other than zero.
func rivalRank(network *model.Autoencoder) int {
	return cmp.Or(network.Form().Code.Active, network.Rank())
}

func boundedError(ctx context.Context, network *model.Autoencoder, s *batch.Source) (a measure.Amount, err error) {
	a.Value, a.ErrorBound, err = network.BoundedError(ctx, s)
	return a, err
}

// Compare judges a network that has the baseline's columns and transform.
func (b *Baseline) Compare(ctx context.Context, fitted *model.Autoencoder) (*Result, error) {
	if fitted == nil || fitted.Decoder == nil {
		return nil, fault.Errorf(data.ErrInvalid, "the network has no decoder")
	}
	if err := svd.CheckRival(fitted.Form().Partial); err != nil {
		return nil, err
	}
	form, basis := fitted.Form(), kernel.FromGonum(fitted.Decoder).Transposed()
	if basis.Rows != b.source.Cols {
		return nil, fault.Errorf(data.ErrMismatch, "the network has %d columns and the matrix %d", basis.Rows, b.source.Cols)
	}
	if fitted.Training.Bias && b.source.Mean == nil {
		return nil, fault.Errorf(data.ErrMismatch, "a network with biases needs a centred baseline")
	}
	exact, err := b.truncated(rivalRank(fitted))
	if err != nil {
		return nil, err
	}
	source, err := b.sourceFor(fitted, b.prepared)
	if err != nil {
		return nil, err
	}
	learned, err := boundedError(ctx, fitted, source)
	if err != nil {
		return nil, err
	}
	hasFloor := form.LowRank && !form.Linked && fitted.Direct == nil
	if hasFloor && clearlyBelow(learned, exact.Error) {
		return nil, fmt.Errorf("a network of rank %d has the error %.10g, below the SVD's %.10g: %w",
			fitted.Rank(), learned.Value, exact.Error.Value, ErrImpossible)
	}
	r := b.newResult(exact)
	r.AutoencoderError = learned.Reported()
	if err := b.addMeasures(ctx, r, fitted, exact, source); err != nil {
		return nil, err
	}

	var byError, byAngle finding
	r.ExcessError, byError = b.judgeError(learned, exact.Error)
	axes, linear := exact.Basis.Cols, form.Linear && !form.Linked
	if l2 := fitted.Training.L2; l2 > 0 && linear && form.Quadratic {
		weights := measure.InUnits(fitted.Weights[flow.Encoder], fitted.Decoder, fitted.Scaling.Unit)
		r.Penalized, axes, byError = b.penalize(exact, weights, learned, l2)
	}
	if linear = linear && (form.ClosedForm || !form.Random); linear && form.Random {
		if r.ClosedForm, err = b.closedForm(ctx, fitted, source); err != nil {
			return nil, err
		}
		axes, byError = r.ClosedForm.Units, against(MaxExcess, r.ClosedForm.Excess, 0)
	}
	if axes > 0 && exact.Basis.Cols == fitted.Rank() { // a sparse code, or one wider than the matrix, has no subspace to compare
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

// addMeasures gives a result the network's singular values on the baseline's rows, and the scores that only some networks have.
func (b *Baseline) addMeasures(ctx context.Context, r *Result, fitted *model.Autoencoder, exact measure.Factors, source *batch.Source) (err error) {
	described, trainedNorm := fitted, fitted.Training.SquaredNorm
	r.OtherRows = trainedNorm > 0 && math.Abs(trainedNorm/r.SquaredNorm-1) > 1e-12
	if r.OtherRows {
		if described, err = fitted.Standardized(ctx, source, fitted.Rank()); err != nil {
			return err
		}
	}
	r.LearnedSingularValues = described.SingularValues
	form := fitted.Form()
	if clips := !form.FreeOutput && !form.Spanning; clips && b.source.Mean == nil {
		clipped, err := errorUnder(ctx, model.Recipe{Activation: form.Activation}, exact, b.source)
		if err != nil {
			return err
		}
		r.ClippedSVDError = clipped.Reported()
	}
	if fitted.Training.Variational {
		r.CollapsedUnits = new(0)
		if *r.CollapsedUnits, err = fitted.CollapsedUnits(ctx, source); err != nil {
			return err
		}
	}
	r.Loss, err = b.CompareLoss(ctx, fitted, b.prepared)
	return err
}

// errorUnder is that of the SVD's weights in another network.
func errorUnder(ctx context.Context, r model.Recipe, exact measure.Factors, s *batch.Source) (measure.Amount, error) {
	network, err := linear(exact.Weights, r)
	if err != nil {
		return measure.Amount{}, err
	}
	return boundedError(ctx, network, s)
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
	if rows == b.prepared {
		return batch.NewSource(p)
	}
	return batch.Known(p)
}

func (b *Baseline) newResult(exact measure.Factors) *Result {
	r := &Result{
		SVDError: exact.Error.Reported(), SquaredNorm: b.source.Norm, SingularValues: exact.SingularValues,
		SVDSolver: b.exact.Solver, SVDSeconds: b.seconds, AnglesDegrees: []float64{}, SubspaceUnique: true,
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

// penalize also returns how many axes survive in the optimum. p is zero where rounding hides the excess.
func (b *Baseline) penalize(exact measure.Factors, learned measure.Weights, learnedError measure.Amount, l2 float64) (p Penalized, axes int, f finding) {
	shares, optimalError := measure.Shrinkage(exact.SingularValues, l2), exact.Shrink(l2).Error
	objective, optimum := learnedError.Plus(learned.Penalty(l2)), optimalError.Plus(2*l2*floats.Sum(shares))
	excess, f := b.judgeError(objective, optimum)
	if !math.IsNaN(excess) {
		p = Penalized{l2, objective.Value, optimum.Value, optimalError.Reported(), excess}
	}
	return p, floats.Count(func(share float64) bool { return share > 0 }, shares), f
}
