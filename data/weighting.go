package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

// Weighting names a way to turn counts into the values that are factorised. Zero stays zero.
type Weighting string

// The weightings. All but Raw and Binary refuse negative entries.
const (
	Raw     Weighting = "raw"     // x
	Binary  Weighting = "binary"  // 1 where x is not 0
	Log     Weighting = "log"     // ln(1+x)
	TFIDF   Weighting = "tfidf"   // x (1 + ln((1+rows)/(1+rows with the column))), each row then of length 1
	PPMI    Weighting = "ppmi"    // max(0, ln(x / row sum / the column's smoothed share))
	LogNorm Weighting = "lognorm" // ln(1 + x times the training rows' median total / this row's total)
)

// Preparation says what is done to a matrix before it is factorised. The zero value does nothing.
type Preparation struct {
	Weighting Weighting `json:"weighting"`
	// Smoothing is the power to which PPMI raises the column sums; 0 means 0.75.
	Smoothing float64 `json:"smoothing,omitempty"`
	// Center subtracts each column's mean, after weighting.
	Center bool `json:"center"`
	// RowPower and ColumnPower divide each weighted entry by the numbers of entries in its row and
	// in its column, to these powers. Reconstructions and scores undo that.
	RowPower    float64 `json:"row_power,omitempty"`
	ColumnPower float64 `json:"column_power,omitempty"`
	// Scale, with Center, gives each column a variance of one. Reconstructions undo that too.
	Scale bool `json:"scale,omitempty"`
}

// Describe names the weighting, and any centring.
func (p Preparation) Describe() string {
	text := string(cmp.Or(p.Weighting, Raw)) + " weighting"
	if p.RowPower != 0 || p.ColumnPower != 0 {
		text += fmt.Sprintf(", powers %g and %g", p.RowPower, p.ColumnPower)
	}
	if p.Center || p.Scale {
		text += ", centred"
	}
	if p.Scale {
		text += " and scaled"
	}
	return text
}

// ByCell reports whether a cell is weighted without regard to the others of its row, which may then be unknown.
func (p Preparation) ByCell() bool {
	return p.Weighting != TFIDF && p.Weighting != PPMI && p.Weighting != LogNorm && p.RowPower == 0 && p.ColumnPower == 0
}

// Validate reports a power or smoothing that is out of range, or that the weighting would ignore.
func (p Preparation) Validate() error {
	if p.Smoothing != 0 && (p.Weighting != PPMI || !(p.Smoothing > 0 && p.Smoothing <= 1)) {
		return fault.Settingf("smoothing is a power from 0 to 1, and applies only to the ppmi weighting")
	}
	if p.Scale && !p.Center {
		return fault.Settingf("columns of unit variance need Settings.Center too")
	}
	if !(min(p.RowPower, p.ColumnPower) >= -1 && max(p.RowPower, p.ColumnPower) <= 2) {
		return fault.Settingf("the row and column powers must be from -1 to 2")
	}
	return nil
}

// fit learns the transform from m. It also returns m weighted, as Transform.weigh would.
func (p Preparation) fit(m *Matrix) (Transform, *Matrix, error) {
	if m.unknown > 0 {
		return p.fitFilled(m)
	}
	t := Transform{Weighting: cmp.Or(p.Weighting, Raw), RowPower: p.RowPower}
	rows, _, _, err := processes.Shape(m)
	if err = cmp.Or(p.Validate(), err); err != nil {
		return t, nil, err
	}
	switch t.Weighting {
	case TFIDF:
		t.ColumnWeights, err = weigh.ColumnEntries(m)
		for j, count := range t.ColumnWeights {
			t.ColumnWeights[j] = 1 + math.Log(float64(1+rows)/(1+count))
		}
	case LogNorm:
		var median float64
		median, err = m.medianTotal()
		t.ColumnWeights = slices.Repeat([]float64{median}, m.block.Columns)
	case PPMI:
		t.ColumnWeights, err = weigh.ColumnSums(m, math.Abs)
		invertShares(t.ColumnWeights, cmp.Or(p.Smoothing, 0.75))
	}
	if err == nil && p.ColumnPower != 0 {
		t.ColumnDivisors, err = weigh.ColumnEntries(m)
		for j, count := range t.ColumnDivisors {
			t.ColumnDivisors[j] = math.Pow(max(count, 1), p.ColumnPower)
		}
	}
	if err != nil {
		return t, nil, err
	}
	weighted, err := t.weigh(m)
	if err != nil || !p.Center {
		return t, weighted, err
	}
	if t.Mean, err = weighted.columnMeans(); err != nil || !p.Scale {
		return t, weighted, err
	}
	deviations, err := weighted.columnDeviations(t.Mean)
	if err != nil {
		return t, nil, err
	}
	floats.Div(t.Mean, deviations)
	if t.ColumnDivisors != nil {
		floats.Mul(deviations, t.ColumnDivisors)
	}
	t.ColumnDivisors = deviations
	weighted, err = t.weigh(m)
	return t, weighted, err
}

// medianTotal is that of the rows that are not empty, or 1 if all are.
func (m *Matrix) medianTotal() (float64, error) {
	var own []float64
	err := m.EachRow(func(_ int, _ []int32, values []float64) {
		if total := floats.Sum(values); total > 0 {
			own = append(own, total)
		}
	})
	parts, failed := processes.Gather(processes.Of(m), own)
	totals := slices.Sorted(slices.Values(slices.Concat(parts...)))
	if n := len(totals); n > 0 {
		return (totals[(n-1)/2] + totals[n/2]) / 2, cmp.Or(err, failed)
	}
	return 1, cmp.Or(err, failed)
}

func (m *Matrix) columnMeans() ([]float64, error) {
	rows, _, _, err := processes.Shape(m)
	if err != nil {
		return nil, err
	}
	means, err := weigh.ColumnSums(m, nil)
	for j := range means {
		means[j] /= float64(rows)
	}
	return means, err
}

// columnDeviations is 1 for a column that varies by no more than rounding.
func (m *Matrix) columnDeviations(means []float64) ([]float64, error) {
	squares, absent := make([]float64, len(means)), slices.Repeat([]float64{float64(m.block.Rows)}, len(means))
	err := m.EachRow(func(_ int, columns []int32, values []float64) {
		for p, j := range columns {
			squares[j] += (values[p] - means[j]) * (values[p] - means[j])
			absent[j]--
		}
	})
	rows := []float64{float64(m.block.Rows)}
	if err == nil {
		err = processes.Sum(processes.Of(m), squares, absent, rows)
	}
	for j, mean := range means {
		squares[j] = math.Sqrt((squares[j] + absent[j]*mean*mean) / rows[0])
		if squares[j] <= 1e-11*math.Abs(mean) {
			squares[j] = 1
		}
	}
	return squares, err
}

func invertShares(sums []float64, power float64) {
	for j, sum := range sums {
		sums[j] = math.Pow(sum, power)
	}
	total := floats.Sum(sums)
	for j, share := range sums {
		if share > 0 {
			sums[j] = total / share
		}
	}
}
