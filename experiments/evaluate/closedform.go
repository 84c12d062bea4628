package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/model"
)

// ClosedForm holds a linear relative of the autoencoder against its known optimum. The objectives are means for a row,
// in the units of the prepared matrix, or in nats.
type ClosedForm struct {
	// Name is that of the optimum, such as "probabilistic PCA".
	Name             string  `json:"name"`
	Objective        float64 `json:"objective"`
	OptimalObjective float64 `json:"optimal_objective"`
	// Excess is their difference over Unit. That is the optimum or, for nats, half the columns: they move by as much when all variances do.
	Excess float64 `json:"excess"`
	Unit   float64 `json:"-"`
	// Units is how many the optimum uses. A variational code's others collapse.
	Units int `json:"units"`
}

// spectrum has the first eigenvalues of the rows' second moments, and the sum of the others.
type spectrum struct {
	first   []float64
	rest    float64
	columns float64
}

func (b *Baseline) spectrum(rank int) (spectrum, error) {
	exact, err := b.truncated(rank)
	rows := float64(b.source.Rows)
	s := spectrum{rest: exact.Error.Value / rows, columns: float64(b.source.Cols)}
	for _, sigma := range exact.SingularValues {
		s.first = append(s.first, sigma*sigma/rows)
	}
	return s, err
}

// past is the sum of the eigenvalues after that many.
func (s spectrum) past(units int) float64 { return s.rest + floats.Sum(s.first[units:]) }

// probabilistic is the optimum of the linear VAE (Tipping and Bishop, 1999; Lucas and others, 2019). It is convex in the log of the
// noise's variance, and a unit is used where its eigenvalue is above beta times that.
func (s spectrum) probabilistic(beta float64) (objective, noise float64, units int) {
	noise = s.past(0) / s.columns
	for units < len(s.first) && s.first[units] > beta*noise*(1+1e-12) {
		units++
		noise = s.past(units) / (s.columns - beta*float64(units))
	}
	objective = s.past(units)/(2*noise) + s.columns/2*math.Log(2*math.Pi*noise)
	for _, value := range s.first[:units] {
		objective += beta / 2 * (math.Log(value/(beta*noise)) + 1)
	}
	return objective, noise, units
}

func (s spectrum) optimum(r *model.Recipe) (c ClosedForm) {
	c.Units = len(s.first)
	switch {
	case r.Variational:
		beta := cmp.Or(r.Beta, 1)
		c.Name, c.Unit = "probabilistic PCA", s.columns/2
		c.OptimalObjective, _, c.Units = s.probabilistic(beta)
		if beta != 1 {
			c.Name = fmt.Sprintf("probabilistic PCA with its KL term times %g", beta)
		}
	case r.Ordered:
		c.Name = "the SVD of each rank"
		for units := range s.first {
			c.OptimalObjective += s.past(units+1) / float64(len(s.first))
		}
	default:
		c.Name, c.OptimalObjective = "the shrunken SVD", s.rest
		for _, value := range s.first {
			c.OptimalObjective += value * r.Noise * r.Noise / (value + r.Noise*r.Noise)
		}
	}
	const exactFit = 1e-8 // of the squared norm
	c.Unit = cmp.Or(c.Unit, max(c.OptimalObjective, exactFit*s.past(0)))
	return c
}

func (b *Baseline) closedForm(ctx context.Context, fitted *model.Autoencoder, source *batch.Source) (ClosedForm, error) {
	s, err := b.spectrum(fitted.Rank())
	if err != nil {
		return ClosedForm{}, err
	}
	c := s.optimum(&fitted.Training.Recipe)
	total, err := fitted.Loss(ctx, source)
	c.Objective = total / float64(source.Rows)
	c.Excess = (c.Objective - c.OptimalObjective) / c.Unit
	return c, err
}

// probabilisticLoss is the negative log likelihood of a row under probabilistic PCA of that rank, as a mean over the rows.
func (b *Baseline) probabilisticLoss(ctx context.Context, rank int, rows mat.Matrix, count int) (float64, error) {
	s, err := b.spectrum(rank)
	if err != nil {
		return 0, err
	}
	left, err := b.ErrorsByRank(ctx, rows)
	if err != nil {
		return 0, err
	}
	_, noise, units := s.probabilistic(1)
	distance, logDeterminant := left[units]/noise, (s.columns-float64(units))*math.Log(noise)
	for i, value := range s.first[:units] {
		distance, logDeterminant = distance+(left[i]-left[i+1])/value, logDeterminant+math.Log(value)
	}
	return (distance/float64(count) + logDeterminant + s.columns*math.Log(2*math.Pi)) / 2, nil
}
