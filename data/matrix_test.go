package data_test

import (
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

func TestBuilderSumsEntriesInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng, rows, columns := Rand(t), rapid.IntRange(1, 40).Draw(t, "rows"), rapid.IntRange(1, 20).Draw(t, "columns")
		b := data.NewBuilder(rapid.SampledFrom([]int64{0, 8 << 10, 1 << 30}).Draw(t, "limit"))
		want, places := mat.NewDense(rows, columns, nil), make([]int32, rows)
		for i, place := range rng.Perm(rows) {
			places[i] = int32(place)
		}
		for range rapid.IntRange(0, 1500).Draw(t, "entries") {
			i, j, v := rng.IntN(rows), rng.IntN(columns), float64(rng.IntN(5)-2)
			b.Add(i, j, v)
			want.Set(int(places[i]), j, want.At(int(places[i]), j)+v)
		}
		b.Renumber(places, nil)
		m, err := b.Build(rows, columns)
		OK(t, err)
		defer m.Close()
		Same(t, "matrix", m, want, 0)
		Same(t, "transpose", Must(data.From(m.T())), want.T(), 0)
		if dense := Must(data.From(want)); Must(weigh.Summarize(m)).NonZeros != dense.NonZeros() {
			t.Fatalf("%d entries, want %d", m.NonZeros(), dense.NonZeros())
		}

		doubled := Must(Must(m.Map(func(i int, _ []int32, values []float64) {
			for p := range values {
				values[p] *= float64(i)
			}
		})).SelectRows([]int{rows - 1, 0}))
		for j := range columns {
			Near(t, "mapped cell", doubled.At(0, j), float64(rows-1)*want.At(rows-1, j), 0)
			Near(t, "zeroed cell", doubled.At(1, j), 0, 0)
		}
	})
}

func TestBadMatricesAreRefusedByName(t *testing.T) {
	_, err := data.From(Rows([]float64{1, math.Inf(-1)}).T())
	Fails(t, err, "row 2, column 1", "Inf")
	_, err = data.From(&mat.Dense{})
	Fails(t, err, "no rows")
	_, err = data.New(data.Block{Rows: 1, Columns: 2, Start: []int{0, 1}, Index: []int32{2}, Values: []float64{1}})
	Fails(t, err, "below 2")
	b := data.NewBuilder(0)
	b.Add(3, 0, 1)
	_, err = b.Build(2, 2)
	Fails(t, err, "outside a 2 x 2")
}

func TestAStreamedMatrixLeavesNoFile(t *testing.T) {
	folder := t.TempDir()
	for _, variable := range []string{"TMPDIR", "TMP"} {
		t.Setenv(variable, folder)
	}
	Stored(Random(Seeded(1), 30, 30, 0.3), 1<<20).Close()
	if left := Must(os.ReadDir(folder)); len(left) > 0 {
		t.Fatalf("left %v", left)
	}
}

func TestWeightings(t *testing.T) {
	counts := Rows([]float64{3, 0, 1}, []float64{2, 0, 0}, []float64{3, 2, 0})
	ln, share := math.Log, math.Pow(8, 0.75)+math.Pow(2, 0.75)+1
	for weighting, want := range map[data.Weighting]*mat.Dense{
		data.Raw:    counts,
		data.Binary: Rows([]float64{1, 0, 1}, []float64{1, 0, 0}, []float64{1, 1, 0}),
		data.Log:    Rows([]float64{ln(4), 0, ln(2)}, []float64{ln(3), 0, 0}, []float64{ln(4), ln(3), 0}),
		// From scikit-learn's TfidfTransformer.
		data.TFIDF: Rows([]float64{0.87087416, 0, 0.49150604}, []float64{1, 0, 0}, []float64{0.66312327, 0.7485102, 0}),
		data.PPMI: Rows([]float64{ln(0.75 * share / math.Pow(8, 0.75)), 0, ln(share / 4)},
			[]float64{ln(share / math.Pow(8, 0.75)), 0, 0}, []float64{0, ln(0.4 * share / math.Pow(2, 0.75)), 0}),
	} {
		for _, m := range []*data.Matrix{Must(data.From(counts)), Stored(counts, 0), Stored(counts, 1<<20)} {
			prepared := Must(data.Preparation{Weighting: weighting, Center: true}.Prepare(m))
			transform, weighted := prepared.Transform, prepared.Weighted
			Same(t, string(weighting), weighted, want, 1e-8)
			Near(t, "mean", transform.Mean[0], mat.Sum(want.ColView(0))/3, 1e-8)
			// A new row gets the training rows' column weights, not its own.
			Same(t, "one row", Must(transform.Prepare(Must(m.SelectRows([]int{2})), nil)).Weighted, want.Slice(2, 3, 0, 3), 1e-8)
			m.Close()
		}
	}
	_, err := data.Preparation{Weighting: data.Log}.Prepare(Stored(Rows([]float64{1, -2}), 0))
	Fails(t, err, "row 1, column 2", "Settings.Weighting=raw")
}
