package train_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/data/jieba"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train"
)

// Any of gorgonia's solvers can take the steps.
func ExampleFit_solver() {
	ctx := context.Background()
	x := mat.NewDense(60, 12, nil)
	x.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64(i*j)) + float64(i%3*(j%2)+j%3) }, x)

	network, err := train.Fit(ctx, x, 2, &train.Settings{
		Solver: gorgonia.NewRMSPropSolver(gorgonia.WithLearnRate(0.002)), BatchSize: 20, Epochs: 300,
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := evaluate.Compare(ctx, x, network)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("within 1% of the SVD's error:", *result.ExcessError < 0.01)
	// Output: within 1% of the SVD's error: true
}

// Under a Poisson loss the output is the logarithm of each cell's rate. These are the counts of 1,738 words.
func ExampleFit_poissonLoss() {
	ctx := context.Background()
	counts, _, err := jieba.Read(&format.Options{MinCount: jieba.Small})
	check(err)
	counts, err = counts.Map(func(_ int, _ []int32, values []float64) { floats.Scale(1e-3, values) }) // in thousands
	check(err)

	poisson := &graph.LossDefinition{
		Name: "Poisson",
		Graph: func(g *graph.Graph, _, output *gorgonia.Node) *gorgonia.Node {
			rates := gorgonia.Must(gorgonia.Exp(output))
			return gorgonia.Must(gorgonia.Sub(rates, gorgonia.Must(gorgonia.HadamardProd(g.Batch(), output))))
		},
		Link:  func(_ *graph.Graph, output *gorgonia.Node) *gorgonia.Node { return gorgonia.Must(gorgonia.Exp(output)) },
		Input: func(row []float64) { apply(row, math.Log1p) },
		Bias:  func(means []float64) { apply(means, math.Log) },
		Measure: func(row, rates []float64) { // half the deviance
			for j, count := range row {
				rates[j] += count*math.Log(max(count, 1e-300)/rates[j]) - count
			}
		},
	}
	network, err := train.Fit(ctx, counts, 8, &train.Settings{LossDefinition: poisson, Epochs: 40})
	check(err)
	result, err := evaluate.Compare(ctx, counts, network)
	check(err)
	fmt.Println("below the SVD's loss:", result.Loss.Autoencoder < result.Loss.SVD, "which is below the means':", result.Loss.SVD < result.Loss.Means)
	// Output: below the SVD's loss: true which is below the means': true
}

func apply(values []float64, f func(float64) float64) {
	for j, v := range values {
		values[j] = f(v)
	}
}

// The rows lie on a curve. A tanh layer in the decoder follows it with one unit, where the SVD has a line.
func ExampleFit_network() {
	ctx := context.Background()
	x := mat.NewDense(200, 4, nil)
	x.Apply(func(i, j int, _ float64) float64 { return math.Pow(float64(i)/100-1, float64(j+1)) }, x)

	curved := &graph.Network{
		Encode: func(g *graph.Graph) *gorgonia.Node { return g.Project(g.Weights("encoder", g.Columns(), g.Rank())) },
		Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
			hidden := gorgonia.Must(gorgonia.Tanh(g.AddBias("bias", g.Mul(codes, g.Weights("hidden", g.Rank(), 16)))))
			return gorgonia.Must(gorgonia.Mul(hidden, g.Weights("output", 16, g.Columns())))
		},
	}
	network, err := train.Fit(ctx, x, 1, &train.Settings{Network: curved, BatchSize: 32, LearningRate: 0.03})
	if err != nil {
		log.Fatal(err)
	}
	result, err := evaluate.Compare(ctx, x, network)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("under a tenth of the SVD's error:", result.AutoencoderError < result.SVDError/10)
	fmt.Println(network.Weights["output"].Dims())
	// Output:
	// under a tenth of the SVD's error: true
	// 16 4
}

// A monitor looks at each epoch's network, and stops the run at the first that is good enough.
func ExampleMonitor() {
	ctx := context.Background()
	rng, x := rand.New(rand.NewPCG(1, 2)), mat.NewDense(500, 20, nil)
	x.Apply(func(i, j int, _ float64) float64 { return float64(i%5*(j%4)) + rng.NormFloat64() }, x)

	goodEnough := func(e *train.Epoch) error {
		network, err := e.Network()
		if err == nil && network.Training.Error < 0.1*network.Training.SquaredNorm {
			return train.ErrStop
		}
		return err
	}
	network, err := train.Fit(ctx, x, 1, &train.Settings{Optimizer: train.Adam, Epochs: 1000, Monitor: goodEnough})
	if err != nil {
		log.Fatal(err)
	}
	squaredError, err := network.SquaredError(ctx, x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(network.Training.Stop, network.Training.Epochs < 100, squaredError < 0.1*network.Training.SquaredNorm)
	// Output: stopped by the monitor true true
}

// dice is a data.Source that makes its rows on demand: row i has i%3+1 in column i%3.
type dice struct{}

func (dice) Dims() (rows, columns int) { return 30000, 3 }

func (dice) Gather(rows []int) (data.Block, error) {
	b := data.Block{Rows: len(rows), Columns: 3, Start: []int{0}}
	for _, i := range rows {
		b.Index, b.Values = append(b.Index, int32(i%3)), append(b.Values, float64(i%3+1))
		b.Start = append(b.Start, len(b.Values))
	}
	return b, nil
}

// With a memory limit, the rows of a source are never all in memory.
func ExampleFit_source() {
	x, err := data.FromSource(dice{}, 256<<20)
	if err != nil {
		log.Fatal(err)
	}
	network, err := train.Fit(context.Background(), x, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f, leaving %.0f\n", network.SingularValues, network.Training.Error)
	// Output: [300.000 200.000], leaving 10000
}
