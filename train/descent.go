package train

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/batch/measure"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/kernel/tensorfile"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
)

const (
	momentum      = 0.9
	varianceDecay = 0.999
	calmEpochs    = 3
)

// descent is Adam, or SGD with momentum, in float32, with a rate that falls along a cosine.
type descent struct {
	run   *run
	set   *batch.Set[float32]
	scale float64 // of the batches
	graph *graph.Loss[float32]
	// heaviest is the largest squared norm of a batch. Gradients are taken relative to it, so that
	// one learning rate suits matrices of any scale.
	heaviest float64
	order    []int

	// Each has the encoder's rows, then those of the transposed decoder.
	weights, mean, variance kernel.Dense[float32]
	start                   kernel.Dense[float32] // the linear solution, for a network with a ReLU
	state                   descentState
}

// descentState is the optimiser's state beside its matrices.
type descentState struct {
	Loss, LastLoss float64 // summed over the batches of this epoch, and of the last
	Calm           int     // epochs in a row at whose pace all the rest would change the loss by less than the tolerance
	StartLoss      float64 // of the linear solution, or 0 if training did not start from it
	Retreats       int     // how often training went back to that, with a lower rate
	Skipped        int     // the steps before it last did
}

// defaultRate follows the size of the weights for Adam, whose steps do not follow the gradient's.
func defaultRate(optimizer Optimizer, activation model.Activation, columns int) float64 {
	if optimizer == SGD {
		return 0.05
	}
	if activation != model.Linear {
		return 0.1 / math.Sqrt(float64(columns))
	}
	return 0.5 / math.Sqrt(float64(columns))
}

// newDescent starts from the checkpoint, or else from the linear solution, or else at random.
func newDescent(ctx context.Context, r *run, linear measure.Weights, saved *tensorfile.File) (optimizer, error) {
	s, width := r.source, r.plan.width()
	if r.plan.Activation != model.Linear {
		width = r.plan.Rank // extra units serve only the linear start
	}
	need := r.need(4, float64(s.Cols*width*(4*14+8*5)), float64(4*8*width))
	if r.plan.Activation == model.ReLU {
		need.PerRow += float64(4 * 2 * s.Cols)
	}
	size, err := r.batchSize(descentBatchSize, need)
	if err != nil {
		return nil, err
	}
	d := &descent{run: r, scale: s.UnitScale()}
	if d.set, err = batch.NewSet[float32](ctx, s, size, d.scale, r.random(dealingStream)); err != nil {
		return nil, err
	}
	for _, m := range []*kernel.Dense[float32]{&d.weights, &d.mean, &d.variance} {
		*m = kernel.NewDense[float32](2*s.Cols, width)
	}
	encoder, basis := d.halves(d.weights)
	err = d.set.Each(ctx, func(_ int, x *batch.Batch[float32]) { d.heaviest = max(d.heaviest, x.SquaredNorm()) })
	switch {
	case err != nil:
	case saved != nil:
		tensorfile.GetJSON(saved, "descent", &d.state)
		err = r.damaged(saved, restore(saved, "weights", d.weights) &&
			restore(saved, "mean", d.mean) && restore(saved, "variance", d.variance))
		if err == nil && d.state.StartLoss > 0 {
			d.start = d.weights.Clone()
			err = r.damaged(saved, restore(saved, "start", d.start))
		}
	case linear.Basis.Rows > 0:
		kernel.ConvertInto(encoder, linear.Encoder)
		kernel.ConvertInto(basis, linear.Basis)
		d.start = d.weights.Clone()
		d.state.StartLoss, err = d.objective(ctx, d.start)
		d.state.StartLoss = max(d.state.StartLoss, math.SmallestNonzeroFloat64)
	default:
		random := linalg.Uniform[float32](2*s.Cols, width, r.random(weightStream))
		kernel.AddScaled(d.weights, float32(1/math.Sqrt(float64(s.Cols))), random, d.weights)
	}
	if err != nil {
		d.close()
		return nil, err
	}
	d.graph = graph.NewLoss(graph.Layers[float32]{
		Encoder: encoder, Basis: basis, Penalty: r.plan.L2 * d.scale * d.scale / float64(s.Rows),
		ClipCodes: r.plan.Activation == model.HiddenReLU, ClipOutput: r.plan.Activation == model.ReLU,
	}, size)
	return d, nil
}

