package evaluate

import (
	"context"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/svd"
	"github.com/lowrank-go/lowrank/model"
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
// The solver is "dense", gonum's SVD of the dense matrix; "krylov", block Lanczos on the matrix as stored; or by default "auto",
// which is dense where that takes about ten seconds or less. A result that fails its check is computed again by the other.
func NewBaseline(ctx context.Context, x mat.Matrix, transform data.Transform, rank int, solver string) (*Baseline, error) {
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
	if b.exact, err = svd.Decompose(ctx, b.source, rank, svd.Options{Solver: solver, Spare: true}); err != nil {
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
	t := b.prepared.Transform
	a, err := linear(f.Weights, model.Recipe{Method: "svd", Weighting: t.Weighting, Center: t.Mean != nil, L2: l2})
	if err != nil {
		return nil, err
	}
	a.SingularValues, a.Transform = f.SingularValues, t
	_, a.ColumnLabels = b.source.Matrix.Labels()
	a.Training.Outcome = model.Outcome{Converged: true, Stop: model.Converged, Seconds: b.seconds}
	a.Training.Error, a.Training.SquaredNorm = f.Error.Reported(), b.source.Norm
	return a, nil
}

// linear returns the recipe's network with those two matrices.
func linear(w measure.Weights, r model.Recipe) (*model.Autoencoder, error) {
	weights := flow.ToGonum(flow.Weights[float64]{flow.Encoder: w.Encoder, flow.Decoder: w.Basis})
	if &w.Encoder.Data[0] == &w.Basis.Data[0] {
		weights[flow.Decoder] = weights[flow.Encoder]
	}
	return model.New(r, w.Basis.Rows, w.Basis.Cols, weights)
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
