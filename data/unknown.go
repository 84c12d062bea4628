package data

import (
	"cmp"

	"github.com/lowrank-go/lowrank/internal/fill"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

const unlessZero = "; if they stand for 0, Options.Blanks=zero says so"

var errNotFillable = fault.Mark(ErrValues,
	wording.Error("the cell is unknown, and such cells are filled only where one process has all rows in memory"+unlessZero))

// Filler returns a matrix with the unknown cells of one filled in. Both are weighted, and not scaled.
type Filler func(weighted *Matrix) (*Matrix, error)

// filledBy returns the Filler that has learned from those weighted rows or, for nil, from the ones that it fills.
func filledBy(teacher *Matrix) Filler {
	return func(m *Matrix) (*Matrix, error) {
		fitted, err := fill.Fit(cmp.Or(teacher, m))
		if err != nil {
			return nil, err
		}
		return m.Map(func(_ int, columns []int32, values []float64) { fitted.Row(columns, values) })
	}
}

// weighAndFill applies the weighting alone. That has to take each cell by itself.
func weighAndFill(m *Matrix, p Preparation, filler Filler) (*Matrix, error) {
	switch rows, columns := m.Dims(); {
	case !p.ByCell():
		return nil, fault.Errorf(ErrValues, "%d cells are unknown, and tfidf, ppmi, lognorm and the powers need all cells of a row"+unlessZero, m.unknown)
	case filler == nil && m.unknown == rows*columns:
		return nil, fault.Errorf(ErrValues, "no cell is known, so there is nothing to learn")
	case filler == nil:
		filler = filledBy(nil)
	}
	weighted, err := Transform{Weighting: p.Weighting}.weigh(m)
	if err != nil {
		return nil, err
	}
	return filler(weighted)
}

// weighWith is weigh for rows that may have unknown cells.
func (t Transform) weighWith(m *Matrix, filler Filler) (*Matrix, error) {
	if m.unknown == 0 {
		return t.weigh(m)
	}
	filled, err := weighAndFill(m, Preparation{Weighting: t.Weighting, RowPower: t.RowPower}, filler)
	if err != nil {
		return nil, err
	}
	return Transform{ColumnDivisors: t.ColumnDivisors}.weigh(filled)
}

// fitFilled is fit for rows with unknown cells.
func (p Preparation) fitFilled(m *Matrix) (Transform, *Matrix, error) {
	filled, err := weighAndFill(m, p, nil)
	if err = cmp.Or(p.Validate(), err); err != nil {
		return Transform{}, nil, err
	}
	t, weighted, err := Preparation{Center: p.Center, Scale: p.Scale}.fit(filled)
	t.Weighting = p.Weighting
	return t, weighted, err
}

// PrepareOthers prepares further rows as these are. Their unknown cells are filled by what these rows show.
func (p *Prepared) PrepareOthers(x *Matrix) (*Prepared, error) {
	return p.Transform.PrepareWith(x, nil, func(m *Matrix) (*Matrix, error) {
		own, err := Transform{Weighting: p.Transform.Weighting}.weigh(p.Matrix)
		if err != nil {
			return nil, err
		}
		return filledBy(own)(m)
	})
}
