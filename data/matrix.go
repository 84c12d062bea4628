package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/processes"
)

const (
	blockRows        = 1 << 13
	diskBlockEntries = 1 << 19
)

// shared names the processes that hold a matrix's other rows, if there are any. Whatever is fitted
// to it or summed over it then covers all rows, and a process may have none.
type shared = processes.Holder

// Matrix is an immutable matrix of finite numbers with optional row and column labels. A cell that is NaN is unknown.
// It is a gonum mat.Matrix, and safe for concurrent use.
type Matrix struct {
	shared
	block Block // of a matrix on disk, only the shape and Start
	disk  *disk
	tally
	reading                 Reading
	partial                 bool
	rowLabels, columnLabels []string
}

// New returns the matrix that b describes, and keeps b's slices. A dense b needs no Index.
func New(b Block) (*Matrix, error) {
	if b.Start == nil {
		if err := checkShape(b.Rows, b.Columns); err != nil {
			return nil, err
		}
		if len(b.Values) != b.Rows*b.Columns {
			return nil, fault.Errorf(ErrInvalid, "a dense %d x %d matrix cannot have %d values", b.Rows, b.Columns, len(b.Values))
		}
		b = denseBlock(b.Rows, b.Columns, b.Values)
	}
	t, err := b.validate()
	if err != nil {
		return nil, err
	}
	if b.Start != nil && t.nonzeros < b.Start[b.Rows]-b.Start[0] {
		b = b.edited(indices.Range(0, b.Rows), nil, false)
	}
	return &Matrix{block: b, tally: t}, nil
}

// From returns x as a Matrix. A *Matrix is returned as it is, and the memory of a *mat.Dense is
// shared, so x must not change while the result is in use.
func From(x mat.Matrix) (*Matrix, error) {
	if x == nil {
		return nil, fault.Errorf(ErrInvalid, "the matrix is nil")
	}
	rows, columns := x.Dims()
	builder := NewBuilder(0)
	switch x := x.(type) {
	case *Matrix:
		return x, nil
	case *Prepared:
		return x.Matrix, nil
	case mat.Transpose:
		if m, ok := x.Matrix.(*Matrix); ok {
			return m.transposed()
		}
	case *mat.Dense:
		if raw := x.RawMatrix(); raw.Stride == columns {
			return New(Block{Rows: rows, Columns: columns, Values: raw.Data[:rows*columns]})
		}
	case mat.NonZeroDoer:
		x.DoNonZero(builder.Add)
		return builder.Build(rows, columns)
	}
	for i := range rows {
		for j := range columns {
			builder.Add(i, j, x.At(i, j))
		}
	}
	return builder.Build(rows, columns)
}

func (m *Matrix) transposed() (*Matrix, error) {
	builder := m.newBuilder(0)
	err := m.EachRow(func(i int, columns []int32, values []float64) {
		for p, j := range columns {
			builder.Add(int(j), i, values[p])
		}
	})
	if err != nil {
		return nil, err
	}
	t, err := builder.Build(m.block.Columns, m.block.Rows)
	if err != nil {
		return nil, err
	}
	return t.WithLabels(m.columnLabels, m.rowLabels)
}

func checkShape(rows, columns int) error {
	switch {
	case rows <= 0:
		return fault.Errorf(ErrInvalid, "the matrix has no rows")
	case columns <= 0:
		return fault.Errorf(ErrInvalid, "the matrix has no columns")
	case rows > math.MaxInt32 || columns > math.MaxInt32:
		return fault.Errorf(ErrInvalid, "a %d x %d matrix is past the limit of %d rows or columns", rows, columns, math.MaxInt32)
	}
	return memory.Check(fmt.Sprintf("a %d x %d matrix", rows, columns), memory.ShapeBytes(rows, columns))
}

// Dims returns the numbers of rows and columns.
func (m *Matrix) Dims() (rows, columns int) { return m.block.Rows, m.block.Columns }

// At returns one cell. It panics outside the matrix, or if a matrix on disk cannot be read.
func (m *Matrix) At(i, j int) float64 {
	if uint(i) >= uint(m.block.Rows) || uint(j) >= uint(m.block.Columns) {
		panic(mat.ErrIndexOutOfRange)
	}
	b, err := m.slice(i, i+1)
	if err != nil {
		panic(err)
	}
	columns, values := b.Row(0)
	if p, found := slices.BinarySearch(columns, int32(j)); found {
		return values[p]
	}
	return 0
}

// T returns the transpose, without copying.
func (m *Matrix) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// NonZeros counts the cells that are not zero or, in a partial matrix, those that are known.
func (m *Matrix) NonZeros() int { return m.nonzeros }

// Unknown counts the cells that are NaN. NonZeros counts them too.
func (m *Matrix) Unknown() int { return m.unknown }

// Labels returns the row and column labels. Either is nil if there are none.
func (m *Matrix) Labels() (rows, columns []string) { return m.rowLabels, m.columnLabels }

// WithLabels returns the same cells under other labels. Either list may be nil.
func (m *Matrix) WithLabels(rows, columns []string) (*Matrix, error) {
	if rows != nil && len(rows) != m.block.Rows || columns != nil && len(columns) != m.block.Columns {
		return nil, fault.Errorf(ErrInvalid, "%d row labels and %d column labels do not fit a %d x %d matrix",
			len(rows), len(columns), m.block.Rows, m.block.Columns)
	}
	labelled := *m
	labelled.rowLabels, labelled.columnLabels = rows, columns
	return &labelled, nil
}

