// Package svd computes the exact truncated SVD that networks are judged against: by gonum where
// the matrix is small, and by a block Krylov method in float64 where it is not. Every result
// passes one gate before it is returned.
package svd

import (
	"cmp"
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
)

// The solvers.
const (
	Auto   = "auto"
	Dense  = "dense"
	Krylov = "krylov"
	Gram   = "gram" // only ever chosen by Auto, for a tolerance
)

// ErrUnsound is the cause given when no solver's result passes the gate.
var ErrUnsound = errors.New("no SVD passed its check")

// Options tune Decompose. The zero value asks for an exact result by the solver that suits.
type Options struct {
	// Solver is the one to try first.
	Solver string
	// Tolerance, if positive, lets the Krylov solver stop at that estimated excess error.
	Tolerance float64
	// Spare asks for one more axis than the rank, if there is one. It need not pass the gate.
	Spare bool
	Seed  uint64
	// OnStep, if not nil, is called after each pass of the Krylov solver over the matrix.
	OnStep func()
}

// Result holds the leading right singular vectors as the columns of Basis.
type Result struct {
	measure.Factors
	Solver string
	// Residuals has |M'u - σv| for each axis, or its loss of orthogonality where that is greater.
	// The matrix has a singular value that near to each σ.
	Residuals []float64
	// Converged is false if the Krylov solver gave up short of its tolerance.
	Converged bool
}

// CheckRank refuses a rank that the matrix cannot have.
func CheckRank(rank, rows, columns int) error {
	if largest := min(rows, columns); rank < 1 || rank > largest {
		return fault.Settingf("rank %d is not possible for a %d x %d matrix; the largest allowed is %d", rank, rows, columns, largest)
	}
	return nil
}

// solver returns that many axes, with their residuals.
type solver func(ctx context.Context, s *batch.Source, axes int, options Options) (Result, error)

// Decompose returns the SVD of the source, truncated to the rank.
func Decompose(ctx context.Context, s *batch.Source, rank int, options Options) (Result, error) {
	if err := CheckRank(rank, s.Rows, s.Cols); err != nil {
		return Result{}, err
	}
	// Lanczos is quicker on the short side, and more accurate on the side that has the heavy lines.
	solvers, quick := []solver{krylov(s.Rows < s.Cols), krylov(s.Rows >= s.Cols)}, denseIsQuick(s)
	switch name := cmp.Or(options.Solver, Auto); {
	case name == Dense, name == Auto && options.Tolerance == 0 && quick:
		solvers = append([]solver{dense}, solvers...)
	case name != Auto && name != Krylov:
		return Result{}, fault.Settingf("unknown SVD solver %q; use auto, dense or krylov", name)
	case quick:
		solvers = append(solvers, dense)
	}
	if options.Solver != Krylov && options.Solver != Dense && options.Tolerance > 0 && gramIsQuick(s, rank) {
		solvers = append([]solver{gram}, solvers...)
	}
	return firstSound(ctx, s, rank, options, solvers)
}

// firstSound returns the first result that passes the gate.
func firstSound(ctx context.Context, s *batch.Source, rank int, options Options, solvers []solver) (Result, error) {
	axes := rank
	if options.Spare {
		axes = min(rank+1, s.Rows, s.Cols)
	}
	var fault error
	for _, solve := range solvers {
		result, err := solve(ctx, s, axes, options)
		if err == nil {
			err = gate(s, result, rank, options.Tolerance)
		}
		if _, short := errors.AsType[*memory.Shortage](err); short && fault != nil {
			continue
		}
		if !errors.Is(err, ErrUnsound) {
			return result, err
		}
		fault = err
	}
	return Result{}, fault
}

// CheckRival refuses to set the SVD against a network that was fitted to the known cells alone.
func CheckRival(partial bool) error {
	if partial {
		return fault.Settingf("the SVD needs every cell, so it is no rival under the observed loss; " +
			"predict scores that loss on hidden cells, beside its rivals")
	}
	return nil
}
