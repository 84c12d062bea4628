package format

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// tableColumns says what each cell of a table's row is for.
type tableColumns struct {
	width  int   // without the empty cells that a spreadsheet pads rows with
	labels []int // one, or the levels of an index, or none
	class  int   // -1 if the rows have none
	values []int
}

// tableReader adds a table's rows.
type tableReader struct {
	*parser
	*layout
	tableColumns
	row    []float64
	totals totals
	// blank counts the empty cells, and unknown the rows with no known one.
	blank   int
	unknown sheet.Tally
}

const unlessObserved = "; if they are unknown, Settings.Loss=observed gives PCA with holes"

func (p *parser) table(l *layout) error {
	p.info.Format = Table
	c, err := p.sortColumns(l)
	if err != nil {
		return err
	}
	for _, place := range c.values {
		if l.header != nil {
			p.columnLabels = append(p.columnLabels, tidyLabel(l.header[place]))
		}
	}
	p.columns, l.withHoles, l.labelled = len(c.values), p.Partial, c.labels != nil
	l.settleDecimal(c.values)
	t := &tableReader{parser: p, layout: l, tableColumns: c, row: make([]float64, p.columns), totals: newTotals(p.columns)}
	if err := l.eachRow(t.readRow); err != nil {
		return err
	}
	if t.blank > 0 {
		p.note("%d empty cells were read as 0"+unlessObserved, t.blank)
	}
	if t.unknown.Lines > 0 {
		p.note("no cell is known in %s; such a row is kept, and taken for a typical one", t.unknown)
	}
	if f := p.frame; f != nil {
		f.places, f.delimiter, f.mark, p.info.frame = c.values, l.delimiter, l.numbers.mark, f
	}
	return nil
}

func (t *tableReader) readRow(r record) error {
	if width := t.tableColumns.width; len(r.Cells) < width || r.Filled() > width {
		return fmt.Errorf("it has %d cells where the other rows have %d", len(r.Cells), width)
	}
	if t.Partial && !t.Strict && len(t.values) > 1 &&
		!slices.ContainsFunc(t.values, func(place int) bool { return !isDash(r.Cells[place]) }) {
		t.skip("left out %s, with only dashes for values, as a row of units or a rule"+unlessStrict, r.Line)
		return nil
	}
	if err := t.readValues(r); err != nil {
		return err
	}
	if t.labels != nil && totalName(r.Cell(t.labels[0])) &&
		t.isTotal("row", r.Cell(t.labels[0]), t.rows > 1 && t.totals.match(t.row)) {
		return nil
	}
	if err := t.addRowLabel(r, t.labels); err != nil {
		return err
	}
	if t.class >= 0 {
		t.info.Classes = append(t.info.Classes, t.missing.class(r.Cell(t.class)))
	}
	if t.Partial && !slices.ContainsFunc(t.row, func(value float64) bool { return !math.IsNaN(value) }) {
		t.unknown.Add(r.Line, 1)
	}
	for j, value := range t.row {
		if t.Partial || !math.IsNaN(value) {
			t.add(t.rows, j, value)
		}
	}
	t.totals.add(t.row)
	t.rows++
	if t.frame != nil {
		t.frame.rows = append(t.frame.rows, r.Line)
	}
	return nil
}

// addRowLabel joins the cells in those places, if there are any.
func (p *parser) addRowLabel(r record, places []int) error {
	if places == nil {
		return nil
	}
	label := r.Cell(places[0])
	for _, place := range places[1:] {
		label += "/" + r.Cell(place)
	}
	p.rowLabels = append(p.rowLabels, tidyLabel(label))
	return p.keep(label)
}

func isDash(cell string) bool { return cell != "" && strings.Trim(cell, "-–—") == "" }

// isSecondHeader reports whether a record comes right below the header, and has no number.
func (t *tableReader) isSecondHeader(r record) bool {
	if t.rows > 0 || t.header == nil || t.parquet != nil {
		return false
	}
	return !slices.ContainsFunc(t.values, func(place int) bool { return isNumber(r.Cells[place]) })
}

// readValues sets the row, with NaN for a cell that is unknown.
func (t *tableReader) readValues(r record) error {
	for j, place := range t.values {
		cell := r.Cells[place]
		if cell == "" && !t.Partial {
			t.row[j] = 0
			t.blank++
			continue
		}
		value, err := t.numbers.read(cell)
		switch {
		case err == nil:
			t.row[j] = t.missing.unknown(value)
		case t.isSecondHeader(r):
			return wording.Errorf("it has text such as %s above the numbers, as a second header or a row of units has; "+
				"delete it, or take it for the only header with Options.Skip=%d", quote(cell), r.Line-1)
		case place == 0 && isText(cell):
			return cellError(t.rows, j, wording.Errorf("%w, or use Options.RowLabels=yes", err))
		default:
			return cellError(t.rows, j, wording.Errorf("%w; Options.Drop=%s leaves out the column", err, t.toDrop(t.Drop, place)))
		}
	}
	return nil
}

