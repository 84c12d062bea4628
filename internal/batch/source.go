// Package batch serves the rows of a weighted matrix in the forms that the kernels multiply,
// from memory or from disk, and subtracts the column means without filling a sparse matrix.
package batch

import (
	"context"
	"errors"
	"math"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/indices"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// Source is the matrix that is factorised: weighted rows less their mean.
type Source struct {
	Matrix     *data.Matrix
	Rows, Cols int
	Mean       []float64 // nil without centring
	// Norm is the sum of squares of all cells, and RawNorm the same before centring.
	Norm, RawNorm float64
}

// Prepare fits the preparation to m and refuses a matrix with nothing to learn from.
func Prepare(m *data.Matrix, preparation data.Preparation) (*Source, data.Transform, error) {
	transform, weighted, err := preparation.Fit(m)
	if err != nil {
		return nil, transform, err
	}
	s, err := newSource(weighted, transform.Mean)
	if err != nil {
		return nil, transform, err
	}
	return s, transform, s.CheckSignal()
}

// CheckSignal refuses a source that has no direction to find.
func (s *Source) CheckSignal() error {
	switch {
	case s.Matrix.NonZeros() == 0:
		return errors.New("the matrix is all zeros, as read or after weighting, so there is nothing to learn")
	case s.RawNorm < 1e-280:
		return errors.New("the entries are too small to square in float64; scale the matrix up")
	case s.Norm <= 1e-28*s.RawNorm:
		return errors.New("all rows are equal, so the centred matrix is all zeros; leave out --center")
	}
	return nil
}

// Apply treats m as the fitted transform says.
func Apply(m *data.Matrix, transform data.Transform) (*Source, error) {
	weighted, err := transform.Weigh(m)
	if err != nil {
		return nil, err
	}
	return newSource(weighted, transform.Mean)
}

func newSource(weighted *data.Matrix, mean []float64) (*Source, error) {
	s := &Source{Matrix: weighted, Mean: mean}
	s.Rows, s.Cols = weighted.Dims()
	var norm, rawNorm sum
	stored := make([]int, len(mean))
	err := weighted.EachRow(func(_ int, columns []int32, values []float64) {
		rawNorm.add(kernel.Dot(values, values))
		if mean == nil {
			return
		}
		squares := 0.0
		for p, j := range columns {
			squares += (values[p] - mean[j]) * (values[p] - mean[j])
			stored[j]++
		}
		norm.add(squares)
	})
	for j, mu := range mean {
		norm.add(float64(s.Rows-stored[j]) * mu * mu)
	}
	if mean == nil {
		norm = rawNorm
	}
	s.Norm, s.RawNorm = norm.total+norm.lost, rawNorm.total+rawNorm.lost
	if err == nil && !(s.RawNorm < 1e300) {
		err = errors.New("the entries are too large to square in float64; scale the matrix down")
	}
	return s, err
}

// sum is compensated, because errors are differences from these norms.
type sum struct{ total, lost float64 }

func (s *sum) add(x float64) {
	next := s.total + x
	s.lost += min(s.total, x) - (next - max(s.total, x))
	s.total = next
}

// UnitScale is the power of two that brings the typical row's length closest to one.
func (s *Source) UnitScale() float64 {
	return math.Exp2(-math.Round(math.Log2(s.Norm/float64(s.Rows)) / 2))
}

// Dense reports whether Gemm on all cells beats the sparse product on the stored ones.
func (s *Source) Dense() bool {
	return float64(s.Matrix.NonZeros()) > 0.4*float64(s.Rows)*float64(s.Cols)
}

// Each visits all rows in order, in batches that cannot be multiplied transposed.
func (s *Source) Each(ctx context.Context, visit func(first int, x *Batch[float64])) error {
	p := newPacker[float64](s, 1)
	return s.Matrix.EachBlock(func(first int, b data.Block) error {
		visit(first, p.pack(b, indices.Range(0, b.Rows)))
		return ctx.Err()
	})
}

// Mul returns the whole matrix times w.
func (s *Source) Mul(ctx context.Context, w kernel.Dense[float64]) (kernel.Dense[float64], error) {
	out := kernel.NewDense[float64](s.Rows, w.Cols)
	return out, s.Each(ctx, func(first int, x *Batch[float64]) { x.Mul(out.RowRange(first, first+x.Rows), w) })
}
