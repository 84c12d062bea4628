package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// Eigen returns all eigenvalues of the symmetric matrix a, descending, and the eigenvectors of the
// first count as columns. If a is a Gram matrix and nearly diagonal, small eigenvalues keep their
// relative accuracy: those that the rounding of the large ones blurs are solved again on their own.
func Eigen(a Matrix, count int) (values []float64, vectors Matrix) {
	const blurred = 1e-7
	diagonal := Diagonal(a)
	if least := floats.Min(diagonal); least < 0 || least >= blurred*floats.Max(diagonal) {
		return eigen(a, count)
	}
	values, vectors = eigen(a, a.Rows)
	sharp := slices.IndexFunc(values, func(value float64) bool { return value < blurred*values[0] })
	if sharp > 0 && values[a.Rows-1] > -blurred*values[0] {
		rest := vectors.ColRange(sharp, a.Rows)
		part := kernel.NewDense[float64](rest.Cols, rest.Cols)
		AddSymmetrised(part, 1, kernel.Cross(rest, kernel.Mul(a, rest)))
		small, axes := Eigen(part, rest.Cols)
		copy(values[sharp:], small)
		kernel.MulInPlace(rest, axes)
	}
	return values, vectors.ColRange(0, count)
}

func eigen(a Matrix, count int) (values []float64, vectors Matrix) {
	n := a.Rows
	reflectors := a.Clone()
	diagonal, beside := tridiagonalize(reflectors)
	rotated := newRotatedIdentity(n)
	diagonalize(diagonal, beside, rotated)

	order := indices.Descending(diagonal)
	for _, i := range order {
		values = append(values, diagonal[i])
	}

	rows := kernel.NewDense[float64](count, n)
	parallel.Ranges(count, max(8, (1<<18)/(n*n+1)), func(from, to int) {
		for i := from; i < to; i++ {
			rotated.copyRow(rows.Row(i), order[i])
		}
		for j := n - 3; j >= 0; j-- {
			v := reflectors.Row(j)[j+1:]
			for i := from; i < to; i++ {
				z := rows.Row(i)[j+1:]
				kernel.Axpy(z, -kernel.Dot(v, z), v, z)
			}
		}
	})
	return values, rows.Transposed()
}

// tridiagonalize reduces a by reflections I - v v', and leaves the j-th v in row j past the diagonal.
func tridiagonalize(a Matrix) (diagonal, beside []float64) {
	n := a.Rows
	diagonal, beside = make([]float64, n), make([]float64, n)
	// The update a -= v w' + w v' of one step waits for the next, so each row is visited once a step.
	v, w, next := make([]float64, n), make([]float64, n), make([]float64, n)
	update := func(i, from int) []float64 {
		row := a.Row(i)[from:]
		kernel.Axpy(row, -v[i], w[from:], row)
		kernel.Axpy(row, -w[i], v[from:], row)
		return row
	}
	for j := range n {
		row := update(j, j)
		diagonal[j] = row[0]
		if j == n-1 {
			break
		}
		u := row[1:]
		beside[j] = reflector(u)
		parallel.Ranges(len(u), (1<<16)/len(u), func(from, to int) {
			for i := j + 1 + from; i < j+1+to; i++ {
				next[i] = kernel.Dot(update(i, j+1), u)
			}
		})
		kernel.Axpy(w[j+1:], -kernel.Dot(u, next[j+1:])/2, u, next[j+1:])
		copy(v[j+1:], u)
	}
	return diagonal, beside
}

// reflector replaces x by the v for which (I - v v') x is zero past its first element, and returns that element.
func reflector(x []float64) float64 {
	first, rest := x[0], kernel.Dot(x[1:], x[1:])
	if rest < 0x1p-1000 {
		clear(x)
		return first
	}
	length := math.Copysign(math.Sqrt(first*first+rest), first)
	x[0] += length
	scale := 1 / math.Sqrt(length*x[0])
	for i := range x {
		x[i] *= scale
	}
	return -length
}

// diagonalize runs the implicit QR iteration with Wilkinson's shift on the tridiagonal (d, e).
func diagonalize(d, e []float64, vectors *rotatedIdentity) {
	negligible := func(i int) bool {
		return !(math.Abs(e[i]) > 0x1p-53*math.Sqrt(math.Abs(d[i]))*math.Sqrt(math.Abs(d[i+1]))+0x1p-500)
	}
	for last, sweeps := len(d)-1, 0; last > 0; {
		if negligible(last-1) || sweeps > 100 {
			last, sweeps = last-1, 0
			continue
		}
		first := last - 1
		for first > 0 && !negligible(first-1) {
			first--
		}
		sweeps++
		half := (d[last-1] - d[last]) / (2 * e[last-1])
		shift := d[last] - e[last-1]/(half+math.Copysign(math.Hypot(half, 1), half))

		angles := vectors.sweep(first, last-first)
		x, bulge := d[first]-shift, e[first]
		for i := first; i < last; i++ {
			c, s, r := 1.0, 0.0, math.Hypot(x, bulge)
			if r > 0 {
				c, s = x/r, bulge/r
			}
			if i > first {
				e[i-1] = r
			}
			t := s*(d[i+1]-d[i]) + 2*c*e[i]
			d[i], d[i+1] = d[i]+s*t, d[i+1]-s*t
			e[i] = c*t - e[i]
			if i+1 < last {
				x, bulge = e[i], s*e[i+1]
				e[i+1] *= c
			}
			angles[2*(i-first)], angles[2*(i-first)+1] = c, s
		}
	}
	vectors.flush()
}

// rotatedIdentity is the product of the QR rotations. It queues sweeps and applies many at once
// to one narrow panel of columns at a time, which stays in the cache.
type rotatedIdentity struct {
	panels Matrix // each row is a panel: n rows of kernel.RotateWidth
	angles []float64
	queue  []sweep
}

type sweep struct {
	first  int
	angles []float64
}

func newRotatedIdentity(n int) *rotatedIdentity {
	const width = kernel.RotateWidth
	panels := kernel.NewDense[float64]((n+width-1)/width, n*width)
	for i := range n {
		panels.Row(i / width)[i*width+i%width] = 1
	}
	return &rotatedIdentity{panels: panels, angles: make([]float64, 0, 64*n)}
}

// sweep queues count rotations from row first on, and returns the place for their cosines and sines.
func (r *rotatedIdentity) sweep(first, count int) []float64 {
	if len(r.angles)+2*count > cap(r.angles) {
		r.flush()
	}
	used := len(r.angles)
	r.angles = r.angles[:used+2*count]
	r.queue = append(r.queue, sweep{first, r.angles[used:]})
	return r.angles[used:]
}

func (r *rotatedIdentity) flush() {
	parallel.Ranges(r.panels.Rows, (1<<16)/(len(r.angles)+1), func(from, to int) {
		for p := from; p < to; p++ {
			for _, s := range r.queue {
				kernel.Rotate(r.panels.Row(p)[s.first*kernel.RotateWidth:], s.angles)
			}
		}
	})
	r.angles, r.queue = r.angles[:0], r.queue[:0]
}

func (r *rotatedIdentity) copyRow(dst []float64, i int) {
	for p := range r.panels.Rows {
		copy(dst[p*kernel.RotateWidth:], r.panels.Row(p)[i*kernel.RotateWidth:][:kernel.RotateWidth])
	}
}
