// Package measure measures finished weights on a whole matrix, in float64, and puts them in the
// one order and sign convention that every solver shares.
package measure

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
)

// Weights is a network X Encoder Basis'. Both are columns x rank: Basis is the decoder transposed.
type Weights struct {
	Encoder, Basis        linalg.Matrix
	ClipCodes, ClipOutput bool
}

// Projection is the linear network that projects on the orthonormal columns of basis.
func Projection(basis linalg.Matrix) Weights { return Weights{Encoder: basis, Basis: basis} }

// FromGonum views an encoder, columns x rank, and copies a decoder, rank x columns.
func FromGonum(encoder, decoder *mat.Dense, clipCodes, clipOutput bool) Weights {
	w := Weights{kernel.FromGonum(encoder), kernel.FromGonum(decoder).Transposed(), clipCodes, clipOutput}
	if w.Encoder.Stride == w.Basis.Stride && slices.Equal(w.Encoder.Data, w.Basis.Data) {
		w.Basis = w.Encoder
	}
	return w
}

// tied reports whether the decoder is the encoder transposed, which saves a product.
func (w Weights) tied() bool { return &w.Encoder.Data[0] == &w.Basis.Data[0] }

// Encode returns the codes of a batch.
func (w Weights) Encode(x *batch.Batch[float64]) linalg.Matrix {
	codes := kernel.NewDense[float64](x.Rows, w.Encoder.Cols)
	x.Mul(codes, w.Encoder)
	if w.ClipCodes {
		codes.Rectify()
	}
	return codes
}

// EachOutput decodes the codes a few rows at a time, so that the dense result is never whole.
// visit may overwrite the rows, which start at number first.
func (w Weights) EachOutput(ctx context.Context, codes linalg.Matrix, visit func(first int, rows linalg.Matrix)) error {
	const blockCells = 1 << 21
	block := kernel.NewDense[float64](min(codes.Rows, max(6, blockCells/w.Basis.Rows)), w.Basis.Rows)
	for first := 0; first < codes.Rows && ctx.Err() == nil; first += block.Rows {
		rows := block.RowRange(0, min(block.Rows, codes.Rows-first))
		kernel.Gemm(rows, 1, codes.RowRange(first, first+rows.Rows), w.Basis, kernel.TransposeB)
		if w.ClipOutput {
			rows.Rectify()
		}
		visit(first, rows)
	}
	return ctx.Err()
}
