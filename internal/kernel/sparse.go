package kernel

import (
	"sort"

	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

const (
	entriesAhead = 16 // how far ahead rows of the dense operand are prefetched
	rowsAhead    = 8  // and rows of a scattered result
	sparseTask   = 1 << 17

	// A large operand whose rows are each read many times is copied out in narrow panels, which stay in the cache.
	cachedBytes = 4 << 20
	worthACopy  = 40 // reads of a row
	copiedBytes = 2 * lineBytes
)

// laneMasks[8-n:] selects the first n 32-bit lanes.
var laneMasks = [16]int32{-1, -1, -1, -1, -1, -1, -1, -1}

// Sparse is a matrix in compressed rows: row i has the entries [Start[i], Start[i+1]).
// Index must hold valid columns; the assembly does not check.
type Sparse[T Float] struct {
	Start  []int
	Index  []int32
	Values []T
	// Targets, if not nil, gives the true number of each stored row, so that empty rows cost nothing.
	Targets []int32
}

// Entries counts the stored entries.
func (s Sparse[T]) Entries() int { return s.Start[len(s.Start)-1] - s.Start[0] }

// Row returns the entries of stored row i.
func (s Sparse[T]) Row(i int) ([]int32, []T) {
	from, to := s.Start[i], s.Start[i+1]
	return s.Index[from:to], s.Values[from:to]
}

// AddRow adds alpha times stored row i to a dense row.
func (s Sparse[T]) AddRow(dst []T, alpha T, i int) {
	columns, values := s.Row(i)
	for p, j := range columns {
		dst[j] += alpha * values[p]
	}
}

// DotRow is the product of stored row i with a dense row.
func (s Sparse[T]) DotRow(x []T, i int) (sum T) {
	columns, values := s.Row(i)
	for p, j := range columns {
		sum += values[p] * x[j]
	}
	return sum
}

// Transposed returns the transpose of the stored rows, which have that many columns.
func (s Sparse[T]) Transposed(columns int) Sparse[T] {
	t := Sparse[T]{Start: make([]int, columns+1), Index: make([]int32, s.Entries()), Values: make([]T, s.Entries())}
	// Each band of rows counts its entries in each column, and then moves them to the places that are left for it.
	rows := len(s.Start) - 1
	bands := max(1, min(parallel.Threads(), s.Entries()/max(4*columns, 1<<12)))
	next := make([]int, bands*columns)
	parallel.For(bands, func(band int) {
		counts := next[band*columns:][:columns]
		for _, j := range s.Index[s.Start[band*rows/bands]:s.Start[(band+1)*rows/bands]] {
			counts[j]++
		}
	})
	end := 0
	for j := range columns {
		for at := j; at < len(next); at += columns {
			end, next[at] = end+next[at], end
		}
		t.Start[j+1] = end
	}
	parallel.For(bands, func(band int) {
		places, index, values := next[band*columns:][:columns], t.Index, t.Values[:len(t.Index)]
		for i := band * rows / bands; i < (band+1)*rows/bands; i++ {
			stored, row := s.Row(i)
			for p, j := range stored[:len(row)] {
				at := places[j]
				index[at], values[at], places[j] = int32(i), row[p], at+1
			}
		}
	})
	return t
}

// SparseMul sets dst to s b, or adds that to it. Rows that s does not store are left alone.
func SparseMul[T Float](dst Dense[T], s Sparse[T], b Dense[T], add bool) {
	rows := len(s.Start) - 1
	if rows == 0 || b.Cols == 0 {
		return
	}
	largeAndReread := b.Rows*b.Cols*SizeOf[T]() > cachedBytes && s.Entries() > worthACopy*b.Rows
	if width := copiedBytes / SizeOf[T](); b.Cols > width && largeAndReread {
		buffer, release := Borrow[T](b.Rows * width)
		defer release()
		for j := 0; j < b.Cols; j += width {
			end := min(j+width, b.Cols)
			panel := Shape(buffer, b.Rows, width).ColRange(0, end-j)
			panel.CopyFrom(b.ColRange(j, end))
			SparseMul(dst.ColRange(j, end), s, panel, add)
		}
		return
	}
	width := panelWidth[T]()
	panels := (b.Cols + width - 1) / width
	work := s.Entries() + 2*rows // a row's load and store cost about two entries
	grain := parallel.Grain(work*panels, sparseTask/min(width, b.Cols))
	pieces := (work + grain - 1) / grain
	boundary := func(piece int) int {
		return sort.Search(rows, func(i int) bool { return s.Start[i]-s.Start[0]+2*i >= work*piece/pieces })
	}
	// Panel by panel, so that the cores share one part of b in the cache.
	task := func(task int) {
		j, piece := task/pieces*width, task%pieces
		if from, to := boundary(piece), boundary(piece+1); from < to {
			end := min(j+width, b.Cols)
			sparsePanel(dst.ColRange(j, end), s, from, to, b.ColRange(j, end), add)
		}
	}
	if work*panels <= grain {
		for i := range panels * pieces {
			task(i)
		}
		return
	}
	parallel.For(panels*pieces, task)
}

func panelWidth[T Float]() int { return cpu.panelVectors * cpu.vectorBytes / SizeOf[T]() }

// sparsePanel multiplies rows [from, to) of s by one panel of columns.
func sparsePanel[T Float](dst Dense[T], s Sparse[T], from, to int, b Dense[T], add bool) {
	if s.Targets == nil {
		dst = dst.RowRange(from, to)
	} else {
		s.Targets = s.Targets[from:]
	}
	s.Start = s.Start[from : to+1]
	sparse := routinesFor[T]().sparse
	if sparse == nil || len(s.Values) == 0 {
		sparseGo(dst, s, b, add)
		return
	}
	rows, size := to-from, SizeOf[T]()
	ahead := &s.Index[0]
	if s.Start[rows]+entriesAhead < cap(s.Index) {
		ahead = &s.Index[:entriesAhead+1][entriesAhead]
	}
	var targets, targetsAhead *int32
	if s.Targets != nil {
		targets, targetsAhead = &s.Targets[0], &s.Targets[min(rowsAhead, len(s.Targets)-rows)]
	}
	run := func(vectors, column int, mask *int32) {
		sparse(vectors, rows, &s.Start[0], &s.Index[0], ahead, &s.Values[0], &b.Data[column], b.Stride*size,
			&dst.Data[column], dst.Stride*size, targets, targetsAhead, bit(add), mask)
	}
	whole := inVectors[T](b.Cols, 1)
	if whole > 0 {
		run(whole*size/cpu.vectorBytes, 0, nil)
	}
	switch {
	case whole == b.Cols:
	case cpu.masksTails:
		run(0, whole, &laneMasks[8-(b.Cols-whole)*size/4])
	default:
		sparseGo(dst.ColRange(whole, b.Cols), s, b.ColRange(whole, b.Cols), add)
	}
}

// sparseGo takes four entries at a time, which quarters the traffic to the output row.
func sparseGo[T Float](dst Dense[T], s Sparse[T], b Dense[T], add bool) {
	for i := range len(s.Start) - 1 {
		target := i
		if s.Targets != nil {
			target = int(s.Targets[i])
		}
		out := dst.Row(target)
		if !add {
			clear(out)
		}
		row := func(p int) []T { return b.Data[int(s.Index[p])*b.Stride:] }
		p, end := s.Start[i], s.Start[i+1]
		for ; p+4 <= end; p += 4 {
			v0, v1, v2, v3 := s.Values[p], s.Values[p+1], s.Values[p+2], s.Values[p+3]
			r0, r1, r2, r3 := row(p)[:len(out)], row(p + 1)[:len(out)], row(p + 2)[:len(out)], row(p + 3)[:len(out)]
			for j := range out {
				out[j] += v0*r0[j] + v1*r1[j] + v2*r2[j] + v3*r3[j]
			}
		}
		for ; p < end; p++ {
			Axpy(out, s.Values[p], row(p), out)
		}
	}
}
