package model

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

var errNoCodes error = wording.Error("the model keeps no codes of its rows; Autoencoder.Remember keeps them")

// Remember stores the codes and labels of the rows of x, so that they are saved with the network
// and can be searched. Rows without labels are numbered from 1, and those without a code are left out. Whoever has the codes can nearly rebuild the rows.
// They replace all rows remembered before; RememberMore keeps those.
func (a *Autoencoder) Remember(ctx context.Context, x *data.Matrix) error {
	codes, err := a.labelledCodes(ctx, x)
	if err == nil {
		a.Codes, a.RowTexts = codes, nil
	}
	return err
}

func (a *Autoencoder) labelledCodes(ctx context.Context, x *data.Matrix) (codes *data.Matrix, err error) {
	if a.Form().Code.Active > 0 {
		codes, err = a.EncodeSparse(ctx, x)
	} else {
		var dense *mat.Dense
		if dense, err = a.Encode(ctx, x); err == nil {
			codes, err = data.From(dense)
		}
	}
	if err != nil {
		return nil, err
	}
	if codes, err = codes.WithLabels(label.Of(x)[0], nil); err != nil || codes.Unknown() == 0 {
		return codes, err
	}
	rows, _ := codes.Dims()
	return codes.SelectRows(indices.Lacking(codeless(codes), indices.Range(0, rows)))
}

// RememberMore adds the rows of x to those remembered. A row whose label is already there takes that row's place.
func (a *Autoencoder) RememberMore(ctx context.Context, x *data.Matrix) error {
	if labels, _ := x.Labels(); labels == nil {
		return errors.New("the rows have no labels to tell them from those remembered")
	}
	more, err := a.labelledCodes(ctx, x)
	if err != nil {
		return err
	}
	added, _ := more.Labels()
	labels, places := slices.Clone(a.rowLabels()), map[string]int{}
	for place, label := range labels {
		places[label] = place
	}
	newer := map[int]int{} // the row of more for each place that it takes
	for i, label := range added {
		if _, known := places[label]; !known {
			places[label], labels = len(labels), append(labels, label)
		}
		newer[places[label]] = i
	}
	merged := data.NewBuilder(0)
	for place := range labels {
		from, row := a.Codes, place
		if i, found := newer[place]; found {
			from, row = more, i
		}
		for _, u := range unitsOf(from, row) {
			merged.Add(place, u.Unit, u.Value)
		}
	}
	codes, err := merged.Build(len(labels), a.rank)
	if err != nil {
		return err
	}
	if a.RowTexts != nil {
		a.RowTexts = append(slices.Clone(a.RowTexts), make([]string, len(labels)-len(a.RowTexts))...)
		for place := range newer {
			a.RowTexts[place] = ""
		}
	}
	a.Codes, err = codes.WithLabels(labels, nil)
	return err
}

// rowLabels are those of the remembered rows, or nil.
func (a *Autoencoder) rowLabels() []string {
	if a.Codes == nil {
		return nil
	}
	return label.Of(a.Codes)[0]
}

// denseCodes copies the remembered codes.
func (a *Autoencoder) denseCodes() (linalg.Matrix, error) {
	rows, _ := a.Codes.Dims()
	dense := kernel.NewDense[float64](rows, a.rank)
	return dense, a.Codes.EachRow(func(i int, units []int32, values []float64) {
		for p, unit := range units {
			dense.Row(i)[unit] = values[p]
		}
	})
}
