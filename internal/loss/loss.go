// Package loss measures finished weights on a whole matrix, in float64, and puts them in the
// one order and sign convention that every solver shares.
package loss

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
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

// Error returns the sum of squared differences between the source and its reconstruction.
// One that rounding cannot tell from zero is zero.
func Error(ctx context.Context, s *batch.Source, w Weights) (float64, error) {
	if w.ClipOutput {
		return cellByCell(ctx, s, w)
	}
	codeGram, agreement, err := moments(ctx, s, w)
	if err != nil {
		return 0, err
	}
	return refine(ctx, s, w, s.Norm-2*agreement+kernel.Inner(codeGram, kernel.Gram(w.Basis)))
}

// moments returns H'H and <H, X Basis> for the codes H.
func moments(ctx context.Context, s *batch.Source, w Weights) (codeGram linalg.Matrix, agreement float64, err error) {
	codeGram = kernel.NewDense[float64](w.Basis.Cols, w.Basis.Cols)
	err = s.Each(ctx, func(_ int, x *batch.Batch[float64]) {
		codes := w.Encode(x)
		gram := kernel.Gram(codes)
		kernel.AddScaled(codeGram, 1, gram, codeGram)
		if w.tied() && !w.ClipCodes {
			agreement += floats.Sum(linalg.Diagonal(gram))
		} else {
			agreement += kernel.Inner(codes, Projection(w.Basis).Encode(x))
		}
	})
	return codeGram, agreement, err
}

// Resolution is the least difference between two errors near the given one that is not rounding.
func Resolution(s *batch.Source, rank int, near float64) float64 {
	if !worthCellByCell(s, rank, near) {
		return 1e-14 * s.RawNorm
	}
	noise := 1e-14 * math.Sqrt(s.RawNorm)
	return noise * (2*math.Sqrt(max(near, 0)) + 10*noise)
}

// worthCellByCell reports whether a difference of norms has lost too many digits, and the dense
// residual takes no more than seconds.
func worthCellByCell(s *batch.Source, rank int, estimate float64) bool {
	return estimate < 1e-5*s.RawNorm && float64(s.Rows)*float64(s.Cols)*float64(rank+50) < 1e11
}

func refine(ctx context.Context, s *batch.Source, w Weights, estimate float64) (float64, error) {
	if worthCellByCell(s, w.Basis.Cols, estimate) {
		return cellByCell(ctx, s, w)
	}
	if estimate <= Resolution(s, w.Basis.Cols, 0) {
		return 0, nil
	}
	return estimate, nil
}

func cellByCell(ctx context.Context, s *batch.Source, w Weights) (float64, error) {
	total := 0.0
	err := s.Each(ctx, func(_ int, x *batch.Batch[float64]) {
		// Each reports a cancelled context.
		_ = w.EachOutput(ctx, w.Encode(x), func(first int, residual linalg.Matrix) {
			residual.EachRange(func(from, to int) {
				for i := from; i < to; i++ {
					x.AddRow(residual.Row(i), -1, first+i)
				}
			})
			total += kernel.Inner(residual, residual)
		})
	})
	if total <= Resolution(s, w.Basis.Cols, 0) {
		total = 0
	}
	return total, err
}
