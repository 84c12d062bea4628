package measure

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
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

// PredictionErrorsOfKnown is PredictionErrors for the known cells of rows that were filled by those axes, shrunk by the factors
// as in package fill. A filled cell would give away the one that is predicted, so it is filled again without that one.
// This costs much, so of many rows it takes some, and scales their errors up.
func PredictionErrorsOfKnown(ctx context.Context, s *batch.Source, axes linalg.Matrix, factors []float64) ([]float64, error) {
	const mostWork, leastRows, mostRows = 1 << 29, 200, 4000
	places := indices.Spread(s.Own, min(mostRows, max(leastRows, mostWork/(s.Cols*axes.Cols*axes.Cols))))
	b, err := s.Matrix.Gather(places)
	shrunk, errors := axes.Clone(), make([]float64, axes.Cols+1)
	shrunk.ScaleColumns(factors)
	for i := 0; i < b.Rows && err == nil; i, err = i+1, ctx.Err() {
		row, unknown := make([]float64, s.Cols), []int(nil)
		columns, values := b.Row(i)
		for p, j := range columns {
			row[j] = values[p]
		}
		if s.Mean != nil {
			floats.Sub(row, s.Mean)
		}
		s.EachFilled(places[i], func(j int) { unknown = append(unknown, j) })
		addRowErrors(errors, row, unknown, axes, shrunk, factors)
	}
	floats.Scale(float64(s.Own)/float64(len(places)), errors)
	return errors, err
}

// addRowErrors has V for the axes, B = V D for the shrunk ones, S = U'U for V's rows U of unknown cells, and Y = B (I - D S D)⁻¹.
// Cell j differs from what the other known ones expect by e = (x - B B'x)_j / (1 - B_j·Y_j). Without it, the row's code is less by e (Y D S)_j.
func addRowErrors(errors, row []float64, unknown []int, axes, shrunk linalg.Matrix, factors []float64) {
	rank := axes.Cols
	overlaps, inverse := kernel.NewDense[float64](rank, rank), kernel.NewDense[float64](rank, rank)
	for _, j := range unknown {
		for a, v := range axes.Row(j) {
			kernel.Axpy(overlaps.Row(a), v, axes.Row(j), overlaps.Row(a))
		}
	}
	for a := range rank {
		floats.Scale(factors[a], overlaps.Row(a)) // D S
	}
	precision := overlaps.Clone()
	precision.ScaleColumns(factors)
	floats.Scale(-1, precision.Data)
	for a := range rank {
		precision.Row(a)[a]++
		inverse.Row(a)[a] = 1
	}
	linalg.Cholesky(precision)
	for a := range rank {
		linalg.SolveCholesky(precision, inverse.Row(a))
	}
	solved := kernel.Mul(shrunk, inverse)
	changes, code := kernel.Mul(solved, overlaps), kernel.Mul(kernel.Shape(row, 1, len(row)), axes).Data
	shrunkCode := floats.MulTo(make([]float64, rank), code[:rank], factors)
	for j, x := range row {
		if _, filled := slices.BinarySearch(unknown, j); filled {
			continue
		}
		surprise := (x - kernel.Dot(shrunk.Row(j), shrunkCode)) / max(1e-12, 1-kernel.Dot(shrunk.Row(j), solved.Row(j)))
		residual, free := x, 1.0
		errors[0] += x * x
		for a, v := range axes.Row(j) {
			residual, free = residual-v*(code[a]-surprise*changes.Row(j)[a]), free-v*v
			miss := x
			if free >= 1e-6 {
				miss = residual / free
			}
			errors[a+1] += miss * miss
		}
	}
}
