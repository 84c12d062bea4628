package train_test

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train"
)

// labelled keeps the first rows of x and the given columns, named by their numbers.
func labelled(x mat.Matrix, rows int, columns []int) *data.Matrix {
	labels := make([]string, len(columns))
	for j, column := range columns {
		labels[j] = strconv.Itoa(column)
	}
	return Must(Stored(Cells(rows, len(columns), func(i, j int) float64 { return x.At(i, columns[j]) }), 0).WithLabels(nil, labels))
}

func TestAWarmStartMatchesColumnsByLabelAndSavesEpochs(t *testing.T) {
	all := Counts(Seeded(1), 1000, 400, 25)
	before, after := labelled(all, 980, indices.Range(8, 400)), labelled(all, 1000, Seeded(2).Perm(400))
	for name, s := range map[string]train.Settings{
		"newton": {Epochs: 1}, "adam": {Optimizer: train.Adam, Epochs: 1}, "own": {Network: tanhNetwork, Epochs: 1},
	} {
		trained := s
		trained.Epochs = 40
		cold := Must(train.Fit(t.Context(), after, 10, &s)).Training.Error
		best := Must(train.Fit(t.Context(), after, 10, &trained)).Training.Error
		s.Init = Must(train.Fit(t.Context(), before, 10, &trained))
		if warm := Must(train.Fit(t.Context(), after, 10, &s)).Training.Error; warm-best > (cold-best)/2 {
			t.Errorf("%s: after one epoch the error is %g warm and %g cold, and at the end %g", name, warm, cold, best)
		}
	}
	for _, rank := range []int{4, 10, 15} {
		network, result := judge(t, after, 10, &train.Settings{Init: Must(train.Fit(t.Context(), before, rank, nil))})
		requireEquivalent(t, network, result)
	}
	_, err := train.Fit(t.Context(), labelled(all, 100, indices.Range(0, 8)), 2, &train.Settings{Init: Must(train.Fit(t.Context(), before, 2, nil))})
	if !errors.Is(err, data.ErrMismatch) {
		t.Errorf("no column in common gave %v", err)
	}
}

// The new rows share no column with the old, so the start is a stationary point that is no longer the best.
func TestAWarmStartLeavesAStationaryPoint(t *testing.T) {
	for seed := range uint64(6) {
		old := WithSpectrum(Seeded(seed), 600, 300, slices.Concat([]float64{9, 8, 7, 6}, floats.Span(make([]float64, 250), 5.5, 2)))
		height := 6 * (1 + 0.3/math.Pow(2, float64(seed)))
		x := Cells(601, 301, func(i, j int) float64 {
			if i < 600 && j < 300 {
				return old.At(i, j)
			}
			return height * Indicator(i == 600 && j == 300)
		})
		init := Must(train.Fit(t.Context(), old, 4, &train.Settings{Method: train.SVD}))
		for _, extra := range []int{0, train.NoExtraUnits} {
			network, result := judge(t, x, 4, &train.Settings{Init: init, Tolerance: 1e-6, ExtraUnits: extra})
			if network.Training.Converged && result.ExcessError > 1e-5 || !network.Training.Converged && extra == 0 {
				t.Errorf("seed %d, extra %d: %s after %d epochs at an excess of %g", seed, extra, network.Training.Stop, network.Training.EpochsRun, result.ExcessError)
			}
		}
	}
}

func TestDescentLearnsAColumnThatOnlyNewRowsHave(t *testing.T) {
	init := Must(train.Fit(t.Context(), Rows([]float64{2, 0}, []float64{0, 1}), 1, nil))
	x := Rows([]float64{2, 0, 0}, []float64{0, 1, 0}, []float64{0, 0, 9})
	Near(t, "error", Must(train.Fit(t.Context(), x, 1, &train.Settings{Optimizer: train.Adam, Init: init})).Training.Error, 5, 0.05)
}

