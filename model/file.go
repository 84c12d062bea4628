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
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/safetensors"
	"github.com/lowrank-go/lowrank/model/graph"
)

var fileFormat = safetensors.Format{Kind: "model", Version: 4}

const weightsPrefix = "weights."

// The kinds of error about a saved model or checkpoint, for errors.Is.
var (
	ErrOtherKind = safetensors.ErrOtherKind // the file is something else
	ErrDamaged   = safetensors.ErrDamaged
	ErrNewer     = safetensors.ErrNewer // a later release wrote it, in a format that this one does not know
	// ErrNeedsDefinition is the kind for a model whose network or loss a Go program defines; see LoadWith.
	ErrNeedsDefinition = errors.New("the model needs its definition in Go")
	// ErrCannotSave is the kind for a network or a run with a part that no file can hold.
	ErrCannotSave = errors.New("a part cannot be saved")
)

// Definitions are a program's own parts of a model. A file holds their weights, and not the Go functions.
type Definitions struct {
	Network *graph.Network
	Code    *graph.Code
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

func (a *Autoencoder) file() (f *safetensors.File, err error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	switch {
	case a.Training.Stop == Diverged:
		return nil, fault.Errorf(ErrCannotSave, "its training diverged, so it has learned nothing")
	case a.SingularValues == nil || a.Decoder == nil:
		return nil, fault.Errorf(ErrCannotSave, "it has no singular values yet; save its Standardized form")
	}
	f = safetensors.New(fileFormat)
	form, record := a.Form(), a.Training
	record.Activation, record.Loss = form.Activation, Loss(form.Loss.Name)
	record.Seconds, record.HistorySeconds, record.Advice = 0, nil, ""
	if record.Estimates != nil {
		record.History = record.Estimates
	}
	if a.held.ownLoss() != nil && form.Linked {
		safetensors.PutJSON(f, "needs_loss", true)
	}
	a.putWeights(f)
	if a.Transform.RowPower != 0 {
		safetensors.PutVector(f, "row_power", []float64{a.Transform.RowPower})
	}
	safetensors.PutVector(f, "column_divisors", a.Transform.ColumnDivisors)
	safetensors.PutVector(f, "column_entries", a.ColumnEntries)
	safetensors.PutVector(f, "singular_values", a.SingularValues)
	safetensors.PutVector(f, "column_weights", a.Transform.ColumnWeights)
	safetensors.PutVector(f, "mean", a.Transform.Mean)
	safetensors.PutJSON(f, "activation", form.Activation)
	safetensors.PutJSON(f, "weighting", a.Transform.Weighting)
	safetensors.PutJSON(f, "training", record)
	safetensors.PutJSON(f, "column_labels", a.ColumnLabels)
	safetensors.PutJSON(f, "row_labels", a.rowLabels())
	var typical []float64 // pairs of a place and a value
	for _, j := range slices.Sorted(maps.Keys(a.Typical)) {
		typical = append(typical, float64(j), a.Typical[j])
	}
	safetensors.PutVector(f, "typical", typical)
	if a.RowTexts != nil {
		safetensors.PutJSON(f, "row_texts", a.RowTexts)
	}
	if a.Codes != nil && form.Code.Active == 0 {
		var codes linalg.Matrix
		codes, err = a.denseCodes()
		safetensors.PutMatrix(f, "codes", codes)
	} else {
		putSparse(f, "codes", a.Codes)
	}
	putSparse(f, "direct", a.Direct)
	putSpread(f, a.Spread)
	return f, err
}

// putWeights gives two matrices, and the solved network, the short names that NumPy users know them by.
func (a *Autoencoder) putWeights(f *safetensors.File) {
	weights, decoder := flow.FromGonum(a.Weights), kernel.FromGonum(a.Decoder)
	switch {
	case a.solved != nil:
		decoder = weights[flow.Decoder].Transposed()
		safetensors.PutMatrix(f, measure.Variances, weights[measure.Variances])
		for _, name := range measure.SolvedVectors {
			safetensors.PutVector(f, name, weights[name].Data)
		}
	case a.Form().TwoMatrices && len(weights) <= 2:
		decoder = a.outer().Basis.Transposed()
		safetensors.PutMatrix(f, "encoder", weights[flow.Encoder])
	default:
		safetensors.PutVector(f, "scaling", []float64{cmp.Or(a.Scaling.Unit, 1), a.Scaling.Low, a.Scaling.High})
		safetensors.PutJSON(f, "weights", slices.Sorted(maps.Keys(weights)))
		for name, w := range weights {
			safetensors.PutMatrix(f, weightsPrefix+name, w)
		}
	}
	safetensors.PutMatrix(f, "decoder", decoder)
}

// getWeights undoes putWeights.
func getWeights(f *safetensors.File, decoder linalg.Matrix) (weights map[string]*mat.Dense, s Scaling) {
	weights = map[string]*mat.Dense{}
	get := func(name string) *mat.Dense { return kernel.ToGonum(safetensors.GetMatrix[float64](f, name)) }
	if scaling := safetensors.GetVector(f, "scaling"); len(scaling) == 3 {
		var names []string
		safetensors.GetJSON(f, "weights", &names)
		for _, name := range names {
			weights[name] = get(weightsPrefix + name)
		}
		return weights, Scaling{scaling[0], scaling[1], scaling[2]}
	}
	weights[flow.Decoder] = kernel.ToGonum(decoder.Transposed())
	if f.Has(measure.Variances) {
		weights[measure.Variances] = get(measure.Variances)
		for _, name := range measure.SolvedVectors {
			if vector := safetensors.GetVector(f, name); len(vector) > 0 {
				weights[name] = mat.NewDense(1, len(vector), vector)
			}
		}
		return weights, s
	}
	weights[flow.Encoder] = get("encoder")
	if f.Err() == nil && mat.Equal(weights[flow.Encoder], weights[flow.Decoder]) {
		weights[flow.Decoder] = weights[flow.Encoder]
	}
	return weights, s
}

// Load reads a network that this release or an earlier one saved. With ErrNeedsDefinition it also returns the
// network, whose fields can be read although it cannot be run.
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
	record := getTraining(f)
	if err := own.check(f, name, record); err != nil && f.Err() == nil {
		return nil, err
	}
	record.Network, record.Code, record.LossDefinition = own.Network, own.Code, own.Loss
	a, err := getNetwork(f, record)
	if err = cmp.Or(f.Err(), err); err != nil {
		return nil, fault.Errorf(ErrDamaged, "%s is damaged (%w); copy or train it again", name, err)
	}
	var missing string
	switch {
	case record.Activation == ownNetwork && own.Network == nil:
		missing = "a network"
	case record.Activation == ownCode && own.Code == nil:
		missing = "a code"
	case f.Has("needs_loss") && own.Loss == nil:
		missing = fmt.Sprintf("the loss %q,", record.Loss)
	}
	if missing != "" {
		a.undefined = fault.Errorf(ErrNeedsDefinition, "%s has %s which is defined in Go; a Go program opens it by giving that to model.LoadWith", name, missing)
		return a, a.undefined
	}
	if own.Network == nil && own.Code == nil {
		return a, nil
	}
	if err := a.checkWeights(); err != nil {
		return nil, fmt.Errorf("%s does not have this network: %w", name, err)
	}
	return a, nil
}

