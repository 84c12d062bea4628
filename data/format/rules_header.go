package format

import (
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
		aboveNumbers = aboveNumbers || isText(cell) && describe(rest, place).numeric()
	}
	again := func(place int) bool { // as a triplet's labels may stand, and a header's names do not
		return slices.ContainsFunc(rest, func(r record) bool { return r.Cell(place) == first.Cell(place) && r.Count(isNumber) > 0 })
	}
	ascending := len(names.Cells) > 1 && names.Count(isWhole) == len(names.Cells) && increasing(names.Cells)
	backwards := slices.Clone(names.Cells)
	slices.Reverse(backwards)
	years := len(names.Cells) > 1 && names.Count(yearPattern.MatchString) == len(names.Cells) &&
		(ascending || increasing(backwards))
	switch {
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
	case ascending && (isText(corner) || corner == "0"), first.Count(isNumber) == 0 && !slices.ContainsFunc(rest, func(r record) bool { return r.Cell(0) == corner || r.Cell(1) == first.Cell(1) }):
		p.note("line %d was read as values; if it names the columns, use Options.Header=yes", first.Line)
	}
	return false
}

func increasing(cells []string) bool {
	return slices.IsSortedFunc(cells, func(a, b string) int { return wholeNumber([]byte(a)) - wholeNumber([]byte(b)) - 1 })
}
