package train_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas32"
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
	fmt.Println("within 1% of the SVD's error:", result.ExcessError < 0.01)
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

// A code of one's own stands between built-in layers. This one pays for its size, so the unit that the rows do not need falls silent.
func ExampleFit_code() {
	x := mat.NewDense(200, 4, nil)
	x.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64(i)) * float64(j+1) }, x)
	thrifty := &graph.Code{Graph: func(g *graph.Graph, layer *gorgonia.Node) *gorgonia.Node {
		g.AddLoss(g.Scale(0.5, gorgonia.Must(gorgonia.Abs(layer))))
		return layer
	}}
	network, err := train.Fit(context.Background(), x, 2, &train.Settings{Code: thrifty, Tied: true})
	check(err)
	codes, err := network.Encode(context.Background(), x)
	check(err)
	a, b := mat.Norm(codes.ColView(0), 2), mat.Norm(codes.ColView(1), 2)
	fmt.Println(min(a, b) < 0.01*max(a, b))
	// Output: true
}

// A variational autoencoder of one's own. Its encoder draws the codes in training, and adds their divergence to the loss.
func ExampleFit_variational() {
	must, x := gorgonia.Must, mat.NewDense(400, 6, nil)
	x.Apply(func(i, j int, _ float64) float64 { return 3 * math.Sin(float64(i)) * float64(j+1) }, x)
	vae := &graph.Network{
		Encode: func(g *graph.Graph) *gorgonia.Node {
			mean, logVariance := g.Dense("mean", nil, g.Rank()), g.Dense("log variance", nil, g.Rank())
			moments := must(gorgonia.Add(must(gorgonia.Square(mean)), must(gorgonia.Expm1(logVariance))))
			g.AddLoss(g.Scale(0.5, must(gorgonia.Sub(moments, logVariance))))
			if !g.Training() {
				return mean
			}
			noise := g.Noise(g.Rows(), g.Rank(), (*rand.Rand).NormFloat64)
			return must(gorgonia.Add(mean, must(gorgonia.HadamardProd(must(gorgonia.Exp(g.Scale(0.5, logVariance))), noise))))
		},
		Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node { return g.Dense("out", codes, g.Columns()) },
	}
	network, err := train.Fit(context.Background(), x, 1, &train.Settings{Network: vae, InitScale: 0.1})
	check(err)
	fmt.Println("it keeps 95%:", network.Training.Error < 0.05*network.Training.SquaredNorm)
	// Output: it keeps 95%: true
}

// A trained number learns the deviation of the noise, which is 0.1 here, beside two dense layers.
func ExampleFit_scalar() {
	rng, x := rand.New(rand.NewPCG(1, 2)), mat.NewDense(500, 20, nil)
	x.Apply(func(i, _ int, _ float64) float64 { return math.Sin(float64(i)) + 0.1*rng.NormFloat64() }, x)
	dense := &graph.Network{
		Encode: func(g *graph.Graph) *gorgonia.Node { return g.Dense("in", nil, g.Rank()) },
		Decode: func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node { return g.Dense("out", codes, g.Columns()) },
	}
	gaussian := func(g *graph.Graph, _, output *gorgonia.Node) *gorgonia.Node {
		logVariance := g.Scalar("log variance")
		squares := gorgonia.Must(gorgonia.Square(gorgonia.Must(gorgonia.Sub(output, g.Batch()))))
		scaled := gorgonia.Must(gorgonia.HadamardDiv(squares, gorgonia.Must(gorgonia.Exp(logVariance))))
		return gorgonia.Must(gorgonia.Add(scaled, logVariance))
	}
	network, err := train.Fit(context.Background(), x, 1, &train.Settings{Network: dense, LossFunc: gaussian, LearningRate: 0.05})
	check(err)
	fmt.Printf("%.2f\n", math.Exp(network.Weights["log variance"].At(0, 0)/2))
	// Output: 0.10
}

// A rule of one's own follows the schedule, and is kept in checkpoints. This one steps by the sign of a running mean.
func ExampleFit_rule() {
	sign := &graph.Rule{
		Name: "sign", Moments: []string{"mean"},
		Rate: func(int, bool) float64 { return 0.01 },
		Update: func(s graph.Step, weights, gradient blas32.General, moments []blas32.General) {
			for i, g := range gradient.Data {
				moments[0].Data[i] = 0.9*moments[0].Data[i] + g
				weights.Data[i] -= float32(math.Copysign(s.Rate, float64(moments[0].Data[i])))
			}
		},
	}
	network, err := train.Fit(context.Background(), mat.NewDiagDense(3, []float64{3, 2, 1}), 2, &train.Settings{Rule: sign})
	check(err)
	fmt.Printf("%s %.2f\n", network.Training.Optimizer, network.Training.Error)
	// Output: sign 1.00
}

// A monitor looks at each epoch's network, and stops the run at the first that is good enough.
func ExampleFit_monitor() {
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
	fmt.Println(network.Training.Stop, network.Training.EpochsRun < 100, squaredError < 0.1*network.Training.SquaredNorm)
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