// check refuses definitions that the model was not trained with.
func (own Definitions) check(f *safetensors.File, name string, record Training) error {
	given := (&Recipe{LossDefinition: own.Loss}).Form()
	switch {
	case own.Network != nil && record.Activation != ownNetwork, own.Code != nil && record.Activation != ownCode:
		return fault.Settingf("%s has a built-in network, and takes no other", name)
	case own.Loss != nil && (given.Loss.Name != string(record.Loss) || given.Linked != f.Has("needs_loss")):
		return fault.Settingf("%s was trained for the loss %q, and this is another definition", name, cmp.Or(record.Loss, "squared"))
	}
	return nil
}

func getNetwork(f *safetensors.File, record Training) (*Autoencoder, error) {
	decoder, values := safetensors.GetMatrix[float64](f, "decoder"), safetensors.GetVector(f, "singular_values")
	if f.Err() != nil || decoder.Rows*decoder.Cols == 0 || values == nil {
		return nil, errors.New("the decoder or the singular values are missing")
	}
	weights, scaling := getWeights(f, decoder)
	if f.Err() != nil {
		return nil, f.Err()
	}
	a, err := New(record.Recipe, decoder.Cols, decoder.Rows, weights)
	if err != nil {
		return nil, err
	}
	a.Training, a.Scaling, a.Decoder, a.SingularValues = record, scaling, kernel.ToGonum(decoder), values
	a.ColumnEntries = safetensors.GetVector(f, "column_entries")
	a.Transform = data.Transform{
		ColumnWeights:  safetensors.GetVector(f, "column_weights"),
		Mean:           safetensors.GetVector(f, "mean"),
		RowPower:       floats.Sum(safetensors.GetVector(f, "row_power")),
		ColumnDivisors: safetensors.GetVector(f, "column_divisors"),
	}
	safetensors.GetJSON(f, "weighting", &a.Transform.Weighting)
	safetensors.GetJSON(f, "column_labels", &a.ColumnLabels)
	if f.Has("row_texts") {
		safetensors.GetJSON(f, "row_texts", &a.RowTexts)
	}
	a.Typical = getTypical(f, a)
	var badCodes, badDirect, badSpread error
	a.Spread, badSpread = getSpread(f, a.rank)
	a.Codes, badCodes = getCodes(f, a.rank)
	a.Direct, badDirect = getSparse(f, "direct", a.columns)
	if f.Has("encoder") && a.Encoder == nil && record.Activation != ownCode {
		return nil, fmt.Errorf("an encoder and a decoder alone cannot have the activation %q", record.Activation)
	}
	return a, cmp.Or(badCodes, badDirect, badSpread, a.checkShapes())
}

// getCodes returns nil if the model remembers no rows.
func getCodes(f *safetensors.File, rank int) (*data.Matrix, error) {
	codes, err := getSparse(f, "codes", rank)
	if f.Has("codes") {
		dense := safetensors.GetMatrix[float64](f, "codes")
		codes, err = data.New(data.Block{Rows: dense.Rows, Columns: dense.Cols, Values: dense.Data})
	}
	if codes == nil || err != nil {
		return nil, err
	}
	var labels []string
	safetensors.GetJSON(f, "row_labels", &labels)
	return codes.WithLabels(labels, nil)
}
