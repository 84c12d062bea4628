package sheet

import "fmt"

// Tally counts lines, and keeps the number of the first.
type Tally struct{ Lines, First int }

// Add counts more lines, which start at that one.
func (t *Tally) Add(line, lines int) {
	if t.Lines == 0 {
		t.First = line
	}
	t.Lines += lines
}

func (t Tally) String() string {
	if t.Lines == 1 {
		return fmt.Sprintf("line %d", t.First)
	}
	return fmt.Sprintf("%d lines (the first is line %d)", t.Lines, t.First)
}