// MemoryLimit is the limit in bytes under which the matrix was built, or 0. Work on the matrix
// keeps to that limit too.
func (m *Matrix) MemoryLimit() int64 {
	if m.disk == nil {
		return 0
	}
	return m.disk.limit
}

// Close removes the temporary file of a matrix with a memory limit, and so ends the use of every
// matrix derived from it. It does nothing to other matrices.
func (m *Matrix) Close() {
	if m.disk != nil {
		m.disk.file.Close()
	}
}

// Gather returns the given rows, in that order.
func (m *Matrix) Gather(rows []int) (Block, error) {
	if err := m.checkRows(rows); err != nil {
		return Block{}, err
	}
	if m.disk != nil {
		return m.disk.gather(rows)
	}
	if len(rows) > 0 && consecutive(rows) == len(rows) {
		return m.block.slice(rows[0], rows[0]+len(rows)), nil
	}
	return m.block.edited(rows, nil, m.partial), nil
}

func (m *Matrix) checkRows(rows []int) error {
	if i := slices.IndexFunc(rows, func(row int) bool { return uint(row) >= uint(m.block.Rows) }); i >= 0 {
		return fault.Errorf(ErrInvalid, "there is no row with index %d among %d", rows[i], m.block.Rows)
	}
	return nil
}

// consecutive is the length of the run that starts rows.
func consecutive(rows []int) int {
	n := 1
	for n < len(rows) && rows[n] == rows[0]+n {
		n++
	}
	return n
}

func (m *Matrix) slice(from, to int) (Block, error) {
	if m.disk != nil {
		return m.disk.gather(indices.Range(from, to))
	}
	return m.block.slice(from, to), nil
}

// EachBlock visits all rows in order, in blocks of moderate size; first is the number of a
// block's first row. It stops at the first error.
func (m *Matrix) EachBlock(visit func(first int, b Block) error) error {
	for from := 0; from < m.block.Rows; {
		to := min(from+blockRows, m.block.Rows)
		if m.disk != nil {
			fit, _ := slices.BinarySearch(m.block.Start[from:to+1], m.block.Start[from]+diskBlockEntries)
			to = from + max(1, fit-1)
		}
		b, err := m.slice(from, to)
		if err != nil {
			return err
		}
		if err := visit(from, b); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// EachRow visits every row in order, as Block.Row gives it; visit must not change the slices. Only a matrix on disk can fail.
func (m *Matrix) EachRow(visit func(i int, columns []int32, values []float64)) error {
	return m.EachBlock(func(first int, b Block) error {
		for i := range b.Rows {
			columns, values := b.Row(i)
			visit(first+i, columns, values)
		}
		return nil
	})
}

// SelectRows returns a matrix of the given rows, in that order, with their labels.
func (m *Matrix) SelectRows(rows []int) (*Matrix, error) {
	selected, err := m.derive(rows, nil)
	if err != nil || m.rowLabels == nil {
		return selected, err
	}
	selected.rowLabels = make([]string, len(rows))
	for i, row := range rows {
		selected.rowLabels[i] = m.rowLabels[row]
	}
	return selected, nil
}

// Map returns the matrix whose rows edit has changed. It may change values but not columns, and
// may see a row more than once. NaN makes a cell unknown.
func (m *Matrix) Map(edit func(i int, columns []int32, values []float64)) (*Matrix, error) {
	return m.derive(indices.Range(0, m.block.Rows), edit)
}

// derive copies rows that are in memory. Rows on disk are edited each time they are read.
func (m *Matrix) derive(rows []int, edit func(i int, columns []int32, values []float64)) (*Matrix, error) {
	if err := m.checkRows(rows); err != nil {
		return nil, err
	}
	if len(rows) == 0 && processes.Of(m) != nil {
		none := m.newBuilder(m.MemoryLimit()).withoutRows(m.block.Columns)
		none.columnLabels = m.columnLabels
		return none, nil
	}
	out := *m
	if m.disk == nil {
		err := memory.Check("a copy of the matrix", 12*float64(m.nonzeros)*float64(len(rows))/float64(m.block.Rows))
		if err != nil {
			return nil, err
		}
		if len(rows) == m.block.Rows && consecutive(rows) == len(rows) && edit != nil {
			out.block = m.block.mapped(edit, m.partial)
		} else {
			out.block = m.block.edited(rows, edit, m.partial)
		}
		out.tally, err = m.count(out.block)
		return &out, err
	}
	out.block.Rows, out.block.Start, out.nonzeros = len(rows), make([]int, len(rows)+1), 0
	for i, row := range rows {
		out.block.Start[i+1] = out.block.Start[i] + m.block.Start[row+1] - m.block.Start[row]
	}
	out.disk = m.disk.view(rows, edit, m.partial)
	return &out, cmp.Or(checkShape(out.Dims()), out.EachBlock(func(first int, b Block) error {
		t, err := m.count(b)
		out.nonzeros += t.nonzeros
		if err != nil && first > 0 {
			return fmt.Errorf("counting from row %d: %w", first+1, err)
		}
		return err
	}))
}
