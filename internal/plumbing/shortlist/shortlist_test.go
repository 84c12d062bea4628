package shortlist

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAListIsTheStartOfAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var list List
		var all []Pick
		want := rapid.IntRange(1, 9).Draw(t, "want")
		list.Reset(want, 1)
		for index, score := range rapid.SliceOfN(rapid.IntRange(0, 6), 0, 80).Draw(t, "scores") {
			list.Offer(index, float64(score))
			if score >= 1 {
				all = append(all, Pick{index, float64(score)})
			}
		}
		slices.SortStableFunc(all, func(a, b Pick) int { return cmp.Compare(b.Score, a.Score) })
		if got := list.Sorted(); !slices.Equal(got, all[:min(want, len(all))]) {
			t.Fatalf("got %v of %v", got, all)
		}
	})
}
