package svd

import (
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
)

// gramIsQuick reports whether the whole of M'M costs less than a Krylov basis would: at a high rank, or for tall dense data.
func gramIsQuick(s *batch.Source, rank int) bool {
	// In multiply-adds of Gemm, which is some six times as fast as the narrow and the sparse products.
	columns, short, entries := float64(s.Cols), float64(min(s.Rows, s.Cols)), float64(s.Entries)
	vectors, forming := min(short, float64(3*rank+40)), 12*entries*columns
	if s.Dense() {
		forming = entries * columns / 2
	}
	lanczos := 6*vectors*(2*entries+2*vectors*short) + 5*vectors*vectors*vectors
	return s.Cols > 4*blockSize && forming+5*columns*columns*columns < lanczos && s.Check("", gramBytes(s)) == nil
}

func gramBytes(s *batch.Source) float64 { return 8 * 8 * float64(s.Cols) * float64(s.Cols) }

// gram takes the axes from the eigenvectors of M'M. That squares the spread of the values, so it gives up where they spread far.
func gram(ctx context.Context, s *batch.Source, axes int, options Options) (Result, error) {
	op, err := newOperator(ctx, s, axes, gramBytes(s))
	if err != nil {
		return Result{}, err
	}
	defer op.batches.Close()
	product := kernel.NewDense[float64](s.Cols, s.Cols)
	err = op.batches.Sum(ctx, product, func(_ int, x *batch.Batch[float64]) {
		x.AddGram(product, axes)
		if options.OnStep != nil {
			options.OnStep()
		}
	})
	if err != nil {
		return Result{}, err
	}
	values, vectors := linalg.PlainEigen(product, axes)
	if !(values[axes-1] > resolved(options.Tolerance)*values[0]) {
		return Result{}, fmt.Errorf("%w: the Gram matrix hides value %d", ErrUnsound, axes)
	}
	return op.complete(ctx, vectors.Contiguous(), Gram, op.alignable(values[:axes]))
}
