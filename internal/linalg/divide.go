package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// leafSize is the order up to which the QR iteration is quicker than dividing.
const leafSize = 96

// divide replaces d by the eigenvalues of the tridiagonal (d, e), in no order, and returns their
// vectors as rows. It is Cuppen's divide and conquer, with Gu and Eisenstat's orthogonal vectors.
func divide(d, e []float64) Matrix {
	axes := kernel.NewDense[float64](len(d), len(d))
	_, size := math.Frexp(max(floats.Norm(d, math.Inf(1)), floats.Norm(e, math.Inf(1)), 0x1p-500))
	floats.Scale(math.Ldexp(1, -size), d) // exact, and keeps products in range
	floats.Scale(math.Ldexp(1, -size), e)
	conquer(axes, d, e)
	floats.Scale(math.Ldexp(1, size), d)
	return axes
}

func conquer(axes Matrix, d, e []float64) {
	n, half := len(d), len(d)/2
	if n <= leafSize {
		iterateQR(axes, d, e)
		return
	}
	// The matrix is its two halves plus |coupling| u u', where u is 1 and ±1 on the two sides of the cut.
	coupling := e[half-1]
	d[half-1] -= math.Abs(coupling)
	d[half] -= math.Abs(coupling)
	cuts := [3]int{0, half, n}
	parallel.For(2, func(side int) {
		from, to := cuts[side], cuts[side+1]
		conquer(axes.RowRange(from, to).ColRange(from, to), d[from:to], e[from:to])
	})
	z := make([]float64, n)
	for i := range z {
		z[i] = (axes.Row(i)[half-1] + math.Copysign(1, coupling)*axes.Row(i)[half]) * math.Sqrt(math.Abs(coupling))
	}
	merge(axes, d, z)
}

// merge turns the eigenpairs (d, axes) of the two halves into those of diag(d) + z z'.
func merge(axes Matrix, d, z []float64) {
	n, half := len(d), len(d)/2
	live, mixed := deflate(axes, d, z)
	if len(live) == 0 {
		return
	}
	// Rows of the first half come first and those of the second last, so that each product leaves out the zeros.
	side := func(i int) int {
		if mixed[i] {
			return 1
		}
		return 2 * min(1, i/half)
	}
	order, starts := indices.Range(0, len(live)), [4]int{}
	slices.SortStableFunc(order, func(a, b int) int { return side(live[a]) - side(live[b]) })
	old, poles, weights := kernel.NewDense[float64](len(live), n), make([]float64, len(live)), make([]float64, len(live))
	for place, k := range order {
		copy(old.Row(place), axes.Row(live[k]))
		poles[k], weights[k] = d[live[k]], z[live[k]]
		starts[side(live[k])+1]++
	}
	roots, turn := solveSecular(poles, weights, order)
	first, second, product := starts[1]+starts[2], starts[1], kernel.NewDense[float64](len(live), n)
	if first > 0 {
		kernel.Gemm(product.ColRange(0, half), 1, turn.ColRange(0, first), old.RowRange(0, first).ColRange(0, half), 0)
	}
	if second < len(live) {
		kernel.Gemm(product.ColRange(half, n), 1, turn.ColRange(second, len(live)),
			old.RowRange(second, len(live)).ColRange(half, n), 0)
	}
	for k, i := range live {
		d[i] = roots[k]
		copy(axes.Row(i), product.Row(k))
	}
}

// deflate leaves out the pairs that z changes by no more than rounding, after turning each two with
// nearly equal values so that one is such. It returns the others by ascending value, and marks those that span both halves.
func deflate(axes Matrix, d, z []float64) (live []int, mixed []bool) {
	half, length := len(d)/2, floats.Norm(z, 2)
	rounding := 0x1p-52 * max(floats.Norm(d, math.Inf(1)), length*length)
	mixed = make([]bool, len(d))
	for _, i := range indices.Ascending(d) {
		if !(length*math.Abs(z[i]) > rounding) {
			continue
		}
		if len(live) > 0 {
			j := live[len(live)-1]
			r := math.Hypot(z[i], z[j])
			if c, s := z[i]/r, z[j]/r; math.Abs((d[i]-d[j])*c*s) <= rounding {
				x, y := axes.Row(i), axes.Row(j)
				for p := range x {
					x[p], y[p] = c*x[p]+s*y[p], c*y[p]-s*x[p]
				}
				shift := s * s * (d[i] - d[j])
				d[i], d[j], z[i] = d[i]-shift, d[j]+shift, r
				mixed[i], live = mixed[j] || (i < half) != (j < half), live[:len(live)-1]
			}
		}
		live = append(live, i)
	}
	return live, mixed
}

