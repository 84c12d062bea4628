package evaluate_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/train"
)

func ExampleBaseline_ErrorsByRank() {
	x := mat.NewDiagDense(3, []float64{3, 2, 1})
	baseline, err := evaluate.NewBaseline(context.Background(), x, data.Transform{}, 2, "auto")
	if err != nil {
		log.Fatal(err)
	}
	left, err := baseline.ErrorsByRank(context.Background(), x)
	fmt.Printf("%.0f %v\n", left, err)
	// Output: [14 5 1] <nil>
}

func ExampleNeighborAccuracy() {
	known := evaluate.Classified{Codes: mat.NewDense(4, 1, []float64{1, 2, 8, 9}), Classes: []string{"low", "low", "high", "high"}}
	queries := &evaluate.Classified{Codes: mat.NewDense(2, 1, []float64{0, 3}), Classes: []string{"low", "high"}}
	fmt.Println(evaluate.NeighborAccuracy(context.Background(), known, queries, evaluate.Euclidean))
	// Output: 0.5 <nil>
}

func ExampleBaseline_CompareLoss() {
	ctx, x := context.Background(), mat.NewDense(3, 3, []float64{9, 1, 0, 0, 1, 9, 4, 1, 4})
	network, err := train.Fit(ctx, x, 1, &train.Settings{Loss: train.Multinomial})
	if err != nil {
		log.Fatal(err)
	}
	centered, err := data.Preparation{Center: true}.Prepare(x)
	if err != nil {
		log.Fatal(err)
	}
	baseline, err := evaluate.NewBaseline(ctx, centered, centered.Transform, 1, "auto")
	if err != nil {
		log.Fatal(err)
	}
	losses, err := baseline.CompareLoss(ctx, network, x)
	fmt.Println(losses.Autoencoder < losses.Means, err)
	// Output: true <nil>
}
