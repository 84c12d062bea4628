// Package ranking scores the empty cells of a matrix, and lists or judges the best of them.
package ranking

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch/measure"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/model"
)

// maxCells bounds the memory of an unlimited list.
const maxCells = 20_000_000

// Scorer gives each cell of a matrix the value decode(codes) + mean.
type Scorer struct {
	x      *data.Matrix
	codes  linalg.Matrix
	decode func(ctx context.Context, dst, codes linalg.Matrix) error
	mean   []float64
}

// product decodes by the codes times basis'.
func product(basis linalg.Matrix) func(context.Context, linalg.Matrix, linalg.Matrix) error {
	return func(_ context.Context, dst, codes linalg.Matrix) error {
		return measure.Projection(basis).Decode(dst, codes)
	}
}

// ByNetwork scores the rows of x. known has their filled cells, in the network's columns.
func ByNetwork(ctx context.Context, x, known *data.Matrix, network *model.Autoencoder) (Scorer, error) {
	codes, err := network.Encode(ctx, x)
	if err != nil {
		return Scorer{}, err
	}
	if network.Activation != model.Custom { // without any ReLU on the output, whose zeros would all tie
		return Scorer{known, kernel.FromGonum(codes), product(kernel.FromGonum(network.Decoder).Transposed()), network.Transform.Mean}, nil
	}
	return Scorer{known, kernel.FromGonum(codes), func(ctx context.Context, dst, codes linalg.Matrix) error {
		output, err := network.Decode(ctx, kernel.ToGonum(codes))
		if err == nil {
			dst.CopyFrom(kernel.FromGonum(output))
		}
		return err
	}, nil}, nil
}

// ByPopularity is the baseline that needs no model: the row's entries times the column's.
func ByPopularity(x *data.Matrix) (Scorer, error) {
	rows, columns := x.Dims()
	counts := kernel.NewDense[float64](columns, 1)
	s := Scorer{x: x, codes: kernel.NewDense[float64](rows, 1), decode: product(counts)}
	return s, x.EachRow(func(i int, columns []int32, values []float64) {
		for p, j := range columns {
			if values[p] != 0 {
				s.codes.Data[i]++
				counts.Data[j]++
			}
		}
		s.codes.Data[i] = max(s.codes.Data[i], 0.5) // an empty row still prefers popular columns
	})
}

// eachRow visits every row's scores, with -Inf in the cells that are not empty.
func (s Scorer) eachRow(ctx context.Context, visit func(i int, scores []float64)) error {
	decode := func(dst, codes linalg.Matrix) error { return s.decode(ctx, dst, codes) }
	return s.x.EachBlock(func(first int, b data.Block) error {
		return measure.EachOutput(ctx, decode, s.codes.RowRange(first, first+b.Rows), b.Columns, func(offset int, block linalg.Matrix) {
			for i := range block.Rows {
				scores := block.Row(i)
				kernel.Axpy(scores[:len(s.mean)], 1, s.mean, scores)
				columns, values := b.Row(offset + i)
				for p, j := range columns {
					if values[p] != 0 {
						scores[j] = math.Inf(-1)
					}
				}
				visit(first+offset+i, scores)
			}
		})
	})
}

// Best lists the top cells that score at least that much, or all of them for a top of 0.
func (s Scorer) Best(ctx context.Context, top int, least float64) ([]Cell, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	list := shortlist{limit: top, least: least}
	err := s.eachRow(ctx, func(i int, scores []float64) {
		if list.offer(i, scores); len(list.cells) > maxCells && (top == 0 || top > maxCells) {
			stop(fmt.Errorf("more than %d cells qualify; set DeriveOptions.Top or raise DeriveOptions.MinScore", maxCells))
		}
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return list.sorted(), nil
}

// Recall judges each row's best empty cells against its wanted columns, which ascend.
func (s Scorer) Recall(ctx context.Context, wanted [][]int32) (recall, ndcg float64, err error) {
	const depth = 20
	judged := 0.0
	err = s.eachRow(ctx, func(i int, scores []float64) {
		possible := min(depth, len(wanted[i]))
		if possible == 0 {
			return
		}
		list := shortlist{limit: depth, least: -math.MaxFloat64}
		list.offer(i, scores)
		hits, gain, ideal := 0.0, 0.0, 0.0
		for place := range possible {
			ideal += 1 / math.Log2(float64(place+2))
		}
		for place, cell := range list.sorted() {
			worth := 1 / math.Log2(float64(place+2))
			if _, found := slices.BinarySearch(wanted[i], cell.Column); found {
				hits, gain = hits+1, gain+worth
			}
		}
		recall, ndcg, judged = recall+hits/float64(possible), ndcg+gain/ideal, judged+1
	})
	return recall / judged, ndcg / judged, err
}
