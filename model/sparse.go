package model

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model/graph"
)

// sparseCode keeps that many of the largest units.
func sparseCode(active int) graph.Code {
	return graph.Code{
		Graph:  func(g *graph.Graph, layer *gorgonia.Node) *gorgonia.Node { return g.TopK(layer, active) },
		Active: active,
		// Its many weights go on to learn the rows by heart, and its units die of large steps.
		Defaults: graph.Defaults{Epochs: 40, Dropout: 0.05, Rate: 0.4},
	}
}

// DeadUnits counts the units that no training row excites, in a network with Active units.
func (a *Autoencoder) DeadUnits() int {
	if a.Form().Code.Active == 0 {
		return 0
	}
	return floats.Count(func(norm float64) bool { return norm == 0 }, a.SingularValues)
}

// sparseForward decodes only the units that are not zero.
type sparseForward struct {
	*flow.Forward
	parts linalg.Matrix // units x columns
	bias  []float64
}

func (a *Autoencoder) sparseForward(forward *flow.Forward) (measure.Network, error) {
	if err := a.checkWeights(); err != nil {
		return nil, err
	}
	bias := make([]float64, a.columns)
	floats.AddScaled(bias, cmp.Or(a.Scaling.Unit, 1), a.Weights[flow.Bias(flow.Decoder)].RawRowView(0))
	return sparseForward{forward, a.outer().Basis.Transposed(), bias}, nil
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
func (a *Autoencoder) eachActive(ctx context.Context, s *batch.Source, visit func(row, unit int, value float64)) error {
	forward, err := a.output()
	if err != nil {
		return err
	}
	return measure.EachCodes(ctx, s, forward, func(first int, _ *batch.Batch[float64], codes linalg.Matrix) error {
		for i := range codes.Rows {
			for unit, value := range codes.Row(i)[:a.rank] {
				if value == 0 {
					continue
				}
				if math.IsNaN(value) || math.IsInf(value, 0) {
					return errNotFinite
				}
				visit(first+i, unit, value)
			}
		}
		return nil
	})
}

// EncodeSparse is Encode without the zeros, for a network with Active units.
func (a *Autoencoder) EncodeSparse(ctx context.Context, x mat.Matrix) (*data.Matrix, error) {
	return on(ctx, a, x, batch.Unmeasured, func(ctx context.Context, s *batch.Source) (*data.Matrix, error) {
		codes := data.NewBuilder(0)
		if err := a.eachActive(ctx, s, codes.Add); err != nil {
			return nil, err
		}
		for _, i := range codeless(s.Given) {
			for unit := range a.rank {
				codes.Add(i, unit, math.NaN())
			}
		}
		return codes.Build(s.Own, a.rank)
	})
}

// orderUnits puts the units in order of their norm over the rows. A sparse code has no singular values, so those norms stand for them.
func (a *Autoencoder) orderUnits(ctx context.Context, s *batch.Source) (d description, err error) {
	squares := make([]float64, a.rank)
	if err := a.eachActive(ctx, s, func(_, unit int, value float64) { squares[unit] += value * value }); err != nil {
		return d, err
	}
	if err := processes.Sum(s.Processes, squares); err != nil {
		return d, err
	}
	order := indices.Descending(squares)
	d.weights = a.pickUnits(order)
	for _, unit := range order {
		d.values = append(d.values, math.Sqrt(squares[unit]))
	}
	d.basis = d.weights[flow.Decoder]
	return d, nil
}
