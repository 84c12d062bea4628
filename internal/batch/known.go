package batch

import (
	"math"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// Known is NewSource for rows that are scored on their known cells alone. Its Norm is that of those.
func Known(p *data.Prepared) (*Source, error) {
	s, err := NewSource(p)
	if err != nil || p.Unknown() == 0 {
		return s, err
	}
	s.Given = p.Matrix
	for i := range s.Own {
		s.EachFilled(i, func(j int) {
			filled := s.Matrix.At(i, j)
			if s.Mean != nil {
				filled -= s.Mean[j]
			}
			s.Norm -= filled * filled
		})
	}
	return s, nil
}

// EachFilled visits the columns of a row that are not to be scored.
func (s *Source) EachFilled(i int, visit func(j int)) {
	if s.Given == nil {
		return
	}
	b, _ := s.Given.Gather([]int{i}) // a matrix with unknown cells is in memory
	columns, values := b.Row(0)
	for p, v := range values {
		if math.IsNaN(v) {
			visit(int(columns[p]))
		}
	}
}

// DropFilled zeroes those cells among a row's losses.
func (s *Source) DropFilled(i int, losses []float64) {
	s.EachFilled(i, func(j int) { losses[j] = 0 })
}

// CheckKnown refuses unknown cells, for a job that tells only entries from empty cells.
func CheckKnown(m *data.Matrix) error {
	if m == nil || m.Unknown() == 0 {
		return nil
	}
	return fault.Errorf(data.ErrValues, "%d cells are unknown, and this job takes a cell for an entry or for empty; "+
		"Options.Blanks=zero makes them empty", m.Unknown())
}
