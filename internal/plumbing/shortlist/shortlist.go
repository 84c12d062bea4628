// Package shortlist keeps the best of a stream of scores, in time that grows as the stream does.
package shortlist

import "slices"

// Pick is a scored place.
type Pick struct {
	Index int
	Score float64
}

// before orders by score, and equal scores by index.
func (p Pick) before(q Pick) bool {
	return p.Score > q.Score || p.Score == q.Score && p.Index < q.Index
}

// List holds at most twice as many picks as are wanted.
type List struct {
	// Least is the score below which nothing need be offered. It rises as the list fills.
	Least float64

	want  int
	picks []Pick
}

// Reset empties the list, which then keeps that many picks, at least one, of at least that score.
func (l *List) Reset(want int, least float64) {
	l.want, l.Least, l.picks = want, least, l.picks[:0]
}

// Offer adds a pick, unless it scores too little.
func (l *List) Offer(index int, score float64) {
	if !(score >= l.Least) {
		return
	}
	l.picks = append(l.picks, Pick{index, score})
	if len(l.picks)/2 >= l.want {
		l.Unordered()
	}
}

// Len counts the picks that it would return.
func (l *List) Len() int { return min(len(l.picks), l.want) }

// Unordered returns the best picks, which hold until the next offer.
func (l *List) Unordered() []Pick {
	if len(l.picks) > l.want {
		partition(l.picks, l.want-1)
		l.picks = l.picks[:l.want]
		l.Least = l.picks[l.want-1].Score
	}
	return l.picks
}

// Sorted is Unordered with the best first.
func (l *List) Sorted() []Pick {
	slices.SortFunc(l.Unordered(), func(a, b Pick) int {
		switch {
		case a.before(b):
			return -1
		case b.before(a):
			return 1
		}
		return 0
	})
	return l.picks
}

// partition moves to place k the pick that sorting would, with the better ones before it (Hoare's quickselect).
func partition(picks []Pick, k int) {
	for low, high := 0, len(picks)-1; low < high; {
		pivot, i, j := picks[k], low, high
		for i <= j {
			for picks[i].before(pivot) {
				i++
			}
			for pivot.before(picks[j]) {
				j--
			}
			if i <= j {
				picks[i], picks[j] = picks[j], picks[i]
				i++
				j--
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
}
