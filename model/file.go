package model

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model/graph"
)

var fileFormat = safetensors.Format{Kind: "model", Version: 3}

const weightsPrefix = "weights."

// The kinds of error about a saved model or checkpoint, for errors.Is.
var (
	ErrOtherKind = safetensors.ErrOtherKind // the file is something else
	ErrDamaged   = safetensors.ErrDamaged
	ErrNewer     = safetensors.ErrNewer // a later release wrote it, in a format that this one does not know
	// ErrNeedsDefinition is the kind for a model whose network or loss a Go program defines; see LoadWith.
	ErrNeedsDefinition = network.ErrNeedsDefinition
	// ErrCannotSave is the kind for a network or a run with a part that no file can hold.
	ErrCannotSave = errors.New("a part cannot be saved")
)

// Definitions are a program's own parts of a model. A file holds their weights, and not the Go functions.
type Definitions struct {
	Network *graph.Network
	Loss    *graph.LossDefinition
}

// Save writes the network as a safetensors file, whole or not at all.
func (a *Autoencoder) Save(path string) error {
	f, err := a.file()
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return f.Save(path)
}

// Write is Save for a stream.
func (a *Autoencoder) Write(w io.Writer) error {
	f, err := a.file()
	if err != nil {
		return err
	}
	return f.Write(w)
}

func (a *Autoencoder) file() (*safetensors.File, error) {
	if err := a.Validate(); err != nil {
		return nil, err
	}
	if a.Training.Stop == Diverged {
		return nil, fault.Errorf(ErrCannotSave, "its training diverged, so it has learned nothing")
	}
	// The version is the least that holds the model, so that as many releases as can will read it.
	f := safetensors.New(safetensors.Format{Kind: fileFormat.Kind, Version: max(1, a.loss().Version)})
	if a.Encoder == nil || weigh.By(a.Transform).HasPowers() {
		f.NeedsVersion(2)
	}
	if rank, columns := a.Decoder.Dims(); a.Network != nil || rank > columns || a.Training.Active > 0 || a.Direct != nil {
		f.NeedsVersion(3)
	}
	if a.LossDefinition != nil && !a.loss().Plain() {
		safetensors.PutJSON(f, "needs_loss", true)
	}
	switch {
	case a.Encoder != nil:
		safetensors.PutMatrix(f, "encoder", kernel.FromGonum(a.Encoder))
	case a.Posterior != nil:
		a.Posterior.put(f)
	default:
		safetensors.PutVector(f, "scaling", []float64{cmp.Or(a.Scaling.Unit, 1), a.Scaling.Low, a.Scaling.High})
		safetensors.PutJSON(f, "weights", slices.Sorted(maps.Keys(a.Weights)))
		for name, w := range a.Weights {
			safetensors.PutMatrix(f, weightsPrefix+name, kernel.FromGonum(w))
		}
	}
	if a.Transform.RowPower != 0 {
		safetensors.PutVector(f, "row_power", []float64{a.Transform.RowPower})
	}
	safetensors.PutVector(f, "column_divisors", a.Transform.ColumnDivisors)
	safetensors.PutVector(f, "column_entries", a.ColumnEntries)
	safetensors.PutMatrix(f, "decoder", kernel.FromGonum(a.Decoder))
	safetensors.PutVector(f, "singular_values", a.SingularValues)
	safetensors.PutVector(f, "column_weights", a.Transform.ColumnWeights)
	safetensors.PutVector(f, "mean", a.Transform.Mean)
	safetensors.PutJSON(f, "activation", a.Activation)
	safetensors.PutJSON(f, "weighting", a.Transform.Weighting)
	safetensors.PutJSON(f, "training", a.Training)
	safetensors.PutJSON(f, "column_labels", a.ColumnLabels)
	safetensors.PutJSON(f, "row_labels", a.RowLabels)
	if a.RowTexts != nil {
		safetensors.PutJSON(f, "row_texts", a.RowTexts)
	}
	if a.Codes != nil {
		safetensors.PutMatrix(f, "codes", kernel.FromGonum(a.Codes))
	}
	return f, cmp.Or(putSparse(f, "codes", a.SparseCodes), putSparse(f, "direct", a.Direct))
}

// Load reads a network that this release or an earlier one saved.
func Load(path string) (*Autoencoder, error) { return LoadWith(path, Definitions{}) }

