package ranking

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
)

// factored scores a network of two matrices without its dense prediction. A column's score is the row's code times
// the column's vector, and at most the product of their lengths, so a search from the longest ends where that is too little.
// A ReLU on the output is left out, since its zeros would all tie.
type factored[T kernel.Float] struct {
	weighting weigh.Rule
	encoder   linalg.Matrix
	emptyCode []float64 // of a row of zeros: less the mean's, and then the 1 that adds the mean back
	// rectified and leaveOneOut say whether the codes pass a ReLU, and whether the loss hides each cell from itself.
	rectified, leaveOneOut bool
	direct                 *kernel.Sparse[float64] // or nil
	divisors               []float64               // of the columns, or nil

	items   kernel.Dense[T] // the vectors of the offered columns over scale, longest first
	columns []int32         // the column of each
	lengths []T
	places  []int32 // of each column in items, or -1
	scale   float64

	workspaces sync.Pool
}

// workspace is what the search for some rows needs.
type workspace[T kernel.Float] struct {
	code   []float64
	direct []float64 // zeros, one for each column
	// For each row: its code at length one, what turns a product with that into a score, and the product that its list asks for.
	units   []T
	factors []float64
	least   []T
	// later has, for each part of the items, what the direct term adds to the products there. It is empty for a single row.
	later [][]addition[T]
}

type addition[T kernel.Float] struct {
	row, place int32
	product    T
}

// partItems are scored by one dense product.
const partItems = 192

func newFactored[T kernel.Float](fitted *model.Autoencoder, offered []int32) *factored[T] {
	t, form, rank := fitted.Transform, fitted.Form(), fitted.Rank()
	vectors := columnVectors(kernel.FromGonum(cmp.Or(fitted.Weights[flow.Decoder], fitted.Encoder)), t.Mean, t.ColumnDivisors)
	f := &factored[T]{
		weighting: weigh.By(t), encoder: kernel.FromGonum(fitted.Encoder), emptyCode: make([]float64, vectors.Cols),
		rectified: form.Code.Graph != nil, leaveOneOut: form.LeaveOneOut, divisors: t.ColumnDivisors,
		items: kernel.NewDense[T](len(offered), vectors.Cols), places: slices.Repeat([]int32{-1}, vectors.Rows),
	}
	if fitted.Direct != nil {
		f.direct = new(batch.Sparse(fitted.Direct))
	}
	f.workspaces.New = func() any { return &workspace[T]{} }
	for j, mean := range t.Mean {
		kernel.Axpy(f.emptyCode[:rank], -mean, f.encoder.Row(j), f.emptyCode)
		f.emptyCode[rank] = 1
	}
	lengths := make([]float64, len(offered))
	for p, j := range offered {
		lengths[p] = floats.Norm(vectors.Row(int(j)), 2)
		f.scale = max(f.scale, lengths[p], math.SmallestNonzeroFloat64)
	}
	for place, p := range indices.Descending(lengths) {
		const rounding = 1.0001
		j, item := offered[p], f.items.Row(place)
		for u, v := range vectors.Row(int(j)) {
			item[u] = T(v / f.scale)
		}
		f.columns = append(f.columns, j)
		f.lengths = append(f.lengths, T(rounding*lengths[p]/f.scale))
		f.places[j] = int32(place)
	}
	return f
}

// columnVectors returns what the scores are linear in: the basis, then any mean as one more unit, whose code is 1,
// with the columns' divisors undone.
func columnVectors(basis linalg.Matrix, mean, divisors []float64) linalg.Matrix {
	if mean == nil && divisors == nil {
		return basis
	}
	vectors := kernel.NewDense[float64](basis.Rows, basis.Cols+min(1, len(mean)))
	vectors.ColRange(0, basis.Cols).CopyFrom(basis)
	for j, value := range mean {
		vectors.Row(j)[basis.Cols] = value
	}
	for j, divisor := range divisors {
		floats.Scale(divisor, vectors.Row(j))
	}
	return vectors
}

