package format

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// frame is a table's text as it was read, for Refill to write again around the holes.
type frame struct {
	lines      []frameLine
	skipped    map[int]string // the lines of Options.Skip and Options.Comment, by number
	rows       []int          // the line of each row of values
	places     []int          // of the columns of values in a line
	categories []*category    // whose columns follow those
	columns    []column       // by place
	known      *data.Matrix
	transposed bool
	delimiter  string
	mark       rune
}

type frameLine struct {
	number int
	cells  string // joined by cellBreak, which takes a fraction of the memory of a slice
}

// cellBreak is in no valid text.
const cellBreak = "\xff"

// newFrame returns nil unless the file may be a table with holes.
func (p *parser) newFrame() *frame {
	if !p.Partial || p.MemoryLimit > 0 {
		return nil
	}
	return &frame{skipped: map[int]string{}, transposed: p.Transpose}
}

func (f *frame) addLine(r record) {
	f.lines = append(f.lines, frameLine{r.Line, strings.Join(r.Cells, cellBreak)})
}

// Refill is Write for a matrix that takes the place of the one that was read. If that was a table read
// with Options.Partial, a .csv or .tsv file is that table again, line for line and cell for cell, but
// that its unknown cells have the values that x has.
func (info Info) Refill(path string, x mat.Matrix) error {
	f := info.frame
	if format, _ := ForPath(path); format != Table || f == nil {
		return Write(path, x)
	}
	m, err := data.From(x)
	if err != nil {
		return err
	}
	rows, columns := m.Dims()
	if r, c := f.known.Dims(); r != rows || c != columns {
		return fault.Errorf(data.ErrMismatch, "a %d x %d matrix does not fit the table that was read", rows, columns)
	}
	known := f.known
	if f.transposed {
		if m, err = data.From(m.T()); err != nil {
			return err
		}
		if known, err = data.From(known.T()); err != nil {
			return err
		}
	}
	return writeFile(path, func(w io.Writer) error { return f.write(w, m, known, extension(path) == ".tsv") })
}

// comma is the delimiter to write: the table's own, where a .csv file can have it.
func (f *frame) comma(tabs bool) rune {
	switch {
	case tabs:
		return '\t'
	case f.delimiter == ";", f.delimiter == "|":
		own, _ := utf8.DecodeRuneInString(f.delimiter)
		return own
	}
	return ','
}

func (f *frame) write(w io.Writer, filled, known *data.Matrix, tabs bool) error {
	table, row := csv.NewWriter(w), 0
	table.Comma = f.comma(tabs)
	for _, line := range f.lines {
		cells := strings.Split(line.cells, cellBreak)
		if text, skipped := f.skipped[line.number]; skipped {
			cells = strings.Split(text, cmp.Or(strings.Trim(f.delimiter, sheet.Blanks), cellBreak))
		}
		for i, cell := range cells {
			if !isNumber(strings.TrimSpace(cell)) && !isUnknown(strings.TrimSpace(cell)) {
				cells[i] = label.Protect(label.Restore(cell)) // it may have been protected already
			}
		}
		if row < len(f.rows) && f.rows[row] == line.number {
			if err := f.fill(cells, filled, known, row); err != nil {
				return err
			}
			row++
		}
		_ = table.Write(cells) // table.Error reports any fault
	}
	table.Flush()
	return table.Error()
}

// fill writes a row's values into those of its cells that were unknown.
func (f *frame) fill(cells []string, filled, known *data.Matrix, row int) error {
	had, badKnown := known.Gather([]int{row})
	has, badFilled := filled.Gather([]int{row})
	if err := cmp.Or(badKnown, badFilled); err != nil {
		return err
	}
	knownColumns, _ := had.Row(0)
	columns, values := has.Row(0)
	for j, place := range f.places {
		_, wasKnown := slices.BinarySearch(knownColumns, int32(j))
		p, stored := slices.BinarySearch(columns, int32(j))
		switch {
		case wasKnown:
		case stored:
			cells[place] = strings.Replace(string(appendNumber(nil, values[p])), ".", string(cmp.Or(f.mark, '.')), 1) + f.columns[place].ending()
		case !filled.Partial():
			cells[place] = "0" + f.columns[place].ending()
		}
	}
	f.fillCategories(cells, filled, row)
	return nil
}

// fillCategories gives each unknown category of a row its likeliest value, if any scores above zero.
func (f *frame) fillCategories(cells []string, filled *data.Matrix, row int) {
	first := len(f.places)
	for _, c := range f.categories {
		if c.rows[row] == unknownValue {
			best := 0.0
			for j, name := range slices.Sorted(slices.Values(c.Values)) { // as their columns are
				if score := filled.At(row, first+j); score > best {
					best, cells[c.place] = score, label.Protect(name)
				}
			}
		}
		first += len(c.Values)
	}
}
