package flow

import (
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// Newton is one step of the newton optimiser on the linear network, for the batch X.
//
// Every row has a remembered code. With H those of all rows M, the loss is |M - H W'|², and the
// best decoder for them is W = T inv(S), where T = M'H and S = H'H. The step keeps it so.
//
// For a fixed W, the loss's gradient by the batch's codes H0 is 2 (H0 W'W - X W), and its Hessian
// is 2 W'W. The Newton step is therefore X C - H0, with the encoder C = W inv(W'W) = T A and
// A = inv(T'T) S. So the graph is the encoder's forward pass, with C in its two factors, and needs
// no backward one. It gives the step E, each unit's times its relaxation, and from that the changes
// to S and T: their cost follows the batch and not the matrix's width.
//
// The first units may be frozen. Their columns of T then hold their fixed, orthonormal decoder V, and
// those of H hold M V. The step moves only the others, which fit what V leaves of the matrix.
type Newton[T kernel.Float] struct {
	program    *Program[T]
	sums       kernel.Dense[T]
	frozen     int
	track      bool
	relaxation []T
	motion     []float64
	// Deferred, if it has rows, takes the change to the moving units' T instead. T'T is then not tracked.
	Deferred kernel.Dense[T]
}

// Move is the result of a step, for the units that are not frozen. Its matrices hold until the next.
type Move[T kernel.Float] struct {
	Step   kernel.Dense[T] // E
	Motion []float64       // the sum of squares of each column of E
	// HalfCodeGramChange is (H0 + E/2)'E, whose symmetric part is half the change to S.
	HalfCodeGramChange kernel.Dense[T]
	// OverlapChange is the change to V'T.
	OverlapChange kernel.Dense[float64]
	// SumGramChange has as its symmetric part the change to T'T, if that is tracked.
	SumGramChange kernel.Dense[float64]
}

// NewNewton shares the memory of sums, which is T.
func NewNewton[T kernel.Float](sums kernel.Dense[T]) *Newton[T] {
	n, width := &Newton[T]{sums: sums}, sums.Cols
	n.program = newProgram(sums.Rows, width, Weights[T]{"sums": sums}, func(g *builder[T]) gorgonia.Nodes {
		rows, frozen, moving := g.shape.Rows, n.frozen, width-n.frozen
		weights, remembered := g.Weight(Spec{Name: "sums", Rows: sums.Rows, Cols: width}), g.Given("remembered", rows, width)
		projected := g.compute("X", rows, width, gorgonia.Nodes{weights, remembered}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			out.ColRange(0, frozen).CopyFrom(in[1].ColRange(0, frozen))
			g.x.Mul(out.ColRange(frozen, width), in[0].ColRange(frozen, width))
		})
		codes := g.Mul(projected, g.Given("mixing", width, moving), 0)
		step := g.compute("relax", rows, moving, gorgonia.Nodes{codes, remembered}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			n.motion = kernel.ScaledDifference(out, in[0], in[1].ColRange(frozen, width), n.relaxation)
		})
		midway := g.compute("midway", rows, moving, gorgonia.Nodes{step, remembered}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			kernel.AddScaled(out, 0.5, in[0], in[1].ColRange(frozen, width))
		})
		return gorgonia.Nodes{step, g.cross(midway, step), projected, codes}
	})
	return n
}

// Arrange sets how many units are frozen, and whether T'T is tracked, which costs a third product with the batch.
func (n *Newton[T]) Arrange(frozen int, trackSumGram bool) {
	if frozen != n.frozen {
		n.program.graphs = nil
	}
	n.frozen, n.track = frozen, trackSumGram
}

// Step runs the graph, and then adds X'E to T. remembered is H0, which the caller moves. mixing is A,
// and it and relaxation have only the moving units' columns.
func (n *Newton[T]) Step(x *batch.Batch[T], remembered, mixing kernel.Dense[T], relaxation []float64) (Move[T], error) {
	width, moving := n.sums.Cols, n.sums.ColRange(n.frozen, n.sums.Cols)
	n.relaxation = kernel.Convert[T](kernel.Shape(relaxation, 1, moving.Cols)).Data
	values, err := n.program.run(x.Rows, x, Weights[T]{"mixing": mixing, "remembered": remembered.RowRange(0, x.Rows)})
	if err != nil {
		return Move[T]{}, err
	}
	result := func(i, rows int) kernel.Dense[T] { return kernel.Shape(cells[T](values[i]), rows, moving.Cols) }
	move := Move[T]{Step: result(0, x.Rows), HalfCodeGramChange: result(1, moving.Cols), Motion: n.motion}
	if n.Deferred.Rows > 0 {
		moving = n.Deferred
	}
	x.AddTransposed(moving, move.Step)

	projected, tracked := kernel.Shape(cells[T](values[2]), x.Rows, width), n.frozen
	if n.track {
		// T'T grows by (X T)'E + E'(X T1), where T1 is T after the step.
		both, after := projected.ColRange(n.frozen, width), result(3, x.Rows)
		x.Mul(after, moving)
		kernel.AddScaled(both, 1, after, both)
		tracked = width
	}
	changes := kernel.Cross(projected.ColRange(0, tracked), move.Step)
	move.OverlapChange, move.SumGramChange = changes.RowRange(0, n.frozen), changes.RowRange(n.frozen, tracked)
	return move, nil
}
