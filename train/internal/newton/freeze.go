package newton

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// The strongest units converge long before the last one kept. Freezing them saves their share of
// every product, and costs what they had still to gain, which is measured and counts against the tolerance.

const freezeGroup = 16 // units, which are a cache line of float32

// freeze takes out the units that this epoch's steps show to be done, or thaws all if they cost too much.
func (n *optimizer[T]) freeze(ctx context.Context, epoch int) error {
	const (
		planned = 0.3 // of the allowance, for all kept units together
		most    = 0.5
	)
	e := n.estimator()
	state, rank, allowance := &n.state, e.rank, e.allowance()
	if state.Frozen > 0 && (!(e.frozenExcess() <= most*allowance) || !e.plain) {
		state.Frozen, state.FrozenLoss, state.Thawed = 0, 0, true
		n.arrange()
		return n.realign(ctx)
	}
	if epoch < 1 || state.Thawed || state.Idle > 0 || !e.plain {
		return nil
	}
	errorWeights, count, loss, gain, frozenGain := e.weights(), state.Frozen, state.FrozenLoss, 0.0, 0.0
	for i := state.Frozen; i < rank-1; i++ {
		own, ratio := errorWeights[i]*state.Motion[i]/state.Relaxation[i], math.Pow(1-e.gap(i), 2)
		gain, loss = gain+own, loss+own*max(ratio, 0.06)/(1-ratio)
		if (i+1)%freezeGroup == 0 && loss <= planned*allowance*float64(i+1)/float64(rank) {
			count, frozenGain = i+1, gain
		}
	}
	if count == state.Frozen {
		return nil
	}
	state.LastGain = max(0, state.LastGain-frozenGain)
	return n.freezeUpTo(ctx, count, errorWeights)
}

// freezeUpTo turns the next aligned units' T into V, and their codes h into M v. What M v differs
// from σ h by, squared and over the unit's gap, bounds what its codes had still to gain.
func (n *optimizer[T]) freezeUpTo(ctx context.Context, count int, errorWeights []float64) error {
	state, first, added := &n.state, n.state.Frozen, count-n.state.Frozen
	decoder, codes := n.sums.ColRange(first, count), n.codes.ColRange(first, count)
	kernel.Gemm(decoder, -1, n.sums.ColRange(0, first), kernel.Convert[T](n.overlaps.ColRange(0, added)), kernel.Accumulate)
	sigmas, inverses, weights := make([]float64, added), make([]float64, added), make([]T, added)
	e := n.estimator()
	for j, squares := range decoder.ColumnSquares() {
		sigmas[j] = math.Sqrt(squares)
		inverses[j] = 1 / sigmas[j]
		weights[j] = T(math.Sqrt(errorWeights[first+j] / squares / e.gap(first+j)))
	}
	decoder.ScaleColumns(inverses)
	codes.ScaleColumns(sigmas)
	buffer := kernel.NewDense[T](n.set.Size, added)
	if !n.run.Source.Processes.Leads() {
		state.FrozenLoss = 0
	}
	err := n.set.Each(ctx, func(row int, x *batch.Batch[T]) {
		old, image := codes.RowRange(row, row+x.Rows), buffer.RowRange(0, x.Rows)
		x.Mul(image, decoder)
		for _, squares := range kernel.ScaledDifference(old, image, old, weights) {
			state.FrozenLoss += squares
		}
		old.CopyFrom(image)
	})
	if err == nil {
		err = n.run.Source.Processes.Add(&state.FrozenLoss)
	}

	units := n.sumGram.Rows
	overlaps := kernel.NewDense[float64](count, units-added) // aligned units have none with each other
	overlaps.RowRange(0, first).CopyFrom(n.overlaps.ColRange(added, units))
	n.codeGram = n.codeGram.RowRange(added, units).ColRange(added, units).Clone()
	n.sumGram, n.overlaps = n.sumGram.RowRange(added, units).ColRange(added, units).Clone(), overlaps
	state.Frozen = count
	n.arrange()
	return err
}
