package svd

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/loss"
)

const (
	blockSize     = 8 // one cache line of float64
	exactResidual = 1e-10
	maxRestarts   = 300
	maxAttempts   = 6
)

// lanczos is block Lanczos with full reorthogonalisation and thick restarts, on the smaller of M'M and M M'.
type lanczos struct {
	*operator
	options Options
	rank    int
	size    int // of the space it works in
	// refining is set once the large singular vectors lead the basis. Until then their rounding
	// hides whatever is far smaller.
	refining bool
	rng      *rand.Rand
	apply    func(ctx context.Context, dst, v linalg.Matrix) error
}

func krylov(ctx context.Context, s *batch.Source, rank int, options Options) (Result, error) {
	l := &lanczos{options: options, rank: rank, size: min(s.Rows, s.Cols), rng: rand.New(rand.NewPCG(options.Seed, 1))}
	width := float64(l.capacity(blockSize))
	var err error
	if l.operator, err = newOperator(ctx, s, rank, 8*width*(float64(l.size)+4*width)); err != nil {
		return Result{}, err
	}
	defer l.batches.Close()
	if l.apply = l.columnGram; s.Rows < s.Cols {
		l.apply = l.rowGram
	}

	result := Result{Solver: Krylov}
	start := linalg.Uniform[float64](l.size, min(blockSize, l.size), l.rng)
	for range maxAttempts {
		vectors, values, settled, err := l.run(ctx, start)
		if err != nil {
			return result, err
		}
		if result.Factors, err = l.factors(ctx, vectors); err != nil {
			return result, err
		}
		// A block finds no more copies of a repeated value than it has columns.
		if copies := longestTie(values); copies >= start.Cols && start.Cols < rank {
			start, l.refining = linalg.Uniform[float64](l.size, min(4*copies, rank), l.rng), false
			continue
		}
		if !l.refining && result.SingularValues[rank-1] < 1e-3*result.SingularValues[0] && result.Error > 0 {
			start, l.refining = vectors, true
			continue
		}
		if result.Converged = settled; options.Tolerance > 0 {
			break
		}
		if result.Residual, err = l.residual(ctx, result.Factors); err != nil {
			return result, err
		}
		if result.Converged = result.Residual <= exactResidual; result.Converged || !settled {
			break
		}
		start, l.refining = vectors, true
	}
	return result, nil
}

// longestTie is the most copies of one value that are followed by a smaller value.
func longestTie(values []float64) int {
	longest, run := 0, 1
	for i := 1; i < len(values); i++ {
		if values[i] >= values[i-1]*(1-1e-6) {
			run++
		} else {
			longest, run = max(longest, run), 1
		}
	}
	return longest
}

func (l *lanczos) factors(ctx context.Context, vectors linalg.Matrix) (loss.Factors, error) {
	if vectors.Rows == l.source.Cols {
		return loss.Project(ctx, l.source, vectors.Clone())
	}
	right := kernel.NewDense[float64](l.source.Cols, l.rank)
	if err := l.transposed(ctx, right, vectors); err != nil {
		return loss.Factors{}, err
	}
	return loss.Project(ctx, l.source, right)
}

// capacity is the most basis vectors held. Near the whole space, restarts cost more than they save.
func (l *lanczos) capacity(block int) int {
	if most := 2*l.rank + max(8*block, l.rank/2); 4*most < 3*l.size {
		return most
	}
	return l.size
}

