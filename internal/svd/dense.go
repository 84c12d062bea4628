package svd

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// denseIsQuick reports whether gonum would take about ten seconds or less, by a fit to its times.
func denseIsQuick(s *batch.Source) bool {
	short, long := float64(min(s.Rows, s.Cols)), float64(max(s.Rows, s.Cols))
	nanoseconds := short * (3*short*short + 2*long*short + 100*long)
	return nanoseconds <= 1e10 && checkDenseMemory(s) == nil
}

func checkDenseMemory(s *batch.Source) error {
	short := float64(min(s.Rows, s.Cols))
	return s.Check(fmt.Sprintf("the dense SVD of a %d x %d matrix", s.Rows, s.Cols),
		8*(5*float64(s.Rows)*float64(s.Cols)+4*short*short))
}

func dense(ctx context.Context, s *batch.Source, axes int, _ Options) (Result, error) {
	if err := checkDenseMemory(s); err != nil {
		return Result{}, wording.Errorf("%w; use Grid.Solver=krylov", err)
	}
	cells := kernel.NewDense[float64](s.Rows, s.Cols)
	err := s.Each(ctx, func(first int, x *batch.Batch[float64]) error {
		x.Expand(s.RowsOf(cells, first, x))
		return nil
	})
	if err == nil {
		err = batch.Sum(s.Processes, cells) // every process takes the same SVD
	}
	if err != nil {
		return Result{}, err
	}
	// gonum's Dlarft loses part of a reflector that ends in zeros, as those of a sparse matrix may.
	// One dense reflection on each side leaves no such zeros, and changes no singular value.
	rng := rand.New(rand.NewPCG(0, 0))
	left, right := newMirror(s.Rows, rng), newMirror(s.Cols, rng)
	left.reflectColumns(cells)
	right.reflectRows(cells)
	values, vectors, err := factorize(ctx, cells)
	if err != nil {
		return Result{}, err
	}
	// The residuals show that the axes are singular vectors, and this that none was lost.
	if total := floats.Dot(values, values); !(math.Abs(total-s.Norm) <= exactResidual*s.Bulk()) {
		return Result{}, fmt.Errorf("%w: gonum's squared singular values add up to %g, and the cells' to %g", ErrUnsound, total, s.Norm)
	}
	basis := vectors.ColRange(0, axes).Clone()
	right.reflectColumns(basis)

	op, err := newOperator(ctx, s, axes, 0)
	if err != nil {
		return Result{}, err
	}
	defer op.batches.Close()
	return op.complete(ctx, basis, Dense, false)
}

// factorize returns gonum's singular values and right vectors.
func factorize(ctx context.Context, cells linalg.Matrix) ([]float64, linalg.Matrix, error) {
	var decomposition mat.SVD
	err := parallel.Await(ctx, func() error {
		if !decomposition.Factorize(kernel.ToGonum(cells), mat.SVDThinV) {
			return fmt.Errorf("%w: gonum's did not converge", ErrUnsound)
		}
		return nil
	})
	if err != nil {
		return nil, linalg.Matrix{}, err
	}
	var vectors mat.Dense
	decomposition.VTo(&vectors)
	return decomposition.Values(nil), kernel.FromGonum(&vectors), nil
}

// mirror is the reflection I - w w', where w is n x 1 and has the squared length 2.
type mirror struct{ w linalg.Matrix }

func newMirror(n int, rng *rand.Rand) mirror {
	w := linalg.Uniform[float64](n, 1, rng)
	floats.Scale(math.Sqrt2/floats.Norm(w.Data, 2), w.Data)
	return mirror{w}
}

func (m mirror) reflectColumns(a linalg.Matrix) { linalg.ProjectOut(a, m.w) }

func (m mirror) reflectRows(a linalg.Matrix) {
	kernel.Gemm(a, -1, kernel.Mul(a, m.w), m.w, kernel.TransposeB|kernel.Accumulate)
}
