// Package measure measures finished weights on a whole matrix, in float64, and puts them in the
// one order and sign convention that every solver shares.
package measure

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
)

// Network is any finished network.
type Network interface {
	// Encode returns the codes of a batch. They hold until the next call.
	Encode(x *batch.Batch[float64]) (linalg.Matrix, error)
	Decode(dst, codes linalg.Matrix) error
	// LastLayer returns W if the output is the codes times W'.
	LastLayer() (w linalg.Matrix, linear bool)
	// RowCells counts the numbers that it holds for each row while it encodes, and while it decodes, beside the result.
	RowCells() (encoding, decoding int)
}

// Weights is the linear Network X Encoder Basis', without a graph. Both are columns x rank.
type Weights struct{ Encoder, Basis linalg.Matrix }

// Projection is the linear network that projects on the orthonormal columns of basis.
func Projection(basis linalg.Matrix) Weights { return Weights{basis, basis} }

// InUnits returns the weights of a linear model that divides its rows by a unit, or by none for 0, given its encoder and its Decoder.
func InUnits(encoder, decoder *mat.Dense, unit float64) Weights {
	w := Weights{kernel.FromGonum(encoder).Clone(), kernel.FromGonum(decoder).Transposed()}
	floats.Scale(1/cmp.Or(unit, 1), w.Encoder.Data)
	return w
}

// tied reports whether the decoder is the encoder transposed, which saves a product.
func (w Weights) tied() bool { return &w.Encoder.Data[0] == &w.Basis.Data[0] }

// Encode returns X Encoder.
func (w Weights) Encode(x *batch.Batch[float64]) (linalg.Matrix, error) {
	return project(x, w.Encoder), nil
}

// Decode sets dst to the codes times Basis'.
func (w Weights) Decode(dst, codes linalg.Matrix) error {
	kernel.Gemm(dst, 1, codes, w.Basis, kernel.TransposeB)
	return nil
}

// LastLayer returns Basis.
func (w Weights) LastLayer() (linalg.Matrix, bool) { return w.Basis, true }

// RowCells is none.
func (Weights) RowCells() (encoding, decoding int) { return 0, 0 }

func project(x *batch.Batch[float64], w linalg.Matrix) linalg.Matrix {
	product := kernel.NewDense[float64](x.Rows, w.Cols)
	x.Mul(product, w)
	return product
}

// EachCodes visits this process's rows in order, in batches, with their codes.
func EachCodes(ctx context.Context, s *batch.Source, n Network, visit func(first int, x *batch.Batch[float64], codes linalg.Matrix) error) error {
	// A product with wide weights is slow for a few rows, so without a limit such an encoder takes more room.
	const usualCells, mostGrowth = 1 << 12, 16
	encoding, _ := n.RowCells()
	if s.Budget.Limit == 0 && encoding > usualCells {
		encoding = max(usualCells, encoding/mostGrowth)
	}
	return EachPiece(ctx, s, encoding, func(first int, x *batch.Batch[float64]) error {
		codes, err := n.Encode(x)
		if err != nil {
			return err
		}
		return visit(first, x, codes)
	})
}

// EachPiece visits this process's rows in order, in batches that leave room for that many numbers a row.
func EachPiece(ctx context.Context, s *batch.Source, rowCells int, visit func(first int, x *batch.Batch[float64]) error) error {
	return s.Each(ctx, func(first int, block *batch.Batch[float64]) (err error) {
		height := block.Rows
		if rowCells > 0 {
			height = pieceRows(s.Budget, rowCells)
		}
		for from := 0; from < block.Rows && err == nil && ctx.Err() == nil; from += height {
			err = visit(first+from, block.RowRange(from, min(from+height, block.Rows)))
		}
		return err
	})
}

// pieceRows is how many rows of that many cells a pass works on at once. Under a limit they take a small share of it.
func pieceRows(b memory.Budget, rowCells int) int {
	const mostCells, leastRows, limitPerCell = 1 << 20, 6, 8 * 64
	cells := mostCells
	if b.Limit > 0 {
		cells = int(min(mostCells, b.Limit/limitPerCell))
	}
	return max(leastRows, cells/rowCells)
}

// EachOutput decodes the codes a few rows at a time, so that the dense result, of that many
// columns, is never whole. visit may overwrite the rows, which start at number first.
func EachOutput(ctx context.Context, b memory.Budget, n Network, codes linalg.Matrix, columns int, visit func(first int, rows linalg.Matrix)) error {
	_, decoding := n.RowCells()
	block := kernel.NewDense[float64](min(codes.Rows, pieceRows(b, columns+decoding)), columns)
	for first := 0; first < codes.Rows && ctx.Err() == nil; first += block.Rows {
		rows := block.RowRange(0, min(block.Rows, codes.Rows-first))
		if err := n.Decode(rows, codes.RowRange(first, first+rows.Rows)); err != nil {
			return err
		}
		visit(first, rows)
	}
	return ctx.Err()
}

// EachPrediction visits this process's rows, dense, each with the network's output for it. For a Solved network, the cells
// that a row lacks are given their output. visit may overwrite both, and is called on all cores.
func EachPrediction(ctx context.Context, s *batch.Source, n Network, visit func(i int, row, output []float64)) error {
	return EachCodes(ctx, s, n, func(first int, x *batch.Batch[float64], codes linalg.Matrix) error {
		return EachOutput(ctx, s.Budget, n, codes, s.Cols, func(offset int, outputs linalg.Matrix) {
			outputs.EachRange(func(from, to int) {
				row := make([]float64, s.Cols)
				for i := from; i < to; i++ {
					clear(row)
					if _, solved := n.(Solved); solved {
						copy(row, outputs.Row(i))
						columns, _ := x.Row(offset + i)
						for _, j := range columns {
							row[j] = 0
						}
					}
					x.AddRow(row, 1, offset+i)
					visit(first+offset+i, row, outputs.Row(i))
				}
			})
		})
	})
}
