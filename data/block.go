package data

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
)

// Block is some rows of a matrix, in memory, in compressed-row form: row i has the entries
// [Start[i], Start[i+1]) of Index and Values, with columns ascending. If Start is nil the block is
// dense: Values holds every cell, row by row, and Index is 0 to Columns-1.
//
// A Block that a Matrix returns may share its memory and must not be changed.
type Block struct {
	Rows, Columns int
	Start         []int
	Index         []int32
	Values        []float64
}

// Row returns the stored columns and values of row i. Only a dense block, or one of a partial matrix, stores zeros.
func (b Block) Row(i int) (columns []int32, values []float64) {
	if b.Start == nil {
		return b.Index, b.Values[i*b.Columns:][:b.Columns]
	}
	from, to := b.Start[i], b.Start[i+1]
	return b.Index[from:to], b.Values[from:to]
}

func denseBlock(rows, columns int, values []float64) Block {
	index := make([]int32, columns)
	for j := range index {
		index[j] = int32(j)
	}
	return Block{Rows: rows, Columns: columns, Index: index, Values: values[:rows*columns]}
}

func (b Block) slice(from, to int) Block {
	b.Rows = to - from
	if b.Start == nil {
		b.Values = b.Values[from*b.Columns : to*b.Columns]
	} else {
		b.Start = b.Start[from : to+1]
	}
	return b
}

// absent reports whether a value stands for no entry.
func absent(v float64, partial bool) bool { return v == 0 && !partial || partial && math.IsNaN(v) }

// edited returns a copy of the given rows after edit, which may be nil, has seen each.
// It keeps b's storage form, and drops absent entries from a sparse one.
func (b Block) edited(rows []int, edit func(i int, columns []int32, values []float64), partial bool) Block {
	entries := 0
	for _, i := range rows {
		_, values := b.Row(i)
		entries += len(values)
	}
	out := Block{Rows: len(rows), Columns: b.Columns, Index: b.Index, Values: make([]float64, 0, entries)}
	if b.Start != nil {
		out.Start, out.Index = make([]int, 1, len(rows)+1), make([]int32, 0, entries)
	}
	for _, i := range rows {
		columns, values := b.Row(i)
		used := len(out.Values)
		out.Values = append(out.Values, values...)
		if edit != nil {
			edit(i, columns, out.Values[used:])
		}
		if b.Start == nil {
			continue
		}
		for p, v := range out.Values[used:] {
			if !absent(v, partial) {
				out.Index, out.Values[used] = append(out.Index, columns[p]), v
				used++
			}
		}
		out.Start, out.Values = append(out.Start, used), out.Values[:used]
	}
	return out
}

// mapped is edited for all rows. Unless an entry goes, the result shares b's offsets and columns.
func (b Block) mapped(edit func(i int, columns []int32, values []float64), partial bool) Block {
	b.Values = append(memory.Make[float64](len(b.Values))[:0], b.Values...)
	gone := 0
	for i := range b.Rows {
		columns, values := b.Row(i)
		edit(i, columns, values)
		for _, v := range values {
			if absent(v, partial) {
				gone++
			}
		}
	}
	if b.Start == nil || gone == 0 {
		return b
	}
	kept := b.Start[b.Rows] - b.Start[0] - gone
	out := Block{b.Rows, b.Columns, make([]int, 1, b.Rows+1), make([]int32, 0, kept), b.Values[:0]}
	for i := range b.Rows {
		columns, values := b.Row(i)
		for p, v := range values {
			if !absent(v, partial) {
				out.Index, out.Values = append(out.Index, columns[p]), append(out.Values, v)
			}
		}
		out.Start = append(out.Start, len(out.Values))
	}
	if gone > kept/8 {
		out.Values = slices.Clone(out.Values)
	}
	return out
}

// tally counts the entries that are not zero, and of those the unknown ones.
type tally struct{ nonzeros, unknown int }

// validate checks what the kernels rely on, and counts the entries.
func (b Block) validate() (t tally, err error) {
	if err := checkShape(b.Rows, b.Columns); err != nil {
		return t, err
	}
	if b.Start != nil && (len(b.Start) != b.Rows+1 || len(b.Index) != len(b.Values)) {
		return t, fault.Errorf(ErrInvalid, "a sparse block needs Rows+1 offsets, and an index for each value")
	}
	for i := range b.Rows {
		if b.Start != nil && (b.Start[i] < 0 || b.Start[i] > b.Start[i+1] || b.Start[i+1] > len(b.Values)) {
			return t, fault.Errorf(ErrInvalid, "row %d: its offsets are out of order or past the entries", i+1)
		}
		columns, values := b.Row(i)
		previous := int32(-1)
		for p, v := range values {
			if columns[p] <= previous || int(columns[p]) >= b.Columns {
				return t, fault.Errorf(ErrInvalid, "row %d: columns must ascend and stay below %d", i+1, b.Columns)
			}
			previous = columns[p]
			if v-v != 0 {
				if !math.IsNaN(v) {
					return t, infinite(i, int(previous))
				}
				t.unknown++
			}
			if v != 0 {
				t.nonzeros++
			}
		}
	}
	return t, nil
}

func infinite(i, j int) error {
	return fault.Errorf(ErrInvalid, "the cell at row %d, column %d is infinite (Inf); replace it with a finite number", i+1, j+1)
}
