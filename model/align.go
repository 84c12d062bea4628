package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// Reading returns how the training matrix was read, for format.Options.Like.
func (a *Autoencoder) Reading() *data.Reading {
	r := a.Training.Reading
	r.Columns = a.ColumnLabels
	return &r
}

// Align returns x with the network's columns, and lists as unknown those of x that it drops. The other methods align their input themselves.
//
// If both have labels, columns are matched by those; otherwise x must have as many. A column that x lacks is zero if it was mostly
// zeros in training, or if x lists only its entries. Otherwise its cells are unknown.
// If x streams from disk and its columns move, aligned has a temporary file of its own to close.
func (a *Autoencoder) Align(x mat.Matrix) (aligned *data.Matrix, unknown []string, err error) {
	m, err := a.matchable(x)
	if err == nil {
		m, err = a.matched(m)
	}
	if err != nil {
		return nil, nil, err
	}
	return m.Align(a.ColumnLabels)
}

// matched gives the columns of a table the network's spelling, and adds as unknown the typical ones that it lacks.
func (a *Autoencoder) matched(m *data.Matrix) (*data.Matrix, error) {
	rowLabels, labels := m.Labels()
	if labels == nil || len(a.ColumnLabels) == 0 || slices.Equal(labels, a.ColumnLabels) || m.Reading().Entries {
		return m, nil
	}
	labels = label.Respell(labels, a.ColumnLabels)
	places := indices.Find(labels, a.ColumnLabels)
	sharesNone := slices.Max(places) < 0 // which aligning refuses
	var lacking []string
	for j, place := range places {
		if _, typical := a.Typical[j]; typical && place < 0 {
			lacking = append(lacking, a.ColumnLabels[j])
		}
	}
	if lacking == nil || sharesNone || m.Partial() {
		return m.WithLabels(rowLabels, labels)
	}
	wider, err := withUnknown(m, len(lacking))
	if err != nil {
		return nil, fmt.Errorf("the matrix lacks the model's column %q: %w", lacking[0], err)
	}
	return wider.WithLabels(rowLabels, slices.Concat(labels, lacking))
}

// withUnknown adds that many columns of unknown cells.
func withUnknown(m *data.Matrix, more int) (*data.Matrix, error) {
	rows, width := m.Dims()
	b := data.NewBuilder(m.MemoryLimit())
	processes.Give(b, processes.Of(m))
	err := m.EachRow(func(i int, columns []int32, values []float64) {
		for p, j := range columns {
			b.Add(i, int(j), values[p])
		}
		for j := range more {
			b.Add(i, width+j, math.NaN())
		}
	})
	wider, failed := b.Build(rows, width+more)
	return wider, processes.Of(m).Agree(cmp.Or(err, failed))
}

// matchable returns x as a matrix whose columns have labels, or are as many as the network's.
func (a *Autoencoder) matchable(x mat.Matrix) (*data.Matrix, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	convert := data.From
	if a.Form().Partial {
		convert = data.NewPartial
	}
	m, err := convert(x)
	if err != nil {
		return nil, err
	}
	_, columns := m.Dims()
	if _, labels := m.Labels(); columns != a.columns && (labels == nil || len(a.ColumnLabels) == 0) {
		return nil, fault.Errorf(data.ErrMismatch,
			"the model has %d columns and the matrix %d, and they cannot be matched by label", a.columns, columns)
	}
	return m, nil
}

// Prepare returns x aligned and weighted for this network, with its unknown cells filled by it, for several calls to share.
// The caller closes it.
func (a *Autoencoder) Prepare(x mat.Matrix) (*data.Prepared, error) { return a.PrepareWith(x, a.fill) }

// PrepareWith is Prepare with another way to fill. Nil fills from the rest of x, as training does.
func (a *Autoencoder) PrepareWith(x mat.Matrix, filler data.Filler) (*data.Prepared, error) {
	m, err := a.matchable(x)
	if err == nil {
		m, err = a.matched(m)
	}
	if err != nil {
		return nil, err
	}
	if p, done := x.(*data.Prepared); !done || p.Matrix != m {
		x = m
	}
	return a.Transform.PrepareWith(x, a.ColumnLabels, filler)
}
