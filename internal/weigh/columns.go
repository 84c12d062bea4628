package weigh

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/internal/processes"
)

// Matrix is a *data.Matrix.
type Matrix interface {
	processes.Matrix
	EachRow(visit func(i int, columns []int32, values []float64)) error
}

// ColumnEntries counts each column's entries that are not zero, in all processes.
// An unknown cell counts half, so that it has no say in whether a column is mostly zeros.
func ColumnEntries(m Matrix) ([]float64, error) {
	return ColumnSums(m, func(v float64) float64 {
		if math.IsNaN(v) {
			return 0.5
		}
		return present(v)
	})
}

// ColumnSums adds up f of each entry, or the entries themselves if f is nil, in all processes.
func ColumnSums(m Matrix, f func(float64) float64) ([]float64, error) {
	_, width := m.Dims()
	sums := make([]float64, width)
	err := m.EachRow(func(_ int, columns []int32, values []float64) {
		for p, v := range values {
			if f != nil {
				v = f(v)
			}
			sums[columns[p]] += v
		}
	})
	if err != nil {
		return nil, err
	}
	return sums, processes.Sum(processes.Of(m), sums)
}

// Popularity counts each column's positive entries, in all processes. A negative one is a dislike.
func Popularity(m Matrix) ([]float64, error) {
	return ColumnSums(m, func(v float64) float64 { return present(max(v, 0)) })
}

// Smooth gives the columns' means of that many rows one more row, of their own mean, so that no column seems impossible.
func Smooth(means []float64, rows int) []float64 {
	floats.AddConst(stat.Mean(means, nil)/float64(rows), means)
	floats.Scale(float64(rows)/float64(rows+1), means)
	return means
}
