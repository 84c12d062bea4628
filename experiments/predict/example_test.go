package predict_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments/predict"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/train"
)

func ExampleFill() {
	ctx := context.Background()
	x, _, err := format.Read("../../docs/examples/survey.csv", &format.Options{Partial: true})
	check(err)
	network, err := train.Fit(ctx, x, predict.DefaultRank(x.Dims()), &train.Settings{Loss: train.Observed})
	check(err)
	filled, err := predict.Fill(ctx, network, x)
	check(err)
	fmt.Printf("%.0f\n", mat.Row(nil, 2, filled)) // the second was NA
	fmt.Println(len(predict.Unfillable(network, x)), "columns were left")
	// Output:
	// [1 2 5 4]
	// 0 columns were left
}

// Cells that training never saw score the network, beside simpler ways.
func ExampleScore() {
	ctx := context.Background()
	table := mat.NewDense(60, 10, nil)
	table.Apply(func(i, j int, _ float64) float64 { return 3 + math.Sin(float64(i))*math.Cos(float64(j)) }, table)
	x, err := data.NewPartial(table)
	check(err)
	visible, hidden, err := holdout.Entries(x, 0.2, 1)
	check(err)
	network, err := train.Fit(ctx, visible, 2, &train.Settings{Loss: train.Observed})
	check(err)

	cells, err := predict.Known(hidden)
	check(err)
	predictions, err := predict.Cells(ctx, network, visible, cells)
	check(err)
	scores, err := predict.Score(ctx, network, visible, cells, predictions.Values)
	check(err)
	fmt.Printf("RMSE %.1f, of biases alone %.1f\n", scores.Autoencoder.RMSE, scores.Biases.RMSE)
	// Output: RMSE 0.0, of biases alone 0.5
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
