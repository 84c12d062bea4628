package train_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/experiments/words"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func ExampleFit() {
	ctx := context.Background()
	x := mat.NewDense(2, 5, []float64{1, 1, 1, 1, 0, 1, 1, 1, 1, 1})
	network, err := train.Fit(ctx, x, 1, nil) // rank 1, default settings
	if err != nil {
		log.Fatal(err)
	}
	result, err := evaluate.Compare(ctx, x, network)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.6f %v\n", network.SingularValues, result.Equivalent)
	// Output: [2.920810] true
}

// A sparse matrix is built entry by entry. The saved model weights new rows as it did the old.
func ExampleFit_saveAndEncode() {
	ctx := context.Background()
	builder := data.NewBuilder(0)
	builder.Add(0, 0, 3)
	builder.Add(1, 0, 1)
	builder.Add(1, 2, 7)
	x, err := builder.Build(2, 3)
	if err != nil {
		log.Fatal(err)
	}
	network, err := train.Fit(ctx, x, 1, &train.Settings{Weighting: data.Binary})
	if err != nil {
		log.Fatal(err)
	}

	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(folder, "model.safetensors")
	if err := network.Save(path); err != nil {
		log.Fatal(err)
	}
	loaded, err := model.Load(path)
	if err := errors.Join(err, os.RemoveAll(folder)); err != nil {
		log.Fatal(err)
	}

	codes, err := loaded.Encode(ctx, mat.NewDense(1, 3, []float64{0, 0, 50}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n", codes.At(0, 0))
	// Output: 0.5257
}

func ExampleFitEnergy() {
	x, _, err := format.Read("../docs/examples/spirits.csv", nil)
	if err != nil {
		log.Fatal(err)
	}
	network, err := train.FitEnergy(context.Background(), x, 0.9, &train.Settings{Method: train.SVD})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(network.Rank(), network.ColumnLabels)
	// Output: 1 [兽 界 龙 灵 术]
}

func ExampleEmbed() {
	ctx := context.Background()
	text, err := corpus.Read(ctx, []string{"../docs/examples/sentences.txt"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	embedding, err := train.Embed(ctx, text, &train.EmbedSettings{Window: 1, Dimensions: 4})
	if text.Close(); err != nil {
		log.Fatal(err)
	}
	neighbors, err := words.FromVectors(embedding.Vectors).Nearest([]string{"football"}, nil, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.2f\n", neighbors[0].Label, neighbors[0].Similarity)
	// Output: tennis 1.00
}

// Only the squared error has the SVD for its optimum. The others are for the cells that a row lacks, and for counts and bits.
func Example_losses() {
	x, _, err := format.Read("../docs/examples/ratings.csv", nil)
	check(err)
	for _, loss := range []model.Loss{train.Bernoulli, train.Denoising, train.Multinomial, train.Observed, train.Squared} {
		settings := &train.Settings{Loss: loss}
		if loss == train.Bernoulli {
			settings.Weighting = data.Binary
		}
		if loss == train.Denoising {
			settings.Dropout = new(0.5)
		}
		network, err := train.Fit(context.Background(), x, 2, settings)
		check(err)
		fmt.Println(loss, network.Training.Stop)
	}
	// Output:
	// bernoulli epoch limit
	// denoising stopped improving
	// multinomial epoch limit
	// observed stopped improving
	// squared converged
}

func ExampleStopOnHeldOut() {
	ctx, rng := context.Background(), rand.New(rand.NewPCG(1, 1))
	noise := mat.NewDense(60, 30, nil)
	noise.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, noise)
	network, err := train.Fit(ctx, noise.Slice(0, 30, 0, 30), 5, &train.Settings{
		Layers: []int{64}, Epochs: 1000, Monitor: train.StopOnHeldOut(noise.Slice(30, 60, 0, 30), 5),
	})
	check(err)
	fmt.Println(network.Training.Stop == model.ByMonitor)
	// Output: true
}

// Epoch.Keep chooses the result by any measure. This one keeps the second epoch, and goes on to the fifth.
func ExampleEpoch_Keep() {
	x := mat.NewDense(3, 3, []float64{1, 2, 0, 0, 4, 6, 3, 0, 1})
	var second *model.Autoencoder
	network, err := train.Fit(context.Background(), x, 1, &train.Settings{Optimizer: train.Adam, Epochs: 5, Monitor: func(e *train.Epoch) (err error) {
		if e.Epoch != 2 {
			return nil
		}
		second, err = e.Network()
		return errors.Join(err, e.Keep())
	}})
	check(err)
	fmt.Println(network.Training.EpochsRun, mat.Equal(network.Decoder, second.Decoder))
	// Output: 5 true
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleChooseRank() {
	rng := rand.New(rand.NewPCG(1, 1))
	x := mat.NewDense(200, 30, nil) // three waves, and noise
	x.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64(j*(1+i%3))) + rng.NormFloat64()/4 }, x)
	choice, err := train.ChooseRank(context.Background(), x, nil)
	check(err)
	fmt.Printf("%.35s\n", choice.Reason())
	// Output: Rank 3 predicts held-out cells best
}

func ExampleValidate() {
	x, _, err := format.Read("../docs/examples/ratings.csv", nil)
	check(err)
	first, err := train.Fit(context.Background(), x, 2, &train.Settings{Loss: train.Multinomial, Epochs: 5})
	check(err)
	more := &train.Settings{Init: first}
	more.Inherit()
	fmt.Println(more.Loss, more.Form().Biases, train.Validate(x, 2, more))
	// Output: multinomial true <nil>
}
