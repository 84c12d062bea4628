package train_test

import (
	"errors"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// sumsOfParts has rows that are each the sum of two of those unit vectors, times a thousand.
func sumsOfParts(rows, count int) (x, parts *mat.Dense) {
	rng := Seeded(1)
	x, parts = mat.NewDense(rows, 24, nil), Random(rng, count, 24, 1)
	for i := range count {
		floats.Scale(1/floats.Norm(parts.RawRowView(i), 2), parts.RawRowView(i))
	}
	for i := range rows {
		for _, part := range rng.Perm(count)[:2] {
			floats.AddScaled(x.RawRowView(i), 1000*(0.5+rng.Float64()), parts.RawRowView(part))
		}
	}
	return x, parts
}

func partsFound(parts *mat.Dense, network *model.Autoencoder) (found float64) {
	var cosines mat.Dense
	cosines.Mul(parts, network.Decoder.T())
	for i := range cosines.RawMatrix().Rows {
		found += Indicator(floats.Max(cosines.RawRowView(i)) > 0.95)
	}
	return found
}

func TestASparseCodeFindsPlantedPartsAloneStreamedAndTogether(t *testing.T) {
	x, parts := sumsOfParts(4000, 40)
	s := train.Settings{Active: 2, BatchSize: 64, Epochs: 20}
	streamed := Stored(x, 100<<20)
	defer streamed.Close()
	for _, network := range []*model.Autoencoder{Must(train.Fit(t.Context(), x, 44, &s)), Must(train.Fit(t.Context(), streamed, 44, &s)), fitTogether(t, x, 0, []int{0, 1, 1500}, 44, s)} {
		Near(t, "parts found", partsFound(parts, network), 40, 1)
		Near(t, "length of a part", mat.Norm(network.Decoder.RowView(3), 2), 1, 1e-5)
	}
}

func TestASparseCodeResumesOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	x, s := Counts(Seeded(1), 300, 40, 3), train.Settings{Active: 3, BatchSize: 100, Epochs: 12}
	whole := saved(t, Must(train.Fit(t.Context(), x, 400, &s)))
	runtime.GOMAXPROCS(3)
	if saved(t, withBreaks(t, x, 400, &s)) != whole {
		t.Error("the resumed model differs")
	}
}

func TestSparseCodesAreEncodedRememberedAndCounted(t *testing.T) {
	x, _ := sumsOfParts(30, 10)
	var labels []string
	for i := range 30 {
		labels = append(labels, strconv.Itoa(i))
	}
	m := Must(Stored(x, 0).WithLabels(labels, nil))
	network := Must(train.Fit(t.Context(), m, 100, &train.Settings{Active: 2, Epochs: 20}))
	codes, dead := Must(network.Encode(t.Context(), x)), 0.0
	for unit := range 100 {
		column := mat.Col(nil, unit, codes)
		dead += Indicator(floats.Max(column) == 0)
		Near(t, "a unit's norm", network.SingularValues[unit], floats.Norm(column, 2), 1e-6)
	}
	if sparse := Must(network.EncodeSparse(t.Context(), x)); !mat.Equal(sparse, codes) || sparse.NonZeros() > 60 || mat.Min(codes) < 0 {
		t.Errorf("the sparse codes differ, or have %d entries", sparse.NonZeros())
	}
	Near(t, "dead units", float64(network.DeadUnits()), dead, 0)
	Near(t, "error", SquaredDistance(x, Must(network.Decode(t.Context(), codes)))/network.Training.Error, 1, 1e-9)

	OK(t, network.Remember(t.Context(), Must(m.SelectRows([]int{0, 1, 2}))))
	OK(t, network.RememberMore(t.Context(), m))
	loaded := Must(model.Read(strings.NewReader(saved(t, network))))
	Same(t, "remembered codes", loaded.Codes, codes, 1e-9)
	unit := Must(loaded.StrongestUnits("7"))[0].Unit
	if unit != floats.MaxIdx(codes.RawRowView(7)) || loaded.ExcitingRows(unit, 1)[0].Label != labels[floats.MaxIdx(mat.Col(nil, unit, codes))] {
		t.Errorf("row 7 has the unit %d, which has %v", unit, loaded.ExcitingRows(unit, 3))
	}
}

func TestASparseCodeIsJudgedByTheSVDOfItsActiveUnits(t *testing.T) {
	x, _ := sumsOfParts(1000, 30)
	grid := experiments.Grid{Holdout: experiments.NoHoldout, Ranks: []int{40}, Settings: train.Settings{Active: 2, Epochs: 10, BatchSize: 50}}
	r, values := Must(grid.Run(t.Context(), Stored(x, 0))).Runs[0], SingularValues(Centred(x))
	left := func(rank int) float64 { return floats.Dot(values[rank:], values[rank:]) }
	Near(t, "the SVD's error", r.SVDError/left(2), 1, 1e-9)
	if equal := *r.EqualSVDRank; equal < 8 || left(equal) > r.AutoencoderError || left(equal-1) <= r.AutoencoderError {
		t.Errorf("the SVD is said to catch up at rank %d", equal)
	}
}

func TestWhatASparseCodeRefuses(t *testing.T) {
	x, _ := sumsOfParts(30, 10)
	for phrase, s := range map[string]train.Settings{
		"9 of 8 units":          {Active: 9},
		"three layers":          {Active: 2, Layers: []int{9}},
		"only the plain linear": {Active: 2, Optimizer: train.Newton},
	} {
		_, err := train.Fit(t.Context(), x, 8, &s)
		Fails(t, err, phrase)
	}
	_, err := train.Fit(t.Context(), Stored(x, 100<<20), 1<<20, &train.Settings{Active: 2})
	if _, refused := errors.AsType[*data.MemoryError](err); !refused {
		t.Errorf("a width past the memory gives %v", err)
	}
}

func TestLoudRowsDoNotDrownASparseCode(t *testing.T) {
	x, parts := sumsOfParts(3000, 24)
	for i := range 60 {
		x.SetRow(i, Random(Seeded(uint64(i)), 1, 24, 1).RawRowView(0))
		floats.AddConst(1, x.RawRowView(i))
		floats.Scale(3e4, x.RawRowView(i))
	}
	s, quiet := train.Settings{Active: 2, BatchSize: 64, Epochs: 20}, x.Slice(60, 3000, 0, 24)
	network, without := Must(train.Fit(t.Context(), x, 32, &s)), Must(train.Fit(t.Context(), quiet, 32, &s))
	Near(t, "parts found", partsFound(parts, network), 24, 1)
	Near(t, "parts found together", partsFound(parts, fitTogether(t, x, 0, []int{0, 100}, 32, s)), 24, 1)
	Same(t, "output", Must(network.Reconstruct(t.Context(), quiet)), Must(without.Reconstruct(t.Context(), quiet)), 1e-6)
	Near(t, "error", network.Training.Error/Must(network.SquaredError(t.Context(), x)), 1, 1e-9)
	Near(t, "a comparison's rows", float64(Must((&experiments.Grid{Settings: s, Ranks: []int{32}}).Run(t.Context(), Stored(x, 0))).Matrix.Rows), 2352, 10)
}
