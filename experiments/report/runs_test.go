package report

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
)

func checkPoints(t *testing.T, s series, name string, coordinates ...float64) {
	t.Helper()
	var got []float64
	for _, point := range s.points {
		got = append(got, point.X, point.Y)
	}
	if s.name != name || len(got) != len(coordinates) || !floats.EqualApprox(got, coordinates, 1e-12) {
		t.Errorf("%q has the points %v, want %q with %v", s.name, got, name, coordinates)
	}
}

// Every figure of the run differs from every other, so a chart that takes a wrong one is found out.
func TestChartsPlotTheRunsOwnFigures(t *testing.T) {
	run := experiments.Run{
		Rank: 2, Recipe: model.Recipe{Optimizer: "adam", Activation: model.Linear},
		Outcome: model.Outcome{History: []float64{60, 30}, HistorySeconds: []float64{0.5, 0.75}},
		HeldOut: experiments.HeldOut{Rows: 5, SquaredNorm: 50, AutoencoderError: 20, SVDError: 17},
		Result: &evaluate.Result{
			AutoencoderError: 30, SVDError: 20, SquaredNorm: 100, SingularValues: []float64{8, 4}, LearnedSingularValues: []float64{7.5, 3},
			Explained: []float64{0.64, 0.16}, AnglesDegrees: []float64{0, 12},
		},
	}
	groups := groupsOf(&experiments.Comparison{Runs: []experiments.Run{run}})
	byEpoch, bySecond := trainingCharts(&experiments.Comparison{Matrix: experiments.Shape{Rows: 9}}, groups)
	checkPoints(t, byEpoch.series[0], "adam", 1, 2, 2, 0.5)
	checkPoints(t, bySecond.series[0], "adam", 0.5, 2, 0.75, 0.5)
	ranks := rankChartAlone(groups).series
	checkPoints(t, ranks[0], "SVD", 0, 1, 1, 0.36, 2, 0.2)
	checkPoints(t, ranks[1], "adam", 2, 0.3)
	checkPoints(t, ranks[2], "adam, held out", 2, 0.4)
	values := valuesChart(groups).series
	checkPoints(t, values[0], "SVD", 1, 8, 2, 4)
	checkPoints(t, values[1], "adam", 1, 7.5, 2, 3)
	checkPoints(t, anglesChart(groups).series[0], "adam", 1, 1e-8, 2, 12)

	run.Activation = model.ReLU
	validated := run // one row of ten, so the SVD has an error of 2 a row
	validated.Validated = model.Validated{Rows: 1, History: []float64{5, 4}, Epoch: 0, Loss: 3}
	c := &experiments.Comparison{Matrix: experiments.Shape{Rows: 10}, Runs: []experiments.Run{validated}}
	byEpoch, _ = trainingCharts(c, groupsOf(c))
	checkPoints(t, byEpoch.series[1], "validation rows", 1, 2.5, 2, 2)
	checkPoints(t, byEpoch.series[2], "kept", 0, 1.5)

	other := run
	other.Seed, other.History = 2, []float64{20, 10}
	byEpoch, _ = trainingCharts(&experiments.Comparison{Matrix: experiments.Shape{Rows: 9}}, groupsOf(&experiments.Comparison{Runs: []experiments.Run{run, other}}))
	checkPoints(t, byEpoch.series[0], "adam", 1, 2, 2, 1)
	if want := [][2]float64{{1, 3}, {0.5, 1.5}}; !slices.Equal(byEpoch.series[0].ranges, want) {
		t.Errorf("the seeds range over %v, want %v", byEpoch.series[0].ranges, want)
	}
}

func TestTheCornersMapsShowEachReconstruction(t *testing.T) {
	x := Stored(Rows([]float64{9, 0}, []float64{0, 4}), 0)
	second := Must(model.New(model.Recipe{}, 2, 1, map[string]*mat.Dense{"encoder": Rows([]float64{0}, []float64{1})}))
	second.SingularValues = []float64{4}
	maps := Must(cornerMaps(t.Context(), bestOf(Must(new(experiments.Grid).Judge(t.Context(), x, second)))))
	for i, want := range [][]float64{{9, 0, 0, 4}, {0, 0, 0, 4}, {9, 0, 0, 0}, {-9, 0, 0, 4}} {
		Same(t, fmt.Sprint("map ", i+1), maps[i].cells, mat.NewDense(2, 2, want), 1e-12)
	}
}
