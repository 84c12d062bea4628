package newton

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// A warm start may lie in a subspace that is stationary and no longer the best. Its steps are then
// tiny, and cannot tell. So before such a run ends, random vectors search the space outside the units that it keeps.
const (
	probes = 16
	// A Gaussian probe's part along any one direction is standard normal. The squares of 16 such parts
	// add up to less than this about once in a million.
	leastWeight = 1.5
	mostSteps   = 200
)

// warmStarted reports whether the codes still stem from a model, and not from random numbers.
func (n *optimizer[T]) warmStarted() bool { return n.run.Plan.Init != nil && !n.state.Cold }

// confirm lets a warm run end only if nothing outside the units that it keeps is larger than the last of them.
// Otherwise the run starts again from random codes, at that epoch.
func (n *optimizer[T]) confirm(ctx context.Context, epoch int, s stage.Status) (stage.Status, error) {
	e := n.estimator()
	rank := n.run.Plan.Rank
	last := n.state.Energies[rank-1]
	bound := last*(1+30*kernel.Epsilon[T]()) + max(e.noise, e.tolerance*e.remaining())
	shown, err := n.allOutsideBelow(ctx, bound)
	if err != nil || shown {
		return s, err
	}
	s.Stop, s.EpochsLeft = "", usualEpochs
	if epoch == n.run.Plan.Epochs && !n.run.WarmingUp() { // no epoch is left to start again in
		return s, nil
	}
	n.state.Cold = true
	n.codes = kernel.Dense[T]{}
	return s, n.start(ctx, n.run.OwnRandom(stage.WeightStream), epoch)
}

// complement is A = M'M outside the kept units, with the extra ones folded in. With V their orthonormal basis, and B and C
// the parts of A and A V outside all units, A is below a bound b outside the kept units just if V'A V is,
// and B + C inv(b - V'A V) C' is too. That Schur complement leaves a far wider gap under b than A does.
type complement[T kernel.Float] struct {
	*optimizer[T]
	whitening linalg.Matrix   // makes T orthonormal
	coupling  kernel.Dense[T] // C times the root of that inverse
}

// newComplement returns nil if V'A V itself reaches the bound.
func (n *optimizer[T]) newComplement(ctx context.Context, bound float64) (*complement[T], error) {
	c := &complement[T]{optimizer: n}
	c.whitening, _ = linalg.Whiten(kernel.Gram(n.sums))
	rank, width := n.run.Plan.Rank, n.sums.Cols
	if rank == width {
		return c, nil
	}
	extra := kernel.Mul(n.sums, kernel.Convert[T](c.whitening.ColRange(rank, width)))
	c.coupling = kernel.NewDense[T](extra.Rows, extra.Cols)
	if err := c.addGram(ctx, c.coupling, extra); err != nil {
		return nil, err
	}
	inside := kernel.NewDense[float64](extra.Cols, extra.Cols)
	linalg.AddSymmetrised(inside, 1, kernel.Cross(extra, c.coupling))
	values, axes := linalg.Eigen(inside, extra.Cols)
	if !(values[0] < bound) {
		return nil, nil
	}
	for j, value := range values {
		values[j] = 1 / math.Sqrt(bound-value)
	}
	axes.ScaleColumns(values)
	c.deflate(c.coupling)
	kernel.MulInPlace(c.coupling, kernel.Convert[T](axes))
	return c, nil
}

// addGram adds M'M v to dst.
func (c *complement[T]) addGram(ctx context.Context, dst, v kernel.Dense[T]) error {
	codes := kernel.NewDense[T](c.set.Size, v.Cols)
	return c.set.Sum(ctx, dst, func(_ int, x *batch.Batch[T]) {
		x.Mul(codes.RowRange(0, x.Rows), v)
		x.AddTransposed(dst, codes.RowRange(0, x.Rows))
	})
}

