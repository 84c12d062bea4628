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
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// Source is the matrix that is factorised: weighted rows less their mean. Its sizes and norms are
// those of the whole, though Matrix and the batches may have only one process's rows.
type Source struct {
	Matrix              *data.Matrix
	Processes           *processes.Communicator
	Rows, Cols, Entries int
	// Own counts this process's rows, and Before those of the processes before it.
	Own, Before int
	Mean        []float64 // nil without centring
	// Norm is the sum of squares of all cells, and RawNorm the same before centring.
	Norm, RawNorm float64
	// ColumnNorms and RawColumnNorms are the same for each column.
	ColumnNorms, RawColumnNorms []float64
	Budget                      memory.Budget

	// Given, if not nil, is the rows with their unknown cells, whose filled values are then not scored.
	Given *data.Matrix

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
	case s.Entries == 0 && s.Matrix.Partial():
		return fault.Errorf(data.ErrValues, "no cell is known, so there is nothing to learn")
	case s.Entries == 0, s.lightest > math.MaxFloat64 && s.Matrix.Partial():
		return fault.Errorf(data.ErrValues, "the matrix is all zeros, as read or after weighting, so there is nothing to learn")
	case s.RawNorm < 1e-280:
		return fault.Errorf(data.ErrValues, "the entries are too small to square in float64; scale the matrix up")
	case s.Norm <= 1e-28*s.RawNorm:
		return fault.Errorf(data.ErrValues, "all rows are equal, so the centred matrix is all zeros; leave out any Settings.Center or Settings.Bias")
	}
	return nil
}

// UnitScale is the power of two that brings the typical row's length closest to one.
func (s *Source) UnitScale() float64 {
	return math.Exp2(-math.Round(math.Log2(s.Norm/float64(s.Rows)) / 2))
}

// Dense reports whether Gemm on all cells beats the sparse product on the stored ones.
func (s *Source) Dense() bool {
	return !s.Matrix.Partial() && float64(s.Entries) > 0.4*float64(s.Rows)*float64(s.Cols)
}

// Sum replaces matrices that were summed over each process's rows by their sums over all.
func Sum[T kernel.Float](t *processes.Communicator, matrices ...kernel.Dense[T]) error {
	if t == nil {
		return nil
	}
	lists := make([][]T, len(matrices))
	for i, m := range matrices {
		lists[i] = m.Contiguous().Data[:m.Rows*m.Cols]
	}
	err := processes.Sum(t, lists...)
	for i, m := range matrices {
		if m.Stride != m.Cols {
			m.CopyFrom(kernel.Shape(lists[i], m.Rows, m.Cols))
		}
	}
	return err
}

// Each visits this process's rows in order, in batches that cannot be multiplied transposed.
func (s *Source) Each(ctx context.Context, visit func(first int, x *Batch[float64]) error) error {
	p := newPacker[float64](s, 1)
	return s.Matrix.EachBlock(func(first int, b data.Block) error {
		return cmp.Or(visit(first, p.pack(b, indices.Range(0, b.Rows))), ctx.Err())
	})
}

// RowsOf views the part of m, which has a row for every row of the whole, that belongs to a batch in order.
func (s *Source) RowsOf(m kernel.Dense[float64], first int, x *Batch[float64]) kernel.Dense[float64] {
	return m.RowRange(s.Before+first, s.Before+first+x.Rows)
}

// CloseCopy closes m, unless it is the caller's own matrix.
func CloseCopy(m *data.Matrix, own mat.Matrix) {
	if mat.Matrix(m) != own {
		m.Close()
	}
}

// A Source is a mat.Matrix so that it can be handed to a model, which then takes its rows as they are.

// Dims returns this process's shape.
func (s *Source) Dims() (rows, columns int) { return s.Own, s.Cols }

// At returns a cell that is weighted, and not centred.
func (s *Source) At(i, j int) float64 { return s.Matrix.At(i, j) }

// T returns the transpose.
func (s *Source) T() mat.Matrix { return mat.Transpose{Matrix: s} }

// CheckValues names the first cell of a weighted matrix that the check of the loss with that name refuses. A nil check takes all.
func CheckValues(m *data.Matrix, loss string, check func(value float64) error) (err error) {
	if check == nil {
		return nil
	}
	taker := loss + " loss"
	if loss == "" || loss == "squared" { // which takes all, so the check is the network's
		taker = "network"
	}
	rowLabels, columnLabels := m.Labels()
	failed := m.EachRow(func(i int, columns []int32, values []float64) {
		for p := 0; p < len(values) && err == nil; p++ {
			if cause := check(values[p]); cause != nil {
				err = fault.Errorf(data.ErrValues, "row %s, column %s is %g, which the %s cannot take: %w",
					label.At(rowLabels, i), label.At(columnLabels, int(columns[p])), values[p], taker, cause)
			}
		}
	})
	return processes.Of(m).Agree(cmp.Or(failed, err))
}

// Sparse returns a matrix that is in memory in the kernels' form. They may share their memory.
func Sparse(m *data.Matrix) kernel.Sparse[float64] {
	rows, _ := m.Dims()
	b, _ := m.Gather(indices.Range(0, rows)) // only a disk can fail
	if b.Start == nil {
		b = withoutZeros(b, indices.Range(0, rows))
	}
	return kernel.Sparse[float64]{Start: b.Start, Index: b.Index, Values: b.Values}
}
