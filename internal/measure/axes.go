package measure

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
)

// Factors is a network in standard form, with its error and the singular values of its linear part.
type Factors struct {
	Weights
	SingularValues []float64
	Error          Amount
}

// Orthonormal returns a copy of v with orthonormal columns. Those that add no direction are
// completed in a fixed way.
func Orthonormal(v linalg.Matrix) linalg.Matrix {
	v = v.Clone()
	orthonormalize(v)
	return v
}

func orthonormalize(v linalg.Matrix) {
	linalg.Orthonormalize(v, linalg.Matrix{}, rand.New(rand.NewPCG(0, 0)))
}

// Project returns, in standard form, the network that projects on the span of v. It overwrites v.
func Project(ctx context.Context, s *batch.Source, v linalg.Matrix) (f Factors, err error) {
	f = Factors{Weights: Projection(v)}
	// Columns that are nearly orthogonal already, as a solver's are, are made so by the same product that aligns them.
	whitening, weakest := linalg.Whiten(kernel.Gram(v))
	deferred := weakest > 0.9 && floats.Min(linalg.Diagonal(whitening)) > 0
	if !deferred {
		orthonormalize(v)
	}
	var estimate float64
	for range 4 {
		codeGram, _, err := moments(ctx, s, f.Weights, v)
		if err != nil {
			return f, err
		}
		if deferred {
			codeGram = linalg.Congruent(codeGram, whitening)
		}
		weakestColumn, captured := floats.Min(linalg.Diagonal(codeGram)), floats.Sum(linalg.Diagonal(codeGram))
		if deferred && !(weakestColumn > 1e-8*s.RawNorm) { // a strong axis's rounding would show in the weak ones
			orthonormalize(v)
			deferred = false
			continue
		}
		values, axes := principalAxes(s, codeGram, v.Cols)
		if deferred {
			axes, deferred = kernel.Mul(whitening, axes), false
		}
		kernel.MulInPlace(v, axes)
		f.SingularValues, estimate = values, s.Norm-captured
		// A value far below every column's size came from cancellation; aligned columns give it exactly.
		if math.Pow(values[v.Cols-1], 2) >= 1e-4*weakestColumn {
			break
		}
	}
	v.ScaleColumns(linalg.Signs(v))
	f.Error, err = refine(ctx, s, f.Weights, v, estimate)
	return f, err
}

// Aligned is Project for a v that is in standard form already, and has those singular values.
func Aligned(ctx context.Context, s *batch.Source, v linalg.Matrix, values []float64) (f Factors, err error) {
	f = Factors{Weights: Projection(v), SingularValues: values}
	f.Error, err = refine(ctx, s, f.Weights, v, s.Norm-floats.Dot(values, values))
	return f, err
}

// Standardize returns the weights of a network n whose last weights are w.Basis in standard form,
// without their error, and keeps the first rank units. If the units may be mixed, and are no more than
// the columns, the decoder's rows become orthonormal and the codes uncorrelated; otherwise they are
// only scaled and ordered, which a ReLU on the codes allows. Neither changes the network's output.
func Standardize(ctx context.Context, s *batch.Source, n Network, w Weights, mix bool, rank int) (Factors, error) {
	codeGram, _, err := moments(ctx, s, n, w.Basis)
	if err != nil {
		return Factors{}, err
	}
	if !mix || w.Basis.Cols > w.Basis.Rows {
		values := Values(s, codeGram, w.Basis)[:rank]
		w.Encoder, w.Basis = orderUnits(w, linalg.Diagonal(codeGram), rank)
		return Factors{Weights: w, SingularValues: values}, nil
	}
	turn, basis, values := Axes(s, codeGram, w.Basis, rank)
	return Factors{Weights: Weights{kernel.Mul(w.Encoder, turn), basis}, SingularValues: values}, nil
}

// Axes returns the first singular values and right vectors of H w', given H'H, and the turn with which
// H turn basis' is that product.
func Axes(s *batch.Source, codeGram, w linalg.Matrix, rank int) (turn, basis linalg.Matrix, values []float64) {
	basis = Orthonormal(w)
	mixing := kernel.Cross(w, basis) // w' = mixing basis'
	values, axes := principalAxes(s, kernel.Cross(mixing, kernel.Mul(codeGram, mixing)), rank)
	turn, basis = kernel.Mul(mixing, axes), kernel.Mul(basis, axes)
	signs := linalg.Signs(basis)
	turn.ScaleColumns(signs)
	basis.ScaleColumns(signs)
	return turn, basis, values
}

// Values returns the singular values of H w', given H'H. There may be more units than columns; the values past those are zero.
func Values(s *batch.Source, codeGram, w linalg.Matrix) []float64 {
	if w.Cols <= w.Rows {
		_, _, values := Axes(s, codeGram, w, w.Cols)
		return values
	}
	values, _ := principalAxes(s, kernel.Mul(kernel.Mul(w, codeGram), w.Transposed()), w.Rows)
	return append(values, make([]float64, w.Cols-w.Rows)...)
}

// ErrNotFinite is a network whose codes or output overflow.
var ErrNotFinite = errors.New("the network's codes or output are not finite")

// principalAxes returns the largest singular values of the codes with that Gram matrix, and their axes.
func principalAxes(s *batch.Source, gram linalg.Matrix, count int) (values []float64, axes linalg.Matrix) {
	floats.Scale(1/s.Norm, gram.Data)
	values, axes = linalg.Eigen(gram, count)
	for i, share := range values {
		values[i] = math.Sqrt(max(share, 0) * s.Norm)
		if values[i] <= s.Null(gram.Rows) {
			values[i] = 0
		}
	}
	return values[:count], axes
}

func orderUnits(w Weights, codeSquares []float64, rank int) (encoder, basis linalg.Matrix) {
	squares := w.Basis.ColumnSquares()
	order := indices.Descending(floats.MulTo(make([]float64, len(squares)), squares, codeSquares))
	grow, shrink := kernel.NewDense[float64](len(order), rank), kernel.NewDense[float64](len(order), rank)
	for place, unit := range order[:rank] {
		if length := math.Sqrt(squares[unit]); length > 0 {
			grow.Row(unit)[place], shrink.Row(unit)[place] = length, 1/length
		}
	}
	return kernel.Mul(w.Encoder, grow), kernel.Mul(w.Basis, shrink)
}

// Truncate keeps the first rank axes of a projection.
func (f Factors) Truncate(rank int) Factors {
	dropped := f.SingularValues[rank:]
	if len(dropped) == 0 {
		return f
	}
	return Factors{Projection(f.Basis.ColRange(0, rank).Clone()), f.SingularValues[:rank],
		f.Error.Plus(floats.Dot(dropped, dropped))}
}
