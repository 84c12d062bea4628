package data

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// Prepared is a matrix together with its weighted form. As a mat.Matrix it is the unweighted one,
// so it can be given to whatever takes that: training, judging and encoding then share the weighted
// form instead of each making its own. It is safe for concurrent use.
type Prepared struct {
	*Matrix
	// Weighted has the unknown cells filled in from the known ones. It does not have the Transform's Mean subtracted; products do that.
	Weighted  *Matrix
	Transform Transform
	// Preparation is what Transform was fitted by, or nil if that was done on other rows.
	Preparation *Preparation

	copied bool // whether Matrix was made here
}

// Prepare fits the preparation to x and weights it, unless x has been prepared just so.
func (p Preparation) Prepare(x mat.Matrix) (*Prepared, error) {
	p.Weighting = cmp.Or(p.Weighting, Raw)
	if done, ok := x.(*Prepared); ok && done.Preparation != nil {
		centered := *done.Preparation
		centered.Center = true
		if *done.Preparation == p {
			return done.view(), nil
		} else if centered == p {
			return done.Centered()
		}
	}
	m, err := From(x)
	if err != nil {
		return nil, err
	}
	transform, weighted, err := p.fit(m)
	if err != nil {
		return nil, err
	}
	return &Prepared{Matrix: m, Weighted: weighted, Transform: transform, Preparation: &p}, nil
}

// Prepare aligns x to the columns with those labels, as Matrix.Align does, and weights it, unless
// x has been prepared just so.
func (t Transform) Prepare(x mat.Matrix, columnLabels []string) (*Prepared, error) {
	return t.PrepareWith(x, columnLabels, nil)
}

// PrepareWith is Prepare with another way to fill unknown cells than from the rest of x.
func (t Transform) PrepareWith(x mat.Matrix, columnLabels []string, filler Filler) (*Prepared, error) {
	m, err := From(x)
	if err != nil {
		return nil, err
	}
	p := &Prepared{Transform: t}
	if p.Matrix, _, err = m.Align(columnLabels); err != nil {
		return nil, err
	}
	p.copied = p.Matrix != m
	done, shares := x.(*Prepared)
	shares = shares && !p.copied && t.weighsLike(done.Transform)
	if shares && slices.Equal(t.Mean, done.Transform.Mean) {
		return done.view(), nil
	}
	if _, columns := p.Dims(); t.Mean != nil && len(t.Mean) != columns {
		err = fault.Errorf(ErrMismatch, "the centring was fitted to %d columns, and the matrix has %d", len(t.Mean), columns)
	} else if shares {
		p.Weighted = done.Weighted
	} else {
		p.Weighted, err = t.weighWith(p.Matrix, filler)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Select returns some of the rows, prepared as they are here.
func (p *Prepared) Select(rows []int) (some *Prepared, err error) {
	some = &Prepared{Transform: p.Transform}
	if some.Matrix, err = p.SelectRows(rows); err != nil || p.Weighted == p.Matrix {
		some.Weighted = some.Matrix
		return some, err
	}
	some.Weighted, err = p.Weighted.SelectRows(rows)
	return some, err
}

// Centered returns p if it is centred, and otherwise the same centred on its own rows.
func (p *Prepared) Centered() (centered *Prepared, err error) {
	centered = p.view()
	if p.Transform.Mean != nil {
		return centered, nil
	}
	if p.Preparation != nil {
		centered.Preparation = new(*p.Preparation)
		centered.Preparation.Center = true
	}
	centered.Transform.Mean, err = p.Weighted.columnMeans()
	return centered, err
}

func (t Transform) weighsLike(other Transform) bool {
	return cmp.Or(t.Weighting, Raw) == cmp.Or(other.Weighting, Raw) && slices.Equal(t.ColumnWeights, other.ColumnWeights) &&
		t.RowPower == other.RowPower && slices.Equal(t.ColumnDivisors, other.ColumnDivisors)
}

func (p *Prepared) view() *Prepared {
	view := *p
	view.copied = false
	return &view
}

// Close removes the temporary file that aligning a streamed matrix made. The matrix that was given stays open.
func (p *Prepared) Close() {
	if p.copied {
		p.Matrix.Close()
	}
}
