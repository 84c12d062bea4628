package format

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

type record = sheet.Record

// layout is what the first rows of a delimited or Parquet file show about the rest.
type layout struct {
	delimiter string
	width     int
	header    []string // nil if there is none
	body      []record // the sample's rows of values
	columns   []column
	numbers   numbers

	headerLine int
	// withHoles takes a line of a table for a row even if it has no value, and labelled says that it would have a label.
	withHoles, labelled bool

	eachRow func(visit func(record) error) error // visits all rows of values
	parquet *sheet.Parquet
}

func (p *parser) delimited(sample []byte, text io.Reader) error {
	if err := p.checkCells(sample); err != nil {
		return err
	}
	s, err := p.cut(sample)
	if err != nil {
		return err
	}
	l := &layout{delimiter: s.delimiter, width: s.width, body: p.skipTitles(s)}
	l.numbers = numbers{trustPoint: s.delimiter != ";", trustComma: s.delimiter == ","}
	if len(l.body) > 0 && p.hasHeader(l.body[0], l.body[1:]) {
		l.header, l.headerLine, l.body = l.body[0].Cells, l.body[0].Line, l.body[1:]
		l.header[0] = strings.TrimPrefix(l.header[0], "# ") // as NumPy writes it
	}
	if len(l.body) == 0 {
		return wording.Errorf("there are no lines of values, so the matrix has no rows; " +
			"if this is running text, package corpus makes a matrix of it")
	}
	if p.Header == "" && l.cornerMayBeHole() {
		return fault.Errorf(ErrAmbiguous, "line %d is a blank and then numbers, so it may be a header or a row with a hole; "+
			"use Options.Header=yes or Options.Header=no", l.headerLine)
	}
	// R leaves out the corner
	if l.header != nil && len(l.header) == l.width-1 && l.body[0].Filled() == l.width && l.header[0] != "" {
		if l.delimiter != sheet.Blanks && strings.Contains(strings.Join(l.header, ""), l.delimiter) {
			p.note("the header has one cell too few, and was taken to lack its corner; " +
				"Options.Quotes=no takes its quote marks for text")
		}
		l.header = append([]string{""}, l.header...)
	}
	l.eachRow = func(visit func(record) error) error { return p.eachLine(l, text, visit) }
	if err := p.tableOrTriplets(l); err != nil {
		return fmt.Errorf("%w%s", err, p.preamble(s, l))
	}
	return nil
}

// preamble advises on lines that may be the cause of a refusal: marked ones, or short ones at the top.
func (p *parser) preamble(s cutSample, l *layout) string {
	if mark := s.records[0].Cell(0); p.Comment == "" && mark != "" && strings.ContainsAny(mark[:1], "!%/*@") {
		return wording.Sprintf("; if lines that start with %s are comments, add Options.Comment='%[1]s'", mark[:1])
	}
	lengths := map[int]bool{}
	for _, r := range s.records {
		lengths[r.Filled()] = true
	}
	ragged := slices.ContainsFunc(l.body[len(l.body)/2:], func(r record) bool { return len(r.Cells) != l.width })
	if len(lengths) > 2 && ragged {
		return wording.Sprintf("; if each line is a row's label and then its columns' labels, use Options.Format=lists")
	}
	if whole := slices.IndexFunc(l.body, func(r record) bool { return len(r.Cells) == l.width }); whole > 0 && l.header == nil {
		return wording.Sprintf("; if the first %d lines are not values, add Options.Skip=%[1]d", l.body[whole].Line-1)
	}
	return ""
}

// tableOrTriplets reads the rows as the options say, or else as the rules do.
func (p *parser) tableOrTriplets(l *layout) (err error) {
	if p.Decimal != 0 && p.Decimal != '.' && p.Decimal != ',' {
		return fault.Settingf("the decimal mark must be a point or a comma, not %q", p.Decimal)
	}
	l.numbers.mark = cmp.Or(p.Decimal, l.numbers.mark)
	l.describeColumns()
	defer func() {
		if l.numbers.guessed != "" {
			p.note("the comma in %s was taken to set off thousands; Options.Decimal=comma says otherwise", quote(l.numbers.guessed))
		}
	}()
	asTable := p.Format == Table || p.Format != Triplets && p.forTable()
	switch {
	case p.Columns != "" && asTable:
		return fault.Settingf("Options.Columns is for triplets; Options.Drop leaves out columns of a table")
	case p.Columns != "":
		places, err := sheet.Find(p.Columns, l.header, max(l.width, len(l.header)))
		if err == nil && len(places) != 2 && len(places) != 3 {
			err = fault.Settingf("Options.Columns takes the row, the column and, if there is one, the value")
		}
		if err != nil {
			return err
		}
		return p.triplets(l, [3]int(append(places, -1)))
	case asTable, p.Format != Triplets && p.hasModelsColumns(l):
		return p.table(l)
	}
	g := l.guess()
	switch {
	case g.format == "" && p.Format != Triplets:
		return fault.Errorf(ErrAmbiguous, "the file is ambiguous: %s; use Options.Format=table, or for triplets %s",
			g.doubt, l.tripletOption(g.places))
	case g.format == Table && p.Format != Triplets:
		if g.doubt != "" {
			p.note("read as a table, although %s; for triplets, use %s", g.doubt, l.tripletOption(g.places))
		}
		return p.table(l)
	case g.places[2] >= 0 && l.column(g.places[2]).kind == text:
		return fault.Errorf(ErrAmbiguous,
			"column %d holds text where triplets have their values; name the row, the column and any value, as in Options.Columns=%s",
			g.places[2]+1, l.list([3]int{g.places[0], g.places[1], l.otherNumbers(g.places, false)}))
	case g.doubt != "" && p.Format != Triplets:
		p.note("read as triplets from the columns %s, %s; Options.Columns names others, and Options.Format=table reads a table",
			l.list(g.places), g.doubt)
	}
	return p.triplets(l, g.places)
}

