// Package sheet reads rows of cells, from delimited text and from Parquet.
package sheet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// Record is one row.
type Record struct {
	Line  int // on which it starts; in Parquet, its number from 1
	Cells []string
}

// Cell returns cell number i, or nothing if the row has no such cell.
func (r Record) Cell(i int) string {
	if i < 0 || i >= len(r.Cells) {
		return ""
	}
	return r.Cells[i]
}

// Filled is the number of cells up to the last that is not empty.
func (r Record) Filled() int {
	n := len(r.Cells)
	for n > 0 && r.Cells[n-1] == "" {
		n--
	}
	return n
}

// Count is the number of cells that pass the test.
func (r Record) Count(is func(string) bool) int {
	n := 0
	for _, cell := range r.Cells {
		if is(cell) {
			n++
		}
	}
	return n
}

// Clone returns a record that outlives the visit to r.
func (r Record) Clone() Record { return Record{r.Line, slices.Clone(r.Cells)} }

// List returns the items of a list such as `user,3,"a,b"`.
func List(list string) []string {
	if list == "" {
		return nil
	}
	splitter := &Splitter{Delimiter: ","}
	items, _ := splitter.cut(nil, list)
	splitter.tidy(items)
	return items
}

// Find returns the places of the columns in a List. Each is a name in the
// header, in any letter case, or else a number from 1.
func Find(list string, header []string, width int) ([]int, error) {
	names := List(list)
	places := make([]int, len(names))
	for i, name := range names {
		places[i] = slices.Index(header, name)
		if places[i] < 0 {
			places[i] = slices.IndexFunc(header, func(other string) bool { return strings.EqualFold(other, name) })
		}
		if number, err := strconv.Atoi(name); places[i] < 0 && err == nil && number >= 1 && number <= width {
			places[i] = number - 1
		}
		if places[i] < 0 {
			return nil, fault.Settingf("there is no column %q; give a number from 1 to %d%s", name, width, offer(header))
		}
		if slices.Contains(places[:i], places[i]) {
			return nil, fault.Settingf("the column %q is named twice", name)
		}
	}
	return places, nil
}

func offer(header []string) string {
	const most = 20
	if len(header) == 0 {
		return ", since the file has no header"
	}
	return fmt.Sprintf(", or a name such as %.40q", header[:min(len(header), most)])
}