// deflate removes the span of all units from v.
func (c *complement[T]) deflate(v kernel.Dense[T]) {
	passes := 1
	if !c.estimator().plain { // a dominant unit leaves its rounding after one
		passes = 2
	}
	for range passes {
		along := kernel.Mul(c.whitening, kernel.Cross(c.whitening, kernel.Cross(c.sums, v)))
		kernel.Gemm(v, -1, c.sums, kernel.Convert[T](along), kernel.Accumulate)
	}
}

// allOutsideBelow reports whether it can show that M'M, outside the kept units, has no eigenvalue from
// bound up. Each probe runs a Lanczos recurrence of its own, and keeps no basis.
func (n *optimizer[T]) allOutsideBelow(ctx context.Context, bound float64) (bool, error) {
	c, err := n.newComplement(ctx, bound)
	if c == nil {
		return false, err
	}
	// The estimate of the excess takes all outside the units to be about as weak as the weakest. A direction
	// close under the bound would belie it, so the probes are held to a third of the way down.
	energies := n.state.Energies
	bound -= (energies[n.run.Plan.Rank-1] - energies[len(energies)-1]) / 3
	columns := n.sums.Rows
	current, next := kernel.NewDense[T](columns, probes), kernel.NewDense[T](columns, probes)
	scaled := kernel.NewDense[T](columns, probes)
	rng := n.run.Random(stage.ProbeStream)
	for i := range current.Data {
		current.Data[i] = T(rng.NormFloat64())
	}
	c.deflate(current)
	recurrences := make([]recurrence, probes)
	for p, length := range normalize(current) {
		recurrences[p] = recurrence{weight: length * length, value: 1, squares: 1}
	}

	for range mostSteps {
		// next holds the vectors before the current ones, times minus their β.
		if err := c.addGram(ctx, next, current); err != nil {
			return false, err
		}
		if c.coupling.Cols > 0 {
			kernel.Gemm(next, 1, c.coupling, kernel.Convert[T](kernel.Cross(c.coupling, current)), kernel.Accumulate)
		}
		alphas := linalg.Diagonal(kernel.Cross(current, next))
		scaled.CopyFrom(current)
		scaled.ScaleColumns(alphas)
		kernel.AddScaled(next, -1, scaled, next)
		c.deflate(next)
		betas := normalize(next)
		weight := 0.0
		for p := range recurrences {
			if !recurrences[p].step(bound, alphas[p], betas[p]) {
				return false, nil
			}
			weight += recurrences[p].weight / recurrences[p].squares
		}
		if weight < leastWeight {
			return true, nil
		}
		floats.Scale(-1, betas)
		current.ScaleColumns(betas)
		current, next = next, current
	}
	return false, nil
}

// normalize gives each column that is not zero the length one, and returns the lengths that they had.
func normalize[T kernel.Float](v kernel.Dense[T]) []float64 {
	lengths, inverses := v.ColumnSquares(), make([]float64, v.Cols)
	for j, squares := range lengths {
		lengths[j] = math.Sqrt(squares)
		if squares > 0 {
			inverses[j] = 1 / lengths[j]
		}
	}
	v.ScaleColumns(inverses)
	return lengths
}

// recurrence evaluates one probe's Lanczos polynomials at a bound. While all are positive there, no Ritz
// value has reached it, and the probe's squared part in the eigenvectors from the bound up is at most
// its whole over the sum of their squares (the Chebyshev-Markov-Stieltjes inequality).
type recurrence struct {
	weight        float64 // the probe's squared length
	value, before float64 // of the last polynomial, and of the one before times its β
	squares       float64
}

// step takes the next coefficients, and reports whether all Ritz values are still below the bound.
func (r *recurrence) step(bound, alpha, beta float64) bool {
	if r.squares > 1e100 { // it has shown all that it can
		return true
	}
	next := (bound-alpha)*r.value - r.before
	r.value, r.before = next/beta, beta*r.value
	r.squares += r.value * r.value
	return next > 0
}