// hasModelsColumns reports whether the header names most columns of Options.Like, as that of triplets would not.
func (p *parser) hasModelsColumns(l *layout) bool {
	if _, named := l.placesByName(); named || p.like.Columns == nil {
		return false
	}
	wanted := slices.Clone(p.like.Columns)
	for _, c := range p.like.Categories {
		wanted = append(indices.Lacking(c.Labels(), wanted), c.Name)
	}
	return 2*len(indices.Lacking(label.Respell(l.header, wanted), wanted)) < len(wanted)
}

// readCell reads a value, or NaN. The cells of a column must agree in their units.
func (l *layout) readCell(place int, cell string) (float64, error) {
	if place >= len(l.columns) {
		return l.numbers.read(cell)
	}
	c := &l.columns[place]
	if c.answers {
		if value, ok := readAnswer(cell); ok {
			return value, nil
		}
	}
	value, err := l.numbers.read(strings.TrimSuffix(cell, c.suffix))
	if err != nil || !isEntry(value) {
		return value, err
	}
	_, unit := cutUnit(cell)
	if c.example == "" || c.unit == "" && unit != "" && unit != "%" {
		c.example, c.unit = strings.Clone(cell), strings.Clone(unit)
	}
	if unitsClash(unit, c.unit) {
		return 0, fault.Errorf(ErrAmbiguous, "%s is in other units than %s above it; write both alike", quote(cell), quote(c.example))
	}
	return value, nil
}

// list writes places as Options.Columns takes them.
func (l *layout) list(places [3]int) string {
	var names []string
	for _, place := range places {
		if place >= 0 {
			names = append(names, l.nameOf(place))
		}
	}
	return strings.Join(names, ",")
}

// nameOf returns a column's name if a shell would leave that alone, and otherwise its number.
func (l *layout) nameOf(place int) string {
	if name := l.column(place).name; len(name) <= 40 && shellSafe.MatchString(name) && slices.Index(l.header, name) == place {
		return name
	}
	return strconv.Itoa(place + 1)
}

var shellSafe = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)

func (l *layout) tripletOption(places [3]int) string {
	if places[0] == 0 && places[1] == 1 && (places[2] == 2 || l.width == 2) {
		return wording.Sprintf("Options.Format=triplets")
	}
	return wording.Sprintf("Options.Columns=%s", l.list(places))
}

func isComment(r record) bool { return strings.HasPrefix(r.Cells[0], "#") }

// eachLine visits the records below the header, but for comments, repeats of the header, and
// footnotes: last lines with one cell of text. Empty records count only in a table with holes.
func (p *parser) eachLine(l *layout, text io.Reader, visit func(record) error) error {
	const mostFootnotes = 1000
	var held []record
	splitter := p.splitter(l.delimiter)
	splitter.KeepsEmpty = l.withHoles
	if p.frame != nil {
		splitter.OnRecord = p.frame.addLine
	}
	err := splitter.Each(text, func(r record) error {
		isEmpty := r.Filled() == 0
		switch {
		case isEmpty && (len(r.Cells) != l.width || l.width == 1 || r.Line < l.headerLine), !isEmpty && r.Line < l.body[0].Line:
			return nil
		case isEmpty && l.labelled: // at the end, it is a spreadsheet's padding
			held = append(held, r.Clone())
			return nil
		case p.Strict:
		case isComment(r) && (len(r.Cells) != l.width || r.Count(isNumber) == 0 && l.body[0].Count(isNumber) > 0):
			p.skip(skippedComments, r.Line)
			return nil
		case len(r.Cells) == len(l.header) && slices.Equal(r.Cells, l.header) && r.Count(isText) > 0:
			p.skip("skipped %s, where the header is repeated"+unlessStrict, r.Line)
			return nil
		case l.mayBeFootnote(r) && len(held) < mostFootnotes:
			held = append(held, r.Clone())
			return nil
		}
		for _, above := range held {
			if err := visit(above); err != nil {
				return fmt.Errorf("above it, line %d: %w", above.Line, err)
			}
		}
		held = held[:0]
		return visit(r)
	})
	for _, r := range held {
		if r.Filled() > 0 {
			p.skip("skipped %s at the end, with no values, as a footnote"+unlessStrict, r.Line)
		}
	}
	p.info.Notes = append(p.info.Notes, splitter.Notes()...)
	return err
}

// mayBeFootnote reports whether a record is one cell of text. In a labelled table, a whole one is a
// row if that cell is no wordier than a label.
func (l *layout) mayBeFootnote(r record) bool {
	if l.width == 1 || r.Filled() != 1 || !isText(r.Cells[0]) {
		return false
	}
	words := len(strings.Fields(r.Cells[0]))
	likeLabel := func(other record) bool { return other.Filled() > 1 && len(strings.Fields(other.Cells[0])) >= words }
	return !l.labelled || len(r.Cells) != l.width || !slices.ContainsFunc(l.body, likeLabel)
}

const (
	unlessStrict    = "; Options.Strict keeps every line and column"
	skippedComments = "skipped %s as a comment" + unlessStrict
)

// settleDecimal looks for the decimal mark in those columns of the sample.
func (l *layout) settleDecimal(columns []int) {
	for _, r := range l.body {
		for _, column := range columns {
			l.numbers.observe(r.Cell(column))
		}
	}
}
