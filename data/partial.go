package data

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// Partial reports whether the cells that m does not store are unknown, rather than zero. It then
// stores its known zeros. Only the observed loss tells the two apart; At gives 0 for both.
func (m *Matrix) Partial() bool { return m.partial }

// NewPartial returns x as a partial matrix. Of a sparse x, or a *Matrix that is not partial yet and has no NaN, the
// stored entries are known. Of any other, all cells are but those that are NaN.
func NewPartial(x mat.Matrix) (*Matrix, error) {
	if p, ok := x.(*Prepared); ok {
		x = p.Matrix
	}
	if t, ok := x.(mat.Transpose); ok {
		if m, ok := t.Matrix.(*Matrix); ok {
			transposed, err := m.transposed()
			x = transposed
			if err != nil {
				return nil, err
			}
		}
	}
	builder := &Builder{last: -1, partial: true}
	switch x := x.(type) {
	case nil:
		return From(nil)
	case *Matrix:
		if x.unknown == 0 {
			return x.asPartial(), nil
		}
		known, err := NewPartial(mat.DenseCopyOf(x))
		if err != nil {
			return nil, err
		}
		return known.WithLabels(x.Labels())
	case mat.NonZeroDoer:
		x.DoNonZero(builder.Add)
	default:
		rows, columns := x.Dims()
		for cell := range rows * columns {
			builder.Add(cell/columns, cell%columns, x.At(cell/columns, cell%columns))
		}
	}
	return builder.Build(x.Dims())
}

func (m *Matrix) asPartial() *Matrix {
	if m.partial {
		return m
	}
	out := *m
	if b := &out.block; b.Start == nil {
		b.Start, b.Index, out.nonzeros = indices.Range(0, b.Rows+1), slices.Repeat(b.Index, b.Rows), len(b.Values)
		for i := range b.Start {
			b.Start[i] *= b.Columns
		}
	}
	out.partial = true
	return &out
}

// Filter returns the matrix of the entries that keep accepts, and the unknown ones. It may ask about one more than once.
func (m *Matrix) Filter(keep func(i, j int, value float64) bool) (*Matrix, error) {
	blank := 0.0
	if m.partial {
		blank = math.NaN()
	}
	return m.Map(func(i int, columns []int32, values []float64) {
		for p, v := range values {
			if !absent(v, m.partial) && !math.IsNaN(v) && !keep(i, int(columns[p]), v) {
				values[p] = blank
			}
		}
	})
}

// newBuilder makes a matrix that is partial and shared if m is.
func (m *Matrix) newBuilder(memoryLimit int64) *Builder {
	b := NewBuilder(memoryLimit)
	b.partial, b.shared = m.partial, m.shared
	return b
}

// count validates some rows of m, and returns their share of NonZeros.
func (m *Matrix) count(b Block) (tally, error) {
	t, err := b.validate()
	if t.unknown > 0 && (m.disk != nil || processes.Of(m) != nil) {
		return t, errNotFillable
	}
	if err == nil && m.partial {
		t.nonzeros = b.Start[b.Rows] - b.Start[0]
	}
	return t, err
}
