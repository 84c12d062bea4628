package experiments_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/data/jieba"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/report"
	"github.com/lowrank-go/lowrank/train"
)

func ExampleGrid() {
	ctx := context.Background()
	x, _, err := jieba.Read(nil)
	if err != nil {
		log.Fatal(err)
	}
	grid := experiments.Grid{Ranks: []int{4, 8}, BatchSizes: []int{256, 1024}}
	comparison, err := grid.Run(ctx, x)
	if err != nil {
		log.Fatal(err)
	}
	if err := report.Comparison(ctx, io.Discard, comparison, report.Source{Name: "jieba"}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(comparison.Verdict())
	// Output: Linear runs equivalent to the SVD: 4 of 4.
}

func ExampleDerive() {
	ctx := context.Background()
	x, _, err := format.Read("../docs/examples/spirits.csv", nil)
	if err != nil {
		log.Fatal(err)
	}
	network, err := train.Fit(ctx, x, 1, nil)
	if err != nil {
		log.Fatal(err)
	}
	cells, err := experiments.Derive(ctx, x, network, &experiments.DeriveOptions{Top: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s%s %.6f\n", cells[0].Row, cells[0].Column, cells[0].Score)
	// Output: 神术 0.496139
}

func ExampleCocluster() {
	x, _, err := format.Read("../docs/examples/ratings.csv", nil)
	if err != nil {
		log.Fatal(err)
	}
	clusters, err := experiments.Cocluster(context.Background(), x, 2, 2, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(clusters.RowClusters, clusters.ColumnClusters)
	// Output: [0 0 0 1 1 1] [0 0 0 1 1 1]
}
