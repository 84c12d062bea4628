package format

import (
	"io"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// frame is all that a table has around its values.
type frame struct {
	header         []string // nil if it has none
	values, others []int    // the places in a row of the matrix's columns, and of the rest
	cells          []string // the others', row by row
}

// newFrame returns nil unless the table may have holes to fill, and has a column that is not in the matrix.
func (p *parser) newFrame(l *layout, c tableColumns) *frame {
	f := &frame{header: l.header, values: c.values}
	for place := range c.width {
		if _, found := slices.BinarySearch(c.values, place); !found {
			f.others = append(f.others, place)
		}
	}
	if !p.Partial || p.Transpose || p.MemoryLimit > 0 || p.RowNames+p.ColumnNames != "" || f.others == nil {
		return nil
	}
	return f
}

func (f *frame) add(r record) {
	for i := 0; f != nil && i < len(f.others); i++ {
		f.cells = append(f.cells, strings.Clone(r.Cell(f.others[i])))
	}
}

// Refill is Write for a matrix that takes the place of the one that was read. If that was a table read with
// Options.Partial, a .csv or .tsv file keeps its header, and its columns of text or that were dropped.
func (info Info) Refill(path string, x mat.Matrix) error {
	f := info.frame
	if format, _ := ForPath(path); format != Table || f == nil {
		return Write(path, x)
	}
	if rows, columns := x.Dims(); rows*len(f.others) != len(f.cells) || columns != len(f.values) {
		return fault.Errorf(data.ErrMismatch, "a %d x %d matrix does not fit the table that was read", rows, columns)
	}
	m, err := data.From(x)
	if err != nil {
		return err
	}
	return writeFile(path, func(w io.Writer) error { return f.write(w, m, extension(path) == ".tsv") })
}

// write takes cells as they were read, so it first undoes any protection that they have.
func (f *frame) write(w io.Writer, m *data.Matrix, tabs bool) error {
	harmless := func(cell string) string {
		if isNumber(cell) {
			return cell
		}
		return label.Protect(label.Restore(cell))
	}
	var header []string
	for place := 0; f.header != nil && place < len(f.values)+len(f.others); place++ {
		header = append(header, harmless(record{Cells: f.header}.Cell(place)))
	}
	return writeRows(w, m, tabs, header, f.values, len(f.others), func(i int, row []string) {
		for k, place := range f.others {
			row[place] = harmless(f.cells[i*len(f.others)+k])
		}
	})
}
