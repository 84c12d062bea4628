package evaluate

import (
	"context"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/svd"
	"github.com/lowrank-go/lowrank/model"
)

// Solver names a way to compute the exact SVD.
type Solver string

// The solvers. A result that fails its check is computed again by another.
const (
	Auto   Solver = svd.Auto   // Dense where that takes about ten seconds or less, else Krylov
	Dense  Solver = svd.Dense  // gonum's SVD of the dense matrix
	Krylov Solver = svd.Krylov // block Lanczos on the matrix as stored, to residuals of 1e-10 of each singular value
)

// Baseline is the exact SVD of one matrix, which can judge many networks.
type Baseline struct {
	source   *batch.Source
	prepared *data.Prepared
	rank     int
	exact    svd.Result // with one more axis than the rank, if there is one, to show ties
	seconds  float64
}

// NewBaseline decomposes x, weighted and centred by the transform, for networks of up to that rank.
// The empty Solver is Auto.
func NewBaseline(ctx context.Context, x mat.Matrix, transform data.Transform, rank int, solver Solver) (*Baseline, error) {
	p, err := transform.Prepare(x, nil)
	if err != nil {
		return nil, err
	}
	b := &Baseline{prepared: p, rank: rank}
	if b.source, err = batch.NewSource(p); err != nil {
		return nil, err
	}
	if err := b.source.CheckSignal(); err != nil {
		return nil, err
	}
	started := time.Now()
	if b.exact, err = svd.Decompose(ctx, b.source, rank, svd.Options{Solver: string(solver), Spare: true}); err != nil {
		return nil, err
	}
	b.seconds = time.Since(started).Seconds()
	return b, nil
}

func (b *Baseline) truncated(rank int) (measure.Factors, error) {
	rank = min(rank, b.source.Rows, b.source.Cols)
	if rank < 1 || rank > b.rank {
		return measure.Factors{}, fault.Settingf("the baseline has rank %d and cannot give rank %d", b.rank, rank)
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
		Activation: model.Linear, Transform: b.prepared.Transform, ColumnLabels: labels,
		Training: model.Training{
			Method:      "svd",
			Preparation: data.Preparation{Weighting: b.prepared.Transform.Weighting, Center: b.prepared.Transform.Mean != nil},
			L2:          l2, Converged: true, Stop: model.Converged, Error: f.Error.Reported(), SquaredNorm: b.source.Norm, Seconds: b.seconds,
		},
	}, nil
}

// separation says whether singular value number rank stands clear of the next and, if it does, by
// how many degrees the SVD's own subspace may be off. Where the residuals hide whether the two
// tie, that is 90.
func (b *Baseline) separation(rank int) (unique bool, bound float64) {
	const tie = 1e-6
	if rank == b.source.Cols {
		return true, 0
	}
	values, residuals := b.exact.SingularValues, b.exact.Residuals
	next, blur := 0.0, residuals[rank-1]
	if rank < len(values) {
		next, blur = values[rank], blur+residuals[rank]
	}
	last := values[rank-1]
	if last == 0 || max(last-next, blur) <= tie*last {
		return false, 0
	}
	for i, sigma := range values[:rank] {
		bound = max(bound, residuals[i]/max(sigma-next-blur, residuals[i], math.SmallestNonzeroFloat64))
	}
	return true, math.Asin(bound) * 180 / math.Pi
}

// ErrorsByRank returns the SVD's error on rows with the baseline's columns, at each rank from 0 to the baseline's.
func (b *Baseline) ErrorsByRank(ctx context.Context, rows mat.Matrix) ([]float64, error) {
	exact, err := b.truncated(b.rank)
	if err != nil {
		return nil, err
	}
	p, err := b.prepared.Transform.Prepare(rows, nil)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	s, err := batch.NewSource(p)
	if err != nil {
		return nil, err
	}
	kept := make([]float64, exact.Basis.Cols)
	err = measure.EachCodes(ctx, s, exact.Weights, func(_ int, _ *batch.Batch[float64], codes linalg.Matrix) error {
		floats.Add(kept, codes.ColumnSquares())
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = processes.Sum(s.Processes, kept)
	left := []float64{s.Norm}
	for k, squares := range kept {
		left = append(left, max(0, left[k]-squares))
	}
	return left, err
}
