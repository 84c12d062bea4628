package model

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// Remember stores the codes and labels of the rows of x, so that they are saved with the network
// and can be searched. Rows without labels are numbered from 1. Whoever has the codes can nearly rebuild the rows.
// They replace all rows remembered before; RememberMore keeps those.
func (a *Autoencoder) Remember(ctx context.Context, x *data.Matrix) error {
	labels := label.Of(x)[0]
	if a.Training.Active > 0 {
		codes, err := a.EncodeSparse(ctx, x)
		if err == nil {
			a.SparseCodes, a.RowLabels, a.RowTexts = codes, labels, nil
		}
		return err
	}
	codes, err := a.Encode(ctx, x)
	if err != nil {
		return err
	}
	a.Codes, a.RowLabels, a.RowTexts = codes, labels, nil
	return nil
}

// RememberMore adds the rows of x to those remembered. A row whose label is already there takes that row's place.
func (a *Autoencoder) RememberMore(ctx context.Context, x *data.Matrix) error {
	if labels, _ := x.Labels(); labels == nil {
		return errors.New("the rows have no labels to tell them from those remembered")
	}
	more := *a
	if err := more.Remember(ctx, x); err != nil {
		return err
	}
	labels, places := slices.Clone(a.RowLabels), make(map[string]int, len(a.RowLabels))
	for i, label := range labels {
		places[label] = i
	}
	for _, label := range more.RowLabels {
		if _, known := places[label]; !known {
			places[label], labels = len(labels), append(labels, label)
		}
	}
	merge := a.mergeCodes
	if a.Training.Active > 0 {
		merge = a.mergeSparseCodes
	}
	if err := merge(&more, places, len(labels)); err != nil {
		return err
	}
	a.RowLabels = labels
	if a.RowTexts != nil {
		a.RowTexts = append(slices.Clone(a.RowTexts), make([]string, len(labels)-len(a.RowTexts))...)
		for _, label := range more.RowLabels {
			a.RowTexts[places[label]] = ""
		}
	}
	return nil
}

func (a *Autoencoder) mergeCodes(more *Autoencoder, places map[string]int, rows int) error {
	codes := mat.NewDense(rows, a.Rank(), nil)
	if a.Codes != nil {
		codes.Copy(a.Codes)
	}
	for i, label := range more.RowLabels {
		codes.SetRow(places[label], more.Codes.RawRowView(i))
	}
	a.Codes = codes
	return nil
}

func (a *Autoencoder) mergeSparseCodes(more *Autoencoder, places map[string]int, rows int) (err error) {
	newer := map[int]int{} // the row of more for each place that it takes
	for i, label := range more.RowLabels {
		newer[places[label]] = i
	}
	codes := data.NewBuilder(0)
	for place := range rows {
		from, row := a, place
		if i, found := newer[place]; found {
			from, row = more, i
		}
		for _, u := range from.unitsOf(row) {
			codes.Add(place, u.Unit, u.Value)
		}
	}
	a.SparseCodes, err = codes.Build(rows, a.Rank())
	return err
}

// remembered returns the codes in either form, or nil.
func (a *Autoencoder) remembered() mat.Matrix {
	switch {
	case a.SparseCodes != nil:
		return a.SparseCodes
	case a.Codes != nil:
		return a.Codes
	}
	return nil
}