func (d *descent) halves(m kernel.Dense[float32]) (encoder, basis kernel.Dense[float32]) {
	return m.RowRange(0, m.Rows/2), m.RowRange(m.Rows/2, m.Rows)
}

func (d *descent) batches() int { return d.set.Len() }

func (d *descent) close() { d.set.Close() }

func (d *descent) step(_ context.Context, epoch, i int) error {
	if i == 0 || d.order == nil {
		d.order = d.run.random(firstEpochStream + epoch).Perm(d.set.Len())
	}
	x, err := d.set.At(d.order[i])
	if err != nil {
		return err
	}
	batchLoss, byEncoder, byBasis, err := d.graph.Run(x)
	if err != nil {
		return err
	}
	if !(math.Abs(batchLoss) < 1e8*(d.heaviest+d.run.plan.L2*d.scale*d.scale*float64(d.weights.Cols))) {
		return d.diverged()
	}
	d.state.Loss += batchLoss

	done := float64(epoch*d.set.Len() + i)
	rate := d.rate() * (1 + math.Cos(math.Pi*done/(float64(d.run.plan.Epochs)*float64(d.set.Len())))) / 2
	done -= float64(d.state.Skipped)
	for half, gradient := range []kernel.Dense[float32]{byEncoder, byBasis} {
		from, to := half*gradient.Rows, (half+1)*gradient.Rows
		weights, mean := d.weights.RowRange(from, to), d.mean.RowRange(from, to)
		if Optimizer(d.run.plan.Optimizer) == SGD {
			kernel.AddScaled(mean, momentum, mean, gradient)
			kernel.AddScaled(weights, float32(-rate/d.heaviest), mean, weights)
			continue
		}
		unbias := math.Sqrt(1 - math.Pow(varianceDecay, done+1))
		kernel.Adam(weights.Data, gradient.Data, mean.Data, d.variance.RowRange(from, to).Data,
			float32(rate*unbias/(1-math.Pow(momentum, done+1))), 1-momentum, 1-varianceDecay, float32(1e-10*d.heaviest*unbias))
	}
	return nil
}

func (d *descent) diverged() error {
	t := d.run.outcome().Training
	t.Seconds = d.run.seconds()
	return &DivergedError{t}
}

func (d *descent) endEpoch(_ context.Context, epoch int) (status, error) {
	if size := kernel.Inner(d.weights, d.weights); !(size < 1e8*float64(d.weights.Cols)) {
		return status{}, d.diverged()
	}
	state := &d.state
	if state.Calm++; math.Abs(state.Loss-state.LastLoss)*float64(max(calmEpochs, d.run.plan.Epochs-epoch)) > d.run.plan.Tolerance*state.Loss {
		state.Calm = 0
	}
	state.LastLoss, state.Loss = state.Loss, 0
	d.retreat(epoch)
	if state.Calm >= calmEpochs {
		return status{error: state.LastLoss / (d.scale * d.scale), stop: model.Stalled}, nil
	}
	return status{error: state.LastLoss / (d.scale * d.scale), epochsLeft: d.run.plan.Epochs - epoch - 1}, nil
}

func (d *descent) network(weights kernel.Dense[float32]) measure.Weights {
	encoder, basis := d.halves(weights)
	activation := d.run.plan.Activation
	return measure.Weights{
		Encoder: kernel.Convert[float64](encoder), Basis: kernel.Convert[float64](basis),
		ClipCodes: activation == model.HiddenReLU, ClipOutput: activation == model.ReLU,
	}
}

func (d *descent) factors(ctx context.Context) (measure.Factors, error) {
	weights, err := d.result(ctx)
	if err != nil {
		return measure.Factors{}, err
	}
	return measure.Standardize(ctx, d.run.source, d.network(weights), d.run.plan.Rank)
}

func (d *descent) save(f *tensorfile.File) {
	tensorfile.PutMatrix(f, "weights", d.weights)
	tensorfile.PutMatrix(f, "mean", d.mean)
	tensorfile.PutMatrix(f, "variance", d.variance)
	if d.state.StartLoss > 0 {
		tensorfile.PutMatrix(f, "start", d.start)
	}
	tensorfile.PutJSON(f, "descent", d.state)
}
