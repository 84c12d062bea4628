package batch

import "math"

const epsilon = 0x1p-52

// Bulk is the sum of squares of the numbers that products with the source round. Dense rows are
// centred before a product, and sparse ones inside it.
func (s *Source) Bulk() float64 {
	if s.Dense() {
		return s.Norm
	}
	return s.RawNorm
}

// Noise estimates the length of the rounding in a float64 reconstruction of that rank.
func (s *Source) Noise(rank int) float64 {
	return epsilon * math.Sqrt(s.Bulk()) * (2 + (math.Sqrt(float64(s.longestRow))+math.Sqrt(float64(rank)))/4)
}

// Floor is the length that rounding alone may give to a singular value or to a residual.
func (s *Source) Floor(rank int) float64 { return 8*s.Noise(rank) + 2*epsilon*math.Sqrt(s.RawNorm) }

// Grain is a length that is negligible beside every row and every column. What is under both the
// floor and the grain is zero; what is under the floor alone may be a light row or column that a
// far heavier one hides.
func (s *Source) Grain() float64 { return 1e-3 * math.Sqrt(s.lightest) }

// Null is the length up to which a singular value is zero.
func (s *Source) Null(rank int) float64 { return min(s.Floor(rank), s.Grain()) }
