package model

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/onnx"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

// mostDirectColumns keeps a direct term, which ONNX holds dense, within 256 MiB.
const mostDirectColumns = 1 << 13

// WriteONNX writes the whole model in the standard operators of opset 13. Its float32 input "rows" is unweighted, and its outputs "codes"
// and "reconstruction" are those of Encode and Reconstruct. A row with a NaN gives NaN. What ONNX cannot hold is ErrCannotSave.
func (a *Autoencoder) WriteONNX(w io.Writer) error {
	if err := a.check(); err != nil {
		return err
	}
	switch form := a.Form(); {
	case form.Activation == solvedCodes:
		return fault.Errorf(ErrCannotSave, "its codes are solved for each row, which ONNX cannot do; with Settings.Optimizer=adam NMF has an encoder")
	case a.solved != nil:
		return fault.Errorf(ErrCannotSave, "its codes are solved for each row from the known cells, which ONNX cannot do")
	case form.Loss.Input != nil && form.Loss.InputGraph == nil:
		return fault.Errorf(ErrCannotSave, "its loss has an Input, and no InputGraph")
	case a.Direct != nil && a.columns > mostDirectColumns:
		return fault.Errorf(ErrCannotSave, "in ONNX its direct term would be dense, which is limited to %d columns", mostDirectColumns)
	}
	file, err := a.onnx(2)
	if a.held.Network != nil || a.held.Code != nil || a.held.ownLoss() != nil {
		if taller, _ := a.onnx(3); err == nil && !bytes.Equal(file, taller) {
			err = fault.Settingf("its graph depends on the height of the batch")
		}
	}
	if err != nil {
		return fault.Mark(ErrCannotSave, err)
	}
	_, err = w.Write(file)
	return err
}

func (a *Autoencoder) onnx(height int) ([]byte, error) {
	g, t, loss := &onnx.Graph{}, a.Transform, a.Form().Loss
	rows := g.Input("rows", a.columns)
	weighted, rowDivisors := weigh.By(t).Export(g, rows)
	if t.Mean != nil {
		weighted = g.Op("Sub", weighted, g.Row(t.Mean...))
	}
	shape := flow.Shape{Rows: height, Columns: a.columns, Rank: a.rank}
	codes, output, err := flow.Export(a.objective(loss.Link), loss.InputGraph, g, weighted, shape, flow.FromGonum(a.Weights))
	if err != nil {
		return nil, err
	}
	if a.Direct != nil {
		output = g.Op("Add", output, g.Op("MatMul", weighted, g.Matrix(kernel.FromGonum(mat.DenseCopyOf(a.Direct)))))
	}
	if t.Mean != nil {
		output = g.Op("Add", output, g.Row(t.Mean...))
	}
	if t.ColumnDivisors != nil {
		output = g.Op("Mul", output, g.Row(t.ColumnDivisors...))
	}
	if rowDivisors != "" {
		output = g.Op("Mul", output, rowDivisors)
	}
	// Some operators turn a NaN into a number, so it is added again.
	unknown := g.RowSums(g.Op("Sub", rows, rows))
	g.Op("Add", codes, unknown)
	g.Output("codes", a.rank)
	g.Op("Add", output, unknown)
	g.Output("reconstruction", a.columns)

	metadata := map[string]string{}
	if a.ColumnLabels != nil {
		labels, err := json.Marshal(a.ColumnLabels)
		if err != nil {
			return nil, fmt.Errorf("the column labels: %w", err)
		}
		metadata["column_labels"] = string(labels)
	}
	return g.Marshal(metadata)
}
