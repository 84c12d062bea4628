package descent

import (
	"cmp"
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// current has all units as they stand, in float64, for the rows as they are.
func (d *optimizer[T]) current() (*model.Autoencoder, error) {
	weights := flow.Weights[float64]{}
	for name, w := range d.weights.byName {
		weights[name] = kernel.Convert[float64](w)
	}
	return d.run.Network(d.width, weights)
}

func (d *optimizer[T]) Network(ctx context.Context) (*model.Autoencoder, error) {
	if d.width == d.run.Plan.Rank {
		return d.current()
	}
	return d.Fitted(ctx)
}

func (d *optimizer[T]) Loss(ctx context.Context) (float64, error) {
	p := &d.run.Plan
	// no small excess hangs on it, so float32 will do, unless an error is near its rounding
	if !p.Form.ClosedForm {
		if d.value == nil {
			d.value = new(flow.NewValue(objective(p, d.scale, 0), d.run.Source.Cols, d.width, d.weights.byName))
		}
		total, err := d.total(ctx, ofBatch(*d.value))
		total = d.unscaled(total)
		if err != nil || !p.Form.Quadratic || total > 1e-4*d.run.Source.Norm {
			return total, err
		}
	}
	n, err := d.Network(ctx)
	if err != nil {
		return 0, err
	}
	return n.Loss(ctx, d.run.Source)
}

// total adds up an objective over the batches of all processes.
func (d *optimizer[T]) total(ctx context.Context, loss batchLoss[T]) (total float64, err error) {
	failed := d.set.Each(ctx, func(first int, x *batch.Batch[T]) {
		if x.Rows == 0 {
			return
		}
		part, cause := loss(first, x)
		total, err = total+part, cmp.Or(err, cause)
	})
	if err = cmp.Or(err, failed); err == nil {
		err = d.run.Source.Processes.Add(&total)
	}
	return total, err
}

type batchLoss[T kernel.Float] func(firstRow int, x *batch.Batch[T]) (float64, error)

func ofBatch[T kernel.Float](value flow.Value[T]) batchLoss[T] {
	return func(first int, x *batch.Batch[T]) (float64, error) {
		value.Seed(uint64(first))
		return value.Run(x)
	}
}

func (d *optimizer[T]) Fitted(ctx context.Context) (*model.Autoencoder, error) {
	raw, err := d.current()
	if err != nil {
		return nil, err
	}
	a, err := raw.Standardized(ctx, d.run.Source, d.run.Plan.Rank)
	switch form := d.run.Plan.Form; {
	case errors.Is(err, measure.ErrNotFinite):
		return nil, stage.ErrDiverged
	case err == nil && (form.Linear || form.TwoMatrices):
		a.TrainedDecoder = raw.Decoder
	}
	return a, err
}
