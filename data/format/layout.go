package format

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

func isText(cell string) bool  { return cell != "" && !isNumber(cell) && !isMissing(cell) }
func isWhole(cell string) bool { return wholeNumber([]byte(plainID(cell))) >= 0 }

// layout is what the first lines of a delimited file show about the rest.
type layout struct {
	delimiter string
	width     int
	header    []string // nil if there is none
	body      []record // the sample's rows of values
	numbers   numbers
}

func (p *parser) delimited(sample []byte, text io.Reader) error {
	if p.Decimal != 0 && p.Decimal != '.' && p.Decimal != ',' {
		return fmt.Errorf("the decimal mark must be a point or a comma, not %q", p.Decimal)
	}
	if err := p.checkCells(sample); err != nil {
		return err
	}
	s, err := chooseSplit(sample, p.Delimiter)
	if err != nil {
		return err
	}
	l := &layout{delimiter: s.delimiter, width: s.width, body: p.skipTitles(s)}
	l.numbers = numbers{mark: p.Decimal, partial: p.Partial, trustPoint: s.delimiter != ";", trustComma: s.delimiter == ","}
	if len(l.body) > 0 && p.hasHeader(l) {
		l.header, l.body = l.body[0].cells, l.body[1:]
		l.header[0] = strings.TrimPrefix(l.header[0], "# ") // as NumPy writes it
	}
	if len(l.body) == 0 {
		return errors.New("there are no lines of values, so the matrix has no rows; if this is running text, package corpus makes a matrix of it")
	}
	if l.header != nil && len(l.header) == l.width-1 && l.body[0].filled() == l.width { // R leaves out the corner
		l.header = append([]string{""}, l.header...)
	}
	defer func() {
		if l.numbers.guessed != "" {
			p.note("the comma in %s was taken to set off thousands; Options.Decimal=comma says otherwise", quote(l.numbers.guessed))
		}
	}()
	if p.Format == Table || p.RowLabels != "" && p.Format == "" {
		return p.table(l, text)
	}
	fields, isTriplets, err := p.findTriplets(l)
	switch {
	case p.Format == Triplets || isTriplets:
		return p.triplets(l, fields, text)
	case err != nil:
		return err
	}
	return p.table(l, text)
}

// skipTitles drops the leading records that are neither a header nor values.
func (p *parser) skipTitles(s split) []record {
	records := s.records
	for ; len(records) > 1; records = records[1:] {
		r, next := records[0], records[1]
		cells, words := r.count(func(cell string) bool { return cell != "" }), r.count(isText)
		nextIsNames := next.count(isNumber) == 0 && next.count(isText) > 1
		var title bool
		switch {
		case words == 0:
		case len(r.cells) == s.width && r.filled() > max(1, s.width/2): // as wide as a header, as a sentence may be
			title = (s.delimiter == blanks || r.comment()) && nextIsNames && len(next.cells) >= s.width-1 && s.numbers > 0
		case len(r.cells) == s.width: // padded with empty cells
			title = s.width > 1 && (words == cells && (r.cells[0] != "" || nextIsNames) || nextIsNames)
		case len(r.cells) == s.width-1 && words == cells && cells > 1 && !r.comment(): // a header with no corner, as R writes it
			title = nextIsNames || len(next.cells) != s.width || next.cells[0] == ""
		default:
			title = r.comment() || 2*words > cells || nextIsNames
		}
		if !title {
			break
		}
		if !r.comment() {
			p.note("line %d was skipped as a title: %s", r.line, quote(strings.Join(r.cells[:r.filled()], s.delimiter)))
		}
	}
	return records
}

// mostly reports whether more than half the filled cells of a column pass the test.
func mostly(records []record, column int, is func(string) bool) bool {
	balance := 0
	for _, r := range records {
		if cell := r.cell(column); is(cell) {
			balance++
		} else if cell != "" {
			balance--
		}
	}
	return balance > 0
}

func all(records []record, column int, is func(string) bool) bool {
	return !slices.ContainsFunc(records, func(r record) bool { return !r.comment() && !is(r.cell(column)) })
}

func repeats(records []record, column int) bool {
	var seen labeller
	for _, r := range records {
		seen.number(r.cell(column))
	}
	return len(seen.labels) < len(records)
}

func (p *parser) hasHeader(l *layout) bool {
	if p.Header != "" {
		return p.Header == Yes
	}
	first, rest := l.body[0], l.body[1:]
	names := record{cells: first.cells[1:max(1, first.filled())]}
	if len(rest) == 0 {
		return first.count(isNumber) == 0
	}
	for column, cell := range first.cells {
		if !isText(cell) || !mostly(rest, column, isNumber) {
			continue
		}
		if column > 0 && first.cells[0] != "" && recurs(first, rest) {
			return false // a row with a bad value, which reading it will name
		}
		if names.count(isNumber) > 0 {
			p.note("line %d was read as the header although it holds numbers; Options.Header=no says otherwise", first.line)
		}
		return true
	}
	switch {
	case first.cells[0] == "" && all(rest, 0, func(cell string) bool { return cell != "" }):
		return true // an empty corner, as pandas and spreadsheets leave it
	case first.count(isNumber) == 0 && rowNames.MatchString(plainName(first.cell(0))) && columnNames.MatchString(plainName(first.cell(1))):
		return true
	case len(names.cells) < 2 || names.count(isWhole) < len(names.cells) || !ascending(names.cells):
		return false
	case isText(first.cells[0]) && (namesLabels(first.cells[0]) || names.count(yearPattern.MatchString) == len(names.cells)):
		p.note("line %d was read as the header although it holds numbers; Options.Header=no says otherwise", first.line)
		return true
	case isText(first.cells[0]) || first.cells[0] == "0":
		p.note("line %d was read as values; if it numbers the columns, use Options.Header=yes", first.line)
	}
	return false
}

// recurs reports whether a row's first two cells stand again below it, as a triplet's may and a header's do not.
func recurs(first record, rest []record) bool {
	again := func(column int) bool {
		return slices.ContainsFunc(rest, func(r record) bool { return r.cell(column) == first.cell(column) && r.count(isNumber) > 0 })
	}
	return mostly(rest, 1, isText) && (again(0) || again(1)) && !namesLabels(first.cells[0])
}

func ascending(cells []string) bool {
	for i := 1; i < len(cells); i++ {
		if wholeNumber([]byte(cells[i])) <= wholeNumber([]byte(cells[i-1])) {
			return false
		}
	}
	return true
}

// eachRow visits the records below the header, but for comments, repeats of the header, and
// footnotes: last lines with one cell of text.
func (p *parser) eachRow(l *layout, text io.Reader, visit func(record) error) error {
	var held []record
	err := eachRecord(text, l.delimiter, func(r record) error {
		switch {
		case r.line < l.body[0].line, r.comment() && (len(r.cells) != l.width || r.count(isNumber) == 0 && l.body[0].count(isNumber) > 0):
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

// settleDecimal looks for the decimal mark in those columns of the sample.
func (l *layout) settleDecimal(columns []int) {
	for _, r := range l.body {
		for _, column := range columns {
			l.numbers.observe(r.cell(column))
		}
	}
}
