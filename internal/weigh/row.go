// Package weigh is the arithmetic of data.Transform, for those who take it a row or a column at a time.
package weigh

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The values of data.Weighting.
const (
	Binary  = "binary"
	Log     = "log"
	TFIDF   = "tfidf"
	PPMI    = "ppmi"
	LogNorm = "lognorm"
)

// Rule is how a data.Transform changes a row, but for the mean.
type Rule struct {
	weighting                     string
	columnWeights, columnDivisors []float64
	rowPower                      float64
}

type fields[W ~string] = struct {
	Weighting           W
	ColumnWeights, Mean []float64
	RowPower            float64
	ColumnDivisors      []float64
}

// By takes a data.Transform, which this package cannot name.
func By[W ~string, Transform ~fields[W]](transform Transform) Rule {
	t := fields[W](transform)
	return Rule{string(t.Weighting), t.ColumnWeights, t.ColumnDivisors, t.RowPower}
}

// NeedsCounts reports whether the weighting refuses negative entries.
func (r Rule) NeedsCounts() bool {
	return r.weighting == Log || r.weighting == TFIDF || r.weighting == PPMI || r.weighting == LogNorm
}

// HasPowers reports whether entries are divided by their rows' or columns' numbers of entries.
func (r Rule) HasPowers() bool { return r.rowPower != 0 || r.columnDivisors != nil }

// RowDivisor is what the row power divides a row by, given its unweighted values.
func (r Rule) RowDivisor(values []float64) float64 {
	if r.rowPower == 0 {
		return 1
	}
	return math.Pow(max(1, float64(Entries(values))), r.rowPower)
}

// Entries counts the values that are not zero.
func Entries(values []float64) int {
	return floats.Count(func(v float64) bool { return v != 0 }, values)
}

// Row weights one row in place, with no checks, and returns its RowDivisor.
func (r Rule) Row(columns []int32, values []float64) float64 {
	divisor := r.RowDivisor(values)
	switch r.weighting {
	case Binary:
		apply(values, present)
	case Log:
		apply(values, math.Log1p)
	case LogNorm:
		if total := floats.Sum(values); total > 0 {
			floats.Scale(r.columnWeights[0]/total, values)
		}
		apply(values, math.Log1p)
	case TFIDF:
		r.tfidf(columns, values)
	case PPMI:
		r.ppmi(columns, values)
	}
	if divisor != 1 {
		floats.Scale(1/divisor, values)
	}
	if r.columnDivisors != nil {
		for p, j := range columns {
			values[p] /= r.columnDivisors[j]
		}
	}
	return divisor
}

func present(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return 1
}

func apply(values []float64, f func(float64) float64) {
	for p, v := range values {
		values[p] = f(v)
	}
}

func (r Rule) tfidf(columns []int32, values []float64) {
	for p, j := range columns {
		values[p] *= r.columnWeights[j]
	}
	if length := floats.Norm(values, 2); length > 0 {
		floats.Scale(1/length, values)
	}
}

func (r Rule) ppmi(columns []int32, values []float64) {
	total := floats.Sum(values)
	for p, j := range columns {
		if ratio := values[p] / total * r.columnWeights[j]; ratio > 1 {
			values[p] = math.Log(ratio)
		} else {
			values[p] = 0
		}
	}
}

// NoneKnown reports whether the stored values of a row with that many columns leave no cell known.
func NoneKnown(values []float64, columns int) bool {
	return len(values) == columns && !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) })
}

// RowsWithNoneKnown lists them.
func RowsWithNoneKnown(m Matrix) (rows []int, err error) {
	_, columns := m.Dims()
	err = m.EachRow(func(i int, _ []int32, values []float64) {
		if NoneKnown(values, columns) {
			rows = append(rows, i)
		}
	})
	return rows, err
}
