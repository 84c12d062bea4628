package svd

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
)

// complete turns vectors that span the leading right singular vectors into a Result. It overwrites them.
// If the solver holds them to be aligned already, and the gate's product bears that out, no other is needed.
func (op *operator) complete(ctx context.Context, vectors linalg.Matrix, solver string, aligned bool) (r Result, err error) {
	var p probe
	r = (Result{Solver: solver, Converged: true})
	if aligned {
		vectors.ScaleColumns(linalg.Signs(vectors))
		if p, err = op.probe(ctx, vectors); err != nil {
			return r, err
		}
		if values := p.alignedValues(op.scale); values != nil {
			r.Factors, err = measure.Aligned(ctx, op.source, vectors, values)
			r.Residuals = p.residuals(values, op.scale)
			return r, err
		}
	}
	if r.Factors, err = measure.Project(ctx, op.source, vectors); err != nil {
		return r, err
	}
	if p, err = op.probe(ctx, vectors); err == nil {
		r.Residuals = p.residuals(r.SingularValues, op.scale)
	}
	return r, err
}

// alignable reports whether eigenvectors of those values, which descend, can be aligned to the last digits by a solver.
func (op *operator) alignable(values []float64) bool {
	return values[len(values)-1] > max(1e-4*values[0], 1e-8*op.source.RawNorm*op.scale*op.scale)
}

// alignedValues returns the singular values, or nil unless the basis is orthonormal and its codes are uncorrelated and descend.
func (p probe) alignedValues(scale float64) []float64 {
	const rounding = 1e-12
	values := make([]float64, len(p.outside))
	for j := range values {
		length := p.overlaps.Row(j)[j]
		values[j] = math.Sqrt(p.codeGram.Row(j)[j]/length) / scale
		aligned := math.Abs(length-1) < rounding && values[j] > 0
		for i, larger := range values[:j] {
			cosine := p.codeGram.Row(i)[j] / (larger * scale) / (values[j] * scale)
			aligned = aligned && larger >= values[j] && max(math.Abs(cosine), math.Abs(p.overlaps.Row(i)[j])) < rounding
		}
		if !aligned {
			return nil
		}
	}
	return values
}
