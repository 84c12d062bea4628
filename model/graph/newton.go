package graph

import (
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// Newton is the graph of one step of the newton optimiser on the linear network.
//
// The weights are held in factors, so that a step's cost follows the batch and not the matrix's
// width. With H the remembered codes of all rows, T = M'H and S = H'H, the decoder is inv(S) T'
// and the encoder is T A, where A = inv(T'T) S.
//
// The forward pass encodes the batch, and the step E moves its codes from H0 towards the result.
// With Γ = W'W, that lowers half the batch's loss by
//
//	<E, X W> - <(H0 + E/2)'E, Γ>.
//
// Summed over all steps, the gradients of this by W and by Γ are T and -S/2.
type Newton[T kernel.Float] struct {
	network    *network[T]
	relaxation []T
	motion     []float64
	mixing     kernel.Dense[T]

	remembered, step, byGram, sumGramChange node
}

// Move is the result of a step. Its matrices hold until the next.
type Move[T kernel.Float] struct {
	// Step is E, the change to the batch's codes.
	Step kernel.Dense[T]
	// Motion is the sum of squares of each column of E.
	Motion []float64
	// ByGram is the gradient by Γ: S changes by its symmetric part times -2.
	ByGram kernel.Dense[T]
	// SumGramChange has as its symmetric part the change to T'T, if that is tracked.
	SumGramChange kernel.Dense[T]
}

// NewNewton builds the graph. Every step adds its gradient by W to sums, which is T.
// Tracking T'T costs a third product with the batch.
func NewNewton[T kernel.Float](sums kernel.Dense[T], batchSize int, trackSumGram bool) *Newton[T] {
	building.Lock()
	defer building.Unlock()
	g, width := newNetwork[T](batchSize), sums.Cols
	n := &Newton[T]{network: g, mixing: kernel.NewDense[T](width, width)}
	n.remembered = g.input("remembered codes", perRow, width)

	projected := g.project(g.weights("encoder sums", sums))
	codes := g.mul(1, projected, g.weights("encoder mixing", n.mixing), 0)
	n.step = g.compute("relax", perRow, width, []node{codes, n.remembered}, n.relax)

	// The gain is linear in W and Γ, so its gradients never ask for their values.
	basis, gram := g.input("decoder", sums.Rows, width), g.input("decoder gram", width, width)
	gain := gorgonia.Must(gorgonia.Add(
		g.inner(1, shared, n.step, g.projectAggregated(basis, sums)),
		g.inner(-1, shared, g.cross(g.addScaled(0.5, n.step, n.remembered), n.step), gram)))
	gradients, err := gorgonia.Grad(gain, basis.Node, gram.Node)
	must(err)
	n.byGram = gram.like(gradients[1])

	if trackSumGram {
		// T'T grows by (X T)'E + E'(X T1), where T1 is T after the step.
		n.sumGramChange = g.cross(g.addScaled(1, projected, g.project(basis.like(gradients[0]))), n.step)
		gradients[0] = n.sumGramChange.Node
	}
	g.compile(gradients...)
	return n
}

// relax is codes - remembered, each unit times its relaxation. It also measures the step.
func (n *Newton[T]) relax(out kernel.Dense[T], in []kernel.Dense[T]) {
	n.motion = kernel.ScaledDifference(out, in[0], in[1], n.relaxation)
}

// Step runs the graph on a batch. remembered has the batch's codes, in a full batch's rows,
// mixing is A, and relaxation says how many times the way to its new codes each unit moves.
func (n *Newton[T]) Step(x *batch.Batch[T], remembered kernel.Dense[T], mixing kernel.Dense[float64], relaxation []float64) (Move[T], error) {
	kernel.ConvertInto(n.mixing, mixing)
	n.relaxation = kernel.Convert[T](kernel.Shape(relaxation, 1, len(relaxation))).Data
	if err := gorgonia.Let(n.remembered.Node, wrap(remembered)); err != nil {
		return Move[T]{}, err
	}
	if err := n.network.run(x); err != nil {
		return Move[T]{}, err
	}
	move := Move[T]{Step: n.network.read(n.step), Motion: n.motion, ByGram: n.network.read(n.byGram)}
	if n.sumGramChange.Node != nil {
		move.SumGramChange = n.network.read(n.sumGramChange)
	}
	return move, nil
}
