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

	"github.com/lowrank-go/lowrank/internal/holdout"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

type row = []float64

func TestDeriveAgreesWithTheDenseReconstruction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := Counts(Rand(t), 25, 20, 6)
		s := &train.Settings{Method: train.SVD, Center: rapid.Bool().Draw(t, "center")}
		network := Must(train.Fit(context.Background(), m, 3, s))
		options := DeriveOptions{Top: rapid.IntRange(-1, 30).Draw(t, "top"), MinScore: 0.05, Row: rapid.SampledFrom([]string{"", "7"}).Draw(t, "row")}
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
		if options.Top >= 0 {
			want = want[:min(len(want), cmp.Or(options.Top, 20))]
		}
		Near(t, "number of cells", float64(len(cells)), float64(len(want)), 0)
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
	network := Must(model.New(model.Recipe{}, 30, 1, map[string]*mat.Dense{"encoder": mat.DenseCopyOf(weights.T())}))
	network.SingularValues = row{1}
	r := Must(measureRecall(t.Context(), Stored(visible, 0), Stored(hidden, 0), network))
	ideal := 1 + 1/math.Log2(3) + 0.5
	Same(t, "measures", Vector(r.Recall, r.NDCG, r.PopularityRecall, r.PopularityNDCG), Vector(2.0/3, 1.5/ideal, 1, (1+1/math.Log2(3)+1/math.Log2(5))/ideal), 1e-12)
}

func TestHiddenAndVisibleEntriesMakeUpTheMatrix(t *testing.T) {
	m := Counts(Seeded(1), 300, 200, 40)
	visible, hidden, err := holdout.Entries(m, 0.2, 1)
	OK(t, err)
	var sum mat.Dense
	sum.Add(visible, hidden)
	Same(t, "sum", &sum, m, 0)
	Near(t, "hidden share", float64(hidden.NonZeros())/float64(m.NonZeros()), 0.2, 0.015)
}
