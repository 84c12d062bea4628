package recommend

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func TestListsAgreeWithTheDenseReconstruction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ctx, columns, n := context.Background(), rapid.SampledFrom([]int{12, 210}).Draw(t, "columns"), rapid.SampledFrom([]int{1, 5, 1000}).Draw(t, "top")
		x := Counts(Rand(t), 8, columns, 6)
		s := rapid.SampledFrom([]train.Settings{
			{Epochs: 3}, {Epochs: 3, Weighting: data.TFIDF, Center: true, RowPower: 0.5, ColumnPower: 0.3},
			{Loss: train.Denoising, Weighting: data.Log, RowPower: 0.5, ColumnPower: 0.25},
			{Loss: train.Denoising, Weighting: data.Log, RowPower: 0.5, ColumnPower: 0.25, Penalty: new(1.0), Neighbors: 3},
			{Epochs: 1, Loss: train.Multinomial}, {Epochs: 1, Optimizer: train.Adam, Layers: []int{4}, Bias: true},
		}).Draw(t, "settings")
		network, options := Must(train.Fit(ctx, x, 3, &s)), &Options{KeepSeen: rapid.Bool().Draw(t, "keep"), Exclude: []string{"2", "none"}}
		if rapid.Bool().Draw(t, "only") {
			options.Only = label.All(nil, 9)
		}
		r, want := Must(New(network, options)), Must(network.Reconstruct(ctx, x))
		OK(t, r.Each(ctx, Requests{Matrix: x}, n, func(i int, top []Item) error {
			values, scores := map[string]float64{"unknown": 3}, []float64{}
			for j := range columns {
				if values[label.At(nil, j)] = x.At(i, j); s.Loss == train.Denoising {
					want.Set(i, j, want.At(i, j)-math.Log1p(x.At(i, j))*mat.Dot(network.Encoder.RowView(j), network.Decoder.ColView(j)))
				}
				if j != 1 && (options.KeepSeen || x.At(i, j) == 0) && (options.Only == nil || j < 9) {
					scores = append(scores, want.At(i, j))
				}
			}
			rounding := 1e-5 * mat.Norm(want, 2)
			slices.Sort(scores)
			slices.Reverse(scores)
			for _, got := range [][]Item{top, r.TopOf(values, n)} {
				Near(t, "length", float64(len(got)), float64(min(n, len(scores))), 0)
				for place, item := range got {
					Near(t, "the score in its place", item.Score, scores[place], rounding)
					Near(t, "the score of its column", item.Score, want.At(i, Must(strconv.Atoi(item.Label))-1), rounding)
				}
			}
			return nil
		}))
	})
}

func named(x *mat.Dense, rows, columns string) *data.Matrix {
	return Must(Stored(x, 0).WithLabels(strings.Split(rows, ""), strings.Split(columns, "")))
}

func measure(t *testing.T, r *Recommender, rows Requests, test *data.Matrix, at []int) []Score {
	e := Must(newExam(rows, test, false))
	return Must(r.sit(t.Context(), e, e.questions, at))
}

// chosenScore returns Choose's settings, the score of their trial, and the best merit of any.
func chosenScore(t *testing.T, x *data.Matrix, given Settings, at int) (chosen Settings, score Score, best float64) {
	name := func(s Settings) string { return fmt.Sprint(s.Rank, string(Must(json.Marshal(s.Settings)))) }
	scores := map[string]Score{}
	chosen = Must(Choose(t.Context(), x, given, at, func(s Settings, score Score) {
		if given.RowPower != 0 {
			Near(t, "the given power", s.RowPower, given.RowPower, 0)
		}
		scores[name(s)], best = score, max(best, score.merit())
	}))
	return chosen, scores[name(chosen)], best
}

func TestRecallAndNDCGByHand(t *testing.T) {
	x := named(Rows([]float64{1, 0, 0, 0}, []float64{1, 1, 0, 0}, []float64{1, 1, 1, 0}), "pqr", "abcd")
	// p is offered b and c, and wants c, d and the unknown z. The unknown s is offered a and b, and wants a.
	test := named(Rows([]float64{0, 0, 0, 1}, []float64{1, 1, 1, 0}, []float64{0, 0, 0, 0}), "spq", "zdca")
	scores := measure(t, Must(popularIn(x, nil)), Requests{Matrix: x}, test, []int{1, 2})
	second := 1 / math.Log2(3)
	Same(t, "scores", Vector(scores[0].Recall, scores[0].NDCG, scores[1].Recall, scores[1].NDCG), Vector(0.5, 0.5, (1+1.0/3)/2, (1+second/(1+second))/2), 1e-12)
}

// tastes has rows that choose mostly within one of eight groups of columns, and popular columns in each.
func tastes(seed uint64, rows, columns int) *data.Matrix {
	rng, b := Seeded(seed), data.NewBuilder(0)
	for i := range rows {
		for range 5 + rng.IntN(25) {
			j := int(float64(columns) * math.Pow(rng.Float64(), 2))
			if rng.Float64() < 0.8 {
				j = j&^7 + i%8
			}
			b.Add(i, j, 1)
		}
	}
	return Must(b.Build(rows, columns))
}

