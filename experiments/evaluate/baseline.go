package evaluate

import (
	"context"
	"fmt"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/svd"
	"github.com/lowrank-go/lowrank/model"
)

// Solver names a way to compute the exact SVD.
type Solver string

// The solvers.
const (
	Auto   Solver = svd.Auto   // Dense where that takes about ten seconds or less, else Krylov
	Dense  Solver = svd.Dense  // gonum's SVD of the dense matrix
	Krylov Solver = svd.Krylov // block Lanczos on the matrix as stored, to a residual of 1e-10
)

// Baseline is the exact SVD of one matrix, which can judge many networks.
type Baseline struct {
	source    *batch.Source
	transform data.Transform
	rank      int
	exact     svd.Result // with one more axis than the rank, if there is one, to show ties
	seconds   float64
}

// NewBaseline decomposes x, weighted and centred by the transform, for networks of up to that rank.
// The empty Solver is Auto.
func NewBaseline(ctx context.Context, x mat.Matrix, transform data.Transform, rank int, solver Solver) (*Baseline, error) {
	m, err := data.From(x)
	if err != nil {
		return nil, err
	}
	b := &Baseline{transform: transform, rank: rank}
	if b.source, err = batch.Apply(m, transform); err != nil {
		return nil, err
	}
	if err := b.source.CheckSignal(); err != nil {
		return nil, err
	}
	if err := svd.CheckRank(rank, b.source.Rows, b.source.Cols); err != nil {
		return nil, err
	}
	started := time.Now()
	b.exact, err = svd.Decompose(ctx, b.source, min(rank+1, b.source.Rows, b.source.Cols), svd.Options{Solver: string(solver)})
	if err != nil {
		return nil, err
	}
	if !b.exact.Converged {
		return nil, fmt.Errorf("the Krylov solver reached a residual of only %.1e, too poor to judge by; try --svd dense", b.exact.Residual)
	}
	b.seconds = time.Since(started).Seconds()
	return b, nil
}

func (b *Baseline) truncated(rank int) (loss.Factors, error) {
	if rank < 1 || rank > b.rank {
		return loss.Factors{}, fmt.Errorf("the baseline has rank %d and cannot give rank %d", b.rank, rank)
	}
	return b.exact.Truncate(rank), nil
}

// Network returns the best linear network of that rank: the truncated SVD, shrunk by any L2 penalty.
func (b *Baseline) Network(rank int, l2 float64) (*model.Autoencoder, error) {
	f, err := b.truncated(rank)
	if err != nil {
		return nil, err
	}
	f = f.Shrink(l2)
	_, labels := b.source.Matrix.Labels()
	return &model.Autoencoder{
		Encoder: kernel.ToGonum(f.Encoder), Decoder: kernel.ToGonum(f.Basis.Transposed()), SingularValues: f.SingularValues,
		Activation: model.Linear, Transform: b.transform, ColumnLabels: labels,
		Training: model.Training{
			Method: "svd", Preparation: data.Preparation{Weighting: b.transform.Weighting, Center: b.transform.Mean != nil},
			L2: l2, Converged: true, Error: f.Error, SquaredNorm: b.source.Norm, Seconds: b.seconds,
		},
	}, nil
}

// unique reports whether singular value number rank stands clear of the next.
func (b *Baseline) unique(rank int) bool {
	const tie = 1e-6
	if rank == b.source.Cols {
		return true
	}
	values, next := b.exact.SingularValues, 0.0
	if rank < len(values) {
		next = values[rank]
	}
	return values[rank-1]-next > tie*values[rank-1]+1e-13*values[0]
}
