// Package model holds what training produces, a fitted autoencoder or word vectors, and the files
// that they are saved in. The gorgonia graph of the network is in model/graph.
package model

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/batch/measure"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
)

// Activation says where a network has a ReLU.
type Activation string

// The activations, for rows X, encoder C and decoder D.
const (
	Linear     Activation = "linear"      // X C D
	ReLU       Activation = "relu"        // max(0, X C D)
	HiddenReLU Activation = "hidden-relu" // max(0, X C) D
)

// Autoencoder is a fitted network. For rows X, weighted and centred as Transform says, the linear
// reconstruction is X Encoder Decoder. Hidden units are in order of size, and each decoder row has
// length one and its largest entry positive; behind a hidden ReLU the signs are as trained.
type Autoencoder struct {
	Encoder *mat.Dense // columns x rank
	Decoder *mat.Dense // rank x columns
	// SingularValues are those of the training rows' reconstruction, before any output ReLU, descending.
	SingularValues []float64
	Activation     Activation
	Transform      data.Transform
	ColumnLabels   []string // nil if the training matrix had none
	Training       Training

	// Codes and RowLabels describe the training rows. They are nil until Remember is called.
	Codes     *mat.Dense
	RowLabels []string
}

// Rank is the number of hidden units.
func (a *Autoencoder) Rank() int { return len(a.SingularValues) }

func (a *Autoencoder) weights() measure.Weights {
	return measure.FromGonum(a.Encoder, a.Decoder, a.Activation == HiddenReLU, a.Activation == ReLU)
}

// Align returns x with the network's columns. If both have column labels, columns are matched by
// label, those that x lacks are zero, and unknown lists those of x that are dropped. Otherwise
// x must have the same number of columns. The other methods align their input themselves.
// If x streams from disk and its columns move, aligned has a temporary file of its own to close.
func (a *Autoencoder) Align(x mat.Matrix) (aligned *data.Matrix, unknown []string, err error) {
	m, err := a.matchable(x)
	if err != nil {
		return nil, nil, err
	}
	return m.Align(a.ColumnLabels)
}

// matchable returns x as a matrix whose columns have labels, or are as many as the network's.
func (a *Autoencoder) matchable(x mat.Matrix) (*data.Matrix, error) {
	m, err := data.From(x)
	if err = cmp.Or(err, a.Validate()); err != nil {
		return nil, err
	}
	_, columns := m.Dims()
	_, width := a.Decoder.Dims()
	if _, labels := m.Labels(); columns != width && (labels == nil || len(a.ColumnLabels) == 0) {
		return nil, fault.Errorf(data.ErrMismatch, "the model has %d columns and the matrix %d, and they cannot be matched by label", width, columns)
	}
	return m, nil
}

// Prepare returns x aligned and weighted for this network, for several calls to share. The caller closes it.
func (a *Autoencoder) Prepare(x mat.Matrix) (*data.Prepared, error) {
	m, err := a.matchable(x)
	if err != nil {
		return nil, err
	}
	if _, done := x.(*data.Prepared); !done {
		x = m
	}
	return a.Transform.Prepare(x, a.ColumnLabels)
}

// source returns x prepared, and the function that closes that.
func (a *Autoencoder) source(x mat.Matrix) (s *batch.Source, release func(), err error) {
	p, err := a.Prepare(x)
	if err != nil {
		return nil, nil, err
	}
	if s, err = batch.NewSource(p); err != nil {
		p.Close()
	}
	return s, p.Close, err
}

// Encode returns the codes of the rows of x, rows x rank. x is not weighted: Encode does that.
func (a *Autoencoder) Encode(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	source, release, err := a.source(x)
	if err != nil {
		return nil, err
	}
	defer release()
	codes, err := source.Mul(ctx, kernel.FromGonum(a.Encoder))
	if err != nil {
		return nil, err
	}
	if a.Activation == HiddenReLU {
		codes.Rectify()
	}
	return kernel.ToGonum(codes), nil
}

// Reconstruct returns the network's output for the rows of x, with any mean added back.
// It is in weighted units, and dense.
func (a *Autoencoder) Reconstruct(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	codes, err := a.Encode(ctx, x)
	if err != nil {
		return nil, err
	}
	rows, _ := codes.Dims()
	columns, _ := a.Encoder.Dims()
	if err := memory.Check(fmt.Sprintf("a dense %d x %d reconstruction", rows, columns), 8*float64(rows)*float64(columns)); err != nil {
		return nil, err
	}
	out := kernel.NewDense[float64](rows, columns)
	err = a.weights().EachOutput(ctx, kernel.FromGonum(codes), func(first int, block linalg.Matrix) {
		for i := range block.Rows {
			row := out.Row(first + i)
			copy(row, a.Transform.Mean)
			kernel.Axpy(row, 1, block.Row(i), row)
		}
	})
	return kernel.ToGonum(out), err
}

// SquaredError returns the sum of squared differences between x, weighted and centred, and the
// network's output for it. It is NaN where rounding hides it.
func (a *Autoencoder) SquaredError(ctx context.Context, x mat.Matrix) (float64, error) {
	source, release, err := a.source(x)
	if err != nil {
		return 0, err
	}
	defer release()
	amount, err := measure.Error(ctx, source, a.weights())
	return amount.Reported(), err
}
