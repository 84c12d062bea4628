package data

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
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
}

// Transform is a Preparation fitted to a matrix, so that new rows are treated like the old.
type Transform struct {
	Weighting Weighting
	// ColumnWeights holds TFIDF's inverse document frequencies, or one over PPMI's column shares.
	ColumnWeights []float64
	// Mean holds the means of the weighted columns, or is nil without centring.
	Mean []float64
}

// Describe names the weighting, and any centring.
func (p Preparation) Describe() string {
	text := string(cmp.Or(p.Weighting, Raw)) + " weighting"
	if p.Center {
		text += ", centred"
	}
	return text
}

// Validate reports a smoothing that is out of range, or that the weighting would ignore.
func (p Preparation) Validate() error {
	if p.Smoothing != 0 && (p.Weighting != PPMI || !(p.Smoothing > 0 && p.Smoothing <= 1)) {
		return fault.Settingf("smoothing is a power from 0 to 1, and applies only to the ppmi weighting")
	}
	return nil
}

// Fit learns the transform from m. It also returns m weighted, as Transform.Weigh would.
func (p Preparation) Fit(m *Matrix) (Transform, *Matrix, error) {
	t := Transform{Weighting: cmp.Or(p.Weighting, Raw)}
	rows, _ := m.Dims()
	err := p.Validate()
	if err != nil {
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
	if err != nil {
		return t, nil, err
	}
	weighted, err := t.Weigh(m)
	if err != nil || !p.Center {
		return t, weighted, err
	}
	t.Mean, err = columnSums(weighted, nil)
	for j := range t.Mean {
		t.Mean[j] /= float64(rows)
	}
	return t, weighted, err
}

func present(x float64) float64 {
	if x == 0 {
		return 0
	}
	return 1
}

// columnSums adds up f of each entry, or the entries themselves if f is nil.
func columnSums(m *Matrix, f func(float64) float64) ([]float64, error) {
	sums := make([]float64, m.block.Columns)
	return sums, m.EachRow(func(_ int, columns []int32, values []float64) {
		for p, v := range values {
			if f != nil {
				v = f(v)
			}
			sums[columns[p]] += v
		}
	})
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
	var weigh func(i int, columns []int32, values []float64)
	switch t.Weighting {
	case Raw, "":
		return m, nil
	case Binary:
		return m.Map(eachValue(present))
	case Log:
		weigh = eachValue(math.Log1p)
	case TFIDF:
		weigh = t.tfidf
	case PPMI:
		weigh = t.ppmi
	default:
		return nil, fault.Settingf("unknown weighting %q; use raw, binary, log, tfidf or ppmi", t.Weighting)
	}
	if t.Weighting != Log && len(t.ColumnWeights) != m.block.Columns {
		return nil, fault.Errorf(ErrMismatch, "the weighting was fitted to %d columns, and the matrix has %d", len(t.ColumnWeights), m.block.Columns)
	}
	if err := t.refuseNegatives(m); err != nil {
		return nil, err
	}
	return m.Map(weigh)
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

func eachValue(f func(float64) float64) func(int, []int32, []float64) {
	return func(_ int, _ []int32, values []float64) {
		for p, v := range values {
			values[p] = f(v)
		}
	}
}

func (t Transform) tfidf(_ int, columns []int32, values []float64) {
	for p, j := range columns {
		values[p] *= t.ColumnWeights[j]
	}
	if length := floats.Norm(values, 2); length > 0 {
		floats.Scale(1/length, values)
	}
}

func (t Transform) ppmi(_ int, columns []int32, values []float64) {
	total := floats.Sum(values)
	for p, j := range columns {
		if ratio := values[p] / total * t.ColumnWeights[j]; ratio > 1 {
			values[p] = math.Log(ratio)
		} else {
			values[p] = 0
		}
	}
}
