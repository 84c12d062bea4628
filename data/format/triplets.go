package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// tripletFields are the places of a triplet's parts in a record. value is -1 for bare pairs.
type tripletFields struct{ row, column, value int }

// findTriplets says where the triplets' parts would be, and whether the file holds triplets.
// The error tells of a file that could as well be a table.
func (p *parser) findTriplets(l *layout) (fields tripletFields, found bool, err error) {
	if len(l.header) < 3 || l.header[0] != "" {
		return p.findInColumns(l)
	}
	// Under an empty corner stand a table's labels, or the index that pandas and R put before triplets.
	if !all(l.body, 0, isWhole) || isNumber(l.header[1]) {
		return tripletFields{0, 1, 2}, false, nil
	}
	rest := &layout{header: l.header[1:], delimiter: l.delimiter}
	for _, r := range l.body {
		rest.body = append(rest.body, record{r.line, append(slices.Clip(r.cells[1:]), "")})
	}
	fields, found, err = p.findInColumns(rest)
	if fields.row, fields.column = fields.row+1, fields.column+1; fields.value >= 0 {
		fields.value++
	}
	return fields, found, err
}

// otherNumbers returns the first column of numbers that is neither an id nor a time, or -1.
func (l *layout) otherNumbers(ids tripletFields) int {
	for column, name := range l.header {
		if column != ids.row && column != ids.column && mostly(l.body, column, isNumber) && !mostly(l.body, column, isTimestamp) &&
			!timeNames.MatchString(strings.ToLower(name)) && !idPattern.MatchString(name) {
			return column
		}
	}
	return -1
}

func (p *parser) findInColumns(l *layout) (fields tripletFields, found bool, err error) {
	const mostColumns = 12 // more are a table whose labels happen to be such names
	fields = tripletFields{0, 1, 2}
	width := 0
	for _, r := range l.body {
		width = max(width, r.filled())
	}
	if width < 3 {
		fields.value = -1
	}
	if named, ok := fieldsByName(l.header); ok && width <= mostColumns && idsOnly(l.body, named.column) &&
		(named.value >= 0 || width == 2 || repeats(l.body, named.row)) {
		if named.value < 0 {
			named.value = l.otherNumbers(named)
		}
		return named, true, nil
	}
	ids := all(l.body, 0, isWhole) && all(l.body, 1, isWhole)
	switch {
	case l.delimiter == "::":
		return fields, true, nil
	case width == 3 && l.header == nil && mostly(l.body, 0, isNumber) && mostly(l.body, 1, isNumber):
		return fields, false, ambiguous("three columns of numbers with no header may be a table, or row, column and value")
	case mostly(l.body, 0, isNumber) && !idsOnly(l.body, 0):
		return fields, false, nil
	case mostly(l.body, 1, isText) && (width <= 3 || repeats(l.body, 0) || mostly(l.body, 3, isTimestamp) || mostly(l.body, 3, isText)):
		return fields, true, nil
	case mostly(l.body, 1, isText):
		return fields, false, ambiguous("its second column holds text, as in triplets with extra columns, but no row label repeats")
	case width == 4 && ids && all(l.body, 3, isTimestamp): // MovieLens 100K
		return fields, true, nil
	case width == 2 && all(l.body, 1, isWhole) && repeats(l.body, 0):
		if ids {
			p.note("read as a table of two columns; if these are pairs of ids, use Options.Format=triplets")
		}
		return fields, mostly(l.body, 0, isText), nil
	case width != 3, !all(l.body, 1, isWhole) || !repeats(l.body, 0) || !ids && !mostly(l.body, 0, isText):
		return fields, false, nil
	case !ids || valueNames.MatchString(plainName(record{cells: l.header}.cell(2))):
		p.note("read as row, column and value, because row labels repeat; Options.Format=table says otherwise")
		return fields, true, nil
	}
	return fields, false, ambiguous("its first two columns may be values, or the numbers of rows and columns")
}

func ambiguous(why string) error {
	return fault.Errorf(ErrAmbiguous, "the file is ambiguous: %s; use Options.Format=table or Options.Format=triplets", why)
}

// idsOnly reports whether a column is free of fractions, which no id has.
func idsOnly(records []record, column int) bool {
	return !slices.ContainsFunc(records, func(r record) bool {
		value, ok := readNumber(r.cell(column), '.')
		return ok && value != float64(int64(value))
	})
}

func isTimestamp(cell string) bool { return wholeNumber([]byte(cell)) >= 1e8 }

func fieldsByName(header []string) (fields tripletFields, ok bool) {
	find := func(names *regexp.Regexp, except int) int {
		for i, name := range header {
			if i != except && names.MatchString(plainName(name)) {
				return i
			}
		}
		return -1
	}
	fields.row = find(rowNames, -1)
	fields.column, fields.value = find(columnNames, fields.row), find(valueNames, -1)
	if fields.row >= 0 && fields.column >= 0 {
		return fields, true
	}
	fields.row, fields.column = 0, 1
	return fields, len(header) >= 2 && idPattern.MatchString(header[0]) && idPattern.MatchString(header[1])
}

func (p *parser) triplets(l *layout, fields tripletFields, text io.Reader) error {
	p.info.Format = Triplets
	if p.pairs = fields.value < 0; p.pairs && p.onEntry == nil {
		p.note("no column holds values, so each pair counts as 1")
	} else if _, named := fieldsByName(l.header); l.body[0].filled() > 3 && !named {
		p.note("read as row, column and value; the further columns were ignored")
	}
	l.settleDecimal([]int{fields.value})
	rows, columns, zeros := labeller{tidy: tidyID}, labeller{tidy: tidyID}, 0
	err := p.eachRow(l, text, func(r record) error {
		row, column, value := r.cell(fields.row), r.cell(fields.column), 1.0
		switch {
		case (row == "" || column == "") && totalPattern.MatchString(r.cells[0]):
			p.note("line %d was skipped as a total", r.line)
			return nil
		case row == "" || column == "":
			return errors.New("a triplet needs a row, a column and a value")
		case r.filled() > max(l.width, len(l.header)):
			return fmt.Errorf("it has %d cells where the other rows have %d; quote any that holds the delimiter", r.filled(), l.width)
		case fields.value >= 0:
			var err error
			if value, err = l.numbers.read(r.cell(fields.value)); err != nil {
				return fmt.Errorf("row %s, column %s: %w", quote(row), quote(column), err)
			}
		}
		if value == 0 && !p.Partial {
			zeros++
		}
		knownRows, knownColumns := len(rows.labels), len(columns.labels)
		p.add(rows.number(row), columns.number(column), value)
		return cmp.Or(p.keepAll(rows.labels[knownRows:]), p.keepAll(columns.labels[knownColumns:]))
	})
	if err != nil {
		return err
	}
	p.rowLabels, p.rowPlaces = rows.sorted()
	p.columnLabels, p.columnPlaces = columns.sorted()
	p.rows, p.columns = len(p.rowLabels), len(p.columnLabels)
	if zeros > 0 {
		p.note("%d values are 0, which is the same as an absent cell", zeros)
	}
	for _, l := range []*labeller{&rows, &columns} {
		if a, b, found := l.lookAlikes(); found {
			p.note("labels such as %s and %s look alike but were kept apart; correct the file if they are one", quote(a), quote(b))
		}
	}
	return nil
}
