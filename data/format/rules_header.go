package format

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
)

var yearPattern = regexp.MustCompile(`^(19|20)\d\d$`)

// skipTitles drops the leading records that are neither a header nor values.
func (p *parser) skipTitles(s cutSample) []record {
	records := s.records
	for ; len(records) > 1 && !p.Strict && s.isTitle(records[0], records[1]); records = records[1:] {
		if isComment(records[0]) {
			p.skip(skippedComments, records[0].Line)
		} else {
			p.skip("skipped %s as a title"+unlessStrict, records[0].Line)
		}
	}
	return records
}

func (s cutSample) isTitle(r, next record) bool {
	cells, words := r.Count(func(cell string) bool { return cell != "" }), r.Count(isText)
	nextIsNames := next.Count(isNumber) == 0 && next.Count(isText) > 1
	switch {
	case words == 0, r.Cells[0] == "" && cells > s.width/2 && !nextIsNames: // values, or a header with an empty corner
		return false
	case len(r.Cells) == s.width && r.Filled() > max(1, s.width/2): // as wide as a header, as a sentence may be
		return (s.delimiter == sheet.Blanks || isComment(r)) && nextIsNames && len(next.Cells) >= s.width-1 && s.numbers > 0
	case len(r.Cells) == s.width: // padded with empty cells
		return s.width > 1 && (words == cells && r.Cells[0] != "" || nextIsNames)
	case len(r.Cells) == s.width-1 && words == cells && cells > 1 && !isComment(r): // a header with no corner, as R writes it
		return nextIsNames || len(next.Cells) != s.width || next.Cells[0] == ""
	}
	return isComment(r) || 2*words > cells || nextIsNames
}

// hasHeader takes a first row for names if it has text above numbers, an empty corner, or names that are known.
func (p *parser) hasHeader(first record, rest []record) bool {
	if p.Header != "" || len(rest) == 0 {
		return p.Header == Yes || p.Header == "" && first.Count(isNumber) == 0
	}
	corner, names := first.Cells[0], record{Cells: first.Cells[1:max(1, first.Filled())]}
	aboveNumbers := false
	for place, cell := range first.Cells {
		if _, unit := cutUnit(cell); !aboveNumbers && (unit != "" || isText(cell)) {
			below := describe(rest, place)
			_, answer := readAnswer(cell)
			aboveNumbers = below.numeric() && !(unit != "" && below.signed) && !(answer && below.answers) &&
				(below.suffix == "" || !strings.HasSuffix(cell, below.suffix))
		}
	}
	again := func(place int) bool { // as a triplet's labels may stand, and a header's names do not
		return slices.ContainsFunc(rest, func(r record) bool { return r.Cell(place) == first.Cell(place) && r.Count(isNumber) > 0 })
	}
	ascending := len(names.Cells) > 1 && names.Count(isWhole) == len(names.Cells) && increasing(names.Cells)
	backwards := slices.Clone(names.Cells)
	slices.Reverse(backwards)
	years := len(names.Cells) > 1 && names.Count(yearPattern.MatchString) == len(names.Cells) &&
		(ascending || increasing(backwards))
	startsAgain := slices.ContainsFunc(rest, func(r record) bool { return r.Cell(0) == corner || r.Cell(1) == first.Cell(1) })
	switch {
	case len(p.like.Columns) > 1 && slices.Equal(first.Cells[max(0, len(first.Cells)-len(p.like.Columns)):], p.like.Columns):
		return true
	// as pandas and spreadsheets leave it
	case corner == "" && !slices.ContainsFunc(rest, func(r record) bool { return r.Cells[0] == "" }),
		first.Count(isNumber) == 0 &&
			(p.Columns != "" && strings.Trim(p.Columns, "0123456789, ") != "" || rowName(corner) && columnName(first.Cell(1))):
		return true
	case aboveNumbers && corner != "" && describe(rest, 1).kind == text && (again(0) || again(1)) && !namesLabels(corner):
		return false // a row with a bad value, which reading it will name
	case aboveNumbers, isText(corner) && (years || ascending && namesLabels(corner)):
		if names.Count(isNumber) > 0 {
			p.note("line %d was read as the header although it holds numbers; Options.Header=no says otherwise", first.Line)
		}
		return true
	case first.Count(isNumber) == 0 && !describe(rest, 1).answers && !startsAgain:
		p.note("line %d was read as values; if it names the columns, use Options.Header=yes", first.Line)
	}
	return false
}

// cornerMayBeHole reports whether the header and the first column are numbers that look no more like labels than the rest do.
func (l *layout) cornerMayBeHole() bool {
	if len(l.header) < 2 || l.header[0] != "" {
		return false
	}
	names, labels := record{Cells: l.header[1:]}, describe(l.body, 0)
	var column []float64
	for _, r := range l.body {
		value, _ := readNumber(r.Cell(0), '.')
		column = append(column, value)
	}
	numbered := names.Count(isWhole) == len(names.Cells) && increasing(names.Cells)
	hasIDs := labels.coded || labels.kind == whole && !labels.repeats || isMonotone(column)
	return names.Count(isNumber) == len(names.Cells) && labels.numeric() && !numbered && !hasIDs
}

// mayBeHeader reports whether a first row of numbers may name the columns, as wavelengths or pandas' own numbers do. It
// must run one way, unlike most rows, and either in even steps or outside the range of the others.
func (l *layout) mayBeHeader(places []int) bool {
	const leastColumns, leastUneven = 3, 5
	if len(places) < leastColumns || len(l.body) < 3 {
		return false
	}
	read := func(r record) (values []float64) {
		for _, place := range places {
			value, _ := readNumber(r.Cell(place), cmp.Or(l.numbers.mark, '.'))
			values = append(values, value)
		}
		return values
	}
	first := read(l.body[0])
	if !isMonotone(first) {
		return false
	}
	lower, higher, alike := make([]bool, len(first)), make([]bool, len(first)), 0
	for _, r := range l.body[1:] {
		values := read(r)
		if isMonotone(values) {
			alike++
		}
		for j, v := range values {
			lower[j], higher[j] = lower[j] || v <= first[j], higher[j] || v >= first[j]
		}
	}
	step, even, outside := (first[len(first)-1]-first[0])/float64(len(first)-1), true, 0
	for j := range first {
		even = even && math.Abs(first[j]-first[0]-float64(j)*step) < 0.05*math.Abs(step)
		if !lower[j] || !higher[j] {
			outside++
		}
	}
	numbered, apart := first[0] == 0 && step == 1, 10*outside >= 9*len(first)
	if len(first) < leastUneven {
		return even && numbered && 2*alike < len(l.body)
	}
	return 2*alike < len(l.body) && (even || apart) || even && apart && len(l.body) > 10
}

func isMonotone(values []float64) bool {
	for j := 1; j < len(values); j++ {
		if (values[j]-values[j-1])*(values[1]-values[0]) <= 0 {
			return false
		}
	}
	return true
}

func increasing(cells []string) bool {
	return slices.IsSortedFunc(cells, func(a, b string) int { return wholeNumber([]byte(a)) - wholeNumber([]byte(b)) - 1 })
}
