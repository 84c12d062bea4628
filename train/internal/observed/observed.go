// Package observed fits the known cells of a partial matrix, with a bias for each column and, for sparse ratings, each row.
//
// It is the variational form of Ilin and Raiko, "Practical approaches to principal component analysis
// in the presence of missing values" (2010), which needs no penalty: codes and loadings keep their
// uncertainty, and the noise and the priors are estimated as it goes. measure.Solved has the model.
//
// Each batch solves for its rows' codes and adds their moments to its columns' sums. After the last,
// each column solves for its loadings. Columns are held in standard units: see units.go.
package observed

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// Trainer stops at a tolerance of the change in the noise, for some epochs in a row.
var Trainer = stage.Trainer{
	Name: "alternating", Subject: "the observed loss", Epochs: 100, Tolerance: 2e-3, Activation: "observed",
	Needs:  stage.Needs{Linear: true, OneProcess: true},
	Takes:  stage.Takes{Epochs: true, Checkpoint: true},
	Stages: map[string]stage.Opener{"alternating": open},
}

const (
	batchSize   = 4096
	fixedEpochs = 3 // before the noise and the priors are estimated; a random start would make all of it noise
	calmEpochs  = 3
	leastEpochs = 10
)

type optimizer struct {
	run     *stage.Run
	set     *batch.Set[float64]
	rank    int
	units   standardUnits
	network measure.Solved // in the matrix's units

	// weights has each column's loadings and then its bias, and variances their uncertainty.
	weights, variances linalg.Matrix
	noise              []float64
	// sums has for each column the sum over its known cells of their rows' moments; see momentCount.
	sums  linalg.Matrix
	state state

	codes, moments linalg.Matrix // of one batch
}

// state is the optimiser's state beside its columns.
type state struct {
	Priors    []float64 // the variances of the loadings of each unit, and of the columns' biases
	RowBias   float64   // the deviation of the rows' biases
	RowTotals []float64 // the sum of all rows' moments in this epoch
	Noise     float64   // its mean over all known cells
	Calm      int
}

// The moments of a code u and a bias a lie in one row: the lower triangle of E[f f'] for f = (u, 1), then -E[a f], then E[a²].
func triangle(rank int) int    { return (rank + 1) * (rank + 2) / 2 }
func momentCount(rank int) int { return triangle(rank) + rank + 2 }

func open(ctx context.Context, r *stage.Run, saved *safetensors.File) (stage.Optimizer, error) {
	s, rank := r.Source, r.Plan.Rank
	width := float64(momentCount(rank))
	size, err := r.BatchSize(max(64, min(batchSize, (1<<22)/momentCount(rank))),
		r.Need(8, 8*float64(s.Cols)*(width+12*float64(rank+1)), 8*(width+float64(rank+1))))
	if err != nil {
		return nil, err
	}
	o := &optimizer{run: r, rank: rank, noise: make([]float64, s.Cols), sums: kernel.NewDense[float64](s.Cols, momentCount(rank))}
	if o.units, err = measureColumns(s.Matrix); err != nil {
		return nil, err
	}
	if o.set, err = batch.NewSet[float64](ctx, s, size, 1, r.Random(stage.DealingStream)); err != nil {
		return nil, err
	}
	o.weights, o.variances = kernel.NewDense[float64](s.Cols, rank+1), kernel.NewDense[float64](s.Cols, rank+1)
	o.codes, o.moments = kernel.NewDense[float64](o.set.Size, rank+1), kernel.NewDense[float64](o.set.Size, momentCount(rank))
	if saved == nil {
		o.initialize()
	} else if err := o.restore(saved); err != nil {
		o.Close()
		return nil, err
	}
	o.publish()
	return o, nil
}

// initialize shares the variance of one between the units, the biases and a little noise.
func (o *optimizer) initialize() {
	const firstNoise, biasShare = 0.1, 0.3
	share := 0.2 / float64(o.rank)
	o.state = state{Priors: append(slices.Repeat([]float64{share}, o.rank), biasShare),
		RowBias: math.Sqrt(biasShare), RowTotals: make([]float64, o.sums.Cols)}
	if !o.units.pooled { // in a table the rows' level is often the main direction, and so belongs in the code
		o.state.RowBias = 0
	}
	loadings, given := o.weights.ColRange(0, o.rank), o.run.Start[flow.Decoder]
	kernel.AddScaled(loadings, math.Sqrt(1.5*share),
		linalg.Uniform[float64](loadings.Rows, o.rank, o.run.Random(stage.WeightStream)), loadings)
	for j := range o.noise {
		o.noise[j] = firstNoise
		for u := range min(given.Cols, o.rank) {
			loadings.Row(j)[u] = loadings.Row(j)[u]/100 + given.Row(j)[u]/o.units.scales[j]
		}
	}
}

