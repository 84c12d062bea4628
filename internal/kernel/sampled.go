package kernel

import (
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// These are for a Sparse that is the few cells of a layer's output that are not zero. It stores every row.

// TakeNonZeros makes s the cells of a that are not zero, unless they are more than that share. It reports whether it did.
func (s *Sparse[T]) TakeNonZeros(a Dense[T], share float64) bool {
	const sampledRows = 8
	count, rows := 0, min(sampledRows, a.Rows)
	for i := range rows {
		for _, v := range a.Row(i * a.Rows / rows) {
			count += bit(v != 0)
		}
	}
	if float64(count) > share*float64(rows*a.Cols) {
		return false
	}
	// Each row first has the room of a whole one.
	cells := a.Rows * a.Cols
	s.Start = slices.Grow(s.Start[:0], a.Rows+1)[:a.Rows+1]
	s.Index = slices.Grow(s.Index[:0], cells)[:cells]
	s.Values = slices.Grow(s.Values[:0], cells)[:cells]
	a.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			index, values, kept := s.Index[i*a.Cols:][:a.Cols], s.Values[i*a.Cols:][:a.Cols], 0
			for j, v := range a.Row(i) {
				index[kept], values[kept] = int32(j), v
				kept += bit(v != 0)
			}
			s.Start[i+1] = kept
		}
	})
	for i := range a.Rows {
		kept := s.Start[i+1]
		copy(s.Index[s.Start[i]:], s.Index[i*a.Cols:][:kept])
		copy(s.Values[s.Start[i]:], s.Values[i*a.Cols:][:kept])
		s.Start[i+1] += s.Start[i]
	}
	return true
}

// eachSample visits the stored cells of a b' with their places among the entries, on all cores.
func (s Sparse[T]) eachSample(a, b Dense[T], visit func(i, place int, value T)) {
	parallel.Share(a.Rows, 1+sparseTask*a.Rows/(1+a.Cols*s.Entries()), func(from, to int) {
		for i := from; i < to; i++ {
			row := a.Row(i)
			for place := s.Start[i]; place < s.Start[i+1]; place++ {
				visit(i, place, Dot(row, b.Row(int(s.Index[place]))))
			}
		}
	})
}

// Sample sets the values to those cells of a b'.
func (s Sparse[T]) Sample(a, b Dense[T]) {
	s.eachSample(a, b, func(_, place int, value T) { s.Values[place] = value })
}

// SampleInto sets dst to a b' in the stored cells, and to zero elsewhere.
func (s Sparse[T]) SampleInto(dst, a, b Dense[T]) {
	dst.Zero()
	s.eachSample(a, b, func(i, place int, value T) { dst.Data[i*dst.Stride+int(s.Index[place])] = value })
}

// Cross sets dst = a's.
func (s Sparse[T]) Cross(dst, a Dense[T]) {
	const columnsInATask = 64 // whose sums stay in the cache until they are transposed
	byColumn := s.Transposed(dst.Cols)
	parallel.Share(dst.Cols, columnsInATask, func(from, to int) {
		buffer, release := Borrow[T]((to - from) * a.Cols)
		defer release()
		sums, width := Shape(buffer, to-from, a.Cols), panelWidth[T]()
		part := byColumn
		part.Start = part.Start[from : to+1]
		for j := 0; j < a.Cols; j += width {
			end := min(j+width, a.Cols)
			sparsePanel(sums.ColRange(j, end), part, 0, to-from, a.ColRange(j, end), false)
		}
		transpose(dst.ColRange(from, to), sums)
	})
}
