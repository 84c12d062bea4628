package main

import (
	"slices"
	"testing"

	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/train"
)

func TestLikeOutliersThatShareAComponentHaveHighLeverage(t *testing.T) {
	for _, want := range [][]string{nil, {"1"}, {"1", "2", "3", "4", "5"}} {
		rng := Seeded(1)
		x := Cells(600, 15, func(i, _ int) float64 { return rng.NormFloat64() - 999*Indicator(i < len(want)) })
		network := Must(train.Fit(t.Context(), x, 4, &train.Settings{Center: true}))
		got := highLeverage(Must(network.Misfits(t.Context(), x)), 4, nil)
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("rows %v were named, and not %v", got, want)
		}
	}
}
