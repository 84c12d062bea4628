package data

import (
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// Builder makes a Matrix from entries that come in any order. Entries of one cell are merged.
// A Builder is used once.
type Builder struct {
	shared
	rows, columns []int32
	values        []float64
	spool         *spool // takes the entries instead, under a memory limit

	rowCount, columnCount int
	last                  int64 // the previous cell, as row<<32 | column
	unordered             bool
	rowPlaces, colPlaces  []int32
	repeats               int
	partial               bool
	merge                 Merge
	err                   error
}

// NewBuilder returns an empty Builder. With a positive memoryLimit, in bytes, the entries go to
// a temporary file and the matrix streams from there until it is closed.
func NewBuilder(memoryLimit int64) *Builder {
	b := &Builder{last: -1}
	if memoryLimit > 0 {
		b.spool = &spool{limit: memoryLimit}
	}
	return b
}

// Merge says what several entries of one cell become.
type Merge string

// The merges.
const (
	Sum  Merge = "sum"
	Mean Merge = "mean"
	Last Merge = "last"
)

// MergeBy replaces the default, Sum. It is called before Add.
func (b *Builder) MergeBy(merge Merge) {
	b.merge = merge
	if !slices.Contains([]Merge{"", Sum, Mean, Last}, merge) {
		b.err = fault.Settingf("unknown merge %q; use sum, mean or last", merge)
	}
}

// MakePartial makes the matrix one with unknown cells; see Matrix.Partial. It is called before Add,
// which then keeps a zero, and passes over NaN.
func (b *Builder) MakePartial() { b.partial = true }

// keepsZeros reports whether an entry of zero counts, at least until the repeats are merged.
func (b *Builder) keepsZeros() bool { return b.partial || b.merge == Mean || b.merge == Last }

// Grow makes room for that many more entries.
func (b *Builder) Grow(entries int) {
	const entryBytes = 16
	if b.spool != nil || b.err != nil || len(b.values)+entries <= cap(b.values) {
		return
	}
	if b.err = memory.Check("holding the entries", entryBytes*float64(len(b.values)+entries)); b.err == nil {
		b.rows, b.columns, b.values = grow(b.rows, entries), grow(b.columns, entries), grow(b.values, entries)
	}
}

func grow[E int32 | float64](s []E, more int) []E {
	if len(s)+more <= cap(s) {
		return s
	}
	return append(memory.Make[E](len(s) + more)[:0], s...)
}

// Add adds value to the cell at row i and column j, counted from 0; NaN makes it unknown. Build reports any fault.
func (b *Builder) Add(i, j int, value float64) {
	switch {
	case value == 0 && !b.keepsZeros(), b.partial && math.IsNaN(value), b.err != nil:
		return
	case uint(i) >= math.MaxInt32 || uint(j) >= math.MaxInt32:
		b.err = fault.Errorf(ErrInvalid, "row %d, column %d is outside the limits of 1 to %d", i+1, j+1, math.MaxInt32)
		return
	case value-value == 0:
	case !math.IsNaN(value):
		b.err = infinite(i, j)
		return
	case b.spool != nil || processes.Of(b) != nil:
		b.err = fmt.Errorf("row %d, column %d: %w", i+1, j+1, errNotFillable)
		return
	}
	cell := int64(i)<<32 | int64(j)
	b.unordered, b.last = b.unordered || cell <= b.last || value == 0 && !b.partial, cell
	b.rowCount, b.columnCount = max(b.rowCount, i+1), max(b.columnCount, j+1)
	if b.spool != nil {
		b.err = b.spool.add(entry{int32(i), int32(j), value})
		return
	}
	if len(b.values) == cap(b.values) {
		b.Grow(len(b.values) + 16)
		if b.err != nil { // doubling leaves less garbage than append's quarter
			return
		}
	}
	b.rows, b.columns, b.values = append(b.rows, int32(i)), append(b.columns, int32(j)), append(b.values, value)
}

// Err returns the fault that Build will report, if there has been one, so that a long input can be given up early.
func (b *Builder) Err() error { return b.err }

// Renumber makes Build put row i at rows[i] and column j at columns[j]. Either may be nil.
func (b *Builder) Renumber(rows, columns []int32) { b.rowPlaces, b.colPlaces = rows, columns }

// Repeats says, after Build, how many entries were added to a cell that already had one.
func (b *Builder) Repeats() int { return b.repeats }

// Discard frees the temporary file of a Builder that will not be built. After Build it does nothing.
func (b *Builder) Discard() {
	if b.spool != nil {
		b.spool.file.Close()
	}
}

// Build returns the matrix, of the given shape.
func (b *Builder) Build(rows, columns int) (*Matrix, error) {
	defer b.Discard()
	if b.err != nil {
		return nil, b.err
	}
	if rows == 0 && processes.Of(b) != nil {
		return b.withoutRows(columns), nil
	}
	m, err := b.build(rows, columns)
	if err == nil {
		m.shared = b.shared
	}
	return m, err
}

// withoutRows is the part of a process that has none.
func (b *Builder) withoutRows(columns int) *Matrix {
	m := &Matrix{shared: b.shared, block: Block{Columns: columns, Start: []int{0}}, partial: b.partial}
	if b.spool != nil {
		m.disk = &disk{limit: b.spool.limit, gather: func([]int) (Block, error) { return m.block, nil }}
	}
	return m
}

func (b *Builder) build(rows, columns int) (*Matrix, error) {
	if err := checkShape(rows, columns); err != nil {
		return nil, err
	}
	if !fits(b.rowCount, b.rowPlaces, rows) || !fits(b.columnCount, b.colPlaces, columns) {
		return nil, fault.Errorf(ErrInvalid, "entries reach row %d and column %d, outside a %d x %d matrix", b.rowCount, b.columnCount, rows, columns)
	}
	b.unordered = b.unordered || !isIdentity(b.rowPlaces) || !isIdentity(b.colPlaces)
	if b.spool != nil {
		return b.buildOnDisk(rows, columns)
	}
	if err := memory.Check("sorting the entries", 12*float64(len(b.values))); b.unordered && err != nil {
		return nil, err
	}
	for p := range b.rows {
		b.rows[p], b.columns[p] = b.place(b.rows[p], b.columns[p])
	}
	block := b.compress(rows, columns)
	b.rows, b.columns, b.values = nil, nil, nil
	if b.partial {
		_, err := block.validate()
		return &Matrix{block: block, tally: tally{nonzeros: len(block.Values)}, partial: true}, err
	}
	if len(block.Values) == rows*columns {
		block.Start = nil
	}
	return New(block)
}

// fits reports whether count lines, renumbered by places, lie within size.
func fits(count int, places []int32, size int) bool {
	if places == nil {
		return count <= size
	}
	return count <= len(places) && !slices.ContainsFunc(places, func(place int32) bool { return uint(place) >= uint(size) })
}

func isIdentity(places []int32) bool {
	for i, place := range places {
		if int(place) != i {
			return false
		}
	}
	return true
}

func (b *Builder) place(i, j int32) (int32, int32) {
	if b.rowPlaces != nil {
		i = b.rowPlaces[i]
	}
	if b.colPlaces != nil {
		j = b.colPlaces[j]
	}
	return i, j
}

// compress turns the entries held in memory into compressed rows.
func (b *Builder) compress(rows, columns int) Block {
	out := Block{rows, columns, make([]int, rows+1), b.columns, b.values}
	for _, i := range b.rows {
		out.Start[i+1]++
	}
	for i := range rows {
		out.Start[i+1] += out.Start[i]
	}
	if !b.unordered {
		return out
	}
	if !slices.IsSorted(b.rows) {
		out.Index, out.Values = memory.Make[int32](len(b.rows)), memory.Make[float64](len(b.rows))
		next := slices.Clone(out.Start)
		for p, i := range b.rows {
			out.Index[next[i]], out.Values[next[i]] = b.columns[p], b.values[p]
			next[i]++
		}
	}
	sortRows(out)
	b.repeats += b.mergeRepeats(&out)
	return out
}

// sortRows orders each row by column, keeping the order of repeats.
func sortRows(b Block) {
	parallel.Ranges(b.Rows, 256, func(from, to int) {
		var keys []uint64
		var old []float64
		for i := from; i < to; i++ {
			columns, values := b.Row(i)
			if slices.IsSorted(columns) {
				continue
			}
			keys, old = keys[:0], append(old[:0], values...)
			for p, j := range columns {
				keys = append(keys, uint64(j)<<32|uint64(p))
			}
			slices.Sort(keys)
			for p, key := range keys {
				columns[p], values[p] = int32(key>>32), old[uint32(key)]
			}
		}
	})
}

// mergeRepeats merges neighbours of one column in place, and drops any zeros that the matrix does not keep.
func (b *Builder) mergeRepeats(block *Block) (repeats int) {
	used, p := 0, 0
	for i := range block.Rows {
		for end := block.Start[i+1]; p < end; {
			first, column, value := p, block.Index[p], block.Values[p]
			for p++; p < end && block.Index[p] == column; p++ {
				value += block.Values[p]
			}
			switch repeats += p - first - 1; b.merge {
			case Mean:
				value /= float64(p - first)
			case Last:
				value = block.Values[p-1]
			}
			if value != 0 || b.partial {
				block.Index[used], block.Values[used] = column, value
				used++
			}
		}
		block.Start[i+1] = used
	}
	block.Index, block.Values = block.Index[:used], block.Values[:used]
	return repeats
}
