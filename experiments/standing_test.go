package experiments

import (
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/train"
)

// curved has rows near a curve, which a deep network follows with one unit.
func curved(rows int) *data.Matrix {
	rng := Seeded(1)
	return Stored(Cells(rows, 5, func(i, j int) float64 { return math.Sin(float64(i*(j+1))/float64(rows)*2) + 0.05*rng.NormFloat64() }), 0)
}

func TestASettingTiesWithItselfAndNotWithAFarWorseOne(t *testing.T) {
	deep := train.Settings{Bias: true, Layers: []int{8}, Start: "random", Epochs: 20, BatchSize: 30}
	grid, ties := Grid{Ranks: []int{1}, Settings: deep, Holdout: NoHoldout}, 0
	for trial := range uint64(20) {
		grid.Seeds = []uint64{6*trial + 1, 6*trial + 2, 6*trial + 3, 6*trial + 4, 6*trial + 5, 6*trial + 6}
		c := Must(grid.Run(t.Context(), curved(100)))
		for i := range c.Runs {
			c.Runs[i].Group = i / 3
		}
		if c.rank(); c.Runs[0].Standing.Tied || c.Runs[3].Standing.Tied {
			ties++
		}
	}
	if t.Log(ties, "ties"); ties < 18 {
		t.Error("too few of 20")
	}
	grid.Axes = []Axis{Vary(func(s *train.Settings, epochs int) { s.Epochs = epochs }, 1, 100)}
	c := Must(grid.Run(t.Context(), curved(300)))
	if worse := c.Runs[0].Standing; worse.Tied || worse.Behind < 1 || c.Best != 6 {
		t.Errorf("%+v, and the best is run %d", worse, c.Best)
	}
}

func TestHeldOutRowsChooseNothing(t *testing.T) {
	grid := Grid{Ranks: []int{1}, Seeds: []uint64{1, 2}, Settings: train.Settings{Bias: true, Epochs: 15}}
	grid.Axes = []Axis{Vary(func(s *train.Settings, layers []int) { s.Layers = layers }, nil, []int{4}, []int{16})}
	var standings [2][]Standing
	for i, heldOut := range []*data.Matrix{curved(20), Stored(Random(Seeded(2), 20, 5, 1), 0)} {
		grid.HeldOut = heldOut
		for _, r := range Must(grid.Run(t.Context(), curved(100))).Runs {
			standings[i] = append(standings[i], r.Standing)
		}
	}
	if !slices.Equal(standings[0], standings[1]) {
		t.Errorf("%v\n%v", standings[0], standings[1])
	}
}
