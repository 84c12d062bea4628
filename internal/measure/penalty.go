package measure

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
)

// Shrinkage returns what an L2 penalty leaves of each axis. Under error + l2 (|encoder|² + |decoder|²)
// the best network keeps the share 1 - l2/σ² of the axis with singular value σ, or none of it.
func Shrinkage(singularValues []float64, l2 float64) []float64 {
	shares := make([]float64, len(singularValues))
	for i, sigma := range singularValues {
		if sigma*sigma > l2 {
			shares[i] = 1 - l2/(sigma*sigma)
		}
	}
	return shares
}

// Shrink turns a projection into the best network on the same axes under an L2 penalty.
func (f Factors) Shrink(l2 float64) Factors {
	if l2 == 0 {
		return f
	}
	shares := Shrinkage(f.SingularValues, l2)
	f.Encoder, f.SingularValues = f.Encoder.Clone(), slices.Clone(f.SingularValues)
	f.Encoder.ScaleColumns(shares)
	for i, share := range shares {
		f.Error = f.Error.Plus(math.Pow((1-share)*f.SingularValues[i], 2))
		f.SingularValues[i] *= share
	}
	return f
}

// Penalty is the least l2 (|encoder|² + |decoder|²) of two layers with the product of w: twice l2
// times the sum of that product's singular values.
func (w Weights) Penalty(l2 float64) (total float64) {
	if l2 == 0 {
		return 0
	}
	product := kernel.Mul(w.Encoder, kernel.Cross(w.Basis, Orthonormal(w.Basis)))
	squares, _ := linalg.Eigen(kernel.Gram(product), 0)
	for _, square := range squares {
		total += 2 * l2 * math.Sqrt(max(0, square))
	}
	return total
}
