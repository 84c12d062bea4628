// Package model holds what training produces, a fitted autoencoder or word vectors, and the files
// that they are saved in. The gorgonia graph of the network is in model/graph.
package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/batch/measure"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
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
	m, err := data.From(x)
	if err = cmp.Or(err, a.Validate()); err != nil {
		return nil, nil, err
	}
	rows, columns := m.Dims()
	width, _ := a.Encoder.Dims()
	rowLabels, labels := m.Labels()
	if labels == nil || a.ColumnLabels == nil || slices.Equal(labels, a.ColumnLabels) {
		if columns != width {
			return nil, nil, fmt.Errorf("the model has %d columns and the matrix %d, and they cannot be matched by label", width, columns)
		}
		return m, nil, nil
	}

	known := make(map[string]int, width)
	for j, label := range a.ColumnLabels {
		if _, repeated := known[label]; repeated {
			return nil, nil, fmt.Errorf("the model has two columns labelled %q, so the matrix must have its columns in the same order", label)
		}
		known[label] = j
	}
	places := make([]int, columns)
	for j, label := range labels {
		var found bool
		if places[j], found = known[label]; !found {
			places[j], unknown = -1, append(unknown, label)
		}
	}
	if len(unknown) == columns {
		return nil, nil, fmt.Errorf("none of the matrix's columns (such as %q) is among the model's (such as %q)", labels[0], a.ColumnLabels[0])
	}
	builder := data.NewBuilder(m.MemoryLimit())
	defer builder.Discard()
	err = m.EachRow(func(i int, columns []int32, values []float64) {
		for p, j := range columns {
			if places[j] >= 0 {
				builder.Add(i, places[j], values[p])
			}
		}
	})
	if err != nil {
		return nil, nil, err
	}
	if aligned, err = builder.Build(rows, width); err != nil {
		return nil, nil, err
	}
	aligned, err = aligned.WithLabels(rowLabels, a.ColumnLabels)
	return aligned, unknown, err
}

// source returns x aligned and weighted. release frees the temporary file of any aligned copy.
func (a *Autoencoder) source(x mat.Matrix) (s *batch.Source, release func(), err error) {
	m, _, err := a.Align(x)
	if err != nil {
		return nil, nil, err
	}
	release = func() { batch.CloseCopy(m, x) }
	if s, err = batch.Apply(m, a.Transform); err != nil {
		release()
	}
	return s, release, err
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
