package format

import (
	"math"
	"regexp"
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
	sparse   bool    // most are zeros
	answers  bool    // all are yes or no
	signed   bool    // some have a unit

	// suffix is a unit in letters that all its numbers have, such as " mm".
	suffix string
	// example is a cell that has been read, and unit its currency or per cent sign.
	example, unit string
}

func (c column) numeric() bool { return c.kind >= whole }

// holdsTimes reports whether a column's name and its numbers both suit dates: a spreadsheet's days
// since 1900 or anything larger, or under a looser name seconds since 1970.
func (c column) holdsTimes() bool {
	return dateName(c.name) && c.least > 1e4 || timeName(c.name) && c.least > 6e8
}

// noMeasure says why a column of numbers does not seem to measure anything, or is empty.
func (l *layout) noMeasure(place int) string {
	// Under an empty corner, a matrix of words may well have a column for "id" or "date".
	isMatrix := l.header != nil && l.header[0] == "" && l.columns[0].kind == text
	switch c := l.columns[place]; {
	case !c.numeric() || c.sparse || c.answers || isMatrix || isWhole(c.name):
	case c.holdsTimes():
		return "times"
	case c.kind == whole && (idName(c.name) || codeName(c.name) || c.name == "index" && !c.repeats):
		return "ids"
	case c.kind == whole && c.padded && l.header != nil:
		return "codes with leading zeros"
	case l.countsRows(place):
		return "the rows' numbers"
	}
	return ""
}

// groupsRows reports whether a column has so few values that they name kinds of rows, and not single ones.
func (l *layout) groupsRows(place int) bool {
	const leastRows = 4
	c := l.columns[place]
	namesRows := namesLabels(c.name) && c.name != "" && !strings.EqualFold(c.name, "label")
	return len(l.body) >= leastRows && 2*c.distinct <= len(l.body) && !namesRows
}

func describe(rows []record, place int) column {
	c, seen := column{late: true, least: math.Inf(1)}, map[string]bool{}
	var texts, wholes, fractions, answers, zeros int
	for _, r := range rows {
		cell := r.Cell(place)
		switch {
		case isComment(r) && r.Count(isNumber) == 0, cell == "":
			continue
		case cell == "0":
			wholes, zeros = wholes+1, zeros+1
		case isWhole(cell):
			wholes++
			c.padded = c.padded || len(plainID(cell)) > 1 && cell[0] == '0'
			c.coded = c.coded || c.padded
		case isNumber(cell):
			_, unit := cutUnit(cell)
			fractions, c.signed = fractions+1, c.signed || unit != ""
		case !isMissing(cell) && cell != "-" && cell != ".":
			texts, c.coded = texts+1, true
			if _, ok := readAnswer(cell); ok {
				answers++
			}
		}
		if value, err := strconv.ParseFloat(cell, 64); err == nil {
			c.least = min(c.least, value)
		}
		c.repeats, seen[cell] = c.repeats || seen[cell], true
		c.late = c.late && isWhole(cell) && (len(cell) > 9 || len(cell) == 9 && cell[0] >= '6')
	}
	if suffix := commonSuffix(rows, place); texts > 0 && suffix != "" && (place > 0 || c.repeats) {
		c.suffix, fractions, texts = suffix, fractions+texts, 0
	}
	c.distinct, c.sparse = len(seen), 2*zeros > wholes+fractions
	switch {
	case answers > 0 && answers == texts && wholes+fractions == 0:
		c.kind, c.answers = fraction, true
	case texts > wholes+fractions:
		c.kind = text
	case fractions > 0:
		c.kind = fraction
	case wholes > 0:
		c.kind = whole
	}
	return c
}

// measurePattern is a number and a unit in letters, which a blank or a fraction tells from a label such as 3rd.
var measurePattern = regexp.MustCompile(`^[-+]?[\d.,]*\d( [\pL°][\pL/²³]{0,7})$|^[-+]?\d+[.,]\d+([\pL°][\pL/²³]{0,7})$`)

// commonSuffix returns the unit that a column's known cells end in, or is empty.
func commonSuffix(rows []record, place int) (suffix string) {
	for _, r := range rows {
		cell := r.Cell(place)
		if isUnknown(cell) {
			continue
		}
		if suffix == "" {
			parts := measurePattern.FindStringSubmatch(cell)
			if parts == nil {
				return ""
			}
			suffix = parts[1] + parts[2]
		}
		if number, found := strings.CutSuffix(cell, suffix); !found || !isNumber(number) {
			return ""
		}
	}
	return suffix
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
		if l.field(place).Text && !l.columns[place].answers {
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
	ratingName = named(`.*rating|stars?|score|grade|vote`)
	timeName   = named(`.*(date|time|day|year|stamp|created|updated|epoch).*|ts?|when`)
	dateName   = regexp.MustCompile(`(?i:(^|[^a-z])(date|datum|datetime|timestamp)([^a-z]|$)|^(day|when)$)|[a-z]Date$`).MatchString
	codeName   = named(`zip|zipcode|postcode|postalcode|phone|phonenumber|serial|serialnumber`)
	idsName    = regexp.MustCompile(`(?i)(^|[_ .-])(ids?|items|tokens|indices)$`).MatchString
	labelName  = named(`|key|row|word|term|doc|document|user|sample|item|gene|unnamed`)
	idName     = regexp.MustCompile(`(^|[_ .-])(?i:id)$|[a-z]I[dD]$`).MatchString
	totalName  = regexp.MustCompile(`(?i)^((grand )?totals?|sum|all):?$`).MatchString
)

// namesLabels reports whether a column of that name holds labels even if they are numbers.
func namesLabels(name string) bool {
	return idName(name) || labelName(name) && !strings.ContainsAny(name, "123456789")
}

// hasRowLabels takes a table's first column for labels if it holds text that tells the rows apart, has no name, or has ids under a name for labels.
func (p *parser) hasRowLabels(l *layout, place int) bool {
	c := l.column(place)
	switch {
	case p.RowLabels != "":
		return p.RowLabels == Yes
	case l.field(place).Partition:
		return false
	case l.field(place).Index, l.header != nil && c.name == "":
		return true
	case c.kind == text:
		return !l.groupsRows(place) && !l.field(place).Measure
	case l.header != nil && namesLabels(c.name) && (c.coded || c.kind == empty):
		return true
	case l.header == nil || c.kind != whole || c.repeats:
		return false
	case namesLabels(c.name):
		p.note("the column %s was read as row labels; Options.RowLabels=no says otherwise", quote(c.name))
		return true
	}
	return false
}
