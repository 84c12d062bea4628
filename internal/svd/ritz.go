package svd

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
)

// ritz is what a Krylov basis shows of the eigenvalues of A.
type ritz struct {
	values    []float64 // descending
	residuals []float64 // |A v - θ v| of the leading ones
	// With R the residual vectors, R'R = lastRows' weighted.
	lastRows, weighted linalg.Matrix
}

// newRitz takes the residuals from the leftover block, whose Gram matrix is given, and the last rows of the axes.
func newRitz(values []float64, lastRows, leftover linalg.Matrix) ritz {
	weighted, residuals := kernel.Mul(leftover, lastRows), make([]float64, lastRows.Cols)
	for i := range residuals {
		for r := range lastRows.Rows {
			residuals[i] += lastRows.Row(r)[i] * weighted.Row(r)[i]
		}
		residuals[i] = math.Sqrt(math.Abs(residuals[i]))
	}
	return ritz{values, residuals, lastRows, weighted}
}

// turnAcross returns the K that makes M'U K aligned, where U has the first count vectors and A = M M'.
// With Σ² their values, M'U inv(Σ) is orthonormal, and its codes have the Gram matrix Σ² + inv(Σ) R'R inv(Σ).
func (r ritz) turnAcross(count int) linalg.Matrix {
	codeGram := kernel.Cross(r.lastRows.ColRange(0, count), r.weighted.ColRange(0, count))
	for i, value := range r.values[:count] {
		row := codeGram.Row(i)
		for j := range row {
			row[j] /= math.Sqrt(value * r.values[j])
		}
		row[i] += value
	}
	_, turn := linalg.Eigen(codeGram, count)
	for i, value := range r.values[:count] {
		floats.Scale(1/math.Sqrt(value), turn.Row(i))
	}
	return turn
}

// standing is how far a round has come.
type standing struct {
	count      int     // of the leading pairs that it can deliver
	residual   float64 // their largest, as a share of what an exact one may be
	near       bool    // whether they are near enough for the tolerance
	atRounding bool    // whether all residuals may be the rounding of the products
}

// course is how a round has gone so far.
type course struct {
	near  bool    // at the last look
	least float64 // the residual when it last fell clearly
	idle  int     // restarts since then, all at rounding
}

// settles decides whether a round ends. A short basis may not yet show a vector that the random
// start nearly missed, so a tolerance has to hold twice. Rounding ends it once progress has, which
// takes patience: among nearly equal values the residuals rise for some restarts before they fall.
func (c *course) settles(s standing, full bool) bool {
	const patience = 12
	if !s.atRounding || c.least == 0 || s.residual < 0.9*c.least {
		c.least, c.idle = s.residual, 0
	} else if full {
		c.idle++
	}
	near := s.near && (c.near || full)
	c.near = s.near
	return s.residual <= 1 || near || c.idle >= patience
}

// resolved is the share of the first eigenvalue below which its rounding is more than a residual may be.
func resolved(tolerance float64) float64 {
	const exact = 2e-5
	if tolerance == 0 {
		return exact
	}
	return max(1e-9, min(exact, 1e-13/math.Sqrt(tolerance)))
}

// judge looks at the pairs. whole is true if the basis spans all that is left.
func (l *lanczos) judge(r ritz, whole bool) standing {
	wanted, tolerance := l.rank-l.found, l.options.Tolerance
	if r.values[0]+r.residuals[0] <= l.null() {
		return standing{count: wanted}
	}
	span := resolved(tolerance)
	count := 1
	for count < wanted && r.values[count] > span*r.values[0] {
		count++
	}
	if whole {
		return standing{count: count}
	}
	s, floor := standing{count: r.throughFullTie(count, wanted), atRounding: true}, l.source.Floor(l.rank)*l.scale
	for i, value := range r.values[:s.count] {
		value = max(value, math.SmallestNonzeroFloat64)
		s.residual = max(s.residual, r.residuals[i]/value/(exactResidual/4))
		s.atRounding = s.atRounding && r.residuals[i] <= max(floor*math.Sqrt(value), exactResidual/4*value)
	}
	// The values past the rank are a part of the error that no rounding of the norm hides.
	remaining := l.norm() - l.captured - floats.Sum(r.values[:s.count]) - 1e-12*l.norm()
	remaining = max(remaining, floats.Sum(r.values[s.count:]))
	s.near = tolerance > 0 && s.count == wanted && r.excess(s.count) <= tolerance*remaining
	return s
}

// throughFullTie cuts the count after the first value that has as many copies as a block can find,
// if a smaller one is wanted too: there may be more copies.
func (r ritz) throughFullTie(count, wanted int) int {
	copies := 1
	for i := 1; i <= count && i < wanted; i++ {
		switch {
		case r.values[i] >= r.values[i-1]*(1-1e-6):
			copies++
		case copies >= blockSize:
			return i
		default:
			copies = 1
		}
	}
	return count
}

// excess estimates how much the sum of the first count values has still to grow.
//
// A value gains about its squared residual over its gap to the values not yet seen. A block sees
// as many neighbours as it has columns, so those lie past that many places. Where the residual is
// not small beside that gap, there may be more values among the neighbours, which would push out the last.
func (r ritz) excess(count int) (total float64) {
	for i, value := range r.values[:count] {
		gap, residual := value-r.values[min(i+blockSize, len(r.values))-1], r.residuals[i]
		if residual < gap/4 {
			total += residual * residual / gap
		} else {
			total += blockSize * (residual + value - r.values[count-1])
		}
	}
	return total
}
