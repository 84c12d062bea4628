package descent

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// initialize sets the weights that the run was given, and the others at random.
func (d *optimizer[T]) initialize(ctx context.Context) error {
	p, rng := &d.run.Plan, d.run.Random(stage.WeightStream)
	embeds := d.run.StartsLinear && len(p.Layers) > 0
	d.weights.Zero()
	for _, spec := range d.specs {
		w := d.weights.byName[spec.Name]
		if !spec.Bias {
			size := cmp.Or(p.InitScale, 1) / math.Sqrt(float64(max(w.Rows, w.Cols)))
			kernel.AddScaled(w, T(size), linalg.Uniform[T](w.Rows, w.Cols, rng), w)
		}
		if given, found := d.run.Start[spec.Name]; found && !embeds {
			units := min(given.Cols, w.Cols)
			kernel.ConvertInto(w.ColRange(0, units), given.ColRange(0, units))
		}
	}
	if embeds {
		linear := measure.Weights{Encoder: d.run.Start[flow.Encoder], Basis: d.run.Start[flow.Decoder]}
		embed(p, d.weights.byName, linear, d.run.StartMean)
		return nil
	}
	if p.Sparse() && d.run.Start == nil {
		return d.startAsRows()
	}
	if p.Variational && len(p.Layers) > 0 && d.run.Start == nil {
		d.wakeCodes()
	}
	if p.Nonnegative && d.run.Start == nil { // so that each unit starts active
		d.weights.byName[flow.Encoder].Rectify()
		d.weights.byName[flow.Decoder].CopyFrom(d.weights.byName[flow.Encoder])
	}
	if p.Precise && d.run.Start == nil && !p.Tied { // the parts of a random start along weak directions fade very slowly
		d.weights.byName[flow.Decoder].CopyFrom(d.weights.byName[flow.Encoder])
	}
	if d.run.Start == nil && !p.Form.Quadratic && p.InitScale == 0 {
		if err := d.shrinkStart(ctx); err != nil {
			return err
		}
	}
	return d.startAtTheMean(ctx)
}

// wakeCodes gives variational codes an effect on the decoder, and less noise, or they would collapse before they had any use.
func (d *optimizer[T]) wakeCodes() {
	w := d.weights.byName[flow.Layer(flow.Decoder, len(d.run.Plan.Layers))]
	kernel.AddScaled(w, T(2*math.Sqrt(float64(max(w.Rows, w.Cols))/float64(w.Cols))-1), w, w)
	logDeviations := d.weights.byName[flow.Bias(flow.Posterior)].Row(0)
	kernel.Affine(logDeviations, 0, logDeviations, -1)
}

// shrinkStart halves the random weights for as long as that lowers the loss by much. A loss with an exponential
// has huge slopes at a large output, and Adam would remember those for a thousand steps.
func (d *optimizer[T]) shrinkStart(ctx context.Context) error {
	const mostHalvings, clearGain = 20, 0.1
	resize := func(factor T) { kernel.AddScaled(d.weights.Dense, factor-1, d.weights.Dense, d.weights.Dense) }
	loss, err := d.loss(ctx)
	for i := 0; i < mostHalvings && err == nil; i++ {
		before := loss
		resize(0.5)
		loss, err = d.loss(ctx)
		if before < loss+clearGain*math.Abs(loss) && !math.IsInf(loss, 0) {
			resize(2)
			break
		}
	}
	return err
}

// startAtTheMean sets the output's bias to predict each column's mean, where the loss or the network says how. From
// zero, the first steps would all push towards that, and saturate the layers below.
func (d *optimizer[T]) startAtTheMean(ctx context.Context) error {
	s, p, name := d.run.Source, &d.run.Plan, flow.Bias(flow.Decoder)
	bias := d.weights.byName[name]
	_, given := d.run.Start[name]
	if given || bias.Cols != s.Cols || p.Form.Loss.Bias == nil && (!p.Form.Spanning || d.run.Start != nil) {
		return nil
	}
	sums, ones := kernel.NewDense[T](s.Cols, 1), slices.Repeat([]T{1 / T(s.Rows)}, d.set.Size)
	err := d.set.Sum(ctx, sums, func(_ int, x *batch.Batch[T]) { x.AddTransposed(sums, kernel.Shape(ones, x.Rows, 1)) })
	means := kernel.Convert[float64](sums).Data
	if p.Form.Loss.Bias != nil {
		p.Form.Loss.Bias(weigh.Smooth(means, s.Rows))
	} else {
		unsquash(p.Scaling, means)
	}
	kernel.ConvertInto(bias, kernel.Shape(means, 1, s.Cols))
	return err
}
