package format

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// labeller numbers labels in the order that they first appear.
type labeller struct {
	labels  []string
	numbers map[string]int32
	last    int
}

func (l *labeller) number(label string) int {
	if l.last < len(l.labels) && l.labels[l.last] == label { // files are often sorted
		return l.last
	}
	n, known := l.numbers[label]
	if !known {
		if l.numbers == nil {
			l.numbers = map[string]int32{}
		}
		label, n = strings.Clone(label), int32(len(l.labels)) // or else it would hold on to its whole line
		l.labels, l.numbers[label] = append(l.labels, label), n
	}
	l.last = int(n)
	return l.last
}

// sorted returns the labels in numeric order, and the new place of each, if all are integers.
// Otherwise it returns them as they are.
func (l *labeller) sorted() (labels []string, places []int32) {
	values, order := make([]int64, len(l.labels)), make([]int32, len(l.labels))
	for i, label := range l.labels {
		var err error
		if values[i], err = strconv.ParseInt(label, 10, 64); err != nil {
			return l.labels, nil
		}
		order[i] = int32(i)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(values[a], values[b]) })
	labels, places = make([]string, len(order)), make([]int32, len(order))
	for place, i := range order {
		labels[place], places[i] = l.labels[i], int32(place)
	}
	return labels, places
}
