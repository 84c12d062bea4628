//go:build long

package train_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/train"
)

func TestLongWarmStartsFindEveryNewDirection(t *testing.T) {
	for seed := range uint64(100) {
		// Rank 20 has 12 extra units.
		checkWarmStart(t, seed, 12+int(seed)%25)
	}
}

func TestLongSVDAtEveryRatioOfTheTopValueToTheLast(t *testing.T) {
	for step := range 33 {
		checkSteps(t, uint64(step), math.Pow(10, float64(step)/4))
	}
}

func TestLongTablesAtEveryRank(t *testing.T) {
	for number, kind := range Tables {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			for _, shape := range [][2]int{{150, 3}, {5000, 9}, {700, 24}, {400, 100}} {
				x, ranks := kind.Make(Seeded(uint64(number)), shape[0], shape[1]), indices.Range(1, shape[1]+1)
				for seed, size := range []int{0, 64, 1000} {
					some := ranks
					if shape[1] == 100 { // each rank with one of the three
						some = slices.DeleteFunc(slices.Clone(ranks), func(rank int) bool { return rank/3%3 != seed })
					}
					checkTable(t, x, train.Settings{Seed: uint64(seed + 1), BatchSize: size}, some...)
				}
			}
			checkTable(t, kind.Make(Seeded(1), 300, 9), train.Settings{Optimizer: train.Muon}, indices.Range(1, 10)...)
		})
	}
}
