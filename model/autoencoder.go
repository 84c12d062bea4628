package model

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Autoencoder is a fitted network. For rows X, weighted and centred as Transform says, the linear
// reconstruction is X Encoder Decoder. Hidden units are in order of size, and each decoder row has
// length one and its largest entry positive; behind a hidden ReLU the signs are as trained.
type Autoencoder struct {
	Encoder *mat.Dense // columns x rank
	Decoder *mat.Dense // rank x columns
	// SingularValues are those of the training rows' reconstruction, before any output ReLU, descending.
	// With Active units they are instead the norm of each unit over those rows.
	SingularValues []float64
	Activation     Activation
	Transform      data.Transform
	ColumnLabels   []string // nil if the training matrix had none
	Training       Training

	// Codes and RowLabels describe the training rows. They are nil until Remember is called.
	Codes     *mat.Dense
	RowLabels []string
	// SparseCodes takes the place of Codes in a network with Active units.
	SparseCodes *data.Matrix
	// RowTexts has the start of each remembered row that is a document. It may be nil.
	RowTexts []string

	// Weights has the matrices of a network that is more than an encoder and a decoder: of one that Training.Architecture
	// and Scaling define, or for the Custom activation Network. Its Encoder is then nil, and its Decoder is the
	// matrix with which the training rows' codes come nearest to their output.
	Weights map[string]*mat.Dense
	Scaling Scaling
	Network *graph.Network
	// LossDefinition is that of a program's own loss. It is not saved: LoadWith takes it again.
	LossDefinition *graph.LossDefinition
	// TrainedDecoder is the Decoder before gradient descent's units were turned to ordered axes. It is not saved, and may be nil.
	TrainedDecoder *mat.Dense
	// Posterior is set for the Observed network alone, whose Encoder is nil too.
	Posterior *Posterior
	// Direct is the sparse term S, columns x columns, of a denoising network with Neighbors: its reconstruction is
	// X (Encoder Decoder + S). It is nil for any other.
	Direct *data.Matrix
	// ColumnEntries counts the training rows' positive entries in each column, for recommending to a row that has none;
	// under the observed loss, their known cells. It may be nil.
	ColumnEntries []float64
}

// Rank is the number of hidden units.
func (a *Autoencoder) Rank() int { return len(a.SingularValues) }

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
	if err := a.Validate(); err != nil {
		return nil, err
	}
	convert := data.From
	if a.Posterior != nil {
		convert = data.NewPartial
	}
	m, err := convert(x)
	if err != nil {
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
	if p, done := x.(*data.Prepared); !done || p.Matrix != m {
		x = m
	}
	return a.Transform.Prepare(x, a.ColumnLabels)
}

// Validate reports parts that are missing or do not fit together, as in a network made by hand.
func (a *Autoencoder) Validate() error {
	if a == nil || a.Encoder == nil && a.Weights == nil && a.Posterior == nil || a.Decoder == nil || a.Rank() == 0 {
		return errors.New("the encoder or the decoder is missing")
	}
	rank, columns := a.Decoder.Dims()
	fits := len(a.SingularValues) == rank
	if a.Encoder != nil {
		r, c := a.Encoder.Dims()
		fits = fits && r == columns && c == rank
	}
	if !fits || (a.Activation == Observed) != a.Posterior.fits(rank, columns) {
		return errors.New("the encoder, decoder and singular values differ in shape")
	}
	for _, n := range []int{len(a.ColumnLabels), len(a.Transform.Mean), len(a.Transform.ColumnWeights),
		len(a.Transform.ColumnDivisors), len(a.ColumnEntries)} {
		if n != 0 && n != columns {
			return errors.New("the column labels, weights or means do not match the encoder")
		}
	}
	if codes := a.remembered(); codes != nil {
		if r, c := codes.Dims(); r != len(a.RowLabels) || c != rank {
			return errors.New("the codes do not match the row labels")
		}
	}
	if active := a.Training.Active; active < 0 || active > rank || active > 0 && (!a.Training.Bias || a.Weights == nil) {
		return errors.New("the active units do not match the weights")
	}
	if a.RowTexts != nil && len(a.RowTexts) != len(a.RowLabels) {
		return errors.New("the texts do not match the row labels")
	}
	if !slices.Contains(Activations(), a.Activation) && a.Activation != Observed && (a.Activation != Custom || a.Network == nil) {
		return fmt.Errorf("unknown activation %q", a.Activation)
	}
	if a.Encoder != nil && !(Architecture{}).Plain(a.Activation) {
		return fmt.Errorf("an encoder and a decoder alone cannot have the activation %q", a.Activation)
	}
	return a.validateDirect(columns)
}

func (a *Autoencoder) validateDirect(columns int) error {
	if a.Direct == nil {
		return nil
	}
	if r, c := a.Direct.Dims(); r != columns || c != columns || a.Direct.MemoryLimit() != 0 {
		return errors.New("the direct term must be in memory, with a row and a column for each of the model's columns")
	}
	if a.Encoder == nil || a.Activation != Linear || a.Transform.Mean != nil || !a.loss().LeaveOneOut {
		return errors.New("only a denoising network that is not centred can have a direct term")
	}
	return nil
}