func (f *factored[T]) score(_ context.Context, rows []*Row) error {
	w := f.workspaces.Get().(*workspace[T])
	defer f.workspaces.Put(w)
	w.units, w.factors, w.least = w.units[:0], w.factors[:0], w.least[:0]
	w.later = w.later[:0]
	if parts := (f.items.Rows + partItems - 1) / partItems; len(rows) > 1 {
		w.later = slices.Grow(w.later, parts)[:parts]
	}
	for _, q := range rows {
		f.begin(w, q)
	}
	units := kernel.Shape(w.units, len(rows), f.items.Cols)
	offer := func(i, place int, product T) {
		if q := rows[i]; q.open(f.columns[place]) {
			q.best.Offer(int(f.columns[place]), float64(product)*w.factors[i])
			w.least[i] = leastProduct[T](q, w.factors[i])
		}
	}
	if len(rows) == 1 {
		for place := 0; place < len(f.lengths) && f.lengths[place] >= w.least[0]; place++ {
			if product := kernel.Dot(w.units, f.items.Row(place)); product >= w.least[0] {
				offer(0, place, product)
			}
		}
		return nil
	}
	codes, products := units.Transposed(), kernel.NewDense[T](partItems, len(rows))
	for from := 0; from < f.items.Rows; from += partItems {
		additions := w.later[from/partItems]
		w.later[from/partItems] = additions[:0]
		if f.lengths[from] < slices.Min(w.least) { // only the direct term can still lift an item into a list
			for _, a := range additions {
				if a.product+f.lengths[a.place] >= w.least[a.row] {
					offer(int(a.row), int(a.place), a.product+kernel.Dot(units.Row(int(a.row)), f.items.Row(int(a.place))))
				}
			}
			continue
		}
		part := products.RowRange(0, min(partItems, f.items.Rows-from))
		kernel.Gemm(part, 1, f.items.RowRange(from, from+part.Rows), codes, 0)
		for _, a := range additions {
			part.Row(int(a.place) - from)[a.row] += a.product
		}
		least := w.least
		for p := range part.Rows {
			for i, product := range part.Row(p)[:len(least)] {
				if product >= least[i] {
					offer(i, from+p, product)
				}
			}
		}
	}
	return nil
}

// leastProduct is a little less than the product that would enter a row's list.
func leastProduct[T kernel.Float](q *Row, factor float64) T {
	if q.blank {
		return T(math.Inf(1))
	}
	least := q.best.Least / factor
	return T(least - 1e-6*math.Abs(least))
}

// begin encodes a row, and scores and closes the columns whose score is more than a product.
func (f *factored[T]) begin(w *workspace[T], q *Row) {
	divisor, rank := f.weighting.Row(q.Columns, q.Values), f.encoder.Cols
	w.code = append(w.code[:0], f.emptyCode...)
	for p, j := range q.Columns {
		kernel.Axpy(w.code[:rank], q.Values[p], f.encoder.Row(int(j)), w.code)
	}
	for u := 0; f.rectified && u < rank; u++ {
		w.code[u] = max(w.code[u], 0)
	}
	norm := floats.Norm(w.code, 2)
	if !(norm > 0) {
		norm, q.blank = 1, !slices.ContainsFunc(q.Columns, f.reaches)
	}
	for _, v := range w.code {
		w.units = append(w.units, T(v/norm))
	}
	factor := norm * divisor * f.scale
	if f.leaveOneOut && !q.blank {
		f.scoreApart(w, q, w.units[len(w.units)-len(w.code):], factor, divisor)
	}
	w.factors = append(w.factors, factor)
	w.least = append(w.least, leastProduct[T](q, factor))
}

// scoreApart takes the row's own columns, which the network was trained not to use for themselves, and
// those that the direct term reaches.
func (f *factored[T]) scoreApart(w *workspace[T], q *Row, unit []T, factor, divisor float64) {
	if w.direct == nil {
		w.direct = make([]float64, len(f.places))
	}
	// offer adds that much, in weighted units, to a column's product.
	offer := func(j int32, more float64) {
		place := f.places[j]
		if place < 0 || !q.open(j) {
			return
		}
		more *= divisor
		if f.divisors != nil {
			more *= f.divisors[j]
		}
		if len(w.later) > 0 { // which spares a product that would read the item on its own
			w.later[place/partItems] = append(w.later[place/partItems], addition[T]{int32(len(w.factors)), place, T(more / factor)})
			return
		}
		q.close(j)
		if more+factor*float64(f.lengths[place]) >= q.best.Least {
			q.best.Offer(int(j), more+factor*float64(kernel.Dot(unit, f.items.Row(int(place)))))
		}
	}
	for p := 0; f.direct != nil && p < len(q.Columns); p++ {
		f.direct.AddRow(w.direct, q.Values[p], int(q.Columns[p]))
	}
	for p, j := range q.Columns {
		if q.open(j) {
			offer(j, w.direct[j]-q.Values[p]*f.ownShare(j))
		}
		w.direct[j] = 0
	}
	for p := 0; f.direct != nil && p < len(q.Columns); p++ {
		reached, _ := f.direct.Row(int(q.Columns[p]))
		for _, j := range reached {
			if w.direct[j] != 0 {
				offer(j, w.direct[j])
				w.direct[j] = 0
			}
		}
	}
}

// ownShare is how much of a weighted cell comes back in its own output.
func (f *factored[T]) ownShare(j int32) (share float64) {
	if f.places[j] < 0 {
		return 0
	}
	item := f.items.Row(int(f.places[j]))
	for u, weight := range f.encoder.Row(int(j)) {
		share += weight * float64(item[u])
	}
	if f.divisors != nil {
		share /= f.divisors[j]
	}
	return share * f.scale
}

// reaches reports whether the direct term has a weight from a column.
func (f *factored[T]) reaches(j int32) bool {
	return f.direct != nil && f.direct.Start[j] < f.direct.Start[j+1]
}
