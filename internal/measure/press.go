package measure

import (
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
)

// PredictionErrors returns, for each rank from 0, the squared error of predicting every cell of the source from the other cells
// of its row, by that many of the orthonormal axes. With r the row's usual residual and h the squared length of the column's
// part of those axes, a cell's error is r / (1 - h). So it takes only each column's sum of squared residuals, and no dense row.
func PredictionErrors(ctx context.Context, s *batch.Source, axes linalg.Matrix) ([]float64, error) {
	rank := axes.Cols
	need := batch.Need{Job: fmt.Sprintf("scoring rank %d", rank), Fixed: 8 * float64(rank) * float64(4*s.Cols+2*rank),
		PerRow: 8 * float64(rank), Precision: 8}
	size, err := s.Fit(need, 1, 1<<13)
	if err != nil {
		return nil, err
	}
	set, err := batch.NewSet[float64](ctx, s, size, 1, nil)
	if err != nil {
		return nil, err
	}
	defer set.Close()
	products := kernel.NewDense[float64](s.Cols, rank) // X'H, for the codes H
	err = set.Sum(ctx, products, func(_ int, x *batch.Batch[float64]) { x.AddTransposed(products, project(x, axes)) })
	if err != nil {
		return nil, err
	}

	// Axis k changes a column's squared residuals by v_k (-2 (X'H)_k + v_k G_kk + 2 Σ v_a G_ak over a < k), with G = H'H.
	gram := kernel.Cross(axes, products)
	for a := range rank {
		clear(gram.Row(a)[:a])
		gram.Row(a)[a] /= 2
	}
	kernel.Gemm(products, -1, axes, gram, kernel.Accumulate)
	products.EachRange(func(from, to int) {
		for j := from; j < to; j++ {
			squares, free, row := s.ColumnNorms[j], 1.0, products.Row(j)
			for k, v := range axes.Row(j) {
				squares, free = squares-2*v*row[k], free-v*v
				row[k] = max(0, squares) / (free * free)
				if free < 1e-6 { // the column is an axis of its own, of which the others say nothing
					row[k] = s.ColumnNorms[j]
				}
			}
		}
	})
	return append([]float64{s.Norm}, products.ColumnSums()...), nil
}
