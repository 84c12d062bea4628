// Package recommend lists each row's best unseen columns, scores such lists on a test set, and chooses
// the settings of a network for that on a validation part of the matrix.
package recommend

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/ranking"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
)

// Item is a recommended column. Without labels, columns are numbered from 1.
type Item struct {
	Label string `json:"column"`
	// Score is the network's output for the cell or, for a row with no known entry, the column's share of all entries.
	Score float64 `json:"score"`

	column int32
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
	labels   []string
	columns  map[string]int32
	keepSeen bool
	// rectified and leaveOneOut are the network's: whether its codes pass a ReLU, and its loss hides each cell from itself.
	rectified, leaveOneOut bool

	// items has a row of the basis for each column on offer, over scale, and longest first. A score is at
	// most the row's length times the code's, so a search ends where that is too little.
	items     kernel.Dense[float32]
	offered   []int32 // the column of each
	places    []int32 // of each column in items, or -1
	lengths   []float32
	scale     float64
	emptyCode []float64 // of a row of zeros: less the mean's, and then the 1 that adds the mean back
	popular   []Item    // on offer, best first

	requests sync.Pool
}

// New prepares a network of three layers for recommending. Nil options mean the zero value.
func New(network *model.Autoencoder, options *Options) (*Recommender, error) {
	if err := network.Validate(); err != nil {
		return nil, err
	}
	if !ranking.Factored(network) {
		return nil, fault.Settingf("recommending needs a network of three layers that is just an encoder and a decoder matrix; " +
			"experiments.Derive ranks the empty cells of any other")
	}
	basis, popularity := ranking.Basis(network), network.ColumnEntries
	if popularity == nil { // the part of each column's squared norm that the network holds stands in
		popularity = make([]float64, basis.Rows)
		for j := range popularity {
			for u, sigma := range network.SingularValues {
				popularity[j] += math.Pow(sigma*basis.Row(j)[u], 2)
			}
		}
	}
	r := newPopular(label.All(network.ColumnLabels, basis.Rows), popularity, options)
	lengths := make([]float64, len(r.popular))
	for p, item := range r.popular {
		lengths[p] = floats.Norm(basis.Row(int(item.column)), 2)
		r.scale = max(r.scale, lengths[p], math.SmallestNonzeroFloat64)
	}
	r.network, r.items, r.places = network, kernel.NewDense[float32](len(lengths), basis.Cols), slices.Repeat([]int32{-1}, basis.Rows)
	r.rectified, r.leaveOneOut = traits(network)
	r.emptyCode = make([]float64, basis.Cols)
	for j, mean := range network.Transform.Mean {
		kernel.Axpy(r.emptyCode[:network.Rank()], -mean, network.Encoder.RawRowView(j), r.emptyCode)
		r.emptyCode[network.Rank()] = 1
	}
	for place, p := range indices.Descending(lengths) {
		j := r.popular[p].column
		for u, v := range basis.Row(int(j)) {
			r.items.Row(place)[u] = float32(v / r.scale)
		}
		const rounding = 1.0001
		r.offered, r.lengths, r.places[j] = append(r.offered, j), append(r.lengths, float32(rounding*lengths[p]/r.scale)), int32(place)
	}
	return r, nil
}

func traits(fitted *model.Autoencoder) (rectified, leaveOneOut bool) {
	n := network.Of(fitted)
	return !n.FreeCodes(), n.Loss.LeaveOneOut
}

// Popular is the baseline that offers every row the columns with the most entries in x.
func Popular(x *data.Matrix, options *Options) (*Recommender, error) {
	entries, err := weigh.ColumnEntries(x)
	_, labels := x.Labels()
	return newPopular(label.All(labels, len(entries)), entries, options), err
}

func newPopular(labels []string, popularity []float64, options *Options) *Recommender {
	options = cmp.Or(options, &Options{})
	r := &Recommender{labels: labels, columns: make(map[string]int32, len(labels)), keepSeen: options.KeepSeen}
	for j, name := range slices.Backward(labels) {
		r.columns[name] = int32(j)
	}
	only, excluded := indices.Find(options.Only, labels), indices.Find(options.Exclude, labels)
	total := cmp.Or(floats.Sum(popularity), 1)
	for _, j := range indices.Descending(popularity) {
		if (options.Only == nil || only[j] >= 0) && excluded[j] < 0 {
			r.popular = append(r.popular, Item{labels[j], popularity[j] / total, int32(j)})
		}
	}
	return r
}

// Top returns the n best columns for a row that has each of the given ones once, best first. The row need
// not be one that the network was trained on. Labels that the network lacks are passed over, and a row
// with no other gets the most popular columns.
func (r *Recommender) Top(seen []string, n int) []Item {
	q := r.borrow()
	for _, name := range seen {
		if j, known := r.columns[name]; known {
			q.entries = append(q.entries, entry{j, 1})
		}
	}
	return r.answer(q, n)
}

// TopOf is Top for a row with values, such as ratings or counts. It passes over a value that the weighting cannot take.
func (r *Recommender) TopOf(values map[string]float64, n int) []Item {
	q := r.borrow()
	for name, value := range values {
		if j, known := r.columns[name]; known && value != 0 && value-value == 0 && !r.refuses(value) {
			q.entries = append(q.entries, entry{j, value})
		}
	}
	return r.answer(q, n)
}

func (r *Recommender) refuses(value float64) bool {
	return value < 0 && r.network != nil && weigh.By(r.network.Transform).NeedsCounts()
}

func (r *Recommender) borrow() *request {
	if q, ok := r.requests.Get().(*request); ok {
		q.entries = q.entries[:0]
		return q
	}
	return &request{}
}

func (r *Recommender) answer(q *request, n int) []Item {
	defer r.requests.Put(q)
	slices.SortFunc(q.entries, func(a, b entry) int { return cmp.Compare(a.column, b.column) })
	q.columns, q.values = q.columns[:0], q.values[:0]
	for _, e := range slices.Compact(q.entries) {
		q.columns, q.values = append(q.columns, e.column), append(q.values, e.value)
	}
	if r.begin(q, q.columns, n) {
		for place, length := range r.lengths {
			if length < q.least {
				break
			}
			if score := kernel.Dot(q.unit, r.items.Row(place)); score >= q.least {
				q.offerUnseen(r.offered[place], score)
			}
		}
	}
	return r.finish(q)
}
