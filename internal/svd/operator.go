package svd

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
)

// operator multiplies by M'M or M M', where M is the source times scale.
type operator struct {
	source  *batch.Source
	batches *batch.Set[float64]
	scale   float64
	between linalg.Matrix // the first of the two products
}

// newOperator packs the source, leaving room for a result of that rank or, before that, for a solver that takes more bytes.
func newOperator(ctx context.Context, s *batch.Source, rank int, more float64) (*operator, error) {
	const worthABatch = 1 << 20 // entries, since the cores pack a batch each
	batches := max(1, min(4, s.Entries/s.Processes.Size()/worthABatch))
	size, err := s.Fit(batch.Need{
		Job:    fmt.Sprintf("the SVD at rank %d", rank),
		Fixed:  max(more, 8*float64(rank)*(4*float64(s.Cols)+8*float64(rank))),
		PerRow: 8 * float64(rank+blockSize), Precision: 8,
	}, 1, min(s.Processes.Size()<<16, (s.Rows+batches-1)/batches))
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
	return op.batches.Sum(ctx, dst, func(_ int, x *batch.Batch[float64]) {
		codes := op.buffer(x.Rows, v.Cols)
		x.Mul(codes, v)
		x.AddTransposed(dst, codes)
	})
}

// rowGram sets dst = M M'u. Every process holds all rows of both.
func (op *operator) rowGram(ctx context.Context, dst, u linalg.Matrix) error {
	v := op.buffer(op.source.Cols, u.Cols)
	if err := op.transposed(ctx, v, u); err != nil {
		return err
	}
	dst.Zero()
	return op.batches.Sum(ctx, dst, func(first int, x *batch.Batch[float64]) { x.Mul(op.source.RowsOf(dst, first, x), v) })
}

// transposed sets dst = M'u.
func (op *operator) transposed(ctx context.Context, dst, u linalg.Matrix) error {
	dst.Zero()
	return op.batches.Sum(ctx, dst,
		func(first int, x *batch.Batch[float64]) { x.AddTransposed(dst, op.source.RowsOf(u, first, x)) })
}
