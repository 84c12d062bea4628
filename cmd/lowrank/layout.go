package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// table aligns rows of cells. A column of numbers under a name is set to the right.
func table(rows [][]string) string {
	var widths []int
	var textual []bool
	for i, row := range rows {
		for j, cell := range row {
			if j == len(widths) {
				widths, textual = append(widths, 0), append(textual, len(rows) == 1)
			}
			_, err := strconv.ParseFloat(strings.TrimSuffix(cell, "%"), 64)
			widths[j] = max(widths[j], runewidth.StringWidth(label.Printable(cell)))
			textual[j] = textual[j] || i > 0 && err != nil && cell != "-" && cell != ""
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			cells[j] = runewidth.FillLeft(label.Printable(cell), widths[j])
			if textual[j] {
				cells[j] = runewidth.FillRight(label.Printable(cell), widths[j])
			}
		}
		lines[i] = strings.TrimRight(strings.Join(cells, "  "), " ")
	}
	return strings.Join(lines, "\n")
}

// facts is a list of names and values.
type facts [][2]string

func (f *facts) add(name, format string, arguments ...any) {
	*f = append(*f, [2]string{name, label.Printable(fmt.Sprintf(format, arguments...))})
}

func (f facts) String() string {
	width := 0
	for _, fact := range f {
		width = max(width, len(fact[0]))
	}
	lines := make([]string, len(f))
	for i, fact := range f {
		lines[i] = fmt.Sprintf("%-*s  %s", width, fact[0], fact[1])
	}
	return strings.Join(lines, "\n")
}

func grouped(n int) string { return humanize.Comma(int64(n)) }

func shape(rows, columns, entries int) string {
	return fmt.Sprintf("%d x %d with %s entries", rows, columns, grouped(entries))
}

// abridged lists values, leaving out the middle of a long list.
func abridged(values []float64) string {
	const first = 5
	var parts []string
	for i, value := range values {
		if i < first || i == len(values)-1 {
			parts = append(parts, strconv.FormatFloat(value, 'g', 7, 64))
		} else if i == first {
			parts = append(parts, "...")
		}
	}
	return strings.Join(parts, "  ")
}

func first[V any](list []V, n int) []V { return list[:min(n, len(list))] }
