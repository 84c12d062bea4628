package svd

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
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
			return fmt.Errorf("%w: the rounding of singular value 1 (%.3g) hides value %d; "+
				"use a rank below %d, or scale down the heaviest rows or columns",
				ErrUnsound, r.SingularValues[0], i+1, i+1)
		case excess <= exactResidual*sigma, tolerance > 0 && r.Error.Known() && excess <= sigma:
			gain += excess * excess
		default:
			return fmt.Errorf("%w: singular value %d (%.3g) has a residual of %.3g", ErrUnsound, i+1, sigma, r.Residuals[i])
		}
	}
	// One more step would lower the error by at least the squared residuals.
	left := r.Truncate(rank).Error
	if r.Converged && left.Value > 0 && gain > max(tolerance, exactResidual)*left.Value+left.ErrorBound {
		return fmt.Errorf("%w: its error %.3g could still fall by %.3g", ErrUnsound, left.Value, gain)
	}
	// No value that was left out may exceed the last one kept, so neither may their mean square.
	last := r.SingularValues[axes-1] + r.Residuals[axes-1] + floor
	if r.Error.Value-100*r.Error.ErrorBound > (1+tolerance)*float64(min(s.Rows, s.Cols)-axes)*last*last*(1+exactResidual)+floor*floor {
		return fmt.Errorf("%w: it leaves out a singular value larger than those it has", ErrUnsound)
	}
	return nil
}

// probe is what one product with M'M shows of a basis V.
type probe struct {
	codeGram, overlaps linalg.Matrix // V'M'M V and V'V
	outside            []float64     // the squared length of each column of M'M V outside the basis
}

func (op *operator) probe(ctx context.Context, basis linalg.Matrix) (p probe, err error) {
	image := kernel.NewDense[float64](basis.Rows, basis.Cols)
	if err := op.columnGram(ctx, image, basis); err != nil {
		return p, err
	}
	p.codeGram, p.overlaps = linalg.ProjectOut(image, basis), kernel.Gram(basis)
	if squares := linalg.Diagonal(p.codeGram); squares[len(squares)-1] < 1e-8*squares[0] {
		linalg.ProjectOut(image, basis) // a dominant axis leaves its rounding after one pass
	}
	p.outside = image.ColumnSquares()
	return p, nil
}

// residuals measures how far each axis is from a singular pair, in the units of a singular value.
// With u = M v / σ, the residual M'u - σv has a part outside the basis, and a part along each other axis.
func (p probe) residuals(values []float64, scale float64) []float64 {
	residuals := make([]float64, len(values))
	for j, squares := range p.outside {
		sigma, length := values[j]*scale, math.Sqrt(math.Abs(p.codeGram.Row(j)[j]))
		worst := max(math.Abs(length-sigma), sigma*math.Abs(p.overlaps.Row(j)[j]-1))
		if sigma > 0 {
			worst = max(worst, math.Sqrt(squares)/sigma)
		}
		for i, larger := range values[:j] {
			larger *= scale
			if sigma > 0 {
				// Left vectors at that cosine move σ by its share, or by less the farther apart the values are.
				cosine := math.Abs(p.codeGram.Row(i)[j]) / larger / sigma
				worst = max(worst, sigma*cosine*min(1, cosine/(1-math.Pow(sigma/larger, 2)+0x1p-52)))
			}
			worst = max(worst, sigma*math.Abs(p.overlaps.Row(i)[j]))
		}
		// A value near zero is a pair with any u, at a residual of |M v|.
		residuals[j] = min(worst, max(sigma, length)) / scale
	}
	return residuals
}
