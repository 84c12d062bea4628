package model

import (
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/model/graph"
)

// relative is a change to how a stack of layers is trained. It makes the codes random, and only in the graph of the loss.
// Any of its functions may be nil.
type relative struct {
	name string
	// fixedAxes marks one whose loss tells the units apart, so that they may not be mixed afterwards.
	fixedAxes bool
	// input changes the first layer's product, and draw the codes, which come from that last hidden layer, or from none.
	input func(l *layers, g *graph.Graph, product *gorgonia.Node) *gorgonia.Node
	draw  func(l *layers, g *graph.Graph, hidden, codes *gorgonia.Node) *gorgonia.Node
	// expect takes their place in a linear network under the squared error, which then needs no draws. It returns the codes'
	// mean, and the sum over the rows of their covariance, Rank x Rank.
	expect func(l *layers, g *graph.Graph, codes *gorgonia.Node) (mean, covariance *gorgonia.Node)
}

// relatives lists those that the recipe asks for, a line for each.
func (r *Recipe) relatives() (asked []*relative) {
	add := func(wanted bool, one *relative) {
		if wanted {
			asked = append(asked, one)
		}
	}
	add(r.Variational, &variational)
	add(r.Noise > 0, &noisy)
	add(r.Ordered, &ordered)
	add(r.Nonnegative, &nonnegative)
	return asked
}

// expected returns the codes' mean, and adds to the loss what their covariance C adds to the expected error: <C, W'W>.
func (l *layers) expected(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
	mean, covariance := l.relative.expect(l, g, codes)
	squares := g.Scale(l.unit()*l.unit(), g.Sum(times(covariance, gram(g, l.weights(g, flow.Decoder, 0)))))
	if l.form.Gaussian {
		squares = l.inNats(g, squares)
	}
	g.AddLoss(squares)
	return mean
}

func gram(g *graph.Graph, a *gorgonia.Node) *gorgonia.Node { return flow.Of((*flow.Handle)(g)).Gram(a) }

func times(a, b *gorgonia.Node) *gorgonia.Node { return gorgonia.Must(gorgonia.HadamardProd(a, b)) }

func plus(a, b *gorgonia.Node) *gorgonia.Node { return gorgonia.Must(gorgonia.Add(a, b)) }

func addRow(g *graph.Graph, a, row *gorgonia.Node) *gorgonia.Node {
	return flow.Of((*flow.Handle)(g)).AddRow(a, row)
}

func fixed(g *graph.Graph, rows, columns int, cell func(i, j int) float64) *gorgonia.Node {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(i, j int, _ float64) float64 { return cell(i, j) }, m)
	return g.Matrix(m)
}

func diagonal(g *graph.Graph, cell func(unit int) float64) *gorgonia.Node {
	values := make([]float64, g.Rank())
	for unit := range values {
		values[unit] = cell(unit)
	}
	return g.Matrix(mat.NewDiagDense(len(values), values))
}
