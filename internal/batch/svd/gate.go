package svd

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/batch/measure"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
)

const (
	// exactResidual is the most that an exact axis may leave, as a share of its own singular value.
	exactResidual = 1e-10
	// roundedResidual is the most that the rounding of larger values excuses.
	roundedResidual = 1e-4
)

// gate refuses a result unless its first rank axes are those of the SVD, to within the tolerance.
func gate(s *batch.Source, r Result, rank int, tolerance float64) error {
	axes, gain := len(r.SingularValues), 0.0
	floor := s.Floor(axes)
	for i, sigma := range r.SingularValues[:rank] {
		excess := r.Residuals[i] - min(floor, max(roundedResidual*sigma, s.Grain()))
		switch {
		case excess <= 0:
		case sigma < floor/roundedResidual && r.Residuals[i] <= floor:
			return fmt.Errorf("%w: the rounding of singular value 1 (%.3g) hides value %d; use a rank below %d, or scale down the heaviest rows or columns",
				ErrUnsound, r.SingularValues[0], i+1, i+1)
		case excess <= exactResidual*sigma, tolerance > 0 && r.Error.Known() && excess <= sigma:
			gain += excess * excess
		default:
			return fmt.Errorf("%w: singular value %d (%.3g) has a residual of %.3g", ErrUnsound, i+1, sigma, r.Residuals[i])
		}
	}
	// One more step would lower the error by at least the squared residuals.
	left := r.Truncate(rank).Error
	if r.Converged && left.Value > 0 && gain > max(tolerance, exactResidual)*left.Value+left.Doubt {
		return fmt.Errorf("%w: its error %.3g could still fall by %.3g", ErrUnsound, left.Value, gain)
	}
	// No value that was left out may exceed the last one kept, so neither may their mean square.
	last := r.SingularValues[axes-1] + r.Residuals[axes-1] + floor
	if r.Error.Value-100*r.Error.Doubt > (1+tolerance)*float64(min(s.Rows, s.Cols)-axes)*last*last*(1+exactResidual)+floor*floor {
		return fmt.Errorf("%w: it leaves out a singular value larger than those it has", ErrUnsound)
	}
	return nil
}

// residuals measures how far each axis is from a singular pair, in the units of a singular value.
// With u = M v / σ, the residual M'u - σv has a part outside the basis, and a part along each other axis.
func (op *operator) residuals(ctx context.Context, f measure.Factors) ([]float64, error) {
	image := kernel.NewDense[float64](f.Basis.Rows, f.Basis.Cols)
	if err := op.columnGram(ctx, image, f.Basis); err != nil {
		return nil, err
	}
	codeGram, overlaps := linalg.ProjectOut(image, f.Basis), kernel.Gram(f.Basis)
	if values := f.SingularValues; values[len(values)-1] < 1e-4*values[0] {
		linalg.ProjectOut(image, f.Basis) // a dominant axis leaves its rounding after one pass
	}
	residuals := image.ColumnSquares()
	for j, squares := range residuals {
		sigma, length := f.SingularValues[j]*op.scale, math.Sqrt(math.Abs(codeGram.Row(j)[j]))
		worst := max(math.Abs(length-sigma), sigma*math.Abs(overlaps.Row(j)[j]-1))
		if sigma > 0 {
			worst = max(worst, math.Sqrt(squares)/sigma)
		}
		for i, larger := range f.SingularValues[:j] {
			if larger *= op.scale; sigma > 0 {
				// Left vectors at that cosine move σ by its share, or by less the farther apart the values are.
				cosine := math.Abs(codeGram.Row(i)[j]) / larger / sigma
				worst = max(worst, sigma*cosine*min(1, cosine/(1-math.Pow(sigma/larger, 2)+0x1p-52)))
			}
			worst = max(worst, sigma*math.Abs(overlaps.Row(i)[j]))
		}
		// A value near zero is a pair with any u, at a residual of |M v|.
		residuals[j] = min(worst, max(sigma, length)) / op.scale
	}
	return residuals, nil
}

// complete turns vectors that span the leading right singular vectors into a Result. It overwrites them.
func (op *operator) complete(ctx context.Context, vectors linalg.Matrix, solver string) (r Result, err error) {
	r = Result{Solver: solver, Converged: true}
	if r.Factors, err = measure.Project(ctx, op.source, vectors); err == nil {
		r.Residuals, err = op.residuals(ctx, r.Factors)
	}
	return r, err
}
