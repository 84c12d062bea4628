package format

import (
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// tidyLabel gives one spelling to labels that no reader could tell apart. It copies the cell,
// which would otherwise hold on to its whole line.
func tidyLabel(cell string) string {
	return strings.Clone(norm.NFC.String(strings.ReplaceAll(label.Restore(cell), "\u00a0", " ")))
}

// plainID undoes what a column of floats makes of a whole number.
func plainID(cell string) string {
	if digits, found := strings.CutSuffix(cell, ".0"); found && isWhole(cell) {
		return digits
	}
	return cell
}

func tidyID(cell string) string { return tidyLabel(plainID(cell)) }

// labeller numbers labels in the order that they first appear.
type labeller struct {
	tidy    func(string) string // if not nil, labels that it makes equal share a number
	labels  []string
	numbers map[string]int32
	last    int
}

func (l *labeller) number(label string) int {
	if l.last < len(l.labels) && l.labels[l.last] == label { // files are often sorted
		return l.last
	}
	n, known := l.numbers[label]
	if !known && l.tidy != nil {
		label = l.tidy(label)
		n, known = l.numbers[label]
	}
	if !known {
		if l.numbers == nil {
			l.numbers = map[string]int32{}
		}
		n = int32(len(l.labels))
		l.labels, l.numbers[label] = append(l.labels, label), n
	}
	l.last = int(n)
	return l.last
}

// lookAlikes finds two labels that differ only in letter case, character width or a full stop.
func (l *labeller) lookAlikes() (a, b string, found bool) {
	seen := map[string]string{}
	for _, label := range l.labels {
		plain := strings.TrimSuffix(strings.ToLower(norm.NFKC.String(label)), ".")
		if plain == label {
			continue
		}
		if _, exists := l.numbers[plain]; exists {
			return plain, label, true
		}
		if other, exists := seen[plain]; exists {
			return other, label, true
		}
		seen[plain] = label
	}
	return "", "", false
}

// sorted returns the labels in numeric order, and the new place of each, if all are integers.
// Otherwise it returns them as they are.
func (l *labeller) sorted() (labels []string, places []int32) {
	values := make([]int64, len(l.labels))
	for i, label := range l.labels {
		var err error
		if values[i], err = strconv.ParseInt(label, 10, 64); err != nil {
			return l.labels, nil
		}
	}
	order := indices.Ascending(values)
	labels, places = make([]string, len(order)), make([]int32, len(order))
	for place, i := range order {
		labels[place], places[i] = l.labels[i], int32(place)
	}
	return labels, places
}
