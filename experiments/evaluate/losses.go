package evaluate

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Losses compare a network with its rivals by the loss that it was trained for, as means over the rows.
// A rival is NaN where the loss cannot score it. A variational network has its negative ELBO, beside the likelihood of probabilistic PCA.
type Losses struct {
	Autoencoder float64 `json:"autoencoder"`
	SVD         float64 `json:"svd"`
	// Means is the loss of predicting each column's mean.
	Means float64 `json:"means"`
	// Mixture is the share of those means in the SVD's prediction. Under a loss with a link, the SVD's output is clipped to
	// the range of the training cells, and mixed with the means in the share that does best on the training rows.
	Mixture float64 `json:"svd_mixture"`
}

// mixtures ends with the means alone.
var mixtures = []float64{0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 1}

// CompareLoss scores a network and the SVD of its rank on rows with the baseline's columns. The result is zero under the squared
// error, which Compare has, and for a model whose loss was a program's own and has not been given again.
func (b *Baseline) CompareLoss(ctx context.Context, fitted *model.Autoencoder, rows mat.Matrix) (l Losses, err error) {
	form := fitted.Form()
	if form.Quadratic {
		return l, nil
	}
	s, err := b.sourceFor(fitted, rows)
	if err == nil {
		err = batch.CheckValues(s.Matrix, form.Loss.Name, form.Loss.Check)
	}
	if err != nil {
		return l, err
	}
	loss := fitted.Loss
	if fitted.Training.Variational {
		loss = fitted.NegativeELBO
	}
	own, err := loss(ctx, s)
	if errors.Is(err, model.ErrNeedsDefinition) || errors.Is(err, fault.ErrSettings) { // or has weights that the model has not kept
		return l, nil
	}
	l = Losses{Autoencoder: own / float64(s.Rows), SVD: math.NaN(), Means: math.NaN()}
	if err != nil || form.Loss.Measure == nil {
		return l, err
	}
	exact, err := b.truncated(fitted.Rank())
	if err != nil {
		return l, err
	}
	r := rival{Weights: exact.Weights, loss: form.Loss}
	if s.Mean == nil {
		r.mean = b.source.Mean
	}
	switch {
	case form.Gaussian:
		l.SVD, err = b.probabilisticLoss(ctx, fitted.Rank(), rows, s.Rows)
	case form.LeaveOneOut: // which scores a cell by the others
		var network *model.Autoencoder
		if network, err = linear(exact.Weights, model.Recipe{Loss: fitted.Training.Loss}); err == nil {
			l.SVD, err = network.Loss(ctx, s)
		}
		l.SVD /= float64(s.Rows)
	case form.Loss.Link == nil:
		var losses []float64
		losses, err = r.mixedLosses(ctx, s, []float64{0}, make([]float64, s.Cols), math.Inf(-1), math.Inf(1))
		l.SVD = floats.Sum(losses)
	default:
		err = b.mixWithMeans(ctx, &l, r, fitted, s)
	}
	if fitted.Training.Variational && !form.Gaussian { // the SVD pays nothing for its code, so its loss is no likelihood
		l.SVD, l.Mixture = math.NaN(), 0
	}
	return l, err
}

// mixWithMeans scores a rival that has to be a probability.
func (b *Baseline) mixWithMeans(ctx context.Context, l *Losses, r rival, fitted *model.Autoencoder, s *batch.Source) error {
	training, err := b.sourceFor(fitted, b.prepared)
	if err != nil {
		return err
	}
	summary, err := weigh.Summarize(training.Matrix)
	if err != nil {
		return err
	}
	means, err := weigh.ColumnSums(training.Matrix, nil)
	if err != nil {
		return err
	}
	floats.Scale(1/float64(training.Rows), means)
	weigh.Smooth(means, training.Rows)
	losses, err := r.mixedLosses(ctx, training, mixtures, means, summary.Min, summary.Max)
	if err != nil {
		return err
	}
	l.Mixture = mixtures[floats.MinIdx(losses)]
	if losses, err = r.mixedLosses(ctx, s, []float64{l.Mixture, 1}, means, summary.Min, summary.Max); err == nil {
		l.SVD, l.Means = losses[0], losses[1]
	}
	return err
}

// rival is the SVD as a measure.Network, to be scored by another loss.
type rival struct {
	measure.Weights
	loss graph.LossDefinition
	mean []float64 // that it was centred by, if the rows that it is given are not
}

// Decode adds what the projection leaves of the mean.
func (r rival) Decode(dst, codes linalg.Matrix) error {
	if r.mean == nil {
		return r.Weights.Decode(dst, codes)
	}
	centered, shift := codes.Clone(), kernel.Mul(kernel.Shape(r.mean, 1, len(r.mean)), r.Encoder)
	for i := range centered.Rows {
		floats.Sub(centered.Row(i), shift.Data)
	}
	err := r.Weights.Decode(dst, centered)
	for i := range dst.Rows {
		floats.Add(dst.Row(i), r.mean)
	}
	return err
}

// mixedLosses returns the mean loss on the rows of s, of the output clipped to those bounds and mixed with each share of the means.
// If only its proportions count, it is first given the same total as they have.
func (r rival) mixedLosses(ctx context.Context, s *batch.Source, shares, means []float64, low, high float64) ([]float64, error) {
	center := make([]float64, s.Cols) // of the rows and the predictions
	copy(center, s.Mean)
	losses := kernel.NewDense[float64](s.Own, len(shares))
	err := measure.EachPrediction(ctx, s, r, func(i int, row, prediction []float64) {
		for j, v := range prediction {
			prediction[j] = min(high, max(low, v+center[j]))
		}
		if total := floats.Sum(prediction); r.loss.Shares && r.loss.Link != nil && total > 0 {
			floats.Scale(floats.Sum(means)/total, prediction)
		}
		mixed := make([]float64, len(row))
		for k, share := range shares {
			for j, v := range prediction {
				mixed[j] = (1-share)*v + share*means[j] - center[j]
			}
			r.loss.Measure(row, mixed)
			s.DropFilled(i, mixed)
			losses.Row(i)[k] = floats.Sum(mixed) / float64(s.Rows)
		}
	})
	if err != nil {
		return nil, err
	}
	totals := losses.ColumnSums()
	return totals, processes.Sum(s.Processes, totals)
}
