package model_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train"
)

// A model travels through any stream. It keeps the codes of the rows that it is told to remember.
func ExampleRead() {
	ctx := context.Background()
	x, _, err := format.Read("../docs/examples/ratings.csv", nil)
	check(err)
	network, err := train.Fit(ctx, x, 2, nil)
	check(err)
	check(network.Remember(ctx, x))
	var file bytes.Buffer
	check(network.Write(&file))

	loaded, err := model.Read(&file)
	check(err)
	guest, _, err := format.Parse(strings.NewReader("user,item,rating\nguest,latte,5\nguest,mocha,3\n"), nil)
	check(err)
	check(loaded.RememberMore(ctx, guest))
	rows, _ := loaded.Codes.Labels()
	fmt.Println(rows)

	_, err = model.Read(strings.NewReader("user,item,rating\n"))
	fmt.Println(errors.Is(err, model.ErrOtherKind))
	// Output:
	// [1 2 3 4 5 6 guest]
	// true
}

func ExampleAutoencoder_Strongest() {
	x, _, err := format.Read("../docs/examples/ratings.csv", nil)
	check(err)
	network, err := train.Fit(context.Background(), x, 2, nil)
	check(err)
	for unit, share := range network.Explained() {
		fmt.Printf("%.0f%% %s\n", 100*share, network.Strongest(unit, 1)[0].Label)
	}
	// Output:
	// 43% sencha
	// 39% latte
}

func ExampleAutoencoder_Decode() {
	ctx := context.Background()
	x := mat.NewDense(2, 3, []float64{1, 2, 3, 2, 4, 6})
	network, err := train.Fit(ctx, x, 1, nil)
	check(err)
	rows, err := network.Prepare(x) // weights them once, for any number of calls
	check(err)
	defer rows.Close()
	codes, err := network.Encode(ctx, rows)
	check(err)
	halfway, err := network.Decode(ctx, mat.NewDense(1, 1, []float64{mat.Sum(codes) / 2}))
	check(err)
	fmt.Printf("%.1f\n", halfway.RawRowView(0))
	// Output: [1.5 3.0 4.5]
}

func ExampleAutoencoder_Predict() {
	ctx := context.Background()
	x, _, err := format.Read("../docs/examples/survey.csv", &format.Options{Partial: true})
	check(err)
	network, err := train.Fit(ctx, x, 2, &train.Settings{Loss: train.Observed})
	check(err)
	values, err := network.Predict(ctx, x, [][2]int{{2, 1}, {-1, 1}}) // a hole, and the same column of a new row
	check(err)
	fmt.Printf("%.0f\n", values)
	// Output: [2 3]
}

// Every network has its matrices in Weights. One that is just two of them also has an Encoder.
func ExampleAutoencoder_Form() {
	x := mat.NewDense(3, 3, []float64{1, 2, 0, 0, 4, 6, 3, 0, 1})
	for _, activation := range model.Activations() {
		network, err := train.Fit(context.Background(), x, 1, &train.Settings{Activation: activation, Epochs: 5})
		check(err)
		fmt.Println(activation, network.Form().Linear, network.Encoder != nil, network.Weights["encoder"] != nil)
	}
	// Output:
	// hidden-relu false true true
	// hidden-sigmoid false false true
	// hidden-tanh false false true
	// linear true true true
	// relu false true true
	// sigmoid false false true
}

// A network of one's own can be a built-in one with a change: here the codes lie between 0 and 10.
func ExampleRecipe_Graph() {
	ctx := context.Background()
	builtIn := (&model.Recipe{Bias: true}).Graph(model.Scaling{})
	bounded := &graph.Network{
		Encode: func(g *graph.Graph) *gorgonia.Node { return g.Sigmoid(builtIn.Encode(g), 0, 10) },
		Decode: builtIn.Decode,
	}
	x := mat.NewDense(3, 2, []float64{-50, -40, 0, 1, 50, 60})
	network, err := train.Fit(ctx, x, 1, &train.Settings{Network: bounded})
	check(err)
	codes, err := network.Encode(ctx, x)
	check(err)
	fmt.Println(mat.Min(codes) >= 0, mat.Max(codes) <= 10, network.Weights["decoder"+".bias"] != nil)
	// Output: true true true
}

func ExampleOutcome() {
	x, _, err := format.Read("../docs/examples/ratings.csv", nil)
	check(err)
	network, err := train.Fit(context.Background(), x, 2, &train.Settings{Optimizer: train.Adam, Epochs: 3})
	check(err)
	fmt.Println(network.Training.Stop)
	fmt.Println(network.Training.Advice)
	// Output:
	// epoch limit
	// It had too few epochs: the error was still falling. Allow more Settings.Epochs, or use Settings.Optimizer=muon, which needs fewer.
}

func ExampleVectors_Write() {
	vectors := model.NewVectors(mat.NewDense(2, 2, []float64{1, 0.5, 0, 2}), []string{"tea", "oat milk"})
	check(vectors.Write(os.Stdout, ".vec"))
	// Output:
	// 2 2
	// tea 1 0.5
	// oat_milk 0 2
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleAutoencoder_Misfits() {
	ctx := context.Background()
	network, err := train.Fit(ctx, mat.NewDense(2, 3, []float64{1, 1, 1, 2, 2, 2}), 1, nil)
	check(err)
	misfits, err := network.Misfits(ctx, mat.NewDense(1, 3, []float64{1, 4, 1}))
	check(err)
	fmt.Printf("%.1f %d\n", misfits[0].Loss, misfits[0].WorstColumn)
	// Output: 6.0 1
}

func ExampleAutoencoder_StrongestUnits() {
	ctx := context.Background()
	x, _, err := format.Read("../docs/examples/ratings.csv", nil)
	check(err)
	network, err := train.Fit(ctx, x, 12, &train.Settings{Active: 1})
	check(err)
	check(network.Remember(ctx, x))
	units, err := network.StrongestUnits("1")
	check(err)
	codes, err := network.EncodeSparse(ctx, x)
	check(err)
	fmt.Println(len(units), len(network.ExcitingRows(units[0].Unit, 1)), codes.NonZeros(), network.DeadUnits() >= 6)
	// Output: 1 1 6 true
}

func ExampleLoadWith() {
	folder, err := os.MkdirTemp("", "model")
	check(err)
	defer func() { check(os.RemoveAll(folder)) }()
	own := (&model.Recipe{Bias: true, Activation: model.HiddenTanh}).Graph(model.Scaling{}) // or any other graph.Network
	network, err := train.Fit(context.Background(), mat.NewDense(2, 2, []float64{1, 0, 0, 1}), 1, &train.Settings{Network: own, Epochs: 3})
	check(err)
	path := filepath.Join(folder, "own.safetensors")
	check(network.Save(path))
	_, without := model.Load(path)
	_, with := model.LoadWith(path, model.Definitions{Network: own})
	fmt.Println(errors.Is(without, model.ErrNeedsDefinition), with)
	// Output: true <nil>
}
