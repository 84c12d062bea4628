package format

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/internal/sheet"
)

var totalPattern = regexp.MustCompile(`(?i)^((grand )?totals?|sum)$`)

// eachRow visits the records below the header, but for comments, repeats of the header, and
// footnotes: last lines with one cell of text.
func (p *parser) eachRow(l *layout, text io.Reader, visit func(record) error) error {
	var held []record
	err := eachRecord(text, l.delimiter, func(r record) error {
		switch {
		case r.line < l.body[0].line, r.comment() && (len(r.cells) != l.width || r.count(isNumber) == 0):
			return nil
		case len(r.cells) == len(l.header) && slices.Equal(r.cells, l.header) && r.count(isText) > 0:
			p.note("line %d repeats the header and was skipped", r.line)
			return nil
		case l.width > 1 && r.filled() == 1 && isText(r.cells[0]):
			held = append(held, record{r.line, slices.Clone(r.cells)})
			return nil
		}
		for _, above := range held {
			if err := visit(above); err != nil {
				return fmt.Errorf("above it, line %d: %w", above.line, err)
			}
		}
		held = held[:0]
		return visit(r)
	})
	for _, r := range held {
		p.note("line %d has no values and was skipped as a footnote: %s", r.line, quote(r.cells[0]))
	}
	return err
}

// settleDecimal looks for the decimal mark in the sample's columns [from, to).
func (l *layout) settleDecimal(from, to int) {
	for _, r := range l.body {
		for column := from; column < to && l.numbers.mark == 0; column++ {
			l.numbers.observe(r.cell(column))
		}
	}
}

func label(cell string) string { return strings.Clone(sheet.Restore(cell)) }

func (p *parser) table(l *layout, text io.Reader) error {
	p.info.Format = Table
	// Spreadsheets pad rows with empty cells, on either side.
	left, right := l.width, record{cells: l.header}.filled()
	for _, r := range l.body {
		left = min(left, slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" }))
		if len(r.cells) == l.width {
			right = max(right, r.filled())
		}
	}
	if len(l.header) == l.width-1 && l.body[0].filled() == l.width {
		l.header = append([]string{""}, l.header...)
	}
	header := record{cells: l.header}
	if slices.ContainsFunc(l.header[:min(left, len(l.header))], func(name string) bool { return name != "" }) {
		left = 0
	}
	first := left
	if p.hasRowLabels(l, left) {
		first++
	}
	if l.header != nil {
		if len(l.header) < right || right > l.width {
			return fmt.Errorf("the header has %d cells and the rows below it %d", len(l.header), l.width)
		}
		for _, name := range header.cells[min(first, right):right] {
			p.columnLabels = append(p.columnLabels, label(name))
		}
	}
	p.columns = right - first
	l.settleDecimal(first, right)

	empty := 0
	err := p.eachRow(l, text, func(r record) error {
		if len(r.cells) < right || r.filled() > right {
			return fmt.Errorf("it has %d cells where the other rows have %d", len(r.cells), right)
		}
		if first > left {
			p.rowLabels = append(p.rowLabels, label(r.cell(left)))
		}
		for j := range p.columns {
			cell := r.cells[first+j]
			if cell == "" {
				empty++
				continue
			}
			value, err := l.numbers.read(cell)
			if err != nil {
				if first+j == 0 && isText(cell) {
					err = fmt.Errorf("%w, or use --row-labels yes", err)
				}
				return cellError(p.rows, j, err)
			}
			p.add(p.rows, j, value)
		}
		p.rows++
		return nil
	})
	if empty > 0 {
		p.note("%d empty cells were read as 0", empty)
	}
	for _, labels := range [][]string{p.rowLabels, p.columnLabels} {
		if n := len(labels); n > 0 && totalPattern.MatchString(labels[n-1]) {
			p.note("%q was read like any other row or column; delete it if it sums the others", labels[n-1])
		}
	}
	return err
}

func (p *parser) hasRowLabels(l *layout, column int) bool {
	if p.RowLabels != "" {
		return p.RowLabels == Yes
	}
	name := record{cells: l.header}.cell(column)
	switch {
	case mostly(l.body, column, isText), l.header != nil && name == "":
		return true
	case l.header == nil || !all(l.body, column, isWhole) || repeats(l.body, column):
		return false
	case namesLabels(name):
		p.note("the column %s was read as row labels; --row-labels no says otherwise", quote(name))
		return true
	case len(l.body) > 3 && slices.IsSortedFunc(l.body, func(a, b record) int {
		return wholeNumber([]byte(a.cell(column))) - wholeNumber([]byte(b.cell(column)))
	}):
		p.note("the column %s was read as values; if it labels the rows, use --row-labels yes", quote(name))
	}
	return false
}

func (p *parser) triplets(l *layout, fields tripletFields, text io.Reader) error {
	p.info.Format = Triplets
	if fields.value < 0 {
		p.note("there is no column of values, so each pair counts as 1")
	} else if l.body[0].filled() > 3 && l.header == nil {
		p.note("read as row, column and value; the further columns were ignored")
	}
	l.settleDecimal(fields.value, fields.value+1)
	var rows, columns labeller
	err := p.eachRow(l, text, func(r record) error {
		row, column, value := sheet.Restore(r.cell(fields.row)), sheet.Restore(r.cell(fields.column)), 1.0
		if row == "" || column == "" {
			return errors.New("a triplet needs a row, a column and a value")
		}
		if r.filled() > max(l.width, len(l.header)) {
			return fmt.Errorf("it has %d cells where the other rows have %d; quote any that holds the delimiter", r.filled(), l.width)
		}
		if fields.value >= 0 {
			var err error
			if value, err = l.numbers.read(r.cell(fields.value)); err != nil {
				return fmt.Errorf("row %s, column %s: %w", quote(row), quote(column), err)
			}
		}
		p.add(rows.number(row), columns.number(column), value)
		return nil
	})
	p.rowLabels, p.rowPlaces = rows.sorted()
	p.columnLabels, p.columnPlaces = columns.sorted()
	p.rows, p.columns = len(p.rowLabels), len(p.columnLabels)
	return err
}
