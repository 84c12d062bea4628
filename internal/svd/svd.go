// Package svd computes the exact truncated SVD that networks are judged against: by gonum where
// the matrix is small, and by a block Krylov method in float64 where it is not.
package svd

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/memory"
)

// The solvers.
const (
	Auto   = "auto"
	Dense  = "dense"
	Krylov = "krylov"
)

// Options tune Decompose. The zero value asks for an exact result by the solver that suits.
type Options struct {
	Solver string
	// Tolerance, if positive, lets the Krylov solver stop at that estimated excess error.
	Tolerance float64
	Seed      uint64
	// OnStep, if not nil, is called after each pass of the Krylov solver over the matrix.
	OnStep func()
}

// Result holds the leading right singular vectors as the columns of Basis.
type Result struct {
	loss.Factors
	Solver string
	// Residual is the largest |M'u - σv| over the top singular value; it is not measured under a Tolerance.
	Residual  float64
	Converged bool
}

// CheckRank refuses a rank that the matrix cannot have.
func CheckRank(rank, rows, columns int) error {
	if largest := min(rows, columns); rank < 1 || rank > largest {
		return fmt.Errorf("rank %d is not possible for a %d x %d matrix; the largest allowed is %d", rank, rows, columns, largest)
	}
	return nil
}

// Decompose returns the SVD of the source, truncated to the rank.
func Decompose(ctx context.Context, s *batch.Source, rank int, options Options) (Result, error) {
	if err := CheckRank(rank, s.Rows, s.Cols); err != nil {
		return Result{}, err
	}
	switch solver := options.Solver; {
	case solver == Dense, (solver == Auto || solver == "") && options.Tolerance == 0 && denseIsQuick(s):
		return dense(ctx, s, rank)
	case solver == Krylov, solver == Auto, solver == "":
		return krylov(ctx, s, rank, options)
	}
	return Result{}, fmt.Errorf("unknown SVD solver %q; use auto, dense or krylov", options.Solver)
}

// denseIsQuick reports whether gonum would take about ten seconds or less, by a fit to its times.
func denseIsQuick(s *batch.Source) bool {
	short, long := float64(min(s.Rows, s.Cols)), float64(max(s.Rows, s.Cols))
	nanoseconds := short * (3*short*short + 2*long*short + 100*long)
	return nanoseconds <= 1e10 && checkDenseMemory(s) == nil
}

func checkDenseMemory(s *batch.Source) error {
	short := float64(min(s.Rows, s.Cols))
	need := 8 * (3*float64(s.Rows)*float64(s.Cols) + 3*short*short)
	job := fmt.Sprintf("the dense SVD of a %d x %d matrix", s.Rows, s.Cols)
	if limit := float64(s.Matrix.MemoryLimit()); limit > 0 && need > limit/2 {
		return fmt.Errorf("%s would need %s of memory, too much of --max-memory", job, memory.Format(need))
	}
	return memory.Check(job, need)
}

func dense(ctx context.Context, s *batch.Source, rank int) (Result, error) {
	if err := checkDenseMemory(s); err != nil {
		return Result{}, fmt.Errorf("%w; use --svd krylov", err)
	}
	cells := kernel.NewDense[float64](s.Rows, s.Cols)
	err := s.Each(ctx, func(first int, x *batch.Batch[float64]) {
		for i := range x.Rows {
			x.AddRow(cells.Row(first+i), 1, i)
		}
	})
	if err != nil {
		return Result{}, err
	}
	// gonum cannot be cancelled, so it is left to finish alone.
	var decomposition mat.SVD
	succeeded := make(chan bool, 1)
	go func() { succeeded <- decomposition.Factorize(kernel.ToGonum(cells), mat.SVDThinV) }()
	select {
	case <-ctx.Done():
		return Result{}, ctx.Err()
	case ok := <-succeeded:
		if !ok {
			return Result{}, errors.New("the dense SVD did not converge; use --svd krylov")
		}
	}
	var vectors mat.Dense
	decomposition.VTo(&vectors)
	basis := kernel.FromGonum(&vectors).ColRange(0, rank).Clone()
	basis.ScaleColumns(linalg.Signs(basis))

	result := Result{Solver: Dense, Converged: true}
	result.Weights, result.SingularValues = loss.Projection(basis), decomposition.Values(nil)[:rank]
	loss.ZeroRounding(s, result.SingularValues)
	if result.Error, err = loss.Error(ctx, s, result.Weights); err != nil {
		return Result{}, err
	}
	op, err := newOperator(ctx, s, rank, 0)
	if err != nil {
		return Result{}, err
	}
	defer op.batches.Close()
	result.Residual, err = op.residual(ctx, result.Factors)
	return result, err
}
