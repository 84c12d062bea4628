package descent

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// snapshot reduces the variance of the batches' gradients. A step uses its batch's gradient, less that batch's
// at the weights with which the epoch began, plus the mean of all batches' there. Near the optimum the noise cancels.
type snapshot[T kernel.Float] struct {
	weights, mean store[T]
	gradient      *flow.Gradient[T]
}

func (d *optimizer[T]) newSnapshot() *snapshot[T] {
	s := &snapshot[T]{weights: newStore[T](d.specs), mean: newStore[T](d.specs)}
	s.gradient = flow.NewGradient(d.penalized(), d.run.Source.Cols, d.width, s.weights.byName)
	return s
}

// takeSnapshot keeps the weights, and their mean gradient over the batches of all processes.
func (d *optimizer[T]) takeSnapshot(ctx context.Context) (err error) {
	s := d.snapshot
	s.weights.CopyFrom(d.weights.Dense)
	s.mean.Zero()
	failed := d.set.Each(ctx, func(first int, x *batch.Batch[T]) {
		_, cause := d.addGradient(s.mean, 1/T(d.set.Len()), s.gradient, x, first/d.set.Size)
		err = cmp.Or(err, cause)
	})
	if err = cmp.Or(err, failed); err != nil {
		return err
	}
	return batch.Sum(d.run.Source.Processes, s.mean.Dense)
}
