// Package indices makes lists of positions.
package indices

import (
	"cmp"
	"slices"
)

// Range returns from, from+1, ..., to-1.
func Range(from, to int) []int {
	s := make([]int, to-from)
	for i := range s {
		s[i] = from + i
	}
	return s
}

// Ascending returns the positions of the keys, smallest key first. Equal keys keep their order.
func Ascending[K cmp.Ordered](keys []K) []int {
	order := Range(0, len(keys))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	return order
}

// Descending returns the positions of the keys, largest key first. Equal keys keep their order.
func Descending[K cmp.Ordered](keys []K) []int {
	order := Range(0, len(keys))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(keys[b], keys[a]) })
	return order
}
