package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/team"
)

// Weighting names a way to turn counts into the values that are factorised. Zero stays zero.
type Weighting string

// The weightings. Log, TFIDF and PPMI refuse negative entries.
const (
	Raw    Weighting = "raw"    // x
	Binary Weighting = "binary" // 1 where x is not 0
	Log    Weighting = "log"    // ln(1+x)
	TFIDF  Weighting = "tfidf"  // x (1 + ln((1+rows)/(1+rows with the column))), each row then of length 1
	PPMI   Weighting = "ppmi"   // max(0, ln(x / row sum / the column's smoothed share))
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

// Transform is a Preparation fitted to a matrix, so that new rows are treated like the old.
type Transform struct {
	Weighting Weighting
	// ColumnWeights holds TFIDF's inverse document frequencies, or one over PPMI's column shares.
	ColumnWeights []float64
	// Mean holds the means of the weighted columns, or is nil without centring.
	Mean     []float64
	RowPower float64
	// ColumnDivisors holds each column's number of entries to the ColumnPower, times with Scale its
	// standard deviation. It is nil without either.
	ColumnDivisors []float64
}

// Describe names the weighting, and any centring.
func (p Preparation) Describe() string {
	text := string(cmp.Or(p.Weighting, Raw)) + " weighting"
	if p.RowPower != 0 || p.ColumnPower != 0 {
		text += fmt.Sprintf(", powers %g and %g", p.RowPower, p.ColumnPower)
	}
	if p.Center {
		text += ", centred"
	}
	if p.Scale {
		text += " and scaled"
	}
	return text
}

// Validate reports a power or smoothing that is out of range, or that the weighting would ignore.
func (p Preparation) Validate() error {
	if p.Smoothing != 0 && (p.Weighting != PPMI || !(p.Smoothing > 0 && p.Smoothing <= 1)) {
		return fault.Settingf("smoothing is a power from 0 to 1, and applies only to the ppmi weighting")
	}
	if p.Scale && !p.Center {
		return fault.Settingf("columns of unit variance need Preparation.Center too")
	}
	if !(min(p.RowPower, p.ColumnPower) >= -1 && max(p.RowPower, p.ColumnPower) <= 2) {
		return fault.Settingf("the row and column powers must be from -1 to 2")
	}
	return nil
}

// Fit learns the transform from m. It also returns m weighted, as Transform.Weigh would.
func (p Preparation) Fit(m *Matrix) (Transform, *Matrix, error) {
	t := Transform{Weighting: cmp.Or(p.Weighting, Raw), RowPower: p.RowPower}
	rows, _, _, err := team.Shape(m)
	if err = cmp.Or(p.Validate(), err); err != nil {
		return t, nil, err
	}
	switch t.Weighting {
	case TFIDF:
		t.ColumnWeights, err = columnSums(m, present)
		for j, count := range t.ColumnWeights {
			t.ColumnWeights[j] = 1 + math.Log(float64(1+rows)/(1+count))
		}
	case PPMI:
		t.ColumnWeights, err = columnSums(m, math.Abs)
		invertShares(t.ColumnWeights, cmp.Or(p.Smoothing, 0.75))
	}
	if err == nil && p.ColumnPower != 0 {
		t.ColumnDivisors, err = m.ColumnEntries()
		for j, count := range t.ColumnDivisors {
			t.ColumnDivisors[j] = math.Pow(max(count, 1), p.ColumnPower)
		}
	}
	if err != nil {
		return t, nil, err
	}
	weighted, err := t.Weigh(m)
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
	if floats.Div(t.Mean, deviations); t.ColumnDivisors != nil {
		floats.Mul(deviations, t.ColumnDivisors)
	}
	t.ColumnDivisors = deviations
	weighted, err = t.Weigh(m)
	return t, weighted, err
}

func (m *Matrix) columnMeans() ([]float64, error) {
	rows, _, _, err := team.Shape(m)
	if err != nil {
		return nil, err
	}
	means, err := columnSums(m, nil)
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
		err = team.Sum(team.Of(m), squares, absent, rows)
	}
	for j, mean := range means {
		if squares[j] = math.Sqrt((squares[j] + absent[j]*mean*mean) / rows[0]); squares[j] <= 1e-11*math.Abs(mean) {
			squares[j] = 1
		}
	}
	return squares, err
}

// ColumnEntries counts each column's entries that are not zero.
func (m *Matrix) ColumnEntries() ([]float64, error) { return columnSums(m, present) }

