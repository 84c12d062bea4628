package graph_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train"
)

// A loss may add a term of its own to the squared error. This one holds the codes under a half.
func ExampleLossFunc() {
	ctx := context.Background()
	tied := &graph.Network{
		Encode: func(g *graph.Graph) *gorgonia.Node {
			return g.Tanh(g.Project(g.Weights("both", g.Columns(), g.Rank())))
		},
		Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
			return g.MulTransposed(codes, g.Weights("both", g.Columns(), g.Rank()))
		},
	}
	var capped graph.LossFunc = func(g *graph.Graph, codes, output *gorgonia.Node) *gorgonia.Node {
		over := g.ReLU(gorgonia.Must(gorgonia.Sub(gorgonia.Must(gorgonia.Square(codes)), g.Constant(0.25))))
		mean := g.Scale(1/float64(g.Rows()), g.Sum(over))
		return gorgonia.Must(gorgonia.Add(graph.SquaredError(g, codes, output), g.Scale(100, mean)))
	}

	x := mat.NewDense(3, 2, []float64{1, 1, 0.5, 0.4, -1, -0.9})
	for _, loss := range []graph.LossFunc{graph.SquaredError, capped} {
		network, err := train.Fit(ctx, x, 1, &train.Settings{Network: tied, LossFunc: loss, LearningRate: 0.02, Epochs: 500})
		check(err)
		codes, err := network.Encode(ctx, x)
		check(err)
		fmt.Printf("largest code %.1f\n", max(mat.Max(codes), -mat.Min(codes)))
	}
	// Output:
	// largest code 1.0
	// largest code 0.5
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
