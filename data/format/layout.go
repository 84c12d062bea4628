package format

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// Column names that tell triplets from a table, once normalised by plainName.
var (
	rowNames    = regexp.MustCompile(`^(row|i|user|customer|doc|document|source|src|from|word|term)$`)
	columnNames = regexp.MustCompile(`^(col|column|j|item|movie|product|book|song|track|artist|doc|document|` +
		`term|word|context|feature|target|dst|to)$`)
	valueNames = regexp.MustCompile(`^(value|val|v|x|n|data|rating|count|weight|score|freq|frequency|plays|quantity)$`)
	labelNames = regexp.MustCompile(`^(|id|name|label|index|key|row|word|term|doc|document|user|sample|item|gene|unnamed)$`)

	nameNoise   = regexp.MustCompile(`[^\pL]+`)
	nameSuffix  = regexp.MustCompile(`(id|idx|index|label|name)$`)
	yearPattern = regexp.MustCompile(`^(19|20)\d\d$`)
	idPattern   = regexp.MustCompile(`(^|[_ .-])(?i:id)$|[a-z]I[dD]$`)
)

func plainName(name string) string {
	name = nameNoise.ReplaceAllString(strings.ToLower(name), "")
	if stem := nameSuffix.ReplaceAllString(name, ""); stem != "" {
		return stem
	}
	return name
}

func isText(cell string) bool  { return cell != "" && !isNumber(cell) && !isMissing(cell) }
func isWhole(cell string) bool { return wholeNumber([]byte(cell)) >= 0 }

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
	s, err := chooseSplit(sample, p.Delimiter)
	if err != nil {
		return err
	}
	l := &layout{delimiter: s.delimiter, width: s.width, body: p.skipTitles(s)}
	l.numbers = numbers{mark: p.Decimal, trustPoint: s.delimiter != ";", trustComma: s.delimiter == ","}
	if len(l.body) > 0 && p.hasHeader(l) {
		l.header, l.body = l.body[0].cells, l.body[1:]
		l.header[0] = strings.TrimPrefix(l.header[0], "# ") // as NumPy writes it
	}
	if len(l.body) == 0 {
		return errors.New("there are no lines of values: the matrix has no rows")
	}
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
		case len(r.cells) == s.width && r.filled() > max(1, s.width/2): // as wide as a header
			title = words == cells && nextIsNames && len(next.cells) >= s.width-1 && s.numbers > 0 && r.cells[0] != "" &&
				len(records) > 2 && records[2].count(isNumber) > 0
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
		if isText(cell) && mostly(rest, column, isNumber) {
			if names.count(isNumber) > 0 {
				p.note("line %d was read as the header although it holds numbers; --header no says otherwise", first.line)
			}
			return true
		}
	}
	switch {
	case first.cells[0] == "" && all(rest, 0, func(cell string) bool { return cell != "" }):
		return true // an empty corner, as pandas and spreadsheets leave it
	case first.count(isNumber) == 0 && rowNames.MatchString(plainName(first.cell(0))) && columnNames.MatchString(plainName(first.cell(1))):
		return true
	case len(names.cells) < 2 || names.count(isWhole) < len(names.cells) || !ascending(names.cells):
		return false
	case isText(first.cells[0]) && (namesLabels(first.cells[0]) || names.count(yearPattern.MatchString) == len(names.cells)):
		p.note("line %d was read as the header although it holds numbers; --header no says otherwise", first.line)
		return true
	case isText(first.cells[0]) || first.cells[0] == "0":
		p.note("line %d was read as values; if it numbers the columns, use --header yes", first.line)
	}
	return false
}

func ascending(cells []string) bool {
	for i := 1; i < len(cells); i++ {
		if wholeNumber([]byte(cells[i])) <= wholeNumber([]byte(cells[i-1])) {
			return false
		}
	}
	return true
}

// namesLabels reports whether a column of that name holds labels even if they are numbers.
func namesLabels(name string) bool {
	return idPattern.MatchString(name) || labelNames.MatchString(plainName(name)) && !strings.ContainsAny(name, "123456789")
}

// tripletFields are the places of a triplet's parts in a record. value is -1 for bare pairs.
type tripletFields struct{ row, column, value int }

// findTriplets says where the triplets' parts would be, and whether the file holds triplets.
// The error tells of a file that could as well be a table.
func (p *parser) findTriplets(l *layout) (fields tripletFields, found bool, err error) {
	const mostColumns = 12 // more are a table whose labels happen to be such names
	fields = tripletFields{0, 1, 2}
	width := 0
	for _, r := range l.body {
		width = max(width, r.filled())
	}
	if width < 3 {
		fields.value = -1
	}
	if named, ok := fieldsByName(l.header); ok && width <= mostColumns && (named.value >= 0 || width == 2 || repeats(l.body, named.row)) {
		if named.value < 0 && width > 2 && named.row+named.column == 1 && !isTimestamp(l.body[0].cell(2)) && mostly(l.body, 2, isNumber) {
			named.value = 2
		}
		if idsOnly(l.body, named.column) {
			return named, true, nil
		}
	}
	ambiguous := func(why string) error {
		return fmt.Errorf("the file is ambiguous: %s; use --format table or --format triplets", why)
	}
	ids := all(l.body, 0, isWhole) && all(l.body, 1, isWhole)
	switch {
	case l.delimiter == "::":
		return fields, true, nil
	case mostly(l.body, 1, isText) && (width <= 3 || repeats(l.body, 0) || mostly(l.body, 3, isTimestamp) || mostly(l.body, 3, isText)):
		return fields, true, nil
	case mostly(l.body, 1, isText):
		return fields, false, ambiguous("its second column holds text, as in triplets with extra columns, but no row label repeats")
	case width == 4 && ids && all(l.body, 3, isTimestamp): // MovieLens 100K
		return fields, true, nil
	case width != 3:
		return fields, false, nil
	case l.header == nil && mostly(l.body, 0, isNumber):
		return fields, false, ambiguous("three columns of numbers with no header may be a table, or row, column and value")
	case !all(l.body, 1, isWhole) || !repeats(l.body, 0) || !ids && !mostly(l.body, 0, isText):
		return fields, false, nil
	case !ids || valueNames.MatchString(plainName(record{cells: l.header}.cell(2))):
		p.note("read as row, column and value, because row labels repeat; --format table says otherwise")
		return fields, true, nil
	}
	return fields, false, ambiguous("its first two columns may be values, or the numbers of rows and columns")
}

// idsOnly reports whether a column is free of fractions, which no id has.
func idsOnly(records []record, column int) bool {
	return !mostly(records, column, func(cell string) bool {
		value, ok := readNumber(cell, '.')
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
