package evaluate

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Losses compare a network with its rivals by the loss that it was trained for, as means over the rows.
// A rival is NaN where the loss cannot score it.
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

// CompareLoss scores a network and the SVD of its rank on rows with the baseline's columns. It returns nil under the squared
// error, which Compare has, and for a model whose loss was a program's own and has not been given again.
func (b *Baseline) CompareLoss(ctx context.Context, fitted *model.Autoencoder, rows mat.Matrix) (*Losses, error) {
	n := network.Of(fitted)
	if n.Loss.Quadratic {
		return nil, nil
	}
	s, err := b.sourceFor(fitted, rows)
	if err == nil {
		err = n.Loss.CheckValues(s.Matrix)
	}
	if err != nil {
		return nil, err
	}
	own, err := n.TotalLoss(ctx, s)
	if errors.Is(err, model.ErrNeedsDefinition) || errors.Is(err, fault.ErrSettings) { // or has weights that the model has not kept
		return nil, nil
	}
	l := &Losses{Autoencoder: own / float64(s.Rows), SVD: math.NaN(), Means: math.NaN()}
	if err != nil || n.Loss.Measure == nil {
		return l, err
	}
	rival, err := b.rival(n, s)
	if err != nil {
		return nil, err
	}
	if n.Loss.Link == nil {
		l.SVD, err = rival.TotalLoss(ctx, s)
		l.SVD /= float64(s.Rows)
		return l, err
	}
	training, err := b.sourceFor(fitted, b.prepared)
	if err != nil {
		return nil, err
	}
	losses, err := mixedLosses(ctx, rival, n.Loss.Shares, training, training, mixtures)
	if err != nil {
		return nil, err
	}
	l.Mixture = mixtures[floats.MinIdx(losses)]
	losses, err = mixedLosses(ctx, rival, n.Loss.Shares, training, s, []float64{l.Mixture, 1})
	if err != nil {
		return nil, err
	}
	l.SVD, l.Means = losses[0], losses[1]
	return l, nil
}

// rival is the SVD as a network for the rows of s, scored as n is. Where only the baseline is centred, it has the mean as biases.
func (b *Baseline) rival(n *network.Network, s *batch.Source) (*network.Network, error) {
	exact, err := b.truncated(n.Rank)
	if err != nil {
		return nil, err
	}
	direct := *n.Loss
	direct.Input, direct.Link, direct.Shares = nil, nil, false
	rival := network.FromMatrices(exact.Weights, &direct)
	if s.Mean == nil && b.source.Mean != nil {
		mean, shift := kernel.Shape(b.source.Mean, 1, n.Columns), kernel.NewDense[float64](1, rival.Rank)
		kernel.Gemm(shift, -1, mean, exact.Encoder, 0)
		rival.Bias = true
		rival.Weights[network.BiasName(graph.EncoderWeights)], rival.Weights[network.BiasName(graph.DecoderWeights)] = shift, mean
	}
	return rival, nil
}

// mixedLosses returns the rival's mean loss on the rows of s, clipped and mixed with each share of the training rows' means.
// If only its proportions count, it is first given the same total as they have.
func mixedLosses(ctx context.Context, rival *network.Network, proportions bool, training, s *batch.Source, shares []float64) ([]float64, error) {
	summary, err := training.Matrix.Summarize()
	if err != nil {
		return nil, err
	}
	means, err := weigh.ColumnSums(training.Matrix, nil)
	if err != nil {
		return nil, err
	}
	floats.Scale(1/float64(training.Rows), means)
	loss.Smooth(means, training.Rows)
	center := make([]float64, s.Cols) // of the rows and the predictions
	copy(center, s.Mean)
	losses := kernel.NewDense[float64](s.Own, len(shares))
	err = rival.EachPrediction(ctx, s, func(i int, row, prediction []float64) {
		for j, v := range prediction {
			prediction[j] = min(summary.Max, max(summary.Min, v+center[j]))
		}
		if total := floats.Sum(prediction); proportions && total > 0 {
			floats.Scale(floats.Sum(means)/total, prediction)
		}
		mixed := make([]float64, len(row))
		for k, share := range shares {
			for j, v := range prediction {
				mixed[j] = (1-share)*v + share*means[j] - center[j]
			}
			rival.Loss.Measure(row, mixed)
			losses.Row(i)[k] = floats.Sum(mixed) / float64(s.Rows)
		}
	})
	if err != nil {
		return nil, err
	}
	totals := losses.ColumnSums()
	return totals, processes.Sum(s.Processes, totals)
}
