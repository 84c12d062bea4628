package svd

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
)

const (
	blockSize   = 8 // one cache line of float64
	maxRestarts = 300
)

// lanczos is block Lanczos with full reorthogonalisation and thick restarts, on A = M'M or M M'.
//
// It works in rounds, each on what is orthogonal to the vectors found so far. A round ends early
// where going on would miss something: before values so small that the rounding of its first hides
// them, and after a value with as many copies as a block can find.
type lanczos struct {
	*operator
	options Options
	rank    int
	byRows  bool
	size    int // of the space it works in
	rng     *rand.Rand
	gram    func(ctx context.Context, dst, v linalg.Matrix) error

	basis    linalg.Matrix // size x capacity: the vectors found, then those of this round
	found    int
	captured float64 // the sum of the found vectors' eigenvalues
	aligned  bool    // whether one round found them all, turned so that the right vectors are in standard form
}

// krylov is the solver that works on M M' if byRows, and otherwise on M'M.
func krylov(byRows bool) solver {
	return func(ctx context.Context, s *batch.Source, axes int, options Options) (result Result, err error) {
		l := &lanczos{options: options, rank: axes, byRows: byRows, size: s.Cols, rng: rand.New(rand.NewPCG(options.Seed, 1))}
		if byRows {
			l.size = s.Rows
		}
		width := float64(l.capacity())
		need := 8 * (float64(l.size)*(width+float64(axes)+3*blockSize) + 5*width*width + float64(s.Cols*blockSize))
		if l.operator, err = newOperator(ctx, s, axes, need); err != nil {
			return result, err
		}
		defer l.batches.Close()
		l.gram = l.columnGram
		if byRows {
			l.gram = l.rowGram
		}

		l.basis = kernel.NewDense[float64](l.size, l.capacity())
		converged := true
		for l.found < axes {
			settled, err := l.round(ctx)
			if err != nil {
				return result, err
			}
			converged = converged && settled
		}
		vectors := l.basis.ColRange(0, axes).Clone()
		l.basis = (linalg.Matrix{})
		if byRows {
			left := vectors
			vectors = kernel.NewDense[float64](s.Cols, axes)
			if err := l.transposed(ctx, vectors, left); err != nil {
				return result, err
			}
		}
		result, err = l.complete(ctx, vectors, Krylov, l.aligned)
		result.Converged = converged || options.Tolerance == 0 // then the gate alone decides
		return result, err
	}
}

// capacity is the most basis vectors held. Near the whole space, restarts cost more than they save.
func (l *lanczos) capacity() int {
	if most := 2*l.rank + max(8*blockSize, l.rank/2); 4*most < 3*l.size {
		return most
	}
	return l.size
}

// apply sets dst = A v, both less their parts along the vectors found. A magnifies what rounding
// leaves of those parts, so they are taken out once more than exact arithmetic would need.
func (l *lanczos) apply(ctx context.Context, dst, v linalg.Matrix) error {
	if l.found == 0 {
		return l.gram(ctx, dst, v)
	}
	found := l.basis.ColRange(0, l.found)
	linalg.ProjectOut(v, found)
	err := l.gram(ctx, dst, v)
	linalg.ProjectOut(dst, found)
	linalg.ProjectOut(dst, found)
	return err
}

// round finds at least one more eigenvector, and reports whether those that it found have converged.
func (l *lanczos) round(ctx context.Context) (settled bool, err error) {
	first, capacity, wanted := l.found, l.basis.Cols, l.rank-l.found
	projected := kernel.NewDense[float64](capacity, capacity) // basis' A basis
	next, spare := linalg.Uniform[float64](l.size, min(blockSize, l.size-first), l.rng), kernel.NewDense[float64](l.size, blockSize)
	linalg.Orthonormalize(next, l.basis.ColRange(0, first), l.rng)

	used, coupled, restarts, work, progress := first, first, 0, 0.0, course{}
	for {
		from := used
		used += next.Cols
		image := kernel.Shape(spare.Data, l.size, next.Cols)
		if err := l.apply(ctx, image, next); err != nil {
			return false, err
		}
		l.basis.ColRange(from, used).CopyFrom(next)
		clean := extend(projected, l.basis.ColRange(0, used), image, coupled)
		next, spare, coupled = image, next, from
		if l.options.OnStep != nil {
			l.options.OnStep()
		}

		work += 4 * blockSize * (4*float64(l.source.Entries) + float64(l.size*used))
		full := used == l.size || capacity < l.size && used+blockSize > capacity
		if full || used >= l.rank+blockSize && work > 100*math.Pow(float64(used-first), 3) {
			keep := min(used-first, wanted+(capacity-l.rank)/4)
			values, axes := linalg.Eigen(projected.RowRange(first, used).ColRange(first, used), keep)
			pairs := newRitz(values, axes.RowRange(from-first, used-first), kernel.Gram(image))
			now := l.judge(pairs, used == l.size)
			count, settled := now.count, progress.settles(now, full)
			work = 0
			if settled || restarts == maxRestarts {
				if !settled {
					count = wanted
				}
				return settled, l.accept(ctx, pairs, axes.ColRange(0, count))
			}
			if full {
				kernel.MulInPlace(l.basis.ColRange(first, used), axes)
				projected.Zero()
				for i, value := range values[:keep] {
					projected.Row(first + i)[first+i] = value
				}
				used, coupled, restarts = first+keep, first, restarts+1
			}
		}
		if room := l.size - used; room < blockSize {
			next, clean = next.ColRange(0, room), false
		}
		l.normalize(next, l.basis.ColRange(0, used), clean)
	}
}

// accept adds the vectors with those axes in the round's basis to the ones found. Where what is
// left is far smaller, one more product with A first clears it out of them.
func (l *lanczos) accept(ctx context.Context, pairs ritz, axes linalg.Matrix) error {
	values := pairs.values[:axes.Cols]
	l.captured += floats.Sum(values)
	dominant := l.norm()-l.captured < 1e-4*l.norm() && values[len(values)-1] > l.null()
	l.aligned = len(values) == l.rank && !dominant && l.alignable(values)
	if l.aligned && l.byRows {
		axes = kernel.Mul(axes, pairs.turnAcross(l.rank))
	}
	kernel.MulInPlace(l.basis.ColRange(l.found, l.found+axes.Rows), axes)
	if vectors := l.basis.ColRange(l.found, l.found+len(values)); dominant {
		image := kernel.NewDense[float64](l.size, len(values))
		if err := l.apply(ctx, image, vectors); err != nil {
			return err
		}
		linalg.Orthonormalize(image, l.basis.ColRange(0, l.found), l.rng)
		vectors.CopyFrom(image)
	}
	l.found += len(values)
	return nil
}

func (l *lanczos) norm() float64 { return l.source.Norm * l.scale * l.scale }

// null is the eigenvalue up to which one is zero.
func (l *lanczos) null() float64 { return math.Pow(l.source.Null(l.rank)*l.scale, 2) }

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