func present(x float64) float64 {
	if x == 0 {
		return 0
	}
	return 1
}

// columnSums adds up f of each entry, or the entries themselves if f is nil.
func columnSums(m *Matrix, f func(float64) float64) ([]float64, error) {
	sums := make([]float64, m.block.Columns)
	err := m.EachRow(func(_ int, columns []int32, values []float64) {
		for p, v := range values {
			if f != nil {
				v = f(v)
			}
			sums[columns[p]] += v
		}
	})
	if err != nil {
		return nil, err
	}
	return sums, team.Sum(team.Of(m), sums)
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

// Weigh returns m weighted. It does not subtract Mean, which would fill a sparse matrix:
// products with the result do that implicitly.
func (t Transform) Weigh(m *Matrix) (*Matrix, error) {
	if !slices.Contains([]Weighting{"", Raw, Binary, Log, TFIDF, PPMI}, t.Weighting) {
		return nil, fault.Settingf("unknown weighting %q; use raw, binary, log, tfidf or ppmi", t.Weighting)
	}
	if (t.Weighting == TFIDF || t.Weighting == PPMI) && len(t.ColumnWeights) != m.block.Columns || t.ColumnDivisors != nil && len(t.ColumnDivisors) != m.block.Columns {
		return nil, fault.Errorf(ErrMismatch, "the weighting was fitted to %d columns, and the matrix has %d", max(len(t.ColumnWeights), len(t.ColumnDivisors)), m.block.Columns)
	}
	if cmp.Or(t.Weighting, Raw) == Raw && !t.HasPowers() {
		return m, nil
	}
	if t.Weighting.NeedsCounts() {
		if err := t.refuseNegatives(m); err != nil {
			return nil, err
		}
	}
	return m.Map(func(_ int, columns []int32, values []float64) { t.WeighRow(columns, values) })
}

// NeedsCounts reports whether the weighting refuses negative entries.
func (w Weighting) NeedsCounts() bool { return w == Log || w == TFIDF || w == PPMI }

// HasPowers reports whether entries are divided by their rows' or columns' numbers of entries.
func (t Transform) HasPowers() bool { return t.RowPower != 0 || t.ColumnDivisors != nil }

// RowDivisor is what the row power divides a row by, given its unweighted values.
func (t Transform) RowDivisor(values []float64) float64 {
	if t.RowPower == 0 {
		return 1
	}
	return math.Pow(max(1, float64(floats.Count(func(v float64) bool { return v != 0 }, values))), t.RowPower)
}

// WeighRow weights one row in place, with none of Weigh's checks, and returns its RowDivisor.
func (t Transform) WeighRow(columns []int32, values []float64) float64 {
	divisor := t.RowDivisor(values)
	switch t.Weighting {
	case Binary:
		apply(values, present)
	case Log:
		apply(values, math.Log1p)
	case TFIDF:
		t.tfidf(columns, values)
	case PPMI:
		t.ppmi(columns, values)
	}
	if divisor != 1 {
		floats.Scale(1/divisor, values)
	}
	if t.ColumnDivisors != nil {
		for p, j := range columns {
			values[p] /= t.ColumnDivisors[j]
		}
	}
	return divisor
}

func (t Transform) refuseNegatives(m *Matrix) error {
	return m.EachBlock(func(first int, b Block) error {
		for i := range b.Rows {
			columns, values := b.Row(i)
			for p, v := range values {
				if v < 0 {
					return fault.Errorf(ErrValues, "%s weighting needs counts, but row %d, column %d is %g; use Preparation.Weighting=raw",
						t.Weighting, first+i+1, columns[p]+1, v)
				}
			}
		}
		return nil
	})
}

func apply(values []float64, f func(float64) float64) {
	for p, v := range values {
		values[p] = f(v)
	}
}

func (t Transform) tfidf(columns []int32, values []float64) {
	for p, j := range columns {
		values[p] *= t.ColumnWeights[j]
	}
	if length := floats.Norm(values, 2); length > 0 {
		floats.Scale(1/length, values)
	}
}

func (t Transform) ppmi(columns []int32, values []float64) {
	total := floats.Sum(values)
	for p, j := range columns {
		if ratio := values[p] / total * t.ColumnWeights[j]; ratio > 1 {
			values[p] = math.Log(ratio)
		} else {
			values[p] = 0
		}
	}
}
