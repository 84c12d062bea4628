package format

import (
	"slices"
	"strings"
)

// guess is what the rules make of a file.
type guess struct {
	format Format // empty if they cannot tell
	places [3]int // of the row, the column and the value (or -1), were it triplets
	doubt  string // what speaks for the other reading, if anything
}

// find returns the first column from that place on that passes the test and is not taken, or -1.
func (l *layout) find(from int, taken [3]int, is func(column) bool) int {
	for place := from; place < len(l.columns); place++ {
		if !slices.Contains(taken[:], place) && is(l.columns[place]) {
			return place
		}
	}
	return -1
}

// otherNumbers returns a column of numbers that is not taken, and is neither an id nor a time. A
// time is known by its name or its size, or if strictly is set, by its size and any name together.
func (l *layout) otherNumbers(taken [3]int, strictly bool) int {
	return l.find(l.first(), taken, func(c column) bool {
		isTime := c.late && (l.header == nil || timeName(c.name)) || !strictly && (c.late || timeName(c.name))
		return c.numeric() && !isTime && !idName(c.name)
	})
}

// first is the place after the index that pandas and R put under an empty corner.
func (l *layout) first() int {
	if len(l.header) > 2 && l.header[0] == "" && l.column(0).kind == whole && !isNumber(l.header[1]) {
		return 1
	}
	return 0
}

// guess tells triplets from a table, by the rules in docs/files.md: first by names, then by what the columns hold.
func (l *layout) guess() guess {
	const mostColumns, mostCounts = 12, 100 // of triplets; and distinct values in a sample of a column of counts
	if g, declared := l.byDeclaration(); declared {
		return g
	}
	first, width := l.first(), 0
	for _, r := range l.body {
		width = max(width, r.Filled()-(l.width-l.stored())-first)
	}
	at := [3]int{first, first + 1, -1}
	if width > 2 {
		at[2] = first + 2
	}
	if first == 0 && len(l.header) > 2 && l.header[0] == "" {
		return guess{Table, at, ""}
	}
	if by, found := l.placesByName(); found && width <= mostColumns && l.column(by[1]).kind != fraction {
		row, column, valued := l.column(by[0]), l.column(by[1]), by[2] >= 0
		if !valued {
			by[2] = l.otherNumbers(by, false)
		}
		counts := !row.repeats && column.numeric() && !column.coded && !idName(column.name) && column.distinct < mostCounts
		switch more := l.otherNumbers(by, false) >= 0; {
		case counts && (more || !valued && width > 2):
			return guess{Table, by, "its header has names that triplets use"}
		case more || !valued && by[2] >= 0 || counts && row.kind == text:
			return guess{Triplets, by, "by their names"}
		}
		return guess{Triplets, by, ""}
	}
	return l.guessByContents(at, width)
}

func (l *layout) placesByName() (at [3]int, found bool) {
	at = [3]int{-1, -1, -1}
	for part, is := range []func(string) bool{rowName, columnName, valueName} {
		at[part] = l.find(0, at, func(c column) bool { return is(c.name) })
	}
	if at[0] < 0 || at[1] < 0 {
		at[0], at[1] = l.first(), l.first()+1
		return at, idName(l.column(at[0]).name) && idName(l.column(at[1]).name)
	}
	return at, true
}

func (l *layout) guessByContents(at [3]int, width int) guess {
	row, second, pairs := l.column(at[0]), l.column(at[1]), map[[2]string]bool{}
	for _, r := range l.body {
		pairs[[2]string{r.Cell(at[0]), r.Cell(at[1])}] = true
	}
	ids := [3]int{-1, -1, -1}
	for part := range 2 {
		ids[part] = l.find(0, ids, func(c column) bool {
			return strings.HasSuffix(strings.ToLower(c.name), "id") && c.kind != fraction && c.distinct > 2
		})
	}
	one := l.otherNumbers([3]int{at[0], at[1], -1}, true)
	several := l.otherNumbers([3]int{at[0], at[1], one}, true) >= 0
	lattice := row.repeats && second.repeats && 10*len(pairs) >= 9*len(l.body)
	fewPairs := 10*len(pairs) <= len(l.body)
	switch {
	case l.delimiter == "::":
		return guess{Triplets, at, ""}
	case width == 3 && l.header == nil && row.numeric() && second.numeric() && !second.coded:
		return guess{"", at, "three columns of numbers with no header may be a table, or row, column and value"}
	case row.kind == fraction || second.kind == fraction || width < 2:
	case second.kind == text && several && fewPairs: // categories, beside measures
		return guess{Table, at, ""}
	case second.kind == text && several && !lattice:
		return guess{Table, at, "its second column holds text"}
	case second.kind == text && (width > 3 || !row.repeats && l.header != nil):
		return guess{Triplets, at, "because the second holds text"}
	case second.kind == text:
		return guess{Triplets, at, ""}
	case width == 4 && l.column(at[2]+1).late && row.numeric() && l.column(at[2]).numeric(): // MovieLens 100K
		if several && 2*l.column(at[2]).distinct > len(l.body) {
			return guess{Table, at, "its last column may be a time"}
		}
		return guess{Triplets, at, "because a time follows them"}
	case width <= 3 && row.repeats && (row.kind == text || second.coded || valueName(l.column(at[2]).name)):
		return guess{Triplets, at, "because row labels repeat"}
	case width == 3 && row.repeats:
		return guess{"", at, "its first two columns may be values, or the numbers of rows and columns"}
	case width == 2 && row.repeats:
		return guess{Table, at, "its two columns may be pairs of ids"}
	}
	ids[2] = l.otherNumbers(ids, false)
	if ids[1] >= 0 && l.column(ids[0]).repeats && l.column(ids[1]).repeats {
		return guess{"", ids, "two columns hold ids that repeat"}
	}
	return guess{Table, at, ""}
}
