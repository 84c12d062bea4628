package model

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/model/graph"
)

// SquaredError returns the sum of squared differences between x, weighted and centred, and the
// network's prediction of it: in the known cells. It is NaN where rounding hides it.
func (a *Autoencoder) SquaredError(ctx context.Context, x mat.Matrix) (float64, error) {
	value, rounding, err := a.BoundedError(ctx, x)
	return measure.Amount{Value: value, ErrorBound: rounding}.Reported(), err
}

// BoundedError is SquaredError as it was measured, and by how much rounding may have changed it.
func (a *Autoencoder) BoundedError(ctx context.Context, x mat.Matrix) (value, rounding float64, err error) {
	amount, err := on(ctx, a, x, batch.Known, a.squaredError)
	return amount.Value, amount.ErrorBound, err
}

func (a *Autoencoder) squaredError(ctx context.Context, s *batch.Source) (measure.Amount, error) {
	switch form := a.Form(); {
	case form.Partial:
		total, err := a.storedLoss(ctx, s)
		return measure.Amount{}.Plus(total), err
	case form.Loss.Shares, s.Given != nil:
		total, err := a.measured(ctx, s, nil, cellSquares)
		return measure.Amount{}.Plus(total), err
	}
	forward, err := a.prediction()
	if err != nil {
		return measure.Amount{}, err
	}
	amount, err := measure.Error(ctx, s, forward)
	if err != nil {
		return amount, err
	}
	change, err := a.directChange(ctx, s, nil)
	amount.Value = max(0, amount.Value+change)
	return amount, err
}

var cellSquares = graph.Losses()["squared"].Measure

// Loss returns the loss that the network was trained for, summed over the rows of x. It has any term that the
// network adds, and no L2 penalty. Any random codes are drawn once, alike in each call.
func (a *Autoencoder) Loss(ctx context.Context, x mat.Matrix) (float64, error) {
	return on(ctx, a, x, batch.Known, a.loss)
}

func (a *Autoencoder) loss(ctx context.Context, s *batch.Source) (float64, error) {
	form := a.Form()
	sparseRows := s.Mean == nil && !s.Dense() && s.Given == nil
	switch {
	case form.Random, a.addsTerms():
	case form.Quadratic:
		amount, err := a.squaredError(ctx, s)
		return amount.Reported(), err
	case form.Partial, form.LeaveOneOut && sparseRows:
		return a.storedLoss(ctx, s)
	case form.Loss.Measure != nil:
		return a.measured(ctx, s, a.ownShares(), form.Loss.Measure)
	case form.Loss.Graph == nil:
		return 0, fault.Errorf(ErrNeedsDefinition, "the model was trained for a loss that a Go program defines, and only that can measure it")
	}
	return a.graphLoss(ctx, s)
}

// addsTerms reports whether a program's own network or code calls AddLoss.
func (a *Autoencoder) addsTerms() bool {
	if a.held.Network == nil && a.held.Code == nil {
		return false
	}
	outline, err := a.objective(nil).Outline(2, a.columns, a.rank)
	return err == nil && outline.AddsTerms
}

func (a *Autoencoder) graphLoss(ctx context.Context, s *batch.Source) (total float64, err error) {
	objective := a.objective(nil)
	if a.Form().Random { // whose codes draw on the whole row, as it was filled
		network, loss := a.held.Objective(a.Scaling)
		objective = flow.NewObjective(network.Encode, network.Decode, loss, 0)
		objective.Input = a.Form().Loss.Input
	} else if s.Given != nil {
		return 0, fault.Errorf(data.ErrValues, "some cells are unknown, and this loss cannot be measured without them")
	}
	const denseCopies = 8 // of a row, in the graph of a loss
	value := flow.NewValue(objective, a.columns, a.rank, flow.FromGonum(a.Weights))
	err = measure.EachPiece(ctx, s, denseCopies*a.columns, func(first int, x *batch.Batch[float64]) error {
		value.Seed(uint64(s.Before + first))
		loss, err := value.Run(x)
		total += loss
		return err
	})
	if err == nil {
		err = s.Processes.Add(&total)
	}
	return total, err
}

// measured adds up the losses of all cells.
func (a *Autoencoder) measured(ctx context.Context, s *batch.Source, own []float64, cellLosses func(row, prediction []float64)) (float64, error) {
	losses := make([]float64, s.Own)
	err := a.eachPrediction(ctx, s, own, func(i int, row, prediction []float64) {
		cellLosses(row, prediction)
		s.DropFilled(i, prediction)
		losses[i] = floats.Sum(prediction)
	})
	if err != nil {
		return 0, err
	}
	total := floats.Sum(losses)
	err = s.Processes.Add(&total)
	return total, err
}

// eachPrediction is measure.EachPrediction with the prediction that the loss scores: shares are scaled to the
// row, and any own shares are taken out, so that no cell predicts itself.
func (a *Autoencoder) eachPrediction(ctx context.Context, s *batch.Source, own []float64, visit func(i int, row, prediction []float64)) error {
	forward, err := a.prediction()
	if err != nil {
		return err
	}
	shares, direct := a.Form().Loss.Shares, a.direct()
	return measure.EachPrediction(ctx, s, forward, func(i int, row, prediction []float64) {
		if shares {
			floats.Scale(floats.Sum(row), prediction)
		}
		for j, share := range own {
			prediction[j] -= share * row[j]
		}
		for j := 0; a.Direct != nil && j < len(row); j++ {
			if row[j] != 0 {
				direct.AddRow(prediction, row[j], j)
			}
		}
		visit(i, row, prediction)
	})
}

// ownShares is how much of each cell comes back in its own output, for a loss that leaves that out.
func (a *Autoencoder) ownShares() (shares []float64) {
	if !a.Form().LeaveOneOut {
		return nil
	}
	w := a.outer()
	for j := range a.columns {
		shares = append(shares, kernel.Dot(w.Encoder.Row(j), w.Basis.Row(j)))
	}
	return shares
}

// storedLoss is the loss, with no dense row, where that differs from nothing, or from the squared
// error, only in the stored cells.
func (a *Autoencoder) storedLoss(ctx context.Context, s *batch.Source) (total float64, err error) {
	forward, err := a.prediction()
	if err != nil {
		return 0, err
	}
	basis, _ := forward.LastLayer()
	cell := func(code []float64, j int) float64 { return kernel.Dot(code, basis.Row(j)) }
	if a.solved != nil {
		cell = a.solved.Cell
	}
	own := a.ownShares()
	err = measure.EachCodes(ctx, s, forward, func(_ int, x *batch.Batch[float64], codes linalg.Matrix) error {
		for i := range x.Rows {
			columns, values := x.Row(i)
			for p, j := range columns {
				miss := values[p] - cell(codes.Row(i), int(j))
				if own == nil {
					total += miss * miss
				} else {
					total += own[j] * values[p] * (2*miss + own[j]*values[p])
				}
			}
		}
		return nil
	})
	if err == nil {
		err = s.Processes.Add(&total)
	}
	if err != nil || own == nil {
		return total, err
	}
	amount, err := measure.Error(ctx, s, forward)
	if err != nil {
		return 0, err
	}
	change, err := a.directChange(ctx, s, own)
	return amount.Value + total + change, err
}
