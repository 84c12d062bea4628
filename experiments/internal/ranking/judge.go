package ranking

import (
	"math"
	"slices"
)

// Judge counts the wanted columns among the first of a list, and gives its NDCG at that length. The wanted ones ascend.
func Judge(list, wanted []int32, length int) (hits, ndcg float64) {
	worth := func(place int) float64 { return 1 / math.Log2(float64(place+2)) }
	var gain, ideal float64
	for place, column := range list[:min(length, len(list))] {
		if _, found := slices.BinarySearch(wanted, column); found {
			hits, gain = hits+1, gain+worth(place)
		}
	}
	for place := range min(length, len(wanted)) {
		ideal += worth(place)
	}
	return hits, gain / ideal
}
