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
	grid := experiments.Grid{Ranks: []int{4, 8}, Axes: []experiments.Axis{
		experiments.Vary(func(s *train.Settings, size int) { s.BatchSize = size }, 256, 1024),
	}}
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

// A low rating is no liking to learn from, and yet its item should not be offered.
func ExampleDerive_known() {
	ctx := context.Background()
	liked, info, err := format.Read("../docs/examples/ratings.csv", &format.Options{MinCount: 4})
	check(err)
	network, err := train.Fit(ctx, liked, 2, nil)
	check(err)
	cells, err := experiments.Derive(ctx, liked, network, &experiments.DeriveOptions{Known: info.Unfiltered, Row: "6", MinScore: 0.1})
	check(err)
	fmt.Println(len(cells), cells[0].Column)
	// Output: 1 oolong
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleGrid_Judge() {
	ctx := context.Background()
	x, _, err := format.Read("../docs/examples/ratings.csv", nil)
	check(err)
	network, err := train.Fit(ctx, x, 12, &train.Settings{Active: 1, Dropout: new(0.01)})
	check(err)
	grid := experiments.Grid{Classes: []string{"a", "a", "a", "a", "a", "b"}}
	comparison, err := grid.Judge(ctx, x, network)
	check(err)
	run := comparison.Runs[0]
	fmt.Println(run.SVDRank(), *run.Dropout, run.AimsAtSVD(), run.Beats(), run.Overfitted())
	fmt.Printf("%.2f\n", run.Classes.SVD)
	// Output:
	// 1 0.01 false true false
	// 0.83
}

func ExampleBestByRecall() {
	x, _, err := jieba.Read(&format.Options{MinCount: jieba.Small})
	check(err)
	_, recalls, err := experiments.BestByRecall(context.Background(), x, []int{2, 8}, 0.2, train.Settings{})
	check(err)
	fmt.Println(len(recalls))
	// Output: 2
}
