package graph_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/model"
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

// This network gives each row one of its two units, and a row of shares. Its noise acts only in training.
func ExampleGraph_TopK() {
	ctx := context.Background()
	own := &graph.Network{
		Encode: func(g *graph.Graph) *gorgonia.Node {
			inputs := g.Dropout(g.Project(g.Matrix(mat.NewDiagDense(2, []float64{1, 1}))), 0.1)
			if g.Training() {
				inputs = gorgonia.Must(gorgonia.Add(inputs, g.Scale(0.01, g.Noise(g.Rows(), g.Rank(), (*rand.Rand).NormFloat64))))
			}
			return g.TopK(g.AddBias("threshold", inputs), 1)
		},
		Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
			return g.Softmax(g.MulTransposed(codes, g.Weights("parts", g.Columns(), g.Rank())))
		},
	}
	x := mat.NewDense(2, 2, []float64{0.9, 0.1, 0.2, 0.8})
	trained, err := train.Fit(ctx, x, 2, &train.Settings{Network: own})
	check(err)
	var file bytes.Buffer
	check(trained.Write(&file))
	network, err := model.ReadWith(&file, model.Definitions{Network: own}) // or LoadWith, for a path
	check(err)
	codes, err := network.EncodeSparse(ctx, x)
	check(err)
	loss, err := network.Loss(ctx, x)
	check(err)
	fmt.Println(codes.NonZeros(), loss < 0.2)
	// Output: 2 true
}
