package format

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// settleSymmetry mirrors a matrix if it is told to, and refuses one that seems to need that. Events are taken as they stand.
func settleSymmetry(m *data.Matrix, symmetric Choice, events bool) (*data.Matrix, error) {
	switch {
	case symmetric == Yes:
		defer m.Close()
		return mirrored(m)
	case symmetric == No || events || m.Partial():
		return m, nil
	}
	half, err := hasEachPairOnce(m)
	if half {
		err = fault.Errorf(ErrAmbiguous, "the rows and the columns are the same things, and no pair is there in both orders. "+
			"If this is half of a symmetric matrix, Options.Symmetric=yes mirrors it; Options.Symmetric=no takes it as it stands")
	}
	return m, err
}

// twins returns for each row the column that stands for the same thing, or -1, and the reverse. Both are nil if the sides cannot be matched.
func twins(m *data.Matrix) (columnOf, rowOf []int) {
	rows, columns := m.Dims()
	switch rowLabels, columnLabels := m.Labels(); {
	case rowLabels != nil && columnLabels != nil:
		columnOf = indices.Find(columnLabels, rowLabels)
	case rows == columns:
		columnOf = indices.Range(0, rows)
	default:
		return nil, nil
	}
	rowOf = slices.Repeat([]int{-1}, columns)
	for i, j := range columnOf {
		if j >= 0 {
			rowOf[j] = i
		}
	}
	return columnOf, rowOf
}

func isEntry(value float64) bool { return value != 0 && !math.IsNaN(value) }

// hasEachPairOnce reports whether no entry has its mirror image, where chance alone would give many.
func hasEachPairOnce(m *data.Matrix) (bool, error) {
	const leastExpected, ample = 8, 30
	columnOf, rowOf := twins(m)
	if columnOf == nil || slices.Max(columnOf) < 0 {
		return false, nil
	}
	inRow, inColumn, triangular, err := tallyEntries(m, rowOf)
	// Users and items are often both numbered from 1, so numbers alone do not make them the same things.
	if err != nil || isNumbered(m) && !triangular {
		return false, err
	}
	probes := 1 << 17
	if m.MemoryLimit() > 0 { // each is then a read from disk
		probes = 1 << 11
	}
	expected, found, entries := 0.0, false, floats.Sum(inRow)
	err = m.EachBlock(func(first int, b data.Block) error {
		for i := first; i < first+b.Rows; i++ {
			columns, values := b.Row(i - first)
			for p, j := range columns {
				if !isEntry(values[p]) || columnOf[i] < 0 || rowOf[j] < 0 || rowOf[j] == i {
					continue
				}
				expected += min(1, inRow[rowOf[j]]*inColumn[columnOf[i]]/entries)
				found, probes = isEntry(m.At(rowOf[j], columnOf[i])), probes-1
				if found || expected > ample || probes == 0 {
					return errEnough
				}
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return false, err
	}
	return !found && expected >= leastExpected, nil
}

// tallyEntries also reports whether the entries lie on one side of the diagonal.
func tallyEntries(m *data.Matrix, rowOf []int) (inRow, inColumn []float64, triangular bool, err error) {
	rows, width := m.Dims()
	inRow, inColumn = make([]float64, rows), make([]float64, width)
	var above, below bool
	err = m.EachRow(func(i int, columns []int32, values []float64) {
		for p, j := range columns {
			if isEntry(values[p]) {
				inRow[i]++
				inColumn[j]++
				above, below = above || rowOf[j] > i, below || rowOf[j] >= 0 && rowOf[j] < i
			}
		}
	})
	return inRow, inColumn, above != below, err
}

func isNumbered(m *data.Matrix) bool {
	rowLabels, columnLabels := m.Labels()
	return rowLabels == nil || columnLabels == nil || !slices.ContainsFunc(rowLabels, func(name string) bool { return !isWhole(name) })
}

// mirrored gives both sides the labels of either, and each entry its mirror image.
func mirrored(m *data.Matrix) (*data.Matrix, error) {
	rows, columns := m.Dims()
	rowLabels, columnLabels := m.Labels()
	if (rowLabels == nil || columnLabels == nil) && rows != columns {
		return nil, fault.Errorf(data.ErrMismatch, "a %d x %d matrix cannot be symmetric, unless both of its sides have labels", rows, columns)
	}
	if rowLabels == nil || columnLabels == nil {
		rowLabels = slices.Concat(rowLabels, columnLabels)
		columnLabels = rowLabels
	}
	var union labeller
	var places [2][]int
	for side, names := range [][]string{label.All(rowLabels, rows), label.All(columnLabels, columns)} {
		for _, name := range names {
			places[side] = append(places[side], union.number(name))
		}
	}
	b := data.NewBuilder(m.MemoryLimit())
	if m.Partial() {
		b.MakePartial()
	}
	err := m.EachRow(func(row int, columns []int32, values []float64) {
		for p, column := range columns {
			i, j := places[0][row], places[1][column]
			b.Add(i, j, values[p])
			if i != j {
				b.Add(j, i, values[p])
			}
		}
	})
	labels, order := union.sorted()
	b.Renumber(order, order)
	whole, failed := b.Build(len(labels), len(labels))
	if err = cmp.Or(err, failed); err != nil {
		return nil, err
	}
	if b.Repeats() > 0 {
		whole.Close()
		return nil, fault.Errorf(data.ErrValues, "%d pairs are there in both orders, so Options.Symmetric=yes would count them twice", b.Repeats()/2)
	}
	if rowLabels == nil {
		labels = nil
	}
	return whole.WithReading(m.Reading()).WithLabels(labels, labels)
}