// run returns the leading eigenvectors and eigenvalues, growing the basis from the block start.
func (l *lanczos) run(ctx context.Context, start linalg.Matrix) (vectors linalg.Matrix, values []float64, settled bool, err error) {
	block, capacity := start.Cols, l.capacity(start.Cols)
	basis := kernel.NewDense[float64](l.size, capacity)
	projected := kernel.NewDense[float64](capacity, capacity) // basis' A basis
	next, spare := start.Clone(), kernel.NewDense[float64](l.size, block)
	linalg.Orthonormalize(next, linalg.Matrix{}, l.rng)

	used, coupled, restarts, work := 0, 0, 0, 0.0
	for {
		from := used
		used += next.Cols
		basis.ColRange(from, used).CopyFrom(next)
		image := kernel.Shape(spare.Data, l.size, next.Cols)
		if err := l.apply(ctx, image, next); err != nil {
			return vectors, nil, false, err
		}
		clean := extend(projected, basis.ColRange(0, used), image, coupled)
		next, spare, coupled = image, next, from
		if l.options.OnStep != nil {
			l.options.OnStep()
		}

		work += 4 * float64(block) * (4*float64(l.source.Matrix.NonZeros()) + float64(l.size*used))
		full := used == l.size || capacity < l.size && used+block > capacity
		if full || used >= l.rank+block && work > 100*math.Pow(float64(used), 3) {
			keep := min(used, l.rank+(capacity-l.rank)/4)
			ritz, axes := linalg.Eigen(projected.RowRange(0, used).ColRange(0, used), keep)
			settled = used == l.size || l.converged(ritz, axes.RowRange(from, used), kernel.Gram(image))
			if work = 0; settled || restarts == maxRestarts {
				return kernel.Mul(basis.ColRange(0, used), axes.ColRange(0, l.rank)), ritz[:l.rank], settled, nil
			}
			if full {
				kernel.MulInPlace(basis.ColRange(0, used), axes)
				projected.Zero()
				for i, value := range ritz[:keep] {
					projected.Row(i)[i] = value
				}
				used, coupled, restarts = keep, 0, restarts+1
			}
		}
		if room := l.size - used; room < block {
			next, clean = next.ColRange(0, room), false
		}
		l.normalize(next, basis.ColRange(0, used), clean)
	}
}

// extend removes the basis from image, which is A times the basis's last block, and records the
// coefficients. In exact arithmetic only the columns from coupled on have any; taking those first
// leaves the full pass so little that one is enough, as clean reports.
func extend(projected, basis, image linalg.Matrix, coupled int) (clean bool) {
	near := linalg.ProjectOut(image, basis.ColRange(coupled, basis.Cols))
	along := linalg.ProjectOut(image, basis)
	clean = floats.Max(along.ColumnSquares()) < 1e-8*floats.Min(image.ColumnSquares())
	tail := along.RowRange(coupled, basis.Cols)
	kernel.AddScaled(tail, 1, near, tail)
	for j := range image.Cols {
		column := basis.Cols - image.Cols + j
		for i := range column + 1 {
			projected.Row(i)[column], projected.Row(column)[i] = along.Row(i)[j], along.Row(i)[j]
		}
	}
	return clean
}

// normalize makes block the next block of the basis.
func (l *lanczos) normalize(block, basis linalg.Matrix, clean bool) {
	if k, weakest := linalg.Whiten(kernel.Gram(block)); clean && weakest > 1e-2 {
		kernel.MulInPlace(block, k)
		return
	}
	linalg.Orthonormalize(block, basis, l.rng)
}

// converged judges the Ritz pairs by their residuals: the leftover block, whose Gram matrix is
// given, times the last rows of their axes.
func (l *lanczos) converged(ritz []float64, lastRows, leftover linalg.Matrix) bool {
	weighted := kernel.Mul(leftover, lastRows)
	beyond := ritz[min(l.rank+blockSize, len(ritz))-1]
	// The goal follows the last value kept, where the first is far larger, as far as rounding allows.
	goal := max(math.Pow(exactResidual/4, 2)*min(ritz[0], 1e3*ritz[l.rank-1]), 1e-30*ritz[0])
	floor, excess, exact := 1e-29, 0.0, true
	if l.refining {
		floor = 1e-56
	}
	for i, value := range ritz[:l.rank] {
		squares := 0.0
		for r := range lastRows.Rows {
			squares += lastRows.Row(r)[i] * weighted.Row(r)[i]
		}
		exact = exact && squares <= max(goal*value, floor*ritz[0]*ritz[0])
		excess += math.Abs(squares) / (value - beyond)
	}
	remaining := l.source.Norm*l.scale*l.scale - floats.Sum(ritz[:l.rank])
	return exact || l.options.Tolerance > 0 && remaining > 1e-12*ritz[0] && excess <= l.options.Tolerance*remaining
}
