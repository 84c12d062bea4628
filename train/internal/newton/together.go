package newton

import (
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// Among several processes, each step ends with a sum as large as T. So an epoch has only a few steps,
// and each takes a run of batches, which stay small enough for the cache and the memory limit.

const sharedSteps = 4

// tall reports whether one process does the same. Many small steps would need a third product with each batch, and more epochs.
func tall(s *batch.Source) bool { return s.Rows > 2*sharedSteps*mostInABatch }

// together reports whether T stays as it is during a step.
func (n *optimizer[T]) together() bool { return n.run.Source.Processes != nil || n.joined > 1 }

// sharedBatchSize is BatchSize, but lets each process have as many rows as one alone would.
func sharedBatchSize(s *batch.Source) int {
	size := BatchSize(s.Rows)
	return max(size, min(size*s.Processes.Size(), (s.Rows+sharedSteps-1)/sharedSteps))
}

// joinBatches leaves a batch size that was asked for as the size of a step.
func (n *optimizer[T]) joinBatches() {
	r := n.run
	n.joined = 1
	if r.Source.Processes == nil && !n.state.Joined || r.Plan.Asked.BatchSize > 0 && !r.WarmingUp() {
		return
	}
	n.joined = (n.set.Len() + sharedSteps - 1) / sharedSteps
	if !r.WarmingUp() {
		r.Plan.BatchSize *= n.joined
	}
}

// stepTogether moves every process's part of step i against the same T, and then adds up what they changed.
func (n *optimizer[T]) stepTogether(i int, mixing kernel.Dense[T]) error {
	t, change, sums := n.run.Source.Processes, n.graph.Deferred, n.moving(n.sums)
	small := []kernel.Dense[float64]{n.codeGram, n.overlaps, kernel.Shape(n.state.Motion, 1, len(n.state.Motion))}
	change.Zero()
	if !t.Leads() { // the leader's have what went before
		for _, m := range small {
			m.Zero()
		}
	}
	for b := i * n.joined; b < (i+1)*n.joined; b++ {
		if _, err := n.move(b, mixing); err != nil {
			return err
		}
	}
	if err := batch.Sum(t, change); err != nil {
		return err
	}
	kernel.AddScaled(sums, 1, change, sums)
	n.sumGram = kernel.Gram(sums.RowRange(t.Index()*sums.Rows/t.Size(), (t.Index()+1)*sums.Rows/t.Size()))
	return batch.Sum(t, append(small, n.sumGram)...)
}
