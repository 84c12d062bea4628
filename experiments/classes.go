package experiments

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// ClassScores say how often the ten nearest codes have a row's class; see evaluate.NeighborAccuracy. Held-out rows,
// if there are any, are classified by the training rows.
type ClassScores struct {
	Autoencoder float64 `json:"autoencoder"`
	SVD         float64 `json:"svd"`
	// SVDWeighting is set beside a loss for counts. The SVD then has that weighting which classes the training rows best.
	SVDWeighting data.Weighting `json:"svd_weighting,omitempty"`
	// Metric is the cosine for more than three units on a matrix that is mostly zeros, where a code's length follows its row's.
	Metric evaluate.Metric `json:"metric"`

	// Codes and SVDCodes are some of the classified rows, to be drawn. Under the cosine they have unit length.
	Codes    evaluate.Classified `json:"-"`
	SVDCodes evaluate.Classified `json:"-"`
}

// classes are those of a comparison's rows.
type classes struct{ trained, heldOut []string }

func checkClasses(x, heldOut *data.Matrix, all []string) error {
	rows := rowCount(x)
	if heldOut != nil {
		rows += rowCount(heldOut)
	}
	distinct := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(all))), func(class string) bool { return class == "" })
	switch {
	case all == nil:
		return nil
	case processes.Of(x) != nil:
		return fault.Settingf("classes cannot be judged on several processes")
	case len(all) != rows:
		return fault.Errorf(data.ErrMismatch, "there are %d classes for %d rows", len(all), rows)
	case len(distinct) < 2 || len(distinct) == rows:
		return fault.Errorf(data.ErrValues,
			"the %d rows have %d different classes; there must be at least two, and rows that share one. "+
				"A line of a file has the class alone, or after the row's label", rows, len(distinct))
	}
	return nil
}

// splitClasses takes the places of the held-out rows in ascending order.
func splitClasses(all []string, heldOut []int) (c classes) {
	for i, class := range all {
		if len(c.heldOut) < len(heldOut) && heldOut[len(c.heldOut)] == i {
			c.heldOut = append(c.heldOut, class)
		} else {
			c.trained = append(c.trained, class)
		}
	}
	return c
}

func (c *Comparison) scoreClasses(ctx context.Context, network, exact *model.Autoencoder) (s ClassScores, err error) {
	s = ClassScores{Metric: evaluate.Euclidean}
	if exact.Rank() > 3 && 2*c.Matrix.NonZeros < c.Matrix.Rows*c.Matrix.Columns {
		s.Metric = evaluate.Cosine
	}
	if s.Autoencoder, s.Codes, err = c.classify(ctx, network, s.Metric); err != nil {
		return s, err
	}
	if !network.Form().Loss.Shares || network.Training.Weighting != data.Raw {
		s.SVD, s.SVDCodes, err = c.classify(ctx, exact, s.Metric)
		return s, err
	}
	rival, found := c.rivals[exact.Rank()]
	if !found {
		if exact, err = c.strongestRival(ctx, exact, s.Metric); err != nil {
			return s, err
		}
		rival.SVDWeighting = exact.Transform.Weighting
		rival.SVD, rival.SVDCodes, err = c.classify(ctx, exact, s.Metric)
		c.rivals[exact.Rank()] = rival
	}
	s.SVD, s.SVDCodes, s.SVDWeighting = rival.SVD, rival.SVDCodes, rival.SVDWeighting
	return s, err
}

// strongestRival returns, of the SVD of raw counts, LSA, and PCA of log-normalised counts, the one that classes the training rows best.
func (c *Comparison) strongestRival(ctx context.Context, raw *model.Autoencoder, metric evaluate.Metric) (best *model.Autoencoder, err error) {
	rivals, most := []*model.Autoencoder{raw}, -1.0
	for _, weighting := range []data.Weighting{data.TFIDF, data.LogNorm} {
		s := &train.Settings{Method: train.SVD, Tolerance: 1e-6, Weighting: weighting, Center: weighting == data.LogNorm}
		rival, err := train.Fit(ctx, c.Rows.Matrix, raw.Rank(), s)
		if err == nil {
			rivals = append(rivals, rival)
		} else if !errors.Is(err, data.ErrValues) { // as unknown cells give
			return nil, err
		}
	}
	for _, rival := range rivals {
		known, err := classified(ctx, rival, c.Rows, c.classes.trained)
		if err != nil {
			return nil, err
		}
		accuracy, err := evaluate.NeighborAccuracy(ctx, known, nil, metric)
		if err != nil {
			return nil, err
		}
		if accuracy > most {
			best, most = rival, accuracy
		}
	}
	return best, nil
}

// classify returns the accuracy of a network's codes, and a sample of those that were classified.
func (c *Comparison) classify(ctx context.Context, network *model.Autoencoder, metric evaluate.Metric) (accuracy float64, sample evaluate.Classified, err error) {
	const drawn = 1500
	known, err := classified(ctx, network, c.Rows, c.classes.trained)
	if err != nil {
		return 0, sample, err
	}
	var queries *evaluate.Classified
	if c.HeldOut != nil {
		queries = &evaluate.Classified{}
		if *queries, err = classified(ctx, network, c.HeldOut, c.classes.heldOut); err != nil {
			return 0, sample, err
		}
	}
	scored := cmp.Or(queries, &known)
	places := slices.DeleteFunc(indices.Spread(len(scored.Classes), drawn), func(i int) bool {
		return i > 0 && scored.Classes[i] == "" && floats.Norm(scored.Codes.RawRowView(i), 2) == 0 // it has no code
	})
	sample = evaluate.Classified{Codes: mat.NewDense(len(places), network.Rank(), nil),
		Classes: indices.Pick(scored.Classes, places)}
	for i, place := range places {
		code := sample.Codes.RawRowView(i)
		copy(code, scored.Codes.RawRowView(place))
		if length := floats.Norm(code, 2); metric == evaluate.Cosine && length > 0 {
			floats.Scale(1/length, code)
		}
	}
	accuracy, err = evaluate.NeighborAccuracy(ctx, known, queries, metric)
	return accuracy, sample, err
}

// classified leaves a row that has no code without a class, and so unscored.
func classified(ctx context.Context, network *model.Autoencoder, rows *data.Prepared, classes []string) (evaluate.Classified, error) {
	codes, err := network.Encode(ctx, rows)
	if err != nil {
		return evaluate.Classified{}, err
	}
	classes = slices.Clone(classes)
	for i := range classes {
		if code := codes.RawRowView(i); floats.HasNaN(code) {
			classes[i] = ""
			clear(code)
		}
	}
	return evaluate.Classified{Codes: codes, Classes: classes}, nil
}
