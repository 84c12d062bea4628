package data

import (
	"cmp"
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

// Transform is a Preparation fitted to a matrix, so that new rows are treated like the old.
type Transform struct {
	Weighting Weighting
	// ColumnWeights holds TFIDF's inverse document frequencies, one over PPMI's column shares, or LogNorm's median total for each column.
	ColumnWeights []float64
	// Mean holds the means of the weighted columns, or is nil without centring.
	Mean     []float64
	RowPower float64
	// ColumnDivisors holds each column's number of entries to the ColumnPower, times with Scale its
	// standard deviation. It is nil without either.
	ColumnDivisors []float64
}

// weigh returns m weighted. It does not subtract Mean, which would fill a sparse matrix:
// products with the result do that implicitly.
func (t Transform) weigh(m *Matrix) (*Matrix, error) {
	if !slices.Contains([]Weighting{"", Raw, Binary, Log, TFIDF, PPMI, LogNorm}, t.Weighting) {
		return nil, fault.Settingf("unknown weighting %q; use raw, binary, log, tfidf, ppmi or lognorm", t.Weighting)
	}
	if (t.Weighting == TFIDF || t.Weighting == PPMI || t.Weighting == LogNorm) && len(t.ColumnWeights) != m.block.Columns ||
		t.ColumnDivisors != nil && len(t.ColumnDivisors) != m.block.Columns {
		return nil, fault.Errorf(ErrMismatch, "the weighting was fitted to %d columns, and the matrix has %d", max(len(t.ColumnWeights), len(t.ColumnDivisors)), m.block.Columns)
	}
	rule := weigh.By(t)
	if cmp.Or(t.Weighting, Raw) == Raw && !rule.HasPowers() {
		return m, nil
	}
	if rule.NeedsCounts() {
		if err := t.refuseNegatives(m); err != nil {
			return nil, err
		}
	}
	return m.Map(func(_ int, columns []int32, values []float64) { rule.Row(columns, values) })
}

func (t Transform) refuseNegatives(m *Matrix) error {
	return m.EachBlock(func(first int, b Block) error {
		for i := range b.Rows {
			columns, values := b.Row(i)
			for p, v := range values {
				if v < 0 {
					return fault.Errorf(ErrValues, "%s weighting needs counts, but row %d, column %d is %g; use Settings.Weighting=raw",
						t.Weighting, first+i+1, columns[p]+1, v)
				}
			}
		}
		return nil
	})
}
