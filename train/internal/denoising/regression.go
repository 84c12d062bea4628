package denoising

import (
	"slices"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/shortlist"
)

// regression solves for one column j at a time: for its direct weights s, from its neighbours N, and its decoder weights w.
//
// With C° the encoder without its row j, A = C°'Z C° and U the rows N of M'M C°, the best w for any s is w₀ - A⁻¹U's,
// where w₀ is the one that training left. So s solves (Z_NN - U A⁻¹U') s = (M'M)_Nj - U w₀.
type regression[T kernel.Float] struct {
	*directFit[T]
	minor   *minor[T]
	nearest shortlist.List
	column  []T // of M'M, where it was offered as a neighbour

	j      int
	chosen []int32 // N, ascending
	// A = I - u u'/z + r r'/z, as in solveDecoder.
	u, r       []T
	uu, ur, rr float64

	shift                     []T // of w
	residual, direction, bent []T // a number for each neighbour
}

func newRegression[T kernel.Float](f *directFit[T]) *regression[T] {
	rank := f.encoder.Cols
	return &regression[T]{
		directFit: f, minor: f.gram.newMinor(), column: make([]T, f.encoder.Rows), r: make([]T, rank), shift: make([]T, rank),
		residual: make([]T, f.neighbors), direction: make([]T, f.neighbors), bent: make([]T, f.neighbors),
	}
}

// solve returns N and s, and sets w.
func (g *regression[T]) solve(j int) ([]int32, []T) {
	g.j, g.chosen = j, g.neighborsOf(j)
	if len(g.chosen) == 0 {
		return nil, nil
	}
	g.minor.choose(g.chosen)
	g.u = g.image.Row(j)
	kernel.Axpy(g.r, T(-g.diagonal[j]), g.encoder.Row(j), g.u)
	g.uu, g.ur, g.rr = float64(kernel.Dot(g.u, g.u)), float64(kernel.Dot(g.u, g.r)), float64(kernel.Dot(g.r, g.r))
	for p, i := range g.chosen {
		g.residual[p] = g.column[i]
	}
	g.subtractThroughCode(g.residual, g.basis.Row(j))
	weights := g.conjugateGradients()
	g.setShift(weights)
	w := g.refitted.Row(j)
	for u, change := range g.shift {
		w[u] -= float64(change)
	}
	return g.chosen, weights
}

// neighborsOf returns the columns that would each predict column j best on their own.
func (g *regression[T]) neighborsOf(j int) []int32 {
	g.nearest.Reset(g.neighbors, 0)
	g.minor.eachInColumn(j, func(i int32, value T) {
		if score := float64(max(value, -value) * g.closeness[i]); score >= g.nearest.Least && int(i) != j {
			g.column[i] = value
			g.nearest.Offer(int(i), score)
		}
	})
	best := g.nearest.Unordered()
	neighbors := make([]int32, len(best))
	for p, pick := range best {
		neighbors[p] = int32(pick.Index)
	}
	slices.Sort(neighbors)
	return neighbors
}

// subtractThroughCode takes U w from dst.
func (g *regression[T]) subtractThroughCode(dst, w []T) {
	own := kernel.Dot(g.encoder.Row(g.j), w)
	for p, i := range g.chosen {
		dst[p] -= kernel.Dot(g.shared.Row(int(i)), w) - own*g.column[i]
	}
}

// setShift sets shift = A⁻¹U's.
func (g *regression[T]) setShift(s []T) {
	var own T
	clear(g.shift)
	for p, i := range g.chosen {
		kernel.Axpy(g.shift, s[p], g.shared.Row(int(i)), g.shift)
		own += s[p] * g.column[i]
	}
	kernel.Axpy(g.shift, -own, g.encoder.Row(g.j), g.shift)
	// A⁻¹ adds a part along u and one along r. At full rank z = uu, and it is singular along a direction that changes nothing.
	z, byU, byR := g.diagonal[g.j], float64(kernel.Dot(g.u, g.shift)), float64(kernel.Dot(g.r, g.shift))
	rest := max(0, z-g.uu) + 100*kernel.Epsilon[T]()*z
	determinant := rest*(z+g.rr) + g.ur*g.ur
	kernel.Axpy(g.shift, T((byU*(z+g.rr)-byR*g.ur)/determinant), g.u, g.shift)
	kernel.Axpy(g.shift, T(-(byR*rest+byU*g.ur)/determinant), g.r, g.shift)
}

// conjugateGradients solves for s, preconditioned by Z's diagonal, until about the run's tolerance of the gain is left.
func (g *regression[T]) conjugateGradients() []T {
	const mostSteps = 100
	n, rounding := len(g.chosen), 100*kernel.Epsilon[T]()
	s, residual, direction, bent := make([]T, n), g.residual[:n], g.direction[:n], g.bent[:n]
	clear(direction)
	var goal, last T
	for step := range mostSteps {
		var size, keep T
		for p, i := range g.chosen {
			size += residual[p] * residual[p] * g.closeness[i] * g.closeness[i]
		}
		if step == 0 {
			goal = max(size*T(g.run.Plan.Tolerance), T(rounding*rounding*g.squares[g.j]))
		} else {
			keep = size / last
		}
		if !(size > goal) {
			break
		}
		last = size
		for p, i := range g.chosen {
			direction[p] = residual[p]*g.closeness[i]*g.closeness[i] + keep*direction[p]
		}
		g.bend(bent, direction)
		curvature := kernel.Dot(direction, bent)
		if !(curvature > T(rounding)*size) {
			break
		}
		kernel.Axpy(s, size/curvature, direction, s)
		kernel.Axpy(residual, -size/curvature, bent, residual)
	}
	return s
}

// bend sets dst = (Z_NN - U A⁻¹U') x.
func (g *regression[T]) bend(dst, x []T) {
	g.minor.mul(dst, x)
	for p, i := range g.chosen {
		dst[p] += T(g.penalties[i]) * x[p]
	}
	g.setShift(x)
	g.subtractThroughCode(dst, g.shift)
}
