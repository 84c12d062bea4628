package linalg

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/kernel"
)

// iterateQR replaces d by the eigenvalues of the tridiagonal (d, e), whose size is about one, and
// fills the rows of axes with their vectors.
func iterateQR(axes Matrix, d, e []float64) {
	rotated := newRotatedIdentity(len(d))
	diagonalize(d, e, rotated)
	for i := range d {
		rotated.copyRow(axes.Row(i), i)
	}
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
			c, s, r := 1.0, 0.0, math.Sqrt(x*x+bulge*bulge)
			if r < 0x1p-400 { // the squares have lost digits
				r = math.Hypot(x, bulge)
			}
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
	for p := range r.panels.Rows {
		for _, s := range r.queue {
			kernel.Rotate(r.panels.Row(p)[s.first*kernel.RotateWidth:], s.angles)
		}
	}
	r.angles, r.queue = r.angles[:0], r.queue[:0]
}

func (r *rotatedIdentity) copyRow(dst []float64, i int) {
	for p := range r.panels.Rows {
		copy(dst[p*kernel.RotateWidth:], r.panels.Row(p)[i*kernel.RotateWidth:][:kernel.RotateWidth])
	}
}
