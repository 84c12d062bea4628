package denoising

import (
	"slices"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// gram is M'M. It is held whole only where it is small beside M, which then has long columns that are slow to go through.
type gram[T kernel.Float] struct {
	rows, columns kernel.Sparse[T] // M and M'
	whole         kernel.Dense[T]
}

func heldWhole(s *batch.Source) bool {
	const cellsPerEntry = 32
	return float64(s.Cols)*float64(s.Cols) <= cellsPerEntry*float64(s.Entries)
}

func gramBytes(s *batch.Source, size int) float64 {
	bytes := float64(2*(4+size)) * float64(s.Entries+s.Rows)
	if heldWhole(s) {
		bytes += float64(size) * float64(s.Cols) * float64(s.Cols)
	}
	return bytes
}

func newGram[T kernel.Float](s *batch.Source, scale float64) (*gram[T], error) {
	m := kernel.Sparse[T]{Start: []int{0}, Index: make([]int32, 0, s.Entries), Values: make([]T, 0, s.Entries)}
	err := s.Matrix.EachRow(func(_ int, columns []int32, values []float64) {
		for p, v := range values {
			if v != 0 {
				m.Index, m.Values = append(m.Index, columns[p]), append(m.Values, T(scale*v))
			}
		}
		m.Start = append(m.Start, len(m.Values))
	})
	if err != nil {
		return nil, err
	}
	g := &gram[T]{rows: m, columns: m.Transposed(s.Cols)}
	if heldWhole(s) {
		g.whole = kernel.NewDense[T](s.Cols, s.Cols)
		parallel.For(s.Cols, func(j int) { g.addColumn(g.whole.Row(j), j) })
	}
	return g, nil
}

// addColumn adds column j to dst.
func (g *gram[T]) addColumn(dst []T, j int) {
	rows, values := g.columns.Row(j)
	for p, i := range rows {
		g.rows.AddRow(dst, values[p], int(i))
	}
}

// minor is the part of a gram that some columns have with each other. Its memory serves again for the next.
type minor[T kernel.Float] struct {
	*gram[T]
	chosen []int32
	cells  kernel.Dense[T] // if the gram is whole
	spare  []T             // zeros, one for each row or column of M
}

func (g *gram[T]) newMinor() *minor[T] {
	return &minor[T]{gram: g, spare: make([]T, max(len(g.rows.Start), len(g.columns.Start)))}
}

// eachInColumn visits the cells of column j that are not zero.
func (m *minor[T]) eachInColumn(j int, visit func(i int32, value T)) {
	if m.whole.Rows > 0 {
		for i, value := range m.whole.Row(j) {
			if value != 0 {
				visit(int32(i), value)
			}
		}
		return
	}
	m.addColumn(m.spare, j)
	rows, _ := m.columns.Row(j)
	for _, row := range rows {
		columns, _ := m.rows.Row(int(row))
		for _, i := range columns {
			if m.spare[i] != 0 {
				visit(i, m.spare[i])
				m.spare[i] = 0
			}
		}
	}
}

func (m *minor[T]) choose(columns []int32) {
	m.chosen = columns
	if m.whole.Rows == 0 {
		return
	}
	n := len(columns)
	m.cells = kernel.Shape(slices.Grow(m.cells.Data[:0], n*n)[:n*n], n, n)
	for p, i := range columns {
		dst, row := m.cells.Row(p), m.whole.Row(int(i))
		for q, j := range columns {
			dst[q] = row[j]
		}
	}
}

// mul sets dst to the minor times x.
func (m *minor[T]) mul(dst, x []T) {
	if m.whole.Rows > 0 {
		for p := range dst {
			dst[p] = kernel.Dot(m.cells.Row(p), x)
		}
		return
	}
	entries := 0
	for p, j := range m.chosen {
		m.columns.AddRow(m.spare, x[p], int(j))
		entries += m.columns.Start[j+1] - m.columns.Start[j]
	}
	for p, j := range m.chosen {
		dst[p] = m.columns.DotRow(m.spare, int(j))
	}
	const clearedForOne = 16 // cells that a sweep clears in the time that it takes to find one
	if height := len(m.rows.Start); height < clearedForOne*entries {
		clear(m.spare[:height])
		return
	}
	for _, j := range m.chosen {
		rows, _ := m.columns.Row(int(j))
		for _, i := range rows {
			m.spare[i] = 0
		}
	}
}
