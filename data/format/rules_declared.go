package format

import (
	"slices"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
)

// indexLevels returns the places of a pandas index, which come first.
func indexLevels(file *sheet.Parquet) (places []int) {
	for place := 0; file != nil && place < len(file.Fields) && file.Fields[place].Index; place++ {
		places = append(places, place)
	}
	return places
}

// field is what a Parquet file declares of a column. A text file declares nothing.
func (l *layout) field(place int) sheet.Field {
	if l.parquet == nil || place < 0 || place >= len(l.parquet.Fields) {
		return sheet.Field{}
	}
	return *l.parquet.Fields[place]
}

// stored counts the columns but for the keys of a partition, which come last.
func (l *layout) stored() int {
	width := l.width
	for l.field(width - 1).Partition {
		width--
	}
	return width
}

// byDeclaration tells a table from triplets where a Parquet file's index or partition says which it is.
func (l *layout) byDeclaration() (g guess, found bool) {
	levels, stored := len(indexLevels(l.parquet)), l.stored()
	at := [3]int{0, 1, -1}
	if stored > 2 {
		at[2] = 2
	}
	if _, named := l.placesByName(); named && (levels != 1 || l.column(0).repeats || l.column(0).name == "") {
		return g, false
	}
	switch {
	case levels == 2 && stored <= 3:
		return guess{Triplets, at, ""}, true
	case levels >= 2, levels == 1 && l.column(0).name != "" && !l.column(0).repeats && !columnName(l.column(1).name):
		return guess{Table, at, ""}, true
	case stored > 2 || stored == l.width || l.column(0).kind == fraction:
		return g, false
	}
	// The files have an id and at most a value, and the folders have the other id.
	namesID := func(name string) bool { return rowName(name) || columnName(name) || idName(name) }
	key := slices.IndexFunc(l.header[stored:], namesID)
	if key < 0 || stored == 2 && !l.column(1).numeric() {
		return g, false
	}
	at = [3]int{stored + key, 0, 2*stored - 3}
	if !rowName(l.header[at[0]]) && (columnName(l.header[at[0]]) || rowName(l.header[0])) {
		at[0], at[1] = at[1], at[0]
	}
	return guess{Triplets, at, "one of them from the folders' names"}, true
}