// LoadWith is Load for a model with parts of a program's own. They must be defined as they were for training.
func LoadWith(path string, own Definitions) (*Autoencoder, error) {
	f, err := safetensors.Open(path, fileFormat)
	if err != nil {
		return nil, err
	}
	return fromFile(f, path, own)
}

// Read is Load for a stream.
func Read(r io.Reader) (*Autoencoder, error) { return ReadWith(r, Definitions{}) }

// ReadWith is LoadWith for a stream.
func ReadWith(r io.Reader, own Definitions) (*Autoencoder, error) {
	f, err := safetensors.Read(r, fileFormat)
	if err != nil {
		return nil, err
	}
	return fromFile(f, "the stream", own)
}

func fromFile(f *safetensors.File, name string, own Definitions) (*Autoencoder, error) {
	a := &Autoencoder{
		Network: own.Network, LossDefinition: own.Loss,
		ColumnEntries:  safetensors.GetVector(f, "column_entries"),
		Decoder:        kernel.ToGonum(safetensors.GetMatrix[float64](f, "decoder")),
		SingularValues: safetensors.GetVector(f, "singular_values"),
		Transform: data.Transform{
			ColumnWeights:  safetensors.GetVector(f, "column_weights"),
			Mean:           safetensors.GetVector(f, "mean"),
			RowPower:       floats.Sum(safetensors.GetVector(f, "row_power")),
			ColumnDivisors: safetensors.GetVector(f, "column_divisors"),
		},
	}
	safetensors.GetJSON(f, "activation", &a.Activation)
	safetensors.GetJSON(f, "weighting", &a.Transform.Weighting)
	safetensors.GetJSON(f, "training", &a.Training)
	safetensors.GetJSON(f, "column_labels", &a.ColumnLabels)
	safetensors.GetJSON(f, "row_labels", &a.RowLabels)
	switch scaling := safetensors.GetVector(f, "scaling"); {
	case a.Activation == Observed:
		a.Posterior = getPosterior(f)
	case len(scaling) == 3:
		var names []string
		safetensors.GetJSON(f, "weights", &names)
		a.Scaling, a.Weights = Scaling{scaling[0], scaling[1], scaling[2]}, map[string]*mat.Dense{}
		for _, name := range names {
			a.Weights[name] = kernel.ToGonum(safetensors.GetMatrix[float64](f, weightsPrefix+name))
		}
	default:
		a.Encoder = kernel.ToGonum(safetensors.GetMatrix[float64](f, "encoder"))
	}
	if f.Has("row_texts") {
		safetensors.GetJSON(f, "row_texts", &a.RowTexts)
	}
	if f.Has("codes") {
		a.Codes = kernel.ToGonum(safetensors.GetMatrix[float64](f, "codes"))
	}
	var badCodes, badDirect error
	a.SparseCodes, badCodes = getSparse(f, "codes", a.Rank())
	a.Direct, badDirect = getSparse(f, "direct", len(safetensors.GetIndices(f, "direct"+countsSuffix)))
	const cure = "a Go program opens it by giving that to model.LoadWith"
	switch {
	case f.Err() != nil:
	case a.Activation == Custom && own.Network == nil:
		return nil, fault.Errorf(ErrNeedsDefinition, "%s has a network that is defined in Go; %s", name, cure)
	case f.Has("needs_loss") && own.Loss == nil:
		return nil, fault.Errorf(ErrNeedsDefinition, "%s has the loss %q, which is defined in Go; %s", name, a.Training.Loss, cure)
	case a.Activation != Custom && own.Network != nil:
		return nil, fault.Settingf("%s has a built-in network, and takes no other", name)
	case own.Loss != nil && (a.loss().Name != a.Training.Loss || a.loss().Plain() == f.Has("needs_loss")):
		return nil, fault.Settingf("%s was trained for the loss %q, and this is another definition", name, cmp.Or(a.Training.Loss, "squared"))
	}
	if err := cmp.Or(f.Err(), badCodes, badDirect, a.Validate()); err != nil {
		return nil, fault.Errorf(ErrDamaged, "%s is damaged (%w); copy or train it again", name, err)
	}
	if own.Network == nil {
		return a, nil
	}
	if err := a.network().CheckWeights(); err != nil {
		return nil, fmt.Errorf("%s does not have this network: %w", name, err)
	}
	return a, nil
}
