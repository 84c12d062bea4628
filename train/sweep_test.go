//go:build long

package train_test

import (
	"math"
	"testing"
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
