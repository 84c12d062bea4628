package model

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
)

// description is a network in standard form.
type description struct {
	weights flow.Weights[float64]
	basis   linalg.Matrix // the Decoder, transposed
	values  []float64
	error   *measure.Amount // if the same pass could measure it
}

// Standardized returns the same network with its units in order of size on the rows of x, as far as that changes no output, and
// with the Decoder, the SingularValues and the Training.Error of those rows. It remembers no rows.
// Of two matrices it keeps only the first rank units; any other network keeps all.
func (a *Autoencoder) Standardized(ctx context.Context, x mat.Matrix, rank int) (*Autoencoder, error) {
	return on(ctx, a, x, batch.NewSource, func(ctx context.Context, s *batch.Source) (*Autoencoder, error) {
		d, err := a.describe(ctx, s, rank)
		if err != nil {
			return nil, err
		}
		b, err := New(a.Training.Recipe, a.columns, d.basis.Cols, flow.ToGonum(d.weights))
		if err != nil {
			return nil, err
		}
		b.Scaling, b.Direct, b.Transform, b.Training = a.Scaling, a.Direct, a.Transform, a.Training
		b.ColumnLabels, b.ColumnEntries = a.ColumnLabels, a.ColumnEntries
		b.Decoder, b.SingularValues = kernel.ToGonum(d.basis.Transposed()), d.values
		if d.error == nil {
			amount, err := b.squaredError(ctx, s)
			if err != nil {
				return nil, err
			}
			d.error = &amount
		}
		if !kernel.Finite([]float64{d.error.Value}) {
			return nil, errNotFinite
		}
		b.Training.Error = d.error.Reported()
		return b, nil
	})
}

func (a *Autoencoder) describe(ctx context.Context, s *batch.Source, rank int) (description, error) {
	form := a.Form()
	if rank < 1 || rank > a.rank || rank < a.rank && !form.TwoMatrices {
		return description{}, fault.Settingf("this network of %d units cannot be cut to %d", a.rank, rank)
	}
	if form.Code.Active > 0 {
		return a.orderUnits(ctx, s)
	}
	var err error
	if a.held.Variational {
		if a, err = a.byVariance(ctx, s); err != nil {
			return description{}, err
		}
	}
	output, err := a.output()
	if err != nil {
		return description{}, err
	}
	if form.TwoMatrices {
		return a.turnMatrices(ctx, s, output, rank)
	}
	d, codeGram, err := a.linearize(ctx, s, output)
	if err != nil || !form.Linear || a.held.RawWeights || form.FixedAxes {
		return d, err
	}
	// A linear network with biases divides by its unit on the way in, and multiplies on the way out.
	turn, axes, _ := measure.Axes(s, codeGram, d.basis, a.rank)
	d.basis, d.weights[flow.Decoder] = axes, scaled(axes, 1/cmp.Or(a.Scaling.Unit, 1))
	for _, name := range []string{flow.Encoder, flow.Bias(flow.Encoder)} {
		d.weights[name] = kernel.Mul(d.weights[name], turn)
	}
	return d, nil
}

func (a *Autoencoder) turnMatrices(ctx context.Context, s *batch.Source, output measure.Network, rank int) (description, error) {
	raw, mixes := a.outer(), a.Form().Code.Graph == nil
	f, err := measure.Standardize(ctx, s, output, raw, mixes, rank)
	if (a.held.RawWeights || a.Form().FixedAxes) && rank == a.rank {
		f.Weights = raw
	}
	weights := flow.FromGonum(a.Weights) // a program's loss may have some
	weights[flow.Encoder], weights[flow.Decoder] = f.Encoder, f.Basis
	return description{weights: weights, basis: f.Basis, values: f.SingularValues}, err
}

// linearize finds the matrix with which the codes come nearest to the output, and their Gram matrix.
func (a *Autoencoder) linearize(ctx context.Context, s *batch.Source, output measure.Network) (d description, codeGram linalg.Matrix, err error) {
	form := a.Form()
	_, endsLinear := output.LastLayer()
	decodesEveryRow := !endsLinear && !form.Linear && !form.Linked && a.solved == nil
	switch {
	case a.solved != nil:
		output = measure.WithBasis(output, a.solved.Loadings.ColRange(0, a.rank))
	case form.LowRank && form.Stacked && !decodesEveryRow:
		output = measure.WithBasis(output, scaled(a.outer().Basis, cmp.Or(a.Scaling.Unit, 1)))
	}
	linearizer := measure.NewLinearizer(output, a.columns, a.rank, form.Biases)
	if decodesEveryRow {
		d.error = new(measure.Amount)
		*d.error, err = measure.Error(ctx, s, linearizer)
	} else {
		err = linearizer.Visit(ctx, s)
	}
	if err == nil {
		d.basis, codeGram, err = linearizer.Result(s)
	}
	if err == nil {
		d.weights, d.values = flow.FromGonum(a.Weights), measure.Values(s, codeGram, d.basis)
	}
	return d, codeGram, err
}

// pickUnits returns a stack's weights with only those units of the code, in that order.
func (a *Autoencoder) pickUnits(units []int) flow.Weights[float64] {
	weights, encoder := flow.FromGonum(a.Weights), flow.Layer(flow.Encoder, len(a.held.Layers))
	decoder := flow.Layer(flow.Decoder, len(a.held.Layers))
	for _, name := range []string{encoder, flow.Bias(encoder), decoder, flow.Posterior, flow.Bias(flow.Posterior), flow.Bias(prior)} {
		if w, found := weights[name]; found {
			weights[name] = kernel.NewDense[float64](w.Rows, len(units))
			for j := range w.Rows {
				copy(weights[name].Row(j), indices.Pick(w.Row(j), units))
			}
		}
	}
	return weights
}

func scaled(m linalg.Matrix, factor float64) linalg.Matrix {
	m = m.Clone()
	floats.Scale(factor, m.Data)
	return m
}