// toDrop adds a column to those that are dropped already.
func (l *layout) toDrop(dropped string, place int) string {
	return strings.TrimPrefix(dropped+","+l.nameOf(place), ",")
}

// sortColumns takes the first column of text, or a first column of ids, for the row labels.
// Further text, and a last column of totals, are left out.
func (p *parser) sortColumns(l *layout) (c tableColumns, err error) {
	if len(l.header) > 2 && len(l.body) > 1 && l.header[1] == l.header[2] && l.body[1].Filled() == 1 && isText(l.body[1].Cells[0]) {
		return c, errors.New("the header takes several lines, as that of a pandas pivot table may; keep only the one that names the columns")
	}
	if l.header == nil && l.body[0].Filled() == 2 && l.width > 2 &&
		l.body[0].Cells[1] == strconv.Itoa(l.width-1) && l.column(0).kind == text {
		return c, wording.Errorf("these look like word vectors; Options.Format=vectors reads those")
	}
	var dropped, places []int
	if p.Drop != "" {
		if dropped, err = sheet.Find(p.Drop, l.header, l.width); err != nil {
			return c, err
		}
	}
	c = tableColumns{width: record{Cells: l.header}.Filled()}
	if c.class, err = p.classPlace(l); err != nil {
		return c, err
	}
	for place, column := range l.columns {
		if filled := column.distinct > 0 || column.name != ""; filled {
			c.width = max(c.width, place+1)
		} else if len(places) == 0 { // a margin at the left
			continue
		}
		if !slices.Contains(dropped, place) && place != c.class {
			places = append(places, place)
		}
	}
	if l.header != nil && (len(l.header) < c.width || c.width > l.width) {
		return c, fmt.Errorf("the header has %d cells and the rows below it %d", len(l.header), l.width)
	}
	p.assignColumns(l, &c, places)
	if n := len(c.values); n > 2 && totalName(l.columns[c.values[n-1]].name) &&
		p.isTotal("column", l.columns[c.values[n-1]].name, p.lastIsSum(l, c.values)) {
		c.values = c.values[:n-1]
	}
	if c.values == nil && l.parquet != nil {
		return c, errors.New("no column is declared to hold numbers, so the matrix has no columns; cast those that do, and save the file again")
	}
	return c, nil
}

// assignColumns makes labels or values of those columns, and tells of the ones that are neither.
func (p *parser) assignColumns(l *layout, c *tableColumns, places []int) {
	var texts []string
	for i, place := range places {
		switch column, field := l.columns[place], l.field(place); {
		case place >= c.width:
		case field.Partition:
			p.note("the column %s in the folders' names was left out; for triplets, name it in Options.Columns", quote(column.name))
		case i == 0 && p.hasRowLabels(l, place), field.Index && c.labels != nil:
			c.labels = append(c.labels, place)
		case strings.HasPrefix(column.name, "Unnamed: ") && column.kind == whole && !column.repeats && !p.Strict:
			p.note("column %d is an old index of pandas, and was left out"+unlessStrict, place+1)
		case len(l.body) < 2 && !field.Text || column.kind != text:
			c.values = append(c.values, place)
			p.noteOddValues(l, place, i == 0)
		case c.labels == nil && p.RowLabels != No:
			c.labels = []int{place}
			p.note("column %s holds text and was read as the row labels; Options.RowLabels=no leaves it out", l.nameOf(place))
		default:
			texts = append(texts, l.nameOf(place))
		}
	}
	if len(texts) > 0 {
		p.note("columns that hold text were left out: %s", strings.Join(texts, ", "))
	}
}

// noteOddValues tells of a column of numbers that may be no measurements. hasRowLabels has spoken of a first one that ascends.
func (p *parser) noteOddValues(l *layout, place int, first bool) {
	var doubt string
	switch c := l.columns[place]; {
	case c.mayBeDates():
		doubt = "may hold dates as numbers"
	case l.header == nil || l.parquet != nil:
		return
	case c.padded && c.kind == whole:
		doubt = "has leading zeros, as codes have"
	case !first && l.countsRows(place):
		doubt = "only counts the rows"
	default:
		return
	}
	p.note("the column %s %s, and was read as values; Options.Drop=%s leaves it out",
		quote(l.columns[place].name), doubt, l.toDrop(p.Drop, place))
}
