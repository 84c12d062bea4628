package weigh

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/processes"
)

// Summary describes the cells of a matrix.
type Summary struct {
	Rows          int     `json:"rows"`
	Columns       int     `json:"columns"`
	NonZeros      int     `json:"nonzeros"`
	Sum           float64 `json:"sum"`
	FrobeniusNorm float64 `json:"frobenius_norm"`
	Min           float64 `json:"min"`
	Max           float64 `json:"max"`
	EmptyRows     int     `json:"empty_rows"`
	EmptyColumns  int     `json:"empty_columns"`
}

// Summarize passes over the matrix once.
func Summarize(m Matrix) (Summary, error) {
	rows, columns := m.Dims()
	own := Summary{Rows: rows, NonZeros: m.NonZeros()}
	if own.NonZeros == own.Rows*columns {
		own.Min, own.Max = math.Inf(1), math.Inf(-1)
	}
	used := make([]float32, columns)
	err := m.EachRow(func(_ int, columns []int32, values []float64) {
		length := floats.Norm(values, 2)
		own.Sum, own.FrobeniusNorm = own.Sum+floats.Sum(values), math.Hypot(own.FrobeniusNorm, length)
		if length == 0 {
			own.EmptyRows++
		}
		for p, v := range values {
			own.Min, own.Max = min(own.Min, v), max(own.Max, v)
			if v != 0 {
				used[columns[p]] = 1
			}
		}
	})
	if err != nil {
		return Summary{}, err
	}
	parts, err := processes.Gather(processes.Of(m), own)
	if err = cmp.Or(err, processes.Sum(processes.Of(m), used)); err != nil {
		return Summary{}, err
	}
	s := Summary{Columns: len(used), Min: math.Inf(1), Max: math.Inf(-1)}
	for _, part := range parts {
		s.Rows, s.NonZeros, s.EmptyRows = s.Rows+part.Rows, s.NonZeros+part.NonZeros, s.EmptyRows+part.EmptyRows
		s.Sum, s.FrobeniusNorm = s.Sum+part.Sum, math.Hypot(s.FrobeniusNorm, part.FrobeniusNorm)
		s.Min, s.Max = min(s.Min, part.Min), max(s.Max, part.Max)
	}
	s.EmptyColumns = len(slices.DeleteFunc(used, func(users float32) bool { return users > 0 }))
	if total := s.Sum + s.FrobeniusNorm; total-total != 0 {
		return s, errors.New("the entries are too large to add up in float64; scale the matrix down")
	}
	return s, nil
}
