package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// Autoencoder is a fitted network. For rows X, weighted and centred as Transform says, the linear
// reconstruction is X Encoder Decoder. Hidden units are in order of size, and each decoder row has
// length one and its largest entry positive; behind a hidden ReLU the signs are as trained.
type Autoencoder struct {
	// Weights is all that the network runs on, named as in its graph. The outer matrices of a built-in one are "encoder" and
	// "decoder", both with a row for each column. Those further in add ".1", ".2" and so on, and a bias adds ".bias".
	Weights map[string]*mat.Dense
	Scaling Scaling
	// Direct is the sparse term S, columns x columns, of a denoising network with Neighbors: its reconstruction is
	// X (Encoder Decoder + S). It is nil for any other.
	Direct       *data.Matrix
	Transform    data.Transform
	ColumnLabels []string // nil if the training matrix had none
	Training     Training

	// These describe the weights, and changing them changes no result.

	// Encoder is columns x rank. It is nil unless the network is just two matrices.
	Encoder *mat.Dense
	// Decoder is rank x columns. Of layers or a program's own network, it is the matrix with which the training rows' codes
	// come nearest to their output.
	Decoder *mat.Dense
	// SingularValues are those of the training rows' reconstruction, before any output ReLU, descending.
	// With Active units they are instead the norm of each unit over those rows.
	SingularValues []float64
	// TrainedDecoder is the Decoder before gradient descent's units were turned to ordered axes. It is not saved, and may be nil.
	TrainedDecoder *mat.Dense
	// ColumnEntries counts the training rows' positive entries in each column, for recommending to a row that has none;
	// under the observed loss, their known cells. It may be nil.
	ColumnEntries []float64

	// Typical has the weighted mean of each column that was not mostly zeros in training, by its place. Where a table lacks
	// such a column, its cells are unknown. It is kept only if the columns have labels, or the network is not linear.
	Typical map[int]float64

	// Spread is nil until Calibrate has set it.
	Spread *Spread

	// Codes has the labelled codes of the rows that Remember was given, or is nil.
	Codes *data.Matrix
	// RowTexts has the start of each of those rows that is a document. It may be nil.
	RowTexts []string

	columns, rank int
	held          Recipe          // the recipe of the weights as they are held
	solved        *measure.Solved // under the observed loss
	undefined     error           // why the network cannot be run, if a part of it is missing
}

// New returns the recipe's network with those weights, for that many columns and units. It shares their memory.
// Standardized then gives it singular values.
func New(r Recipe, columns, rank int, weights map[string]*mat.Dense) (*Autoencoder, error) {
	a := &Autoencoder{Weights: weights, Training: Training{Recipe: r}, columns: columns, rank: rank, held: r}
	// Newton's biases are the Transform's mean, and turning units to ordered axes unties them.
	a.held.Bias, a.held.Tied = weights[flow.Bias(flow.Decoder)] != nil, weights[flow.Decoder] == nil
	form := a.held.Form()
	if form.Partial && !form.Stacked {
		solved, err := measure.NewSolved(flow.FromGonum(weights))
		if err != nil {
			return nil, fault.Mark(data.ErrInvalid, err)
		}
		a.solved = &solved
	}
	outer := func(w *mat.Dense) bool {
		return w != nil && w.RawMatrix().Rows == columns && w.RawMatrix().Cols == rank
	}
	encoder, decoder := weights[flow.Encoder], cmp.Or(weights[flow.Decoder], weights[flow.Encoder])
	if form.TwoMatrices && !(outer(encoder) && outer(decoder)) {
		return nil, fault.Errorf(data.ErrInvalid, "the encoder and the decoder must both be %d x %d", columns, rank)
	}
	if form.Activation == solvedCodes && !outer(decoder) {
		return nil, fault.Errorf(data.ErrInvalid, "the decoder must be %d x %d", columns, rank)
	}
	if form.TwoMatrices {
		a.Encoder = encoder
	}
	if outer(decoder) {
		a.Decoder = kernel.ToGonum(kernel.FromGonum(decoder).Transposed())
	}
	return a, nil
}

// Rank is the number of hidden units.
func (a *Autoencoder) Rank() int { return a.rank }

// Form is that of the weights as they are held: newton's linear network with biases is two matrices, on centred rows.
func (a *Autoencoder) Form() Form { return a.held.Form() }

// Explained returns each component's share of the training matrix's squared norm: with centring or biases, of its variance.
func (a *Autoencoder) Explained() []float64 {
	total := a.Training.SquaredNorm
	if a.solved != nil { // whose singular values are those of all cells, about their offsets
		total = floats.Dot(a.SingularValues, a.SingularValues) / a.heldShare()
	}
	shares := make([]float64, len(a.SingularValues))
	for i, sigma := range a.SingularValues {
		shares[i] = sigma * sigma / cmp.Or(total, math.NaN())
	}
	return shares
}

// check reports a network that cannot be run.
func (a *Autoencoder) check() error {
	if a == nil || a.rank < 1 {
		return fault.Errorf(data.ErrInvalid, "the network is empty; train.Fit makes one, and so do model.Load and model.New")
	}
	return cmp.Or(a.undefined, fault.Mark(data.ErrInvalid, a.checkShapes()))
}

// checkShapes reports fields that do not fit the weights.
func (a *Autoencoder) checkShapes() error {
	t := a.Transform
	for _, n := range []int{len(a.ColumnLabels), len(t.Mean), len(t.ColumnWeights), len(t.ColumnDivisors), len(a.ColumnEntries)} {
		if n != 0 && n != a.columns {
			return errors.New("the column labels, weights or means do not match the encoder")
		}
	}
	for j := range a.Typical {
		if j < 0 || j >= a.columns {
			return errors.New("the typical values do not match the columns")
		}
	}
	if a.SingularValues != nil && len(a.SingularValues) != a.rank {
		return errors.New("the decoder and the singular values differ in shape")
	}
	if a.Codes != nil && units(a.Codes) != a.rank || a.RowTexts != nil && len(a.RowTexts) != len(a.rowLabels()) {
		return errors.New("the codes or the texts do not match the row labels")
	}
	form := a.Form()
	_, builtIn := activations[form.Activation]
	if !builtIn && form.Stacked && form.Activation != ownCode {
		return fmt.Errorf("unknown activation %q", form.Activation)
	}
	if active := a.held.Active; active < 0 || active > a.rank || active > 0 && !a.held.Bias {
		return errors.New("the active units do not match the weights")
	}
	return a.checkDirect(form)
}

func units(codes mat.Matrix) int {
	_, columns := codes.Dims()
	return columns
}
