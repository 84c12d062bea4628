package train_test

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/lowrank-go/lowrank/data/format"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// standardWine has columns of mean zero and variance one, times 50, so that the network's unit is not one.
func standardWine(t *testing.T) *mat.Dense {
	x := mat.DenseCopyOf(wine(t))
	for j := range 13 {
		mean, deviation := stat.PopMeanStdDev(mat.Col(nil, j, x), nil)
		for i := range 178 {
			x.Set(i, j, 50*(x.At(i, j)-mean)/deviation)
		}
	}
	return x
}

func eigenvalues(x *mat.Dense) []float64 {
	values := SingularValues(x)
	floats.Mul(values, values)
	floats.Scale(1/float64(x.RawMatrix().Rows), values)
	return values
}

func TestTheLinearVAEIsProbabilisticPCA(t *testing.T) {
	t.Parallel()
	x := standardWine(t)
	network, r := judge(t, x, 3, &train.Settings{Variational: true, Epochs: 1500})
	Near(t, "noise", network.NoiseVariance()/stat.Mean(eigenvalues(x)[3:], nil), 1, 1e-3)

	// The bound is tight at the optimum: it is the density of the Gaussian that the decoder makes.
	var covariance mat.SymDense
	covariance.SymOuterK(1, network.Decoder.T())
	for j := range 13 {
		covariance.SetSym(j, j, covariance.At(j, j)+network.NoiseVariance())
	}
	normal, _ := distmv.NewNormal(make([]float64, 13), &covariance, nil)
	density := 0.0
	for i := range 178 {
		density += normal.LogProb(x.RawRowView(i)) / 178
	}
	Same(t, "nats", Vector(r.ClosedForm.Objective, r.ClosedForm.OptimalObjective, r.Loss.Autoencoder, r.Loss.SVD),
		Vector(-density, -density, -density, -density), 1e-6)

	var drawn mat.SymDense
	stat.CovarianceMatrix(&drawn, Must(network.Sample(t.Context(), 40000, 1)), nil)
	Near(t, "covariance of samples", math.Sqrt(SquaredDistance(&drawn, &covariance))/mat.Norm(&covariance, 2), 0, 0.02)
}

func TestALargerBetaCollapsesTheWeakUnits(t *testing.T) {
	t.Parallel()
	// The eigenvalues are 4.7, 2.5 and 1.4 of 13. With one unit the noise is 8.3 / (13 - 4), and 4 times that is between the first two.
	network, r := judge(t, standardWine(t), 3, &train.Settings{Variational: true, Beta: 4, Epochs: 1500})
	Near(t, "noise", network.NoiseVariance()/2500, (13-4.7059)/9, 1e-3)
	if *r.CollapsedUnits != 2 || r.ClosedForm.Units != 1 || !r.Equivalent || r.Loss.Autoencoder <= r.Loss.SVD {
		t.Errorf("%d collapsed units, %+v, %+v", *r.CollapsedUnits, r.ClosedForm, r.Loss)
	}
}

func TestInputNoiseShrinksTheSingularValues(t *testing.T) {
	t.Parallel()
	for _, bias := range []bool{false, true} {
		x := standardWine(t)
		network, r := judge(t, x, 3, &train.Settings{Noise: 80, Bias: bias})
		for i, value := range eigenvalues(x)[:3] {
			Near(t, "share kept", network.SingularValues[i]/r.SingularValues[i], value/(value+80*80), 1e-3)
		}
		rng, drawn := Seeded(1), 0.0
		for range 100 {
			shaken := Cells(178, 13, func(i, j int) float64 { return x.At(i, j) + 80*rng.NormFloat64() })
			drawn += SquaredDistance(x, Must(network.Reconstruct(t.Context(), shaken))) / (100 * 178)
		}
		Near(t, "expected error", r.ClosedForm.OptimalObjective/drawn, 1, 0.01)
		Near(t, "equivalent", Indicator(r.Equivalent), 1, 0)
	}
}

func TestOrderedUnitsAreTheSingularVectorsAsTrained(t *testing.T) {
	t.Parallel()
	x := standardWine(t)
	network, r := judge(t, x, 4, &train.Settings{Ordered: true})
	if !r.Equivalent || r.AxisDistance > 1e-6 || !mat.Equal(network.Decoder, network.TrainedDecoder) {
		t.Errorf("an axis distance of %g, %+v", r.AxisDistance, r.ClosedForm)
	}
	for units := 1; units <= 4; units++ {
		left := SquaredDistance(x, Must(Must(network.Prefix(units)).Reconstruct(t.Context(), x)))
		Near(t, fmt.Sprint("error of ", units), left/178/floats.Sum(eigenvalues(x)[units:]), 1, 1e-6)
	}
	if _, short := judge(t, x, 4, &train.Settings{Ordered: true, Epochs: 20}); short.Equivalent {
		t.Error("20 steps are called equivalent")
	}
}

