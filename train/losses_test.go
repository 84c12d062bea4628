package train_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func TestDenoisingAtFullRankIsEASE(t *testing.T) {
	const columns, penalty = 25, 2
	x := mat.DenseCopyOf(Counts(Seeded(1), 80, columns, 5))
	var gram, inverse, got mat.Dense
	gram.Mul(x.T(), x)
	shift := penalty * mat.Trace(&gram) / columns
	gram.Apply(func(i, j int, v float64) float64 { return v + shift*Indicator(i == j) }, &gram)
	OK(t, inverse.Inverse(&gram))
	network := Must(train.Fit(t.Context(), x, columns, &train.Settings{Loss: train.Denoising, Dropout: new(0.0), Penalty: new(float64(penalty))}))
	got.Mul(network.Encoder, network.Decoder)
	got.Apply(func(i, j int, v float64) float64 { return v * Indicator(i != j) }, &got)
	Same(t, "weights", &got, Cells(columns, columns, func(i, j int) float64 { return -inverse.At(i, j) / inverse.At(j, j) * Indicator(i != j) }), 1e-8)
}

func TestThePowersAreUndone(t *testing.T) {
	x := Counts(Seeded(1), 12, 6, 3)
	for _, center := range []bool{false, true} {
		network := Must(train.Fit(t.Context(), x, 6, &train.Settings{RowPower: 0.5, ColumnPower: -0.25, Center: center}))
		Same(t, "reconstruction at full rank", Must(network.Reconstruct(t.Context(), x)), x, 1e-7)
	}
	weighted := Must(data.Preparation{Weighting: data.Binary, RowPower: 1, ColumnPower: 2}.Prepare(Rows([]float64{5, 7}, []float64{3, 0}))).Weighted
	Same(t, "weighted", weighted, Rows([]float64{1.0 / 8, 1.0 / 2}, []float64{1.0 / 4, 0}), 1e-15)
}

// withHoles returns a planted table, and the same with noise and with that share of its cells unknown.
func withHoles(seed uint64, rows, columns, rank int, noise, share float64) (truth, seen *mat.Dense) {
	rng, truth := Seeded(seed), &mat.Dense{}
	normal := func(int, int) float64 { return rng.NormFloat64() }
	truth.Mul(Cells(rows, rank, normal), Cells(rank, columns, normal))
	return truth, Cells(rows, columns, func(i, j int) float64 {
		if rng.Float64() < share {
			return math.NaN()
		}
		return truth.At(i, j) + noise*rng.NormFloat64()
	})
}

func TestHolesAreFilledToWithinTheNoise(t *testing.T) {
	for seed, c := range []struct {
		rows, columns, rank int
		noise, share, units float64 // column j is in units of that to the power j%4
	}{{300, 40, 16, 0.1, 0.4, 1}, {300, 40, 4, 0.1, 0.4, 1}, {200, 30, 30, 0.01, 0.4, 1}, {300, 40, 16, 0.2, 0.4, 30}, {700, 500, 16, 0.5, 0.92, 1}, {200, 40, 16, 0, 0.4, 1}} {
		truth, seen := withHoles(uint64(seed), c.rows, c.columns, 4, c.noise, c.share)
		unit := func(j int) float64 { return math.Pow(c.units, float64(j%4)) }
		seen.Apply(func(_, j int, v float64) float64 { return unit(j) * (v + 70) }, seen) // clear of the floor at zero
		filled := Must(Must(train.Fit(t.Context(), seen, c.rank, &train.Settings{Loss: train.Observed})).Reconstruct(t.Context(), seen))
		var squares, holes float64
		seen.Apply(func(i, j int, v float64) float64 {
			if math.IsNaN(v) {
				squares, holes = squares+math.Pow(filled.At(i, j)/unit(j)-70-truth.At(i, j), 2), holes+1
			}
			return v
		}, seen)
		if miss := math.Sqrt(squares / holes); !(miss < max(c.noise, 1e-3)) {
			t.Errorf("%+v: the holes are off by %g", c, miss)
		}
	}
}

