package svd

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/loss"
)

// operator multiplies by M'M or M M', where M is the source times scale.
type operator struct {
	source  *batch.Source
	batches *batch.Set[float64]
	scale   float64
	between linalg.Matrix // the first of the two products
}

// newOperator packs the source, leaving room for a result of that rank and for more bytes besides.
func newOperator(ctx context.Context, s *batch.Source, rank int, more float64) (*operator, error) {
	size, err := s.Fit(batch.Budget{
		Job:    fmt.Sprintf("the SVD at rank %d", rank),
		Fixed:  more + 8*4*float64(s.Cols)*float64(rank),
		PerRow: 8 * float64(rank+blockSize),
	}, 64, 1<<16)
	if err != nil {
		return nil, err
	}
	op := &operator{source: s, scale: 1}
	if scale := s.UnitScale(); math.Abs(math.Log2(scale)) > 40 { // fourth powers must stay in range
		op.scale = scale
	}
	op.batches, err = batch.NewSet[float64](ctx, s, size, op.scale, nil)
	return op, err
}

func (op *operator) buffer(rows, cols int) linalg.Matrix {
	if len(op.between.Data) < rows*cols {
		op.between = kernel.NewDense[float64](rows, cols)
	}
	return kernel.Shape(op.between.Data, rows, cols)
}

// columnGram sets dst = M'M v.
func (op *operator) columnGram(ctx context.Context, dst, v linalg.Matrix) error {
	dst.Zero()
	return op.batches.Each(ctx, func(_ int, x *batch.Batch[float64]) {
		codes := op.buffer(x.Rows, v.Cols)
		x.Mul(codes, v)
		x.AddTransposed(dst, codes)
	})
}

// rowGram sets dst = M M'u.
func (op *operator) rowGram(ctx context.Context, dst, u linalg.Matrix) error {
	v := op.buffer(op.source.Cols, u.Cols)
	if err := op.transposed(ctx, v, u); err != nil {
		return err
	}
	return op.batches.Each(ctx, func(first int, x *batch.Batch[float64]) { x.Mul(dst.RowRange(first, first+x.Rows), v) })
}

// transposed sets dst = M'u.
func (op *operator) transposed(ctx context.Context, dst, u linalg.Matrix) error {
	dst.Zero()
	return op.batches.Each(ctx, func(first int, x *batch.Batch[float64]) {
		x.AddTransposed(dst, u.RowRange(first, first+x.Rows))
	})
}

// residual measures the largest |M'u - σv| / σ1. With u = M v / σ made orthogonal to the other
// left vectors, that is the part of M'M v outside the basis, over σ. For a tiny σ any u will
// do, and the residual is |M v| = σ.
func (op *operator) residual(ctx context.Context, f loss.Factors) (float64, error) {
	image := kernel.NewDense[float64](f.Basis.Rows, f.Basis.Cols)
	if err := op.columnGram(ctx, image, f.Basis); err != nil {
		return 0, err
	}
	linalg.ProjectOut(image, f.Basis)
	linalg.ProjectOut(image, f.Basis)
	worst := 0.0
	for i, squares := range image.ColumnSquares() {
		if sigma := f.SingularValues[i] * op.scale; sigma > 0 {
			worst = max(worst, min(math.Sqrt(squares)/sigma, sigma))
		}
	}
	return worst / (f.SingularValues[0] * op.scale), nil
}
