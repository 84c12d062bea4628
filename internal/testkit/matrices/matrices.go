// Package matrices has the helpers of package testkit that make a data.Matrix, which the tests of the packages below data cannot import.
package matrices

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/processes"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

// Counts returns a sparse matrix of counts with topics, and popular columns, as text has.
func Counts(rng *rand.Rand, rows, columns, perRow int) *data.Matrix {
	const topics = 12
	b := data.NewBuilder(0)
	for i := range rows {
		topic := int(topics * math.Pow(rng.Float64(), 2))
		for range perRow {
			b.Add(i, (int(math.Pow(float64(columns), rng.Float64()))+topic*columns/topics)%columns, 1)
		}
	}
	return Must(b.Build(rows, columns))
}

// Stored copies m in sparse storage, on disk if the memory limit is positive.
func Stored(m mat.Matrix, memoryLimit int64) *data.Matrix {
	rows, columns := m.Dims()
	b := data.NewBuilder(memoryLimit)
	for i := range rows {
		for j := range columns {
			b.Add(i, j, m.At(i, j))
		}
	}
	return Must(b.Build(rows, columns))
}

// Share returns a process's rows of m. Those of process i start at cuts[i-1], and there is one cut fewer than processes.
func Share(t *processes.Communicator, m mat.Matrix, memoryLimit int64, cuts ...int) *data.Matrix {
	rows, columns := m.Dims()
	bounds, b := slices.Concat([]int{0}, cuts, []int{rows})[t.Index():], data.NewBuilder(memoryLimit)
	processes.Give(b, t)
	for i := bounds[0]; i < bounds[1]; i++ {
		for j := range columns {
			b.Add(i-bounds[0], j, m.At(i, j))
		}
	}
	return Must(b.Build(bounds[1]-bounds[0], columns))
}
