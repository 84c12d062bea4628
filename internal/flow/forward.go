package flow

import (
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// Forward runs a network's definition on finished weights, in float64. It is a measure.Network.
type Forward struct {
	encoder, decoder   *Program[float64]
	lastLayer          kernel.Dense[float64]
	encoding, decoding int // cells for each row
}

// NewForward shares the memory of the weights.
func NewForward(o Objective, columns, rank int, weights Weights[float64]) (*Forward, error) {
	f := &Forward{}
	f.encoder = newProgram(columns, rank, weights, func(g *builder[float64]) gorgonia.Nodes { return gorgonia.Nodes{g.codes(o)} })
	f.encoder.transform = o.Input
	f.decoder = newProgram(columns, rank, weights, func(g *builder[float64]) gorgonia.Nodes {
		codes := g.Given("codes", g.shape.Rows, rank)
		output := g.output(o, codes)
		if i := slices.Index(g.trained, g.factors[output][1]); i >= 0 && g.factors[output][0] == codes {
			f.lastLayer = weights[g.specs[i].Name]
		}
		return gorgonia.Nodes{output}
	})
	encoder, err := f.encoder.outline(2)
	if err != nil {
		return nil, err
	}
	decoder, err := f.decoder.outline(2)
	f.encoding, f.decoding = encoder.RowCells, decoder.RowCells
	return f, err
}

// Encode returns the codes of a batch. They hold until the next call.
func (f *Forward) Encode(x *batch.Batch[float64]) (kernel.Dense[float64], error) {
	values, err := f.encoder.run(x.Rows, x, nil)
	if err != nil {
		return kernel.Dense[float64]{}, err
	}
	return kernel.Shape(cells[float64](values[0]), x.Rows, f.encoder.rank), nil
}

// Decode sets dst to the output for those codes.
func (f *Forward) Decode(dst, codes kernel.Dense[float64]) error {
	values, err := f.decoder.run(codes.Rows, nil, Weights[float64]{"codes": codes.Clone()})
	if err == nil {
		dst.CopyFrom(kernel.Shape(cells[float64](values[0]), dst.Rows, dst.Cols))
	}
	return err
}

// LastLayer returns W if the output is the codes times W'.
func (f *Forward) LastLayer() (w kernel.Dense[float64], linear bool) {
	return f.lastLayer, f.lastLayer.Rows > 0
}

// RowCells counts the numbers that each half's graph holds for a row.
func (f *Forward) RowCells() (encoding, decoding int) { return f.encoding, f.decoding }
