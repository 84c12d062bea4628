package train_test

import (
	"cmp"
	"math"
	"os"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// topics has short rows and long ones, each drawn from the columns of one of four topics.
func topics(seed uint64, rows int) *mat.Dense {
	rng, x := Seeded(seed), mat.NewDense(rows, 60, nil)
	for i := range rows {
		for range 5 + i%7*i%40 {
			j := i%4*15 + rng.IntN(15)
			x.Set(i, j, x.At(i, j)+1)
		}
	}
	return x
}

func TestTheMultinomialLossFindsTheTopicsShares(t *testing.T) {
	unseen := topics(2, 100)
	network, result := judge(t, topics(1, 800), 3, &train.Settings{Loss: train.Multinomial, Epochs: 100})
	shares, loss := Must(network.Reconstruct(t.Context(), unseen)), 0.0
	expected := mat.DenseCopyOf(shares)
	for i := range 100 {
		Near(t, "a row's shares", floats.Sum(shares.RawRowView(i)), 1, 1e-12)
		floats.Scale(floats.Sum(unseen.RawRowView(i)), expected.RawRowView(i))
		for j, count := range unseen.RawRowView(i) {
			loss -= count * math.Log(shares.At(i, j))
		}
	}
	Near(t, "perplexity", math.Exp(loss/mat.Sum(unseen)), 15, 0.5)
	Near(t, "loss", Must(network.Loss(t.Context(), unseen))/loss, 1, 1e-12)
	Near(t, "squared error", Must(network.SquaredError(t.Context(), unseen))/SquaredDistance(unseen, expected), 1, 1e-12)
	if l := result.Loss; !(l.Autoencoder < l.SVD && l.SVD < l.Means) {
		t.Errorf("the losses are %+v", l)
	}
}

func TestLikelihoodsResumeStreamAndSpread(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	x := topics(1, 300)
	for name, s := range map[string]train.Settings{
		"multinomial": {Loss: train.Multinomial, Validation: new(0.2)},
		"bernoulli":   {Loss: train.Bernoulli, Weighting: data.Binary, Layers: []int{9}},
		"dropout":     {Optimizer: train.Muon, Dropout: new(0.3), Center: true},
	} {
		s.BatchSize, s.Epochs = 50, 25
		runtime.GOMAXPROCS(1)
		alone := Must(train.Fit(t.Context(), Stored(x, 0), 3, &s))
		runtime.GOMAXPROCS(3)
		streamed := Stored(x, 100<<20)
		for _, other := range []*model.Autoencoder{fitTogether(t, x, 0, []int{1, 120}, 3, s), Must(train.Fit(t.Context(), streamed, 3, &s))} {
			Near(t, name+": loss", Must(other.Loss(t.Context(), x))/Must(alone.Loss(t.Context(), x)), 1, 0.1)
		}
		streamed.Close()
		if saved(t, withBreaks(t, Stored(x, 0), 3, &s)) != saved(t, alone) {
			t.Errorf("%s: the resumed model differs", name)
		}
	}
}

func TestHugeCountsAndEmptyRowsAndColumnsGiveNumbers(t *testing.T) {
	x := topics(1, 100)
	x.Apply(func(i, j int, v float64) float64 {
		return v * Indicator(i%10 > 0 && j > 0) * math.Pow(1e6, Indicator(i%3 == 0))
	}, x)
	for _, s := range []train.Settings{{Loss: train.Multinomial}, {Loss: train.Bernoulli, Weighting: data.Binary}} {
		for _, s.Optimizer = range []model.Optimizer{train.Adam, train.Muon, train.SGD} {
			s.Epochs = 100
			_, r := judge(t, x, 3, &s)
			if l := r.Loss; !(l.Autoencoder < 1.05*l.Means) || math.IsNaN(l.SVD+r.AutoencoderError) {
				t.Errorf("%s by %s: %+v", s.Loss, s.Optimizer, l)
			}
		}
	}
}

func TestDropoutsNoiseOnAFewRowsIsNoDivergence(t *testing.T) {
	for seed := range uint64(8) {
		for _, x := range []mat.Matrix{Rows([]float64{9, 1, 0}, []float64{0, 1, 9}, []float64{4, 1, 4}), topics(seed, 6)} {
			_, r := judge(t, x, 1+int(seed%2), &train.Settings{Loss: train.Multinomial, Seed: seed, Epochs: 300, Dropout: new(0.5)})
			if r.Loss.Autoencoder >= r.Loss.Means {
				t.Errorf("seed %d: %+v", seed, r.Loss)
			}
		}
	}
}

func TestOnlyWideSparseCountsHaveDropoutByDefault(t *testing.T) {
	for x, want := range map[mat.Matrix]float64{Counts(Seeded(1), 40, 100, 5): 0.5, Counts(Seeded(1), 40, 20, 2): 0, Cells(40, 100, func(i, j int) float64 { return float64(i + j) }): 0} {
		network := Must(train.Fit(t.Context(), x, 2, &train.Settings{Loss: train.Multinomial, Epochs: 1}))
		Near(t, "dropout", *cmp.Or(network.Training.Dropout, new(0.0)), want, 0)
	}
}

func TestALikelihoodRefusesWhatItCannotTake(t *testing.T) {
	x := topics(1, 30)
	x.Set(27, 4, -2)
	for phrase, s := range map[string]train.Settings{
		"row 28, column 5 is -2": {Loss: train.Multinomial, Validation: new(0.5)},
		"from 0 to 1":            {Loss: train.Bernoulli},
		"centred":                {Loss: train.Multinomial, Center: true},
		"no powers":              {Loss: train.Multinomial, RowPower: 1},
		"its own function":       {Loss: train.Bernoulli, Activation: model.Sigmoid},
		"needs no dropout":       {Dropout: new(0.5)},
	} {
		_, err := train.Fit(t.Context(), x, 2, &s)
		Fails(t, err, phrase)
	}
}

// With one column, the best weight under dropout p is 1 - p.
func TestDropoutShrinksAsItsTheorySays(t *testing.T) {
	x := Cells(4000, 1, func(int, int) float64 { return 3 })
	network := Must(train.Fit(t.Context(), x, 1, &train.Settings{Optimizer: train.Adam, LearningRate: 0.02, Dropout: new(0.25)}))
	Near(t, "output", Must(network.Reconstruct(t.Context(), x)).At(0, 0), 3*0.75, 0.03)
}

func TestAHoldoutKeepsAnEpochBeforeOverfitting(t *testing.T) {
	s := train.Settings{Loss: train.Multinomial, Epochs: 300, Dropout: new(0.0), Layers: []int{64}, Validation: new(0.0)}
	last := Must(train.Fit(t.Context(), topics(1, 60), 4, &s))
	s.Validation = new(0.25)
	kept := Must(train.Fit(t.Context(), topics(1, 60), 4, &s))
	if h := kept.Training.Validated; h.Rows != 15 || h.Epoch > 200 || Must(kept.Loss(t.Context(), topics(2, 200))) > Must(last.Loss(t.Context(), topics(2, 200))) {
		t.Errorf("kept %+v", h)
	}
}

func TestMisfitsAddUpToTheLossAndBlameTheOddCell(t *testing.T) {
	odd := topics(2, 40)
	odd.Set(13, 59, 9) // of another topic
	for _, s := range []train.Settings{
		{Center: true}, {Loss: train.Multinomial}, {Loss: train.Denoising}, {Loss: train.Observed},
		{Loss: train.Bernoulli, Weighting: data.Binary}, {Bias: true, Layers: []int{9}, Epochs: 9},
	} {
		network := Must(train.Fit(t.Context(), topics(1, 400), 4, &s))
		misfits, total := Must(network.Misfits(t.Context(), odd)), 0.0
		for _, misfit := range misfits {
			total += misfit.Loss
		}
		Near(t, "the sum of the rows' losses", total/Must(network.Loss(t.Context(), odd)), 1, 1e-9)
		if misfits[13].WorstColumn != 59 {
			t.Errorf("%q blames column %d", s.Loss, misfits[13].WorstColumn)
		}
	}
}

// The checkpoint has a kept epoch, a snapshot and dropout.
func TestFilesOfFormatVersion3(t *testing.T) {
	x, s := topics(1, 24).Slice(0, 24, 10, 20), train.Settings{Loss: train.Multinomial, Epochs: 12, BatchSize: 9, Validation: new(0.25), VarianceReduction: new(true), Dropout: new(0.5)}
	old := Must(model.Load("testdata/v3-multinomial.safetensors"))
	s.Checkpoint = train.Checkpoint{Path: File(t, "checkpoint", string(Must(os.ReadFile("testdata/v3-multinomial.checkpoint")))), Resume: true}
	var epochs []int
	s.OnEpoch = func(p train.Progress) { epochs = append(epochs, p.Epoch) }
	resumed := Must(train.Fit(t.Context(), x, 2, &s))
	Same(t, "the resumed run's output", Must(resumed.Reconstruct(t.Context(), x)), Must(old.Reconstruct(t.Context(), x)), 1e-4)
	if slices.Contains(epochs, 1) {
		t.Errorf("the epochs were %v", epochs)
	}
}
