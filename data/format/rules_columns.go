package format

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// kind is what most cells of a column hold, of those that are neither empty nor NA.
type kind int

const (
	empty kind = iota
	text
	whole    // numbers, and none that an id could not be
	fraction // other numbers
)

// column is what a sample shows of one.
type column struct {
	name     string
	kind     kind
	distinct int
	repeats  bool
	least    float64 // of its numbers
	coded    bool    // it has text among numbers, or leading zeros, as ids may and counts do not
	padded   bool    // it has leading zeros
	late     bool    // all are large enough for seconds since 1970
}

func (c column) numeric() bool { return c.kind >= whole }

// mayBeDates reports whether a column's name and its numbers both suit dates: a spreadsheet's days
// since 1900, or anything larger.
func (c column) mayBeDates() bool { return c.numeric() && dateName(c.name) && c.least > 10000 }

func describe(rows []record, place int) column {
	c, seen := column{late: true, least: math.Inf(1)}, map[string]bool{}
	var texts, wholes, fractions int
	for _, r := range rows {
		cell := r.Cell(place)
		switch {
		case isComment(r) && r.Count(isNumber) == 0, cell == "":
			continue
		case isWhole(cell):
			wholes++
			c.padded = c.padded || len(plainID(cell)) > 1 && cell[0] == '0'
			c.coded = c.coded || c.padded
		case isNumber(cell):
			fractions++
		case !isMissing(cell):
			texts, c.coded = texts+1, true
		}
		if value, err := strconv.ParseFloat(cell, 64); err == nil {
			c.least = min(c.least, value)
		}
		c.repeats, seen[cell] = c.repeats || seen[cell], true
		c.late = c.late && isWhole(cell) && (len(cell) > 9 || len(cell) == 9 && cell[0] >= '6')
	}
	switch c.distinct = len(seen); {
	case texts > wholes+fractions:
		c.kind = text
	case fractions > 0:
		c.kind = fraction
	case wholes > 0:
		c.kind = whole
	}
	return c
}

// countsRows reports whether a column goes up by one from each row to the next, as no measurement does for long.
func (l *layout) countsRows(place int) bool {
	const leastRows = 20
	first, err := strconv.Atoi(l.body[0].Cell(place))
	for i := 0; i < len(l.body) && err == nil; i++ {
		if l.body[i].Cell(place) != strconv.Itoa(first+i) {
			return false
		}
	}
	return err == nil && len(l.body) >= leastRows
}

func (l *layout) describeColumns() {
	l.columns = make([]column, l.width)
	for place := range l.columns {
		l.columns[place] = describe(l.body, place)
		l.columns[place].name = record{Cells: l.header}.Cell(place)
		if l.field(place).Text {
			l.columns[place].kind = text
		}
	}
}

func (l *layout) column(place int) column {
	if place < 0 || place >= len(l.columns) {
		return column{}
	}
	return l.columns[place]
}

func isText(cell string) bool { return cell != "" && !isNumber(cell) && !isMissing(cell) }

func isWhole(cell string) bool {
	digits := strings.TrimPrefix(strings.TrimSuffix(cell, ".0"), "-")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

// named matches a column's name in any case, with or without marks and an ending such as _id.
func named(names string) func(string) bool {
	pattern := regexp.MustCompile(`^(` + names + `)(id|idx|index|label|name)?$`)
	return func(name string) bool {
		return pattern.MatchString(strings.Join(strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return !unicode.IsLetter(c) }), ""))
	}
}

var (
	rowName    = named(`row|i|user|customer|doc|document|source|src|from|word|term`)
	columnName = named(`col|column|j|item|movie|product|book|song|track|artist|doc|document|term|word|context|feature|target|dst|to`)
	valueName  = named(`value|val|v|x|n|data|.*rating|count|weight|score|freq|frequency|plays|quantity|qty|amount`)
	timeName   = named(`.*(date|time|day|year|stamp|created).*|ts?|when`)
	dateName   = named(`.*(date|datum|timestamp).*|day|time|when`)
	labelName  = named(`|key|row|word|term|doc|document|user|sample|item|gene|unnamed`)
	idName     = regexp.MustCompile(`(^|[_ .-])(?i:id)$|[a-z]I[dD]$`).MatchString
	totalName  = regexp.MustCompile(`(?i)^((grand )?totals?|sum|all):?$`).MatchString
)

// namesLabels reports whether a column of that name holds labels even if they are numbers.
func namesLabels(name string) bool {
	return idName(name) || labelName(name) && !strings.ContainsAny(name, "123456789")
}

// hasRowLabels takes a table's first column for labels if it holds text, has no name, or has ids under a name for labels.
func (p *parser) hasRowLabels(l *layout, place int) bool {
	c := l.column(place)
	switch {
	case p.RowLabels != "":
		return p.RowLabels == Yes
	case l.field(place).Partition:
		return false
	case l.field(place).Index, c.kind == text:
		return true
	case l.header != nil && (c.name == "" || namesLabels(c.name) && (c.coded || c.kind == empty)):
		return true
	case l.header == nil || c.kind != whole || c.repeats:
		return false
	case namesLabels(c.name):
		p.note("the column %s was read as row labels; Options.RowLabels=no says otherwise", quote(c.name))
		return true
	case len(l.body) > 3 && slices.IsSortedFunc(l.body, func(a, b record) int { return wholeNumber([]byte(a.Cell(place))) - wholeNumber([]byte(b.Cell(place))) }):
		p.note("the column %s was read as values; if it labels the rows, use Options.RowLabels=yes", quote(c.name))
	}
	return false
}