func TestAStoredZeroIsKnown(t *testing.T) {
	for _, limit := range []int64{0, 1 << 30} {
		b := data.NewBuilder(limit)
		b.MakePartial()
		for i := 59; i >= 0; i-- {
			for j := range 8 {
				if (i+j)%5 != 0 {
					b.Add(i, j, 5*Indicator(i%2 == j%2))
				}
			}
		}
		x := Must(b.Build(60, 8))
		filled := Must(Must(train.Fit(t.Context(), x, 2, &train.Settings{Loss: train.Observed})).Reconstruct(t.Context(), x))
		Same(t, "filled", filled, Cells(60, 8, func(i, j int) float64 { return 5 * Indicator(i%2 == j%2) }), 0.01)
		x.Close()
	}
}

func TestTheNewLossesRepeatToTheByteAndResume(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	m := Counts(Seeded(1), 1500, 900, 60)
	for _, loss := range []model.Loss{train.Denoising, train.Observed} {
		s, rank := train.Settings{Loss: loss, BatchSize: 400, Epochs: 6, Tolerance: 1e-5}, map[model.Loss]int{train.Denoising: 40, train.Observed: 6}[loss]
		runtime.GOMAXPROCS(1)
		want := saved(t, Must(train.Fit(t.Context(), m, rank, &s)))
		runtime.GOMAXPROCS(5)
		s.Checkpoint.Path = filepath.Join(t.TempDir(), "checkpoint")
		resumed := 0
		for breaks := 0; ; breaks++ {
			network, err := interrupted(t, m, rank, s, int64(5+breaks))
			_, missing := os.Stat(s.Checkpoint.Path)
			if s.Checkpoint.Resume = missing == nil; errors.Is(err, context.Canceled) && breaks < 80 {
				resumed += int(Indicator(s.Checkpoint.Resume))
				continue
			}
			if OK(t, err); resumed == 0 || saved(t, network) != want {
				t.Errorf("%s: after %d breaks on five threads the model differs", loss, resumed)
			}
			break
		}
	}
}

func TestFilesOfFormatVersion2(t *testing.T) {
	x := Rows([]float64{5, 4, 0, 1}, []float64{4, 0, 1, 1}, []float64{0, 1, 5, 4}, []float64{1, 0, 4, 5}, []float64{5, 5, 1, 0}, []float64{0, 2, 4, 4})
	for _, s := range []train.Settings{
		{Loss: train.Denoising, Epochs: 4, Tolerance: 1e-12, RowPower: 0.5, ColumnPower: 0.25}, {Loss: train.Observed, Epochs: 8},
	} {
		name := filepath.Join("testdata", "v2-"+string(s.Loss))
		old := Must(model.Load(name + ".safetensors"))
		s.Checkpoint = train.Checkpoint{Path: filepath.Join(t.TempDir(), "checkpoint"), Resume: true}
		OK(t, os.WriteFile(s.Checkpoint.Path, Must(os.ReadFile(name+".checkpoint")), 0o600))
		resumed := Must(train.Fit(t.Context(), x, 2, &s))
		Same(t, "the resumed run's output", Must(resumed.Reconstruct(t.Context(), x)), Must(old.Reconstruct(t.Context(), x)), 1e-8)
	}
}

func TestDecodingTheCodesGivesTheReconstruction(t *testing.T) {
	x := Rows([]float64{100, 1, 0}, []float64{80, 3, 2}, []float64{60, 2, 7}, []float64{90, 0, 1})
	for _, s := range []train.Settings{
		{Center: true, Scale: true}, {ColumnPower: 0.5},
		{Scale: true, Bias: true},
	} {
		network := Must(train.Fit(t.Context(), x, 3, &s))
		Same(t, "decoded codes at full rank", Must(network.Decode(t.Context(), Must(network.Encode(t.Context(), x)))), x, 1e-9)
	}
}
