package observed

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
)

const (
	// tableShare is the share of known cells above which each column has enough of its own to go by.
	tableShare = 0.2
	// manyCells are enough to trust a column's own range.
	manyCells = 20
)

// standardUnits bring the known values to a mean of 0 and a variance of 1.
type standardUnits struct {
	means, scales, counts []float64
	// pooled marks a sparse matrix whose columns share their units.
	pooled bool
	// low and high bound all cells, and lows and highs, if not nil, each column.
	low, high   float64
	lows, highs []float64
}

// measureColumns gives each column of a table its own units, since one may be in grams and the next in metres, and keeps its
// predictions near its known values. Columns on one scale, such as ratings, lend each other what their few cells cannot show.
func measureColumns(m *data.Matrix) (standardUnits, error) {
	rows, columns := m.Dims()
	u := standardUnits{
		means: make([]float64, columns), scales: make([]float64, columns), counts: make([]float64, columns),
		lows: slices.Repeat([]float64{math.Inf(1)}, columns), highs: slices.Repeat([]float64{math.Inf(-1)}, columns),
	}
	err := eachCell(m, func(j int32, value float64) {
		u.counts[j]++
		u.means[j] += value
		u.lows[j], u.highs[j] = min(u.lows[j], value), max(u.highs[j], value)
	})
	if err != nil {
		return u, err
	}
	known := float64(m.NonZeros())
	sparse := known <= tableShare*float64(rows)*float64(columns)
	shared, err := onOneScale(m, u.counts, sparse)
	if err != nil {
		return u, err
	}
	u.pooled, u.low, u.high = shared && sparse, floats.Min(u.lows), floats.Max(u.highs)
	mean := floats.Sum(u.means) / known
	for j, count := range u.counts {
		u.means[j] /= count
		if u.pooled || count == 0 {
			u.means[j] = mean
		}
	}
	var atLow, atHigh float64
	err = eachCell(m, func(j int32, value float64) {
		u.scales[j] += math.Pow(value-u.means[j], 2)
		if value == u.low {
			atLow++
		}
		if value == u.high {
			atHigh++
		}
	})
	pooled := cmp.Or(math.Sqrt(floats.Sum(u.scales)/known), math.Abs(mean)*1e-9, 1e-9)
	for j, count := range u.counts {
		if u.pooled || count == 0 || shared && count < 5 {
			u.scales[j] = pooled
		} else { // a column of one value stays at it
			u.scales[j] = max(math.Sqrt(u.scales[j]/count), 1e-9*cmp.Or(math.Abs(u.means[j]), pooled))
		}
	}
	// A least or greatest value is a bound of the scale only if many cells have it.
	const boundShare = 0.005
	if atLow < max(3, boundShare*known) {
		u.low = floorFor(u.low)
	}
	if atHigh < max(3, boundShare*known) {
		u.high = math.Inf(1)
	}
	u.widenRanges(shared, pooled)
	return u, err
}

// floorFor is zero for values that are never negative.
func floorFor(least float64) float64 {
	if least >= 0 {
		return 0
	}
	return math.Inf(-1)
}

// widenRanges turns the columns' known ranges into bounds, nearly their own width further out. On a shared
// scale only a column that is clearly narrower than the others has any.
func (u *standardUnits) widenRanges(shared bool, spread float64) {
	const margin = 0.9
	bounded := false
	for j, count := range u.counts {
		low, high, width := u.lows[j], u.highs[j], u.highs[j]-u.lows[j]
		u.lows[j], u.highs[j] = -math.MaxFloat64, math.MaxFloat64
		if count > 0 && !shared || count >= manyCells && width < spread/2 {
			u.lows[j], u.highs[j], bounded = max(low-margin*width, floorFor(low)), high+margin*width, true
		}
	}
	if !bounded {
		u.lows, u.highs = nil, nil
	}
}

func eachCell(m *data.Matrix, visit func(j int32, value float64)) error {
	return m.EachRow(func(_ int, columns []int32, values []float64) {
		for p, j := range columns {
			visit(j, values[p])
		}
	})
}

// onOneScale reports whether the values are a few grades, or else lie in many sparse columns, and a value's column
// says little both about its side of the median and about its distance from there.
func onOneScale(m *data.Matrix, counts []float64, sparse bool) (bool, error) {
	const sampleSize, mostGrades, manyColumns, mostAlike = 10000, 21, 50, 0.5
	var sample []float64
	stride, seen := 1+m.NonZeros()/sampleSize, 0
	err := eachCell(m, func(_ int32, value float64) {
		if seen%stride == 0 {
			sample = append(sample, value)
		}
		seen++
	})
	if err != nil {
		return false, err
	}
	slices.Sort(sample)
	median, size := sample[len(sample)/2], len(sample)
	grades := len(slices.Compact(sample))
	if graded := grades <= min(mostGrades, size/2); !graded && (!sparse || len(counts) < manyColumns) {
		return false, nil
	}
	side, badSide := alikeInColumns(m, counts, func(value float64) float64 { return float64(cmp.Compare(value, median)) })
	distance, badDistance := alikeInColumns(m, counts, func(value float64) float64 { return math.Abs(value - median) })
	return max(side, distance) < mostAlike, cmp.Or(badSide, badDistance)
}

// alikeInColumns is the intraclass correlation of f: how much two cells of one column agree in it.
func alikeInColumns(m *data.Matrix, counts []float64, f func(float64) float64) (float64, error) {
	sums, squares := make([]float64, len(counts)), make([]float64, len(counts))
	err := eachCell(m, func(j int32, value float64) {
		value = f(value)
		sums[j] += value
		squares[j] += value * value
	})
	mean := floats.Sum(sums) / floats.Sum(counts)
	var between, all float64
	for j, n := range counts {
		if n < 2 {
			continue
		}
		sum, own := sums[j]-n*mean, squares[j]-2*mean*sums[j]+n*mean*mean
		between += (sum*sum - own) / (n - 1)
		all += own
	}
	return between / cmp.Or(all, 1), err
}
