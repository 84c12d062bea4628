package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

// tableReader adds a table's rows.
type tableReader struct {
	*parser
	*layout
	tableColumns
	row     []float64
	totals  totals
	unknown sheet.Tally // the rows with no known cell
}

func (p *parser) table(l *layout) error {
	p.info.Format = Table
	c, err := p.sortColumns(l)
	if err != nil {
		return err
	}
	for _, place := range c.values {
		if l.header != nil || c.categories != nil {
			p.columnLabels = append(p.columnLabels, l.labelOf(place))
		}
	}
	p.columns, l.withHoles, l.labelled = len(c.values), p.Partial, c.labels != nil
	l.settleDecimal(c.values)
	if l.header == nil && p.Header == "" && l.mayBeHeader(c.values) {
		return fault.Errorf(ErrAmbiguous, "the numbers of line %d run one way, so they may name the columns; "+
			"use Options.Header=yes or Options.Header=no", l.body[0].Line)
	}
	if err := p.settleBlanks(l, c.values); err != nil {
		return err
	}
	t := &tableReader{parser: p, layout: l, tableColumns: c, row: make([]float64, p.columns), totals: newTotals(p.columns)}
	if err := l.eachRow(t.readRow); err != nil {
		return err
	}
	if t.unknown.Lines > 0 && p.Blanks != Zero && c.categories == nil {
		p.note("no cell is known in %s", t.unknown)
	}
	for _, category := range c.categories {
		p.addCategory(category)
	}
	if f := p.frame; f != nil {
		f.places, f.categories, f.columns, p.info.frame = c.values, c.categories, l.columns, f
		f.delimiter, f.mark = l.delimiter, l.numbers.mark
	}
	return p.settleUnits(l, c.values)
}

// settleBlanks looks for a pivot table of counts, whose blanks may well be zeros.
func (p *parser) settleBlanks(l *layout, places []int) error {
	if p.Partial || p.Symmetric == Yes || p.Blanks == Zero || p.Blanks == Unknown {
		return nil
	}
	blanks, cells := 0, len(l.body)*len(places)
	for _, r := range l.body {
		for _, place := range places {
			if cell := r.Cell(place); isUnknown(cell) {
				blanks++
			} else if wholeNumber([]byte(plainID(cell))) < 1 {
				return nil
			}
		}
	}
	switch {
	case 3*blanks < cells || blanks == cells:
	case p.Blanks == ZeroInCounts:
		p.Blanks = Zero
	default:
		return fault.Errorf(ErrAmbiguous, "%d%% of the cells are blank and the others are counts, so a blank may be 0 or unknown; "+
			"use Options.Blanks=zero or Options.Blanks=unknown", 100*blanks/cells)
	}
	return nil
}

func (t *tableReader) readRow(r record) error {
	if width := t.tableColumns.width; len(r.Cells) < width || r.Filled() > width {
		return fmt.Errorf("it has %d cells where the other rows have %d", len(r.Cells), width)
	}
	onlyDashes := len(t.values) > 1 && !slices.ContainsFunc(t.values, func(place int) bool { return !isDash(r.Cells[place]) })
	if onlyDashes && !t.Strict && t.Blanks != Zero {
		t.skip("left out %s, with only dashes for values, as a row of units or a rule"+unlessStrict, r.Line)
		return nil
	}
	if err := t.readValues(r); err != nil {
		return err
	}
	name := r.Cell(0)
	if t.labels != nil {
		name = r.Cell(t.labels[0])
	}
	if totalName(name) && t.isTotal("row", name, t.rows > 1 && t.totals.match(t.row)) {
		return nil
	}
	if err := t.addRowLabel(r, t.labels); err != nil {
		return err
	}
	if t.class >= 0 {
		t.info.Classes = append(t.info.Classes, t.missing.class(r.Cell(t.class)))
	}
	for _, category := range t.categories {
		if err := category.add(t.missing.class(r.Cell(category.place))); err != nil {
			return err
		}
	}
	if weigh.NoneKnown(t.row, len(t.row)) {
		t.unknown.Add(r.Line, 1)
	}
	for j, value := range t.row {
		t.add(t.rows, j, value)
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
		value, err := t.readCell(place, cell)
		switch {
		case err == nil:
			t.row[j] = t.missing.unknown(value)
		case t.isSecondHeader(r):
			return wording.Errorf("it has text such as %s above the numbers, as a second header or a row of units has; "+
				"delete it, or take it for the only header with Options.Skip=%d", quote(cell), r.Line-1)
		case place == 0 && isText(cell):
			return cellError(t.rows, j, wording.Errorf("%w, or use Options.RowLabels=yes", err))
		default:
			return cellError(t.rows, j, wording.Errorf("%w; Options.Missing names a code for unknown, and Options.Drop=%s leaves out the column",
				err, t.listWith(t.Drop, place)))
		}
	}
	return nil
}
