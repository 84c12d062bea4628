package measure

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// nonnegative is the Network of NMF, whose code for a row x is the h ≥ 0 with the least |x - W h|².
type nonnegative struct {
	Weights               // W, twice
	gram    linalg.Matrix // W'W
}

// NewNonnegative takes W, columns x rank.
func NewNonnegative(basis linalg.Matrix) Network {
	return nonnegative{Projection(basis), kernel.Gram(basis)}
}

func (n nonnegative) Encode(x *batch.Batch[float64]) (linalg.Matrix, error) {
	const sweeps = 12 // which find most of the units that are not zero
	products, err := n.Weights.Encode(x)
	codes := kernel.NewDense[float64](x.Rows, n.gram.Rows)
	linalg.SweepNonnegative(codes, products, n.gram, sweeps)
	parallel.Ranges(x.Rows, 64, func(from, to int) {
		room := make([]float64, n.gram.Rows*(n.gram.Rows+1))
		for i := from; i < to; i++ {
			n.finish(codes.Row(i), products.Row(i), room)
		}
	})
	return codes, err
}

// finish is Lawson and Hanson's active-set method, from a code that is nearly right. product is W'x.
func (n nonnegative) finish(code, product, room []float64) {
	rounding := 1e-10 * floats.Norm(product, math.Inf(1))
	var free []int
	for unit, value := range code {
		if value > 0 {
			free = append(free, unit)
		}
	}
	for range 3 * len(code) {
		if blocked := n.stepOn(free, code, product, room); blocked >= 0 {
			free = append(free[:blocked], free[blocked+1:]...)
			continue
		}
		steepest, slope := -1, rounding
		for unit, value := range code {
			if own := product[unit] - kernel.Dot(n.gram.Row(unit), code); value == 0 && own > slope {
				steepest, slope = unit, own
			}
		}
		if steepest < 0 {
			return
		}
		free = append(free, steepest)
	}
}

// stepOn moves the code towards its best value on the free units. It returns the place of one that reached zero first, or -1.
func (n nonnegative) stepOn(free []int, code, product, room []float64) (blocked int) {
	const ridge = 1e-13 // for parts that depend on each other
	if len(free) == 0 {
		return -1
	}
	best, system := room[:len(free)], kernel.Shape(room[len(free):], len(free), len(free))
	for a, unit := range free {
		best[a] = product[unit]
		for b, other := range free[:a+1] {
			system.Row(a)[b] = n.gram.Row(unit)[other]
		}
		system.Row(a)[a] *= 1 + ridge
	}
	linalg.Cholesky(system)
	linalg.SolveCholesky(system, best)
	share, blocked := 1.0, -1
	for a, unit := range free {
		if reach := code[unit] / (code[unit] - best[a]); best[a] < 0 && reach < share {
			share, blocked = reach, a
		}
	}
	for a, unit := range free {
		code[unit] = max(0, code[unit]+share*(best[a]-code[unit]))
	}
	if blocked >= 0 {
		code[free[blocked]] = 0
	}
	return blocked
}
