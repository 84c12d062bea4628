package network

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/network/flow"
	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model/graph"
)

// sparseForward decodes only the units that are not zero.
type sparseForward struct {
	*flow.Forward
	parts linalg.Matrix // units x columns
	bias  []float64
}

func (n *Network) sparseForward() (measure.Network, error) {
	forward, err := flow.NewForward(n.Objective(n.Loss, 0), n.Columns, n.Rank, n.Weights)
	if err = cmp.Or(err, n.CheckWeights()); err != nil {
		return nil, err
	}
	bias := make([]float64, n.Columns)
	floats.AddScaled(bias, cmp.Or(n.Unit, 1), n.Weights[BiasName(graph.DecoderWeights)].Data)
	return sparseForward{forward, n.Matrices().Basis.Transposed(), bias}, nil
}

func (f sparseForward) Decode(dst, codes linalg.Matrix) error {
	codes.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			row := dst.Row(i)
			copy(row, f.bias)
			for unit, value := range codes.Row(i) {
				if value != 0 {
					kernel.Axpy(row, value, f.parts.Row(unit), row)
				}
			}
		}
	})
	return nil
}

func (f sparseForward) RowCells() (encoding, decoding int) {
	encoding, _ = f.Forward.RowCells()
	return encoding, 0
}

// eachActive visits the units that are not zero, row by row, for this process's rows.
func (n *Network) eachActive(ctx context.Context, s *batch.Source, visit func(row, unit int, value float64)) error {
	forward, err := n.Output()
	if err != nil {
		return err
	}
	return measure.EachCodes(ctx, s, forward, func(first int, _ *batch.Batch[float64], codes linalg.Matrix) error {
		for i := range codes.Rows {
			for unit, value := range codes.Row(i)[:n.Rank] {
				if value == 0 {
					continue
				}
				if math.IsNaN(value) || math.IsInf(value, 0) {
					return fault.Mark(data.ErrValues, measure.ErrNotFinite)
				}
				visit(first+i, unit, value)
			}
		}
		return nil
	})
}

// EncodeSparse is Encode without the zeros.
func (n *Network) EncodeSparse(ctx context.Context, s *batch.Source) (*data.Matrix, error) {
	codes := data.NewBuilder(0)
	if err := n.eachActive(ctx, s, codes.Add); err != nil {
		return nil, err
	}
	return codes.Build(s.Own, n.Rank)
}

// unitSquares adds up each unit's squares over the rows of all processes.
func (n *Network) unitSquares(ctx context.Context, s *batch.Source) ([]float64, error) {
	squares := make([]float64, n.Rank)
	if err := n.eachActive(ctx, s, func(_, unit int, value float64) { squares[unit] += value * value }); err != nil {
		return nil, err
	}
	return squares, processes.Sum(s.Processes, squares)
}

// OrderUnits puts the units of a sparse code in order of their norm over the rows, and returns those norms.
func (n *Network) OrderUnits(ctx context.Context, s *batch.Source) (norms []float64, err error) {
	squares, err := n.unitSquares(ctx, s)
	if err != nil {
		return nil, err
	}
	order := indices.Descending(squares)
	for _, name := range []string{graph.EncoderWeights, BiasName(graph.EncoderWeights), graph.DecoderWeights} {
		for w, j := n.Weights[name], 0; j < w.Rows; j++ {
			copy(w.Row(j), indices.Pick(w.Row(j), order))
		}
	}
	for _, unit := range order {
		norms = append(norms, math.Sqrt(squares[unit]))
	}
	return norms, nil
}
