package data

import (
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
)

// Align returns m with the columns that have those labels: those that m lacks are zero, and unknown
// lists those of m that are dropped. If either has no labels, or they are the same, the result is m
// itself. Otherwise, if m streams from disk, it has a temporary file of its own to close.
func (m *Matrix) Align(columnLabels []string) (aligned *Matrix, unknown []string, err error) {
	if m.columnLabels == nil || len(columnLabels) == 0 || slices.Equal(m.columnLabels, columnLabels) {
		return m, nil, nil
	}
	if j := indices.Repeated(columnLabels); j >= 0 {
		return nil, nil, fault.Errorf(ErrMismatch, "the model has two columns labelled %q, so the matrix must have its columns in the same order", columnLabels[j])
	}
	places := indices.Find(columnLabels, m.columnLabels)
	for j, place := range places {
		if place < 0 {
			unknown = append(unknown, m.columnLabels[j])
		}
	}
	if len(unknown) == len(places) {
		return nil, nil, fault.Errorf(ErrMismatch, "none of the matrix's columns (such as %q) is among the model's (such as %q)", unknown[0], columnLabels[0])
	}
	builder := m.newBuilder(m.MemoryLimit())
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
	if aligned, err = builder.Build(m.block.Rows, len(columnLabels)); err != nil {
		return nil, nil, err
	}
	aligned, err = aligned.WithReading(m.reading).WithLabels(m.rowLabels, columnLabels)
	return aligned, unknown, err
}
