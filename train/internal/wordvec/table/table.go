// Package table lays out the vectors of the word trainers for the kernels.
package table

import (
	"math/rand/v2"

	"github.com/lowrank-go/lowrank/internal/kernel"
)

// New returns zero vectors, padded to whole registers, each on cache lines of its own.
// Training leaves the padding zero.
func New(words, dimensions int) kernel.Dense[float32] {
	roundUp := func(unit int) int { return (dimensions + unit - 1) / unit * unit }
	return kernel.NewDense[float32](words, roundUp(2*kernel.Lanes)).ColRange(0, roundUp(kernel.Lanes))
}

// Randomize draws the first dimensions of each vector evenly from [-size, size).
func Randomize(t kernel.Dense[float32], dimensions int, size float64, rng *rand.Rand) {
	for word := range t.Rows {
		for j := range dimensions {
			t.Row(word)[j] = float32(size * (2*rng.Float64() - 1))
		}
	}
}
