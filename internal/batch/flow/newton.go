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
type Newton[T kernel.Float] struct {
	program    *Program[T]
	sums       kernel.Dense[T]
	track      bool
	relaxation []T
	motion     []float64
}

// Move is the result of a step. Its matrices hold until the next.
type Move[T kernel.Float] struct {
	Step   kernel.Dense[T] // E
	Motion []float64       // the sum of squares of each column of E
	// HalfCodeGramChange is (H0 + E/2)'E, whose symmetric part is half the change to S.
	HalfCodeGramChange kernel.Dense[T]
	// SumGramChange has as its symmetric part the change to T'T, if that is tracked.
	SumGramChange kernel.Dense[T]
}

// NewNewton shares the memory of sums, which is T. Tracking T'T costs a third product with the batch.
func NewNewton[T kernel.Float](sums kernel.Dense[T], trackSumGram bool) *Newton[T] {
	n, width := &Newton[T]{sums: sums, track: trackSumGram}, sums.Cols
	n.program = newProgram(sums.Rows, width, Weights[T]{"sums": sums}, func(g *builder[T]) gorgonia.Nodes {
		projected := g.Project(g.Weight(Spec{Name: "sums", Rows: sums.Rows, Cols: width}))
		codes, remembered := g.Mul(projected, g.Given("mixing", width, width), 0), g.Given("remembered", g.shape.Rows, width)
		step := g.compute("relax", g.shape.Rows, width, gorgonia.Nodes{codes, remembered}, func(out kernel.Dense[T], in []kernel.Dense[T]) {
			n.motion = kernel.ScaledDifference(out, in[0], in[1], n.relaxation)
		})
		return gorgonia.Nodes{step, g.cross(g.addScaled(0.5, step, remembered), step), projected, codes}
	})
	return n
}

// Step runs the graph, and then adds X'E to T. remembered is H0, which the caller moves, and mixing is A.
func (n *Newton[T]) Step(x *batch.Batch[T], remembered kernel.Dense[T], mixing kernel.Dense[float64], relaxation []float64) (Move[T], error) {
	width := n.sums.Cols
	n.relaxation = kernel.Convert[T](kernel.Shape(relaxation, 1, width)).Data
	values, err := n.program.run(x.Rows, x, Weights[T]{"mixing": kernel.Convert[T](mixing), "remembered": remembered.RowRange(0, x.Rows)})
	if err != nil {
		return Move[T]{}, err
	}
	result := func(i, rows int) kernel.Dense[T] { return kernel.Shape(cells[T](values[i]), rows, width) }
	move := Move[T]{Step: result(0, x.Rows), HalfCodeGramChange: result(1, width), Motion: n.motion}
	x.AddTransposed(n.sums, move.Step)
	if n.track {
		// T'T grows by (X T)'E + E'(X T1), where T1 is T after the step.
		before, after := result(2, x.Rows), result(3, x.Rows)
		x.Mul(after, n.sums)
		kernel.AddScaled(after, 1, before, after)
		move.SumGramChange = kernel.Convert[T](kernel.Cross(after, move.Step))
	}
	return move, nil
}
