package data

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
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
func (m *Matrix) Summarize() (Summary, error) {
	s := Summary{Rows: m.block.Rows, Columns: m.block.Columns, NonZeros: m.nonzeros, EmptyColumns: m.block.Columns}
	if s.NonZeros == s.Rows*s.Columns {
		s.Min, s.Max = math.Inf(1), math.Inf(-1)
	}
	used := make([]bool, s.Columns)
	err := m.EachRow(func(_ int, columns []int32, values []float64) {
		length := floats.Norm(values, 2)
		if s.Sum, s.FrobeniusNorm = s.Sum+floats.Sum(values), math.Hypot(s.FrobeniusNorm, length); length == 0 {
			s.EmptyRows++
		}
		for p, v := range values {
			if s.Min, s.Max = min(s.Min, v), max(s.Max, v); v != 0 && !used[columns[p]] {
				used[columns[p]] = true
				s.EmptyColumns--
			}
		}
	})
	if total := s.Sum + s.FrobeniusNorm; err == nil && total-total != 0 {
		err = errors.New("the entries are too large to add up in float64; scale the matrix down")
	}
	return s, err
}