func TestChoosingKeepsWhatIsGivenAndBeatsPopularity(t *testing.T) {
	x, test, err := holdout.Entries(tastes(1, 400, 200), 0.2, 7)
	OK(t, err)
	given := Settings{Settings: train.Settings{RowPower: 0.1, Weighting: data.Binary}, Zero: []string{"Neighbors"}}
	choice, score, best := chosenScore(t, x, given, 10)
	Near(t, "the chosen trial", score.merit(), best, 2*toll*best)
	own := measure(t, Must(New(Must(choice.Fit(t.Context(), x)), nil)), Requests{Matrix: x}, test, []int{10})[0]
	popular := measure(t, Must(popularIn(x, nil)), Requests{Matrix: x}, test, []int{10})[0]
	if own.NDCG < 1.5*popular.NDCG || choice.Rank < 8 || choice.Rank > 16 {
		t.Errorf("rank %d has an NDCG of %g, and popularity %g", choice.Rank, own.NDCG, popular.NDCG)
	}
}

// The items come in fifty sets of three, which two units cannot tell apart.
func TestChoosingTakesNeighborsUnlessTheyAreToStayZero(t *testing.T) {
	x := Stored(Cells(900, 150, func(i, j int) float64 { return Indicator(j/3 == i%50 || j/3 == i/18) }), 0)
	given := Settings{Rank: 2, Settings: train.Settings{Weighting: data.Binary, Dropout: new(0.5)}}
	given.Zero = []string{"RowPower", "ColumnPower", "Neighbors"}
	without, low, _ := chosenScore(t, x, given, 3)
	given.Zero = given.Zero[:2]
	with, high, _ := chosenScore(t, x, given, 3)
	if without.Neighbors != 0 || with.Neighbors <= 0 || high.Recall < 0.8 || low.Recall > 0.2 {
		t.Errorf("got %+v, and without neighbours %+v", with, without)
	}
}

func TestChoosingReturnsTheErrorOfItsFirstTrial(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Choose(ctx, tastes(2, 400, 200), Settings{}, 10, nil); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func TestConcurrentRequestsGetTheirOwnAnswers(t *testing.T) {
	x := tastes(1, 200, 400)
	r := Must(New(Must(Settings{}.Fit(t.Context(), x)), nil))
	if got := r.Top([]string{"unknown"}, 3); !slices.Equal(got, Must(popularIn(x, nil)).Top(nil, 3)) || got[0].Score != slices.Max(Must(weigh.ColumnEntries(x)))/float64(x.NonZeros()) {
		t.Errorf("a row with no known entry got %v", got)
	}
	var group sync.WaitGroup
	for user := range 8 {
		seen := []string{label.At(nil, user), label.At(nil, user+8), label.At(nil, user)}
		want := r.Top(seen[:2], 10)
		group.Go(func() {
			for range 200 {
				if got := r.Top(seen, 10); !slices.Equal(got, want) {
					t.Errorf("user %d got %v, and alone %v", user, got, want)
					return
				}
			}
		})
	}
	group.Wait()
}

// BenchmarkTop gives the time and memory of a request at the size of Gowalla, and how many times as long Derive takes.
// LOWRANK_MODEL names a saved model to use instead of a made-up one.
func BenchmarkTop(b *testing.B) {
	network, err := model.Load(os.Getenv("LOWRANK_MODEL"))
	if err != nil {
		network = Must(Settings{Rank: 256, Settings: train.Settings{Neighbors: 200, Epochs: 1}}.Fit(b.Context(), tastes(1, 30000, 40984)))
	}
	r, rng := Must(New(network, nil)), Seeded(1)
	users := make([][]string, 100)
	for i := range users {
		users[i] = []string{r.labels[rng.IntN(len(r.labels))]}
		for _, item := range r.Top(users[i], 26) {
			users[i] = append(users[i], item.Label)
		}
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		r.Top(users[i%len(users)], 20)
	}
	row, start := Stored(Cells(1, len(r.labels), func(_, j int) float64 { return Indicator(slices.Contains(users[0], r.labels[j])) }), 0), time.Now()
	Must(experiments.Derive(b.Context(), row, network, &experiments.DeriveOptions{Top: 20}))
	b.ReportMetric(float64(time.Since(start))*float64(b.N)/float64(b.Elapsed()), "x-derive")
}

func TestTheSVDsRankIsNeverSoHighThatItCopiesTheRows(t *testing.T) {
	rng := Seeded(3)
	x := Stored(Cells(200, 40, func(_, j int) float64 { return Indicator(rng.Float64() < 0.8/float64(1+j/2)) }), 0)
	given := Settings{Zero: []string{"RowPower", "ColumnPower"}, Settings: train.Settings{Method: train.SVD}}
	highest := 0
	choice := Must(Choose(t.Context(), x, given, 5, func(s Settings, _ Score) { highest = max(highest, s.Rank) }))
	if choice.Rank != 1 || highest > 20 { // the rows share nothing but popularity
		t.Errorf("rank %d was chosen, and %d tried", choice.Rank, highest)
	}
}

func TestTheScoresOfKnownAndNewRowsPoolToThoseOfAll(t *testing.T) {
	x, test, err := holdout.Entries(tastes(1, 100, 40), 0.2, 7)
	OK(t, err)
	rows, at := Requests{Matrix: Must(x.SelectRows(indices.Range(0, 70)))}, []int{3, 10}
	network := Must(Settings{Rank: 4}.Fit(t.Context(), rows.Matrix))
	scores := Must(Workflow{Given: Settings{Rank: 4}, Test: test, At: at}.Score(t.Context(), network, rows))
	if scores.New == nil || scores.Rows != scores.Known.Rows+scores.New.Rows {
		t.Fatalf("%+v", scores)
	}
	for k, want := range measure(t, Must(New(network, nil)), rows, test, at) {
		Near(t, "recall", scores.Autoencoder[k].Recall, want.Recall, 1e-12)
		Near(t, "NDCG", scores.Autoencoder[k].NDCG, want.NDCG, 1e-12)
	}
}
