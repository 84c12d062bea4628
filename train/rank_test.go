package train_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func planted(seed uint64, rows, columns, rank int) *mat.Dense {
	rng := Seeded(seed)
	x := Random(rng, rows, columns, 1)
	if rank > 0 {
		var signal mat.Dense
		signal.Mul(Random(rng, rows, rank, 1), Random(rng, rank, columns, 1))
		x.Add(x, &signal)
	}
	x.Apply(func(_, j int, v float64) float64 { return v + float64(j%5) }, x)
	return x
}

func TestThePlantedRankIsChosen(t *testing.T) {
	for _, rank := range []int{0, 1, 7, 9, 40} {
		for _, s := range []train.Settings{{Center: true}, {Center: true, Method: train.SVD}, {Bias: true}} {
			network := Must(train.Fit(t.Context(), planted(uint64(rank), 400, 150, rank), train.AutoRank, &s))
			choice := network.Training.RankChoice
			if network.Rank() != max(1, rank) || choice.Predicts != (rank > 0) || strings.Contains(choice.Reason(), "No rank") == choice.Predicts {
				t.Errorf("for rank %d: %d. %s", rank, network.Rank(), choice.Reason())
			}
		}
	}
}

func TestTheRankIsChosenAlikeFromDiskAndAmongProcesses(t *testing.T) {
	x := mat.DenseCopyOf(Counts(Seeded(1), 600, 120, 60))
	for _, weighting := range []data.Weighting{data.Binary, data.Log, data.TFIDF, data.PPMI} {
		s := train.Settings{Weighting: weighting, Center: true}
		want := Must(train.ChooseRank(t.Context(), Stored(x, 0), &s))
		streamed := Stored(x, 100<<20)
		Same(t, "streamed errors", Vector(Must(train.ChooseRank(t.Context(), streamed, &s)).Errors[:6]...), Vector(want.Errors[:6]...), 1e-2)
		streamed.Close()
		Near(t, "rank of four processes", float64(fitTogether(t, x, 0, []int{1, 1, 200}, train.AutoRank, s).Rank()), float64(want.Rank), 2)
	}
}

func TestChoosingTheRankMakesNoSparseMatrixDense(t *testing.T) {
	const side = 60000 // a dense copy would take 29 GB
	b, rng := data.NewBuilder(0), Seeded(1)
	for i := range 300 {
		for j := range 30 {
			b.Add(i*199, (i%2*30+j)*997, 1+rng.Float64()/9)
		}
	}
	Near(t, "rank", float64(Must(train.ChooseRank(t.Context(), Must(b.Build(side, side)), &train.Settings{Center: true})).Rank), 2, 0)
}

func TestOnlyTheLinearNetworkHasItsRankChosen(t *testing.T) {
	_, err := train.Fit(t.Context(), planted(1, 30, 9, 2), train.AutoRank, &train.Settings{Activation: model.ReLU})
	Fails(t, err, "only for the plain linear network")
	_, err = train.Fit(t.Context(), planted(1, 4, 9, 2), train.AutoRank, nil)
	Fails(t, err, "at least 5 rows")
}

func TestNoiseThatIsNotACellsOwnDoesNotMoveTheRank(t *testing.T) {
	for _, name := range []string{"smooth-spectra", "replicates", "one-gross-cell"} {
		var notices string
		s := train.Settings{Center: true, Scale: name[0] == 'o', OnNotice: func(text string) { notices += text }}
		choice := Must(train.ChooseRank(t.Context(), table(t, name), &s))
		if choice.Rank != 3 || choice.SharedNoise != (name[0] == 's') || strings.Contains(notices, "row s8, column gauge3") != s.Scale {
			t.Errorf("%s: %s %s", name, choice.Reason(), notices)
		}
	}
}

func TestSignalIsNotTakenForSuchNoise(t *testing.T) {
	centres, rng := Random(Seeded(1), 6, 40, 1), Seeded(2)
	var equal mat.Dense
	equal.Add(WithSpectrum(rng, 400, 30, slices.Repeat([]float64{300}, 22)), Random(rng, 400, 30, 1))
	for name, c := range map[string]struct {
		x    mat.Matrix
		rank float64
	}{
		"tight clusters":        {Cells(120, 40, func(i, j int) float64 { return centres.At(i%6, j) + 0.01*rng.NormFloat64() }), 5},
		"many equal components": {&equal, 22},
		"smooth, with a weak one": {Cells(200, 80, func(i, j int) float64 {
			return 30*math.Sin(float64(i))*math.Sin(float64(j)/20) + 2*math.Cos(float64(3*i))*math.Cos(float64(j)/5) + rng.NormFloat64()
		}), 2},
	} {
		Near(t, name, float64(Must(train.ChooseRank(t.Context(), c.x, &train.Settings{Center: true})).Rank), c.rank, 0)
	}
}

func TestGrossCellsInMostRowsAndTheRankThatKeepsMost(t *testing.T) {
	x := planted(1, 200, 60, 4)
	for i := range 120 {
		x.Set(i, i%60, 1e4)
	}
	Near(t, "rank", float64(Must(train.ChooseRank(t.Context(), x, &train.Settings{Center: true})).Rank), 4, 0)
	choice := Must(train.ChooseRank(t.Context(), wine(t), &train.Settings{Center: true, Scale: true}))
	if !strings.Contains(choice.Reason(), "takes rank 8") { // as scikit-learn's PCA(0.9)
		t.Error(choice.Reason())
	}
}