func TestNMFFindsPlantedPartsAndEachRowsBestCode(t *testing.T) {
	x := table(t, "mixtures")
	parts, _, err := format.Read("testdata/mixtures.parts.npy", nil)
	OK(t, err)
	for _, optimizer := range []model.Optimizer{"", train.Adam} {
		network, r := judge(t, x, 3, &train.Settings{Nonnegative: true, Optimizer: optimizer})
		codes := Must(network.Encode(t.Context(), x))
		if mat.Min(codes) < 0 || mat.Min(network.Decoder) < 0 || r.ExcessError < 0 {
			t.Errorf("%q: a negative value, or an excess of %g", optimizer, r.ExcessError)
		}
		for i := range 3 {
			var cosines mat.VecDense
			part := mat.NewVecDense(40, mat.Row(nil, i, parts))
			cosines.MulVec(network.Decoder, part)
			Near(t, string(optimizer)+" cosine", mat.Max(&cosines)/part.Norm(2), 1, 0.01+0.04*Indicator(optimizer != ""))
		}
	}

	// The optimum has no slope along a positive unit, and none downwards along one that is zero.
	counts := Counts(Seeded(1), 200, 60, 12)
	network := Must(train.Fit(t.Context(), counts, 20, &train.Settings{Nonnegative: true}))
	codes := Must(network.Encode(t.Context(), counts))
	var misses, slopes mat.Dense
	misses.Sub(Must(network.Reconstruct(t.Context(), counts)), counts)
	slopes.Mul(&misses, network.Decoder.T())
	slopes.Apply(func(i, unit int, slope float64) float64 { return min(slope, codes.At(i, unit)) }, &slopes)
	Near(t, "violation", mat.Norm(&slopes, math.Inf(1)), 0, 1e-7)
}

func TestPoissonTakesCountsOfAMillion(t *testing.T) {
	x := mat.DenseCopyOf(Counts(Seeded(1), 200, 40, 10))
	x.Set(3, 5, 1e6)
	floats.Scale(1e5, x.RawRowView(7))
	network, r := judge(t, x, 3, &train.Settings{Loss: train.Poisson, Epochs: 200})
	if !(r.Loss.Autoencoder < r.Loss.Means/2) {
		t.Errorf("%+v", r.Loss)
	}
	x.Apply(func(_, _ int, _ float64) float64 { return 1e12 }, x)
	if rates := Must(network.Reconstruct(t.Context(), x)); !(mat.Min(rates) >= 0 && mat.Max(rates) < 2e13) {
		t.Errorf("rates from %g to %g", mat.Min(rates), mat.Max(rates))
	}
}

func TestEachRelativeIsSavedResumedStreamedAndSpread(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	x, deep := Counts(Seeded(1), 120, 30, 8), []int{12}
	streamed := Stored(x, 100<<20)
	defer streamed.Close()
	for name, s := range map[string]train.Settings{
		"variational": {Variational: true}, "noise": {Noise: 0.5}, "ordered": {Ordered: true}, "poisson": {Loss: "poisson"},
		"nonnegative": {Nonnegative: true}, "nonnegative by adam": {Nonnegative: true, Optimizer: train.Adam},
		"deep variational": {Variational: true, Layers: deep}, "variational counts": {Variational: true, Loss: "multinomial"},
		"deep noise": {Noise: 0.5, Layers: deep}, "deep ordered": {Ordered: true, Layers: deep, Bias: true},
	} {
		s.Epochs, s.BatchSize, s.Tolerance = 25, 40, 1e-12
		runtime.GOMAXPROCS(1)
		alone := Must(train.Fit(t.Context(), x, 3, &s))
		runtime.GOMAXPROCS(3)
		loss := Must(alone.Loss(t.Context(), x))
		Near(t, name+", loaded", Must(Must(model.Read(strings.NewReader(saved(t, alone)))).Loss(t.Context(), x)), loss, 0)
		Near(t, name+", streamed", Must(Must(train.Fit(t.Context(), streamed, 3, &s)).Loss(t.Context(), x))/loss, 1, 0.01)
		Near(t, name+", spread", Must(fitTogether(t, x, 0, []int{1, 50}, 3, s).Loss(t.Context(), x))/loss, 1, 0.25)
		again := Must(train.Fit(t.Context(), x, 0, &train.Settings{Init: alone, Epochs: 25, Optimizer: s.Optimizer}))
		if warm := Must(again.Loss(t.Context(), x)); warm > 1.05*loss || fmt.Sprint(again.Form().Relatives) != fmt.Sprint(s.Form().Relatives) {
			t.Errorf("%s: trained further it is %v, and has the loss %g for %g", name, again.Form().Relatives, warm, loss)
		}
		if saved(t, withBreaks(t, x, 3, &s)) != saved(t, alone) {
			t.Errorf("%s: the resumed model differs", name)
		}
	}
}

func TestMixturesOfRelativesAreRefusedWithTheReason(t *testing.T) {
	for phrase, s := range map[string]train.Settings{
		"not both variational and ordered": {Variational: true, Ordered: true},
		"each say what the code is":        {Noise: 1, Active: 2},
		"solver of its own":                {Ordered: true, Loss: train.Denoising},
		"prior as its penalty":             {Variational: true, Tied: true},
		"no closed form":                   {Noise: 1, L2: 1},
		"two matrices":                     {Nonnegative: true, Layers: []int{8}},
		"centred matrix":                   {Nonnegative: true, Center: true},
		"without Settings.Variational":     {Beta: 2},
		"only the plain linear":            {Ordered: true, Optimizer: train.Newton},
		"no negative cell":                 {Nonnegative: true},
	} {
		_, err := train.Fit(t.Context(), Random(Seeded(1), 20, 5, 1), 2, &s)
		Fails(t, err, phrase)
	}
}