func TestWeightsThatCannotBeMatchedAreRefused(t *testing.T) {
	doubled := &graph.Network{Decode: tanhNetwork.Decode, Encode: func(g *graph.Graph) *gorgonia.Node {
		return g.Mul(Must(gorgonia.Concat(1, g.Batch(), g.Batch())), g.Weights("w", 2*g.Columns(), g.Rank()))
	}}
	x, s := Random(Seeded(1), 20, 3, 1), &train.Settings{Network: doubled, Epochs: 1}
	s.Init = Must(train.Fit(t.Context(), labelled(x, 20, []int{0, 1, 2}), 2, s))
	Must(train.Fit(t.Context(), labelled(x, 20, []int{0, 1, 2}), 2, s))
	_, err := train.Fit(t.Context(), labelled(x, 20, []int{2, 1, 0}), 2, s)
	Fails(t, err, `"w" follow the columns`)
}

func TestAMatrixPreparedByOtherRowsIsNotTakenForRaw(t *testing.T) {
	x := Counts(Seeded(1), 30, 10, 3)
	network := Must(train.Fit(t.Context(), Must(data.Preparation{Weighting: data.TFIDF}.Prepare(x)), 2, nil))
	_, err := train.Fit(t.Context(), Must(network.Prepare(x)), 2, nil)
	Fails(t, err, "other rows")
}

// grownBlocks returns diagonal blocks of counts, half of them strong, and the same with further rows that make
// that many of the weak ones stronger still. No row joins two blocks, so the old axes stay singular vectors.
func grownBlocks(seed uint64, added int) (old, grown *mat.Dense) {
	const strong, height, width = 20, 12, 6
	rng, blocks := Seeded(seed), strong+max(strong, added)
	rates := slices.Concat(floats.Span(make([]float64, strong), 9, 6), slices.Repeat([]float64{1}, blocks-strong), floats.Span(make([]float64, added), 8, 25))
	grown = Cells(len(rates)*height, blocks*width, func(i, j int) float64 {
		block := i / height
		if block >= blocks {
			block += strong - blocks
		}
		if block != j/width {
			return 0
		}
		return distuv.Poisson{Lambda: rates[i/height], Src: rng}.Rand()
	})
	return mat.DenseCopyOf(grown.Slice(0, blocks*height, 0, blocks*width)), grown
}

func checkWarmStart(t *testing.T, seed uint64, added int) {
	t.Helper()
	old, grown := grownBlocks(seed, added)
	init, cold := Must(train.Fit(t.Context(), old, 20, nil)), Must(train.Fit(t.Context(), grown, 20, nil))
	for _, tolerance := range []float64{1e-10, 1e-6} {
		warm := Must(train.Fit(t.Context(), grown, 20, &train.Settings{Init: init, Tolerance: tolerance, Seed: seed})).Training
		if excess := warm.Error/cold.Training.Error - 1; !warm.Converged || excess > 10*tolerance {
			t.Errorf("seed %d, %d new directions, tolerance %g: %s at an excess of %g", seed, added, tolerance, warm.Stop, excess)
		}
	}
}

func TestAWarmStartFindsMoreNewDirectionsThanItHasExtraUnits(t *testing.T) {
	for seed := range uint64(8) {
		checkWarmStart(t, seed, 16)
	}
	old, grown := grownBlocks(1, 16)
	s := train.Settings{Init: Must(train.Fit(t.Context(), old, 20, nil)), Tolerance: 1e-6}
	Near(t, "error of three processes", fitTogether(t, grown, 0, []int{1, 300}, 20, s).Training.Error/Must(train.Fit(t.Context(), grown, 20, nil)).Training.Error, 1, 1e-5)
}

func TestAWarmStartOnAFewNewRowsSavesEpochs(t *testing.T) {
	all := Counts(Seeded(1), 3000, 1500, 40)
	s := train.Settings{Tolerance: 1e-6, Weighting: data.TFIDF}
	cold := Must(train.Fit(t.Context(), all, 20, &s)).Training
	s.Init = Must(train.Fit(t.Context(), Must(all.SelectRows(indices.Range(0, 2940))), 20, &s))
	if warm := Must(train.Fit(t.Context(), all, 20, &s)).Training; !warm.Converged || warm.EpochsRun >= cold.EpochsRun {
		t.Errorf("%s after %d epochs, where a cold start takes %d", warm.Stop, warm.EpochsRun, cold.EpochsRun)
	}
}
