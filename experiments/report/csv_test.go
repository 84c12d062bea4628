package report

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/experiments"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

var linearAndReLU = experiments.Vary(func(s *train.Settings, a model.Activation) { s.Activation = a }, model.Linear, model.ReLU)

// A misspelt key would leave its column empty.
func TestEveryCSVColumnHasAValueInSomeRun(t *testing.T) {
	grid := experiments.Grid{
		Ranks: []int{2}, Holdout: 0.2, Settings: train.Settings{Optimizer: train.SGD, InitScale: 0.5, Epochs: 3, L2: 0.1},
		Axes: []experiments.Axis{
			experiments.Vary(func(s *train.Settings, rate float64) { s.LearningRate = rate }, 0.01, 1e9),
			experiments.Vary(func(s *train.Settings, layers []int) { s.Layers = layers }, nil, []int{4}),
			linearAndReLU,
		},
	}
	m := Counts(Seeded(1), 50, 20, 5)
	c := Must(grid.Run(t.Context(), m))
	grid.Settings.Bias, grid.Settings.Tied = true, true
	c.Runs = append(c.Runs, Must(grid.Run(t.Context(), m)).Runs...)
	c.Runs = append(c.Runs, Must((&experiments.Grid{Ranks: []int{2}, Holdout: 0.2, Settings: train.Settings{Loss: train.Denoising}}).Run(t.Context(), m)).Runs...)
	c.Runs = append(c.Runs, Must((&experiments.Grid{Ranks: []int{2}, Holdout: 0.2, Settings: train.Settings{Layers: []int{4}, Epochs: 3}}).Run(t.Context(), m)).Runs...)
	grid = experiments.Grid{Ranks: []int{2}, Holdout: 0.2, Classes: slices.Repeat([]string{"a", "b"}, 25), Settings: train.Settings{Loss: train.Multinomial, Epochs: 3}}
	c.Runs = append(c.Runs, Must(grid.Run(t.Context(), m)).Runs...)
	grid.Settings = train.Settings{Active: 1, Epochs: 3}
	c.Runs = append(c.Runs, Must(grid.Run(t.Context(), m)).Runs...)
	for _, grid.Settings = range []train.Settings{{Variational: true}, {Noise: 1}, {Ordered: true}, {Nonnegative: true}} {
		grid.Settings.Epochs = 3
		c.Runs = append(c.Runs, Must(grid.Run(t.Context(), m)).Runs...)
	}
	var text strings.Builder
	OK(t, WriteCSV(&text, c))
	rows := Must(csv.NewReader(strings.NewReader(text.String())).ReadAll())
	for i, name := range rows[0] {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[i] != "" }) {
			t.Errorf("the column %s is empty", name)
		}
	}
}
