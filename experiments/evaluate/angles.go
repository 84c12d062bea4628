package evaluate

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
)

// angles takes each angle from both its sine and its cosine, since either alone is blind at one end.
// The columns are orthonormal, and b is overwritten.
func angles(a, b linalg.Matrix) []float64 {
	squaredCosines, _ := linalg.Eigen(kernel.Gram(linalg.ProjectOut(b, a)), 0)
	squaredSines, _ := linalg.Eigen(kernel.Gram(b), 0)
	radians := make([]float64, a.Cols)
	for i := range radians {
		radians[i] = math.Atan2(math.Sqrt(max(0, squaredSines[a.Cols-1-i])), math.Sqrt(max(0, squaredCosines[i])))
	}
	return radians
}

// axisDistance is the mean, over the orthonormal columns of exact, of one less the best squared
// cosine with a column of learned.
func axisDistance(exact, learned linalg.Matrix) float64 {
	products, squares, total := kernel.Cross(exact, learned), learned.ColumnSquares(), 0.0
	for i := range products.Rows {
		best := 0.0
		for j, product := range products.Row(i) {
			if squares[j] > 0 {
				best = max(best, product*product/squares[j])
			}
		}
		total += max(0, 1-best)
	}
	return total / float64(products.Rows)
}
