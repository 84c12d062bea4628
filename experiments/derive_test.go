package experiments

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/jieba"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

type row = []float64

func TestDeriveAgreesWithTheDenseReconstruction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := Counts(Rand(t), 25, 20, 6)
		s := &train.Settings{Method: train.SVD, Preparation: data.Preparation{Center: rapid.Bool().Draw(t, "center")}}
		network := Must(train.Fit(context.Background(), m, 3, s))
		options := DeriveOptions{rapid.IntRange(0, 30).Draw(t, "top"), 0.05, rapid.SampledFrom([]string{"", "7"}).Draw(t, "row")}
		dense := Must(network.Reconstruct(context.Background(), m))
		var want []float64
		for i := range 25 {
			for j, score := range dense.RawRowView(i) {
				if m.At(i, j) == 0 && score >= options.MinScore && (options.Row == "" || i == 6) {
					want = append(want, -score)
				}
			}
		}
		slices.Sort(want)
		cells := Must(Derive(context.Background(), m, network, &options))
		Near(t, "number of cells", float64(len(cells)), float64(min(len(want), cmp.Or(options.Top, len(want)))), 0)
		for k, cell := range cells {
			Near(t, "score", cell.Score, -want[k], 1e-12)
			Near(t, "cell", dense.At(Must(strconv.Atoi(cell.Row))-1, Must(strconv.Atoi(cell.Column))-1), cell.Score, 1e-12)
		}
	})
}

func TestRecallByHand(t *testing.T) {
	// Every row ranks the columns in order. Row 1 has hidden entries in its 1st, 3rd and 29th free places.
	weights, visible, hidden := mat.NewDense(1, 30, nil), mat.NewDense(2, 30, nil), mat.NewDense(2, 30, nil)
	weights.Apply(func(_, j int, _ float64) float64 { return float64(30 - j) }, weights)
	visible.Set(0, 0, 1)
	visible.Set(1, 29, 1)
	for _, j := range []int{1, 3, 29} {
		hidden.Set(0, j, 1)
	}
	network := &model.Autoencoder{Encoder: mat.DenseCopyOf(weights.T()), Decoder: weights, SingularValues: row{1}, Activation: model.Linear}
	r := Must(MeasureRecall(t.Context(), Stored(visible, 0), Stored(hidden, 0), network))
	ideal := 1 + 1/math.Log2(3) + 0.5
	Same(t, "measures", Vector(r.Recall, r.NDCG, r.PopularityRecall, r.PopularityNDCG), Vector(2.0/3, 1.5/ideal, 1, (1+1/math.Log2(3)+1/math.Log2(5))/ideal), 1e-12)
}

func TestHiddenAndVisibleEntriesMakeUpTheMatrix(t *testing.T) {
	m := Counts(Seeded(1), 300, 200, 40)
	visible, hidden, err := HideEntries(m, 0.2, 1)
	OK(t, err)
	var sum mat.Dense
	sum.Add(visible, hidden)
	Same(t, "sum", &sum, m, 0)
	Near(t, "hidden share", float64(hidden.NonZeros())/float64(m.NonZeros()), 0.2, 0.015)
}

func TestDerivedWordsAreOftenReal(t *testing.T) {
	m, info, err := jieba.Read(nil)
	OK(t, err)
	network := Must(train.Fit(t.Context(), m, 8, &train.Settings{Preparation: data.Preparation{Weighting: data.Binary}}))
	slices.Sort(info.RareWords)
	shares := Must(MeasureRealWords(t.Context(), m, network, func(c Cell) bool {
		_, found := slices.BinarySearch(info.RareWords, c.Row+c.Column)
		return found
	}))
	Same(t, "shares, as SciPy gives them", Vector(shares.Top1000, shares.PopularityTop1000), Vector(0.51, 0.30), 0.01)
}

func TestRecallMatchesColumnsAndRowsByLabel(t *testing.T) {
	labels := func(n int) (names []string) {
		for i := range n {
			names = append(names, strconv.Itoa(i))
		}
		return names
	}
	visible, hidden, err := HideEntries(Must(Counts(Seeded(1), 80, 60, 20).WithLabels(labels(80), labels(60))), 0.2, 1)
	OK(t, err)
	network := Must(train.Fit(t.Context(), visible, 4, nil))
	want := Must(MeasureRecall(t.Context(), visible, hidden, network))
	// The columns are reversed, after a new one.
	turned := func(m *data.Matrix) *data.Matrix {
		names := append(labels(60), "new")
		slices.Reverse(names)
		x := Cells(80, 61, func(i, j int) float64 { return m.At(i, min(59, 60-j)) })
		return Must(Stored(x, 0).WithLabels(labels(80), names))
	}
	shuffled := Must(turned(hidden).SelectRows(Seeded(1).Perm(80)))
	if got := Must(MeasureRecall(t.Context(), turned(visible), shuffled, network)); got != want || want.Recall < 0.2 {
		t.Fatalf("got %v, want %v", got, want)
	}
}
