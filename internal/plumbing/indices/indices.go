// Package indices makes lists of positions.
package indices

import (
	"cmp"
	"math"
	"slices"
	"sort"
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

// Find returns the position in keys of each wanted one: its first, or -1 if it has none.
func Find[K comparable](keys, wanted []K) []int {
	known := make(map[K]int, len(keys))
	for i, key := range slices.Backward(keys) {
		known[key] = i + 1
	}
	places := make([]int, len(wanted))
	for i, key := range wanted {
		places[i] = known[key] - 1
	}
	return places
}

// Lacking returns the wanted ones that are not among the keys, in their order.
func Lacking[K comparable](keys, wanted []K) (absent []K) {
	for i, place := range Find(keys, wanted) {
		if place < 0 {
			absent = append(absent, wanted[i])
		}
	}
	return absent
}

// Strongest returns the places of the n values of greatest magnitude, greatest first. Equal ones keep their order.
func Strongest(values []float64, n int) []int {
	var places []int
	for i, value := range values {
		size := math.Abs(value)
		if at := sort.Search(len(places), func(p int) bool { return math.Abs(values[places[p]]) < size }); at < n {
			places = slices.Insert(places[:min(n-1, len(places))], at, i)
		}
	}
	return places
}

// Match is Find for keys that may repeat: each time that one is wanted again, it gives its next position, or else its last.
func Match[K comparable](keys, wanted []K) []int {
	next, known := make([]int, len(keys)), make(map[K]int, len(keys)) // positions plus one
	for i, key := range slices.Backward(keys) {
		next[i], known[key] = cmp.Or(known[key], i+1), i+1
	}
	places := make([]int, len(wanted))
	for i, key := range wanted {
		places[i] = known[key] - 1
		if places[i] >= 0 {
			known[key] = next[places[i]]
		}
	}
	return places
}

// Repeated returns the first position whose key has come before, or -1.
func Repeated[K comparable](keys []K) int {
	for i, first := range Find(keys, keys) {
		if first != i {
			return i
		}
	}
	return -1
}

// Spread returns up to most of the places below n, evenly spread and ascending.
func Spread(n, most int) []int {
	places := make([]int, min(n, most))
	for i := range places {
		places[i] = i * n / len(places)
	}
	return places
}

// Pick returns the values at those places.
func Pick[V any](values []V, places []int) []V {
	picked := make([]V, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}
