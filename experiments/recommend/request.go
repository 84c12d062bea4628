package recommend

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

type entry struct {
	column int32
	value  float64
}

// request is one row's search. Its memory serves again for the next.
type request struct {
	entries []entry
	columns []int32 // ascending
	values  []float64
	seen    []int32 // ascending

	code   []float64
	unit   []float32 // the code, at length one
	length float64   // what turns a score of unit into the network's; 0 for a row that gets the popular columns

	want  int
	best  []candidate // at most twice as many as are wanted
	least float32     // the score that a candidate needs
}

type candidate struct {
	column int32
	score  float32
}

// begin encodes the row in q, which it weights in place, and reports whether there is anything to search.
func (r *Recommender) begin(q *request, seen []int32, n int) bool {
	q.seen, q.want, q.best, q.least, q.length = seen, max(0, min(n, len(r.popular))), q.best[:0], -math.MaxFloat32, 0
	if r.network == nil || q.want == 0 || !slices.ContainsFunc(q.values, func(v float64) bool { return v != 0 }) {
		return false
	}
	network, rank := r.network, r.network.Rank()
	divisor := weigh.By(network.Transform).Row(q.columns, q.values)
	q.code = append(q.code[:0], r.emptyCode...)
	for p, j := range q.columns {
		kernel.Axpy(q.code[:rank], q.values[p], network.Encoder.RawRowView(int(j)), q.code)
	}
	if r.rectified {
		for u, v := range q.code {
			q.code[u] = max(v, 0)
		}
	}
	norm := floats.Norm(q.code, 2)
	if !(norm > 0) {
		return false
	}
	q.unit, q.length = q.unit[:0], norm*divisor*r.scale
	for _, v := range q.code {
		q.unit = append(q.unit, float32(v/norm))
	}
	if r.keepSeen {
		r.offerSeen(q, norm)
	}
	return true
}

// offerSeen scores the row's own columns. The denoising network was trained not to use a cell for itself.
func (r *Recommender) offerSeen(q *request, norm float64) {
	for _, j := range q.seen {
		if r.places[j] < 0 {
			continue
		}
		item := r.items.Row(int(r.places[j]))
		score := kernel.Dot(q.unit, item)
		if p, entered := slices.BinarySearch(q.columns, j); entered && r.leaveOneOut {
			for u, weight := range r.network.Encoder.RawRowView(int(j)) {
				score -= float32(q.values[p]*weight/norm) * item[u]
			}
		}
		q.offer(j, score)
	}
}

func (q *request) offerUnseen(column int32, score float32) {
	if _, seen := slices.BinarySearch(q.seen, column); !seen {
		q.offer(column, score)
	}
}

func (q *request) offer(column int32, score float32) {
	q.best = append(q.best, candidate{column, score})
	if len(q.best) >= 2*q.want {
		q.cut()
		q.least = q.best[q.want-1].score
	}
}

// cut keeps the best candidates, in order; of equal ones, the first columns.
func (q *request) cut() {
	slices.SortFunc(q.best, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.column, b.column))
	})
	q.best = q.best[:min(q.want, len(q.best))]
}

func (r *Recommender) finish(q *request) []Item {
	top := make([]Item, 0, q.want)
	q.cut()
	for _, c := range q.best {
		top = append(top, Item{r.labels[c.column], float64(c.score) * q.length, c.column})
	}
	for p := 0; q.length == 0 && len(top) < q.want && p < len(r.popular); p++ {
		if _, seen := slices.BinarySearch(q.seen, r.popular[p].column); r.keepSeen || !seen {
			top = append(top, r.popular[p])
		}
	}
	return top
}
