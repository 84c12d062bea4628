// Package batch serves the rows of a weighted matrix in the forms that the kernels multiply,
// from memory or from disk, and subtracts the column means without filling a sparse matrix.
package batch

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// Source is the matrix that is factorised: weighted rows less their mean.
type Source struct {
	Matrix     *data.Matrix
	Rows, Cols int
	Mean       []float64 // nil without centring
	// Norm is the sum of squares of all cells, and RawNorm the same before centring.
	Norm, RawNorm float64
	// ColumnNorms and RawColumnNorms are the same for each column.
	ColumnNorms, RawColumnNorms []float64
	Budget                      memory.Budget

	lightest   float64 // the least sum of squares of a row or column that is not empty
	longestRow int
	rowEntries []int32 // under a memory limit
}

// Prepare fits the preparation to x and refuses a matrix with nothing to learn from.
func Prepare(x mat.Matrix, preparation data.Preparation) (*Source, data.Transform, error) {
	p, err := preparation.Prepare(x)
	if err != nil {
		return nil, data.Transform{}, err
	}
	s, err := NewSource(p)
	if err != nil {
		return nil, p.Transform, err
	}
	return s, p.Transform, s.CheckSignal()
}

// CheckSignal refuses a source that has no direction to find.
func (s *Source) CheckSignal() error {
	switch {
	case s.Matrix.NonZeros() == 0 && s.Matrix.Partial():
		return fault.Errorf(data.ErrValues, "no cell is known, so there is nothing to learn")
	case s.Matrix.NonZeros() == 0, s.lightest > math.MaxFloat64 && s.Matrix.Partial():
		return fault.Errorf(data.ErrValues, "the matrix is all zeros, as read or after weighting, so there is nothing to learn")
	case s.RawNorm < 1e-280:
		return fault.Errorf(data.ErrValues, "the entries are too small to square in float64; scale the matrix up")
	case s.Norm <= 1e-28*s.RawNorm:
		return fault.Errorf(data.ErrValues, "all rows are equal, so the centred matrix is all zeros; leave out Preparation.Center")
	}
	return nil
}

// NewSource measures a prepared matrix.
func NewSource(p *data.Prepared) (*Source, error) {
	weighted, mean := p.Weighted, p.Transform.Mean
	s := &Source{Matrix: weighted, Mean: mean, lightest: math.Inf(1)}
	s.Rows, s.Cols = weighted.Dims()
	s.Budget, s.RawColumnNorms = s.budget(), memory.Make[float64](s.Cols)
	if s.ColumnNorms = s.RawColumnNorms; mean != nil {
		s.ColumnNorms = memory.Make[float64](s.Cols)
	}
	var norms [2]sum // raw and centred
	stored := make([]int, len(mean))
	err := weighted.EachBlock(func(_ int, b data.Block) error {
		parallel.For(1+min(1, len(mean)), func(task int) {
			total := norms[task] // a copy keeps the two tasks off one cache line
			for i := range b.Rows {
				if columns, values := b.Row(i); task == 0 {
					total.add(s.addRow(columns, values))
				} else {
					total.add(addCentered(s.ColumnNorms, stored, mean, columns, values))
				}
			}
			norms[task] = total
		})
		return nil
	})
	rawNorm, norm := norms[0], norms[1]
	for j, mu := range mean {
		absent := float64(s.Rows-stored[j]) * mu * mu
		norm.add(absent)
		s.ColumnNorms[j] += absent
	}
	for _, squares := range s.RawColumnNorms {
		s.weigh(squares)
	}
	if mean == nil {
		norm = rawNorm
	}
	s.Norm, s.RawNorm = norm.total+norm.lost, rawNorm.total+rawNorm.lost
	if err == nil && !(s.RawNorm < 1e300) {
		err = fault.Errorf(data.ErrValues, "the entries are too large to square in float64; scale the matrix down")
	}
	return s, err
}

// addRow takes a row into the statistics, and returns its sum of squares.
func (s *Source) addRow(columns []int32, values []float64) float64 {
	norms := s.RawColumnNorms
	for p, j := range columns[:len(values)] {
		norms[j] += values[p] * values[p]
	}
	if s.longestRow = max(s.longestRow, len(values)); s.Budget.Limit > 0 {
		s.rowEntries = append(s.rowEntries, int32(len(values)))
	}
	squares := kernel.Dot(values, values)
	s.weigh(squares)
	return squares
}

// addCentered takes a row's stored cells, less their means, into the columns' norms and counts, and returns their sum of squares.
func addCentered(norms []float64, counts []int, mean []float64, columns []int32, values []float64) (squares float64) {
	norms, counts = norms[:len(mean)], counts[:len(mean)]
	for p, j := range columns[:len(values)] {
		gap := values[p] - mean[j]
		squares += gap * gap
		norms[j] += gap * gap
		counts[j]++
	}
	return squares
}

func (s *Source) weigh(squares float64) {
	if squares > 0 && squares < s.lightest {
		s.lightest = squares
	}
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
	return !s.Matrix.Partial() && float64(s.Matrix.NonZeros()) > 0.4*float64(s.Rows)*float64(s.Cols)
}

// Each visits all rows in order, in batches that cannot be multiplied transposed.
func (s *Source) Each(ctx context.Context, visit func(first int, x *Batch[float64]) error) error {
	p := newPacker[float64](s, 1)
	return s.Matrix.EachBlock(func(first int, b data.Block) error {
		return cmp.Or(visit(first, p.pack(b, indices.Range(0, b.Rows))), ctx.Err())
	})
}

// CloseCopy closes m, unless it is the caller's own matrix.
func CloseCopy(m *data.Matrix, own mat.Matrix) {
	if mat.Matrix(m) != own {
		m.Close()
	}
}
