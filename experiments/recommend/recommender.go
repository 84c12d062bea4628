package recommend

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/ranking"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/shortlist"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
)

// Item is a recommended column. Without labels, columns are numbered from 1.
type Item struct {
	Label string `json:"column"`
	// Score is the network's output for the cell or, for a row with no known entry, the column's share of all entries.
	Score float64 `json:"score"`
}

// Options choose the columns that may be recommended. Labels that the network lacks are passed over.
type Options struct {
	Only     []string // if not nil, no others
	Exclude  []string
	KeepSeen bool // also the row's own; under the denoising loss each is then scored from the others
}

// Recommender answers requests from one network. It is safe for concurrent use.
type Recommender struct {
	network  *model.Autoencoder // nil for popularity alone
	ranker   *ranking.Ranker
	labels   []string
	columns  map[string]int32
	requests sync.Pool
}

// New prepares a network of any kind for recommending. Nil options mean the zero value. One that is just an encoder and
// a decoder matrix, with any direct term, is searched without scoring every column, and so answers far sooner than the others.
func New(network *model.Autoencoder, options *Options) (*Recommender, error) {
	if network == nil || network.Decoder == nil {
		return nil, fault.Errorf(data.ErrInvalid, "the network has no decoder")
	}
	return newRecommender(network, network.ColumnLabels, popularityIn(network), options), nil
}

// popularityIn is a network's record of its columns' entries. Without one, its weighting tells of
// them, or else the part of each column's squared norm that the network holds.
func popularityIn(fitted *model.Autoencoder) []float64 {
	if fitted.ColumnEntries != nil {
		return fitted.ColumnEntries
	}
	_, columns := fitted.Decoder.Dims()
	held := make([]float64, columns)
	if t := fitted.Transform; t.ColumnWeights != nil { // which fall as a column gets commoner
		for j, weight := range t.ColumnWeights {
			if weight > 0 {
				held[j] = 1 / weight
			}
		}
		return held
	}
	for u, sigma := range fitted.SingularValues {
		for j, weight := range fitted.Decoder.RawRowView(u) {
			held[j] += sigma * sigma * weight * weight
		}
	}
	for j, divisor := range fitted.Transform.ColumnDivisors {
		held[j] *= divisor * divisor
	}
	return held
}

// popularIn is the baseline that offers every row the columns with the most positive entries in x.
func popularIn(x *data.Matrix, options *Options) (*Recommender, error) {
	popularity, err := weigh.Popularity(x)
	if err != nil {
		return nil, err
	}
	_, labels := x.Labels()
	return newRecommender(nil, labels, popularity, options), nil
}

func newRecommender(network *model.Autoencoder, labels []string, popularity []float64, options *Options) *Recommender {
	options, labels = cmp.Or(options, &Options{}), label.All(labels, len(popularity))
	r := &Recommender{network: network, labels: labels, columns: make(map[string]int32, len(labels))}
	r.requests.New = func() any { return &request{} }
	only, excluded := indices.Find(options.Only, labels), indices.Find(options.Exclude, labels)
	offered, shares := make([]bool, len(labels)), make([]float64, len(labels))
	total := cmp.Or(floats.Sum(popularity), 1)
	for j, name := range slices.Backward(labels) {
		r.columns[name] = int32(j)
		offered[j] = (options.Only == nil || only[j] >= 0) && excluded[j] < 0
		shares[j] = popularity[j] / total
	}
	r.ranker = ranking.New(network, ranking.Options{Offered: offered, KeepSeen: options.KeepSeen, Popularity: shares})
	return r
}

// request is one row's search. Its memory serves again for the next.
type request struct {
	ranking.Row
	entries []entry
}

type entry struct {
	column int32
	value  float64
}

// Top returns the n best columns for a row that has each of the given ones once, best first. The row need
// not be one that the network was trained on. Labels that the network lacks are passed over, and a row
// with no other gets the most popular columns.
func (r *Recommender) Top(seen []string, n int) []Item {
	q := r.requests.Get().(*request)
	for _, name := range seen {
		if j, known := r.columns[name]; known {
			q.entries = append(q.entries, entry{j, 1})
		}
	}
	return r.answer(q, n)
}

// TopOf is Top for a row with values, such as ratings or counts. It passes over a value that the weighting cannot take.
// If the network's loss cannot take the row, as a likelihood cannot a negative count, the list is nil.
func (r *Recommender) TopOf(values map[string]float64, n int) []Item {
	q := r.requests.Get().(*request)
	for name, value := range values {
		if j, known := r.columns[name]; known && math.Abs(value) > 0 && !math.IsInf(value, 0) && !r.ranker.Refuses(value) {
			q.entries = append(q.entries, entry{j, value})
		}
	}
	return r.answer(q, n)
}

func (r *Recommender) answer(q *request, n int) []Item {
	defer r.requests.Put(q)
	slices.SortFunc(q.entries, func(a, b entry) int { return cmp.Compare(a.column, b.column) })
	q.Columns, q.Values = q.Columns[:0], q.Values[:0]
	for _, e := range slices.Compact(q.entries) {
		q.Columns, q.Values = append(q.Columns, e.column), append(q.Values, e.value)
	}
	q.Seen, q.entries = q.Columns, q.entries[:0]
	top, err := r.ranker.Top(context.Background(), &q.Row, n)
	if err != nil {
		return nil
	}
	return r.items(top)
}

func (r *Recommender) items(top []shortlist.Pick) []Item {
	items := make([]Item, len(top))
	for place, pick := range top {
		items[place] = Item{Label: r.labels[pick.Index], Score: pick.Score}
	}
	return items
}
