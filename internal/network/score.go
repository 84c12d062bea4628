package network

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/model/graph"
)

// ErrNeedsDefinition is model.ErrNeedsDefinition.
var ErrNeedsDefinition = errors.New("the model needs its definition in Go")

// SquaredError returns the sum of squared differences between the source and its prediction: under a partial loss, in the known cells.
func (n *Network) SquaredError(ctx context.Context, s *batch.Source) (measure.Amount, error) {
	if n.Loss.Partial {
		total, err := n.storedLoss(ctx, s)
		return measure.Amount{}.Plus(total), err
	}
	if n.Loss.Shares {
		total, err := n.measured(ctx, s, loss.Squared.Measure)
		return measure.Amount{}.Plus(total), err
	}
	forward, err := n.Prediction()
	if err != nil {
		return measure.Amount{}, err
	}
	amount, err := measure.Error(ctx, s, forward)
	if err != nil {
		return amount, err
	}
	change, err := n.directChange(ctx, s, nil)
	amount.Value = max(0, amount.Value+change)
	return amount, err
}

// TotalLoss returns the network's own loss on the source, without any penalty. It is NaN where rounding hides it.
func (n *Network) TotalLoss(ctx context.Context, s *batch.Source) (float64, error) {
	switch l := n.Loss; {
	case l.Quadratic:
		amount, err := n.SquaredError(ctx, s)
		return amount.Reported(), err
	case l.Partial || l.LeaveOneOut && s.Mean == nil && !s.Dense():
		return n.storedLoss(ctx, s)
	case l.Measure != nil:
		return n.measured(ctx, s, l.Measure)
	case l.Graph != nil:
		return n.graphLoss(ctx, s)
	}
	return 0, fault.Errorf(ErrNeedsDefinition, "the model was trained for a loss that a Go program defines, and only that can measure it")
}

func (n *Network) graphLoss(ctx context.Context, s *batch.Source) (total float64, err error) {
	value := flow.NewValue(n.Objective(n.Loss, 0), n.Columns, n.Rank, n.Weights)
	err = measure.EachPiece(ctx, s, graphCopies*n.Columns, func(_ int, x *batch.Batch[float64]) error {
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
func (n *Network) measured(ctx context.Context, s *batch.Source, cellLosses func(row, prediction []float64)) (float64, error) {
	losses := make([]float64, s.Own)
	err := n.EachPrediction(ctx, s, func(i int, row, prediction []float64) {
		cellLosses(row, prediction)
		losses[i] = floats.Sum(prediction)
	})
	if err != nil {
		return 0, err
	}
	total := floats.Sum(losses)
	err = s.Processes.Add(&total)
	return total, err
}

// graphCopies is about how many dense copies of a row the graph of a loss holds.
const graphCopies = 8

// EachPrediction visits this process's rows, dense, each with the prediction that its loss scores. A cell that a partial
// loss leaves out is given its prediction, and shares are scaled to the row.
// visit may overwrite both, and is called on all cores.
func (n *Network) EachPrediction(ctx context.Context, s *batch.Source, visit func(i int, row, prediction []float64)) error {
	forward, err := n.Prediction()
	if err != nil {
		return err
	}
	own := n.ownShares()
	return measure.EachCodes(ctx, s, forward, func(first int, x *batch.Batch[float64], codes linalg.Matrix) error {
		return measure.EachOutput(ctx, s.Budget, forward, codes, n.Columns, func(offset int, predictions linalg.Matrix) {
			predictions.EachRange(func(from, to int) {
				row := make([]float64, n.Columns)
				for i := from; i < to; i++ {
					prediction := predictions.Row(i)
					clear(row)
					if n.Loss.Partial {
						copy(row, prediction)
						columns, _ := x.Row(offset + i)
						for _, j := range columns {
							row[j] = 0
						}
					}
					x.AddRow(row, 1, offset+i)
					if n.Loss.Shares {
						floats.Scale(floats.Sum(row), prediction)
					}
					for j, share := range own {
						prediction[j] -= share * row[j]
						if n.Direct != nil && row[j] != 0 {
							n.Direct.AddRow(prediction, row[j], j)
						}
					}
					visit(first+offset+i, row, prediction)
				}
			})
		})
	})
}

// ownShares is how much of each cell comes back in its own output, for a loss that leaves that out.
func (n *Network) ownShares() (shares []float64) {
	for j := 0; n.Loss.LeaveOneOut && j < n.Columns; j++ {
		shares = append(shares, kernel.Dot(n.Matrices().Encoder.Row(j), n.Matrices().Basis.Row(j)))
	}
	return shares
}

// storedLoss is TotalLoss, with no dense row, where that differs from nothing, or from the squared
// error, only in the stored cells.
func (n *Network) storedLoss(ctx context.Context, s *batch.Source) (total float64, err error) {
	forward, err := n.Prediction()
	if err != nil {
		return 0, err
	}
	cell := func(code []float64, j int) float64 { return kernel.Dot(code, n.Weights[graph.DecoderWeights].Row(j)) }
	if n.Solved != nil {
		cell = n.Solved.Cell
	}
	own := n.ownShares()
	err = measure.EachCodes(ctx, s, forward, func(_ int, x *batch.Batch[float64], codes linalg.Matrix) error {
		for i := range x.Rows {
			columns, values := x.Row(i)
			for p, j := range columns {
				miss := values[p] - cell(codes.Row(i), int(j))
				if n.Loss.Partial {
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
	if err != nil || n.Loss.Partial {
		return total, err
	}
	amount, err := measure.Error(ctx, s, forward)
	if err != nil {
		return 0, err
	}
	change, err := n.directChange(ctx, s, own)
	return amount.Value + total + change, err
}

// Values returns what the singular values of a model are for its training rows, for those of s. basis is its decoder, transposed.
func (n *Network) Values(ctx context.Context, s *batch.Source, basis linalg.Matrix) ([]float64, error) {
	if n.Sparse() {
		squares, err := n.unitSquares(ctx, s)
		for unit, sum := range squares {
			squares[unit] = math.Sqrt(sum)
		}
		return squares, err
	}
	forward, err := n.Output()
	if err != nil {
		return nil, err
	}
	linearizer := measure.NewLinearizer(measure.WithBasis(forward, basis), n.Columns, n.Rank, n.Bias)
	if err := linearizer.Visit(ctx, s); err != nil {
		return nil, err
	}
	_, codeGram, err := linearizer.Result(s)
	if err != nil {
		return nil, err
	}
	return measure.Values(s, codeGram, basis), nil
}