// solveSecular returns the eigenvalues of diag(poles) + z z', whose poles ascend, and their vectors
// as rows, with the columns in the given order.
func solveSecular(poles, z []float64, order []int) (roots []float64, vectors Matrix) {
	n := len(poles)
	roots, vectors = make([]float64, n), kernel.NewDense[float64](n, n)
	squares, task := floats.MulTo(make([]float64, n), z, z), max(8, (1<<13)/n)
	parallel.Ranges(n, task, func(from, to int) {
		for k := from; k < to; k++ {
			roots[k] = secularRoot(vectors.Row(k), poles, squares, k)
		}
	})
	// The z for which the computed roots are exact gives vectors that are orthogonal.
	exact := make([]float64, n)
	parallel.Ranges(n, 8*task, func(from, to int) {
		for i := from; i < to; i++ {
			exact[i] = -vectors.Row(i)[i]
		}
		for k := range n {
			for i, gap := range vectors.Row(k)[from:to] {
				i += from
				if i != k {
					exact[i] *= gap / (poles[i] - poles[k])
				}
			}
		}
		for i := from; i < to; i++ {
			exact[i] = math.Copysign(math.Sqrt(math.Abs(exact[i])), z[i])
		}
	})
	parallel.Ranges(n, task, func(from, to int) {
		vector := make([]float64, n)
		for k := from; k < to; k++ {
			row := vectors.Row(k)
			scale := 1 / floats.Norm(floats.DivTo(vector, exact, row), 2)
			for place, i := range order {
				row[place] = scale * vector[i]
			}
		}
	})
	return roots, vectors
}

// secularRoot returns the root of 1 + Σ squares / (poles - x) that follows pole k, and sets gaps to
// the poles less that root. It works from the nearer pole, so that the gaps keep their digits.
func secularRoot(gaps, poles, squares []float64, k int) float64 {
	// evaluate returns the sums over the poles up to k and past it, and their slopes.
	var origin float64
	evaluate := func(offset float64) (sums, slopes [2]float64) {
		for side, span := range [2][2]int{{0, k + 1}, {k + 1, len(poles)}} {
			sum, slope := 0.0, 0.0
			for i := span[0]; i < span[1]; i++ {
				gaps[i] = poles[i] - origin - offset
				inverse := 1 / gaps[i]
				sum += squares[i] * inverse
				slope += squares[i] * inverse * inverse
			}
			sums[side], slopes[side] = sum, slope
		}
		return sums, slopes
	}
	last := k == len(poles)-1
	var low, high float64
	origin = poles[k]
	if last {
		high = floats.Sum(squares)
	} else {
		high = (poles[k+1] - origin) / 2
	}
	offset := high
	for step := range 200 {
		sums, slopes := evaluate(offset)
		value := 1 + sums[0] + sums[1]
		if !(math.Abs(value) > 0x1p-51*(1-sums[0]+sums[1])) || last && step == 0 && value < 0 {
			break
		}
		switch {
		case value > 0:
			high = offset
		case step == 0:
			origin, offset, low, high = poles[k+1], -high, -high, 0
		default:
			low = offset
		}
		// Each sum is taken for a constant plus a multiple of its nearest pole's term, which leaves a quadratic.
		left := gaps[k]
		move := left * value / (value - left*slopes[0])
		if !last {
			right := gaps[k+1]
			a, b, c := value-left*slopes[0]-right*slopes[1], (left+right)*value-left*right*(slopes[0]+slopes[1]), left*right*value
			if root := math.Sqrt(math.Abs(b*b - 4*a*c)); b > 0 {
				move = 2 * c / (b + root)
			} else {
				move = (b - root) / (2 * a)
			}
		}
		next := offset + move
		if next != offset && !(low < next && next < high) {
			next = (low + high) / 2
		}
		if next == offset {
			break
		}
		offset = next
	}
	return origin + offset
}