func (o *optimizer) Batches() int { return o.set.Len() }

func (o *optimizer) Close() { o.set.Close() }

func (o *optimizer) Step(_ context.Context, _, i int) error {
	x, err := o.set.At(i)
	if err != nil {
		return err
	}
	o.network.EachCode(x, o.codes,
		func(i int, s *measure.RowSolver) { o.setMoments(o.moments.Row(i), o.codes.Row(i), s.Precision) })
	floats.Add(o.state.RowTotals, o.moments.RowRange(0, x.Rows).ColumnSums())

	// A cell y adds (y - a) f to the right side, and (y - a)² to the last sum.
	k, right := o.rank, triangle(o.rank)
	x.EachColumn(func(j int, rows []int32, values []float64) {
		sums := o.sums.Row(j)
		for p, i := range rows {
			y, code := (values[p]-o.units.means[j])/o.units.scales[j], o.codes.Row(int(i))
			kernel.Axpy(sums, 1, o.moments.Row(int(i)), sums)
			kernel.Axpy(sums[right:right+k], y, code, sums[right:])
			sums[right+k] += y
			sums[right+k+1] += y * (y - 2*o.state.RowBias*code[k])
		}
	})
	return nil
}

// setMoments takes a row's posterior: its mean, and the Cholesky factor of its precision, which it overwrites.
func (o *optimizer) setMoments(moments, code []float64, precision linalg.Matrix) {
	linalg.InvertCholesky(precision)
	k, at := o.rank, 0
	for u := range k {
		kernel.Axpy(moments[at:at+u+1], code[u], code, precision.Row(u))
		at += u + 1
	}
	copy(moments[at:], code[:k])
	moments[at+k] = 1
	bias, last := o.state.RowBias, precision.Row(k)
	right := moments[at+k+1:]
	for u := range k {
		right[u] = -bias * (code[k]*code[u] + last[u])
	}
	right[k], right[k+1] = -bias*code[k], bias*bias*(code[k]*code[k]+last[k])
}

func (o *optimizer) EndEpoch(_ context.Context, epoch int) (stage.Status, error) {
	residuals := o.solveColumns()
	noise := floats.Sum(residuals) / floats.Sum(o.units.counts)
	if !kernel.Finite([]float64{noise}) {
		return stage.Status{}, stage.ErrDiverged
	}
	if epoch >= fixedEpochs {
		o.estimate(residuals, noise)
	}
	o.state.Calm++
	if math.Abs(noise-o.state.Noise) > o.run.Plan.Tolerance*noise && noise > 2*leastNoise {
		o.state.Calm = 0
	}
	o.state.Noise = noise
	o.sums.Zero()
	clear(o.state.RowTotals)
	o.publish()

	s := stage.Status{EpochsLeft: max(calmEpochs, 20-epoch)}
	for j, residual := range residuals {
		s.Loss += residual * o.units.scales[j] * o.units.scales[j]
	}
	if o.state.Calm >= calmEpochs && epoch+1 >= leastEpochs {
		s.Stop, s.EpochsLeft = model.Stalled, 0
	}
	return s, nil
}

func (o *optimizer) Fitted(ctx context.Context) (*model.Autoencoder, error) {
	a, err := o.run.Network(o.rank, o.network.Weights())
	if err != nil {
		return nil, err
	}
	return a.Standardized(ctx, o.run.Source, o.rank)
}

func (o *optimizer) Save(f *safetensors.File) {
	safetensors.PutMatrix(f, "weights", o.weights)
	safetensors.PutMatrix(f, "variances", o.variances)
	safetensors.PutMatrix(f, "sums", o.sums)
	safetensors.PutVector(f, "noise", o.noise)
	safetensors.PutJSON(f, "observed", o.state)
}

func (o *optimizer) restore(f *safetensors.File) error {
	o.noise = safetensors.GetVector(f, "noise")
	safetensors.GetJSON(f, "observed", &o.state)
	fits := len(o.noise) == o.sums.Rows && len(o.state.Priors) == o.rank+1 && len(o.state.RowTotals) == o.sums.Cols
	return stage.Intact(f, fits && stage.Restore(f, "weights", o.weights) &&
		stage.Restore(f, "variances", o.variances) && stage.Restore(f, "sums", o.sums))
}
