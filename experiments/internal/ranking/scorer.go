// Package ranking scores the empty cells of a matrix, and lists or judges the best of them.
package ranking

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
)

const (
	maxCells = 20_000_000
	// listedBytes is what a cell takes on its way to a table or to JSON, with the copies that growing arrays leave.
	listedBytes = 400
)

// Scorer gives each cell of a matrix a value.
type Scorer struct {
	x *data.Matrix
	// fill sets dst to the values of the rows from first on.
	fill func(ctx context.Context, dst linalg.Matrix, first int) error
}

// byProduct scores by codes basis'.
func byProduct(x *data.Matrix, codes, basis linalg.Matrix) Scorer {
	return Scorer{x, func(_ context.Context, dst linalg.Matrix, first int) error {
		return measure.Projection(basis).Decode(dst, codes.RowRange(first, first+dst.Rows))
	}}
}

// Factored reports whether a network's scores are in the order of its codes times Basis.
func Factored(fitted *model.Autoencoder) bool {
	n := network.Of(fitted)
	return n.TwoMatrices() && n.Loss.Direct()
}

// Basis returns what a three-layer network's scores are linear in: its decoder transposed, then any mean
// as one more unit, whose code is 1, with the column power undone. It leaves out a ReLU on the output, whose zeros would all tie.
func Basis(network *model.Autoencoder) linalg.Matrix {
	basis, t := kernel.FromGonum(network.Decoder).Transposed(), network.Transform
	if t.Mean != nil {
		basis = beside(basis, t.Mean)
	}
	for j, divisor := range t.ColumnDivisors {
		floats.Scale(divisor, basis.Row(j))
	}
	return basis
}

func beside(m linalg.Matrix, column []float64) linalg.Matrix {
	wider := kernel.NewDense[float64](m.Rows, m.Cols+1)
	wider.ColRange(0, m.Cols).CopyFrom(m)
	wider.ColRange(m.Cols, m.Cols+1).CopyFrom(kernel.Shape(column, m.Rows, 1))
	return wider
}

// ByNetwork scores the rows of x. known has their filled cells, in the network's columns.
func ByNetwork(ctx context.Context, x, known *data.Matrix, network *model.Autoencoder) (Scorer, error) {
	if !Factored(network) {
		return Scorer{known, func(ctx context.Context, dst linalg.Matrix, first int) error {
			rows, err := x.SelectRows(indices.Range(first, first+dst.Rows))
			if err != nil {
				return err
			}
			output, err := network.Reconstruct(ctx, rows)
			if err == nil {
				dst.CopyFrom(kernel.FromGonum(output))
			}
			return err
		}}, nil
	}
	p, err := network.Prepare(x)
	if err != nil {
		return Scorer{}, err
	}
	defer p.Close()
	encoded, err := network.Encode(ctx, p)
	if err != nil {
		return Scorer{}, err
	}
	codes := kernel.FromGonum(encoded)
	if network.Transform.Mean != nil {
		codes = beside(codes, slices.Repeat([]float64{1}, codes.Rows))
	}
	err = p.EachRow(func(i int, _ []int32, values []float64) {
		floats.Scale(weigh.By(network.Transform).RowDivisor(values), codes.Row(i))
	})
	return byProduct(known, codes, Basis(network)), err
}

// ByPopularity is the baseline that needs no model: the row's entries times the column's.
func ByPopularity(x *data.Matrix) (Scorer, error) {
	rows, columns := x.Dims()
	codes, counts := kernel.NewDense[float64](rows, 1), kernel.NewDense[float64](columns, 1)
	return byProduct(x, codes, counts), x.EachRow(func(i int, columns []int32, values []float64) {
		for p, j := range columns {
			if values[p] != 0 {
				codes.Data[i]++
				counts.Data[j]++
			}
		}
		codes.Data[i] = max(codes.Data[i], 0.5) // an empty row still prefers popular columns
	})
}

// eachRow visits every row's scores, with -Inf in the cells that are not empty.
func (s Scorer) eachRow(ctx context.Context, visit func(i int, scores []float64)) error {
	const blockCells = 1 << 21
	rows, columns := s.x.Dims()
	block := kernel.NewDense[float64](min(rows, max(6, blockCells/columns)), columns)
	return s.x.EachBlock(func(first int, b data.Block) error {
		for from := 0; from < b.Rows; from += block.Rows {
			part := block.RowRange(0, min(block.Rows, b.Rows-from))
			if err := cmp.Or(ctx.Err(), s.fill(ctx, part, first+from)); err != nil {
				return err
			}
			for i := range part.Rows {
				scores := part.Row(i)
				columns, values := b.Row(from + i)
				for p, j := range columns {
					if values[p] != 0 || s.x.Partial() {
						scores[j] = math.Inf(-1)
					}
				}
				visit(first+from+i, scores)
			}
		}
		return ctx.Err()
	})
}

// Best lists the top cells that score at least that much, or all of them for a top of 0.
func (s Scorer) Best(ctx context.Context, top int, least float64) ([]Cell, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	list := shortlist{limit: top, least: least}
	most := int(min(maxCells, memory.Free()/listedBytes))
	err := s.eachRow(ctx, func(i int, scores []float64) {
		if ctx.Err() == nil {
			list.offer(i, scores)
		}
		if len(list.cells) > most && (top == 0 || top > most) {
			stop(wording.Errorf("more than %d cells qualify, which is as many as can be listed; set a lower DeriveOptions.Top or raise DeriveOptions.MinScore", most))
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
		var columns []int32
		for _, cell := range list.sorted() {
			columns = append(columns, cell.Column)
		}
		hits, own := Judge(columns, wanted[i], depth)
		recall, ndcg, judged = recall+hits/float64(possible), ndcg+own, judged+1
	})
	return recall / judged, ndcg / judged, err
}
