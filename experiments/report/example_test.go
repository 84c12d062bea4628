package report_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/report"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func ExampleWriteChart() {
	ctx := context.Background()
	x, _, err := format.Read("../../docs/examples/ratings.csv", nil)
	check(err)
	grid := experiments.Grid{Ranks: []int{train.AutoRank}, Axes: []experiments.Axis{
		experiments.Vary(func(s *train.Settings, o model.Optimizer) { s.Optimizer = o }, train.Optimizers()...),
	}}
	grid.Classes = []string{"coffee", "coffee", "coffee", "tea", "tea", "tea"}
	comparison, err := grid.Run(ctx, x)
	check(err)
	comparison.Picture = [2]int{2, 3} // lets the rows be drawn as pictures too

	for _, chart := range report.Charts() {
		check(report.WriteChart(ctx, io.Discard, comparison, chart, ".svg"))
	}
	check(report.WriteCSV(io.Discard, comparison))
	for _, row := range report.Table(comparison) {
		fmt.Println(row[0])
	}
	// Output:
	// optimizer
	// newton
	// adam
	// muon
	// sgd
}

func ExampleCoclusterTables() {
	x, _, err := format.Read("../../docs/examples/ratings.csv", nil)
	check(err)
	clusters, err := experiments.Cocluster(context.Background(), x, 2, 2, nil)
	check(err)
	_, columns, _ := report.CoclusterTables(clusters)
	fmt.Println(columns[1:])
	fmt.Println(report.CoclusterSummary(clusters))
	// Output:
	// [[0 3 latte, espresso, mocha] [1 3 sencha, chai, oolong]]
	// 2 row clusters by 2 column clusters, grouped by level. The error of A P Q is 66.222222, or 0.2365 of the squared norm.
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
