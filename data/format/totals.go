package format

import (
	"cmp"
	"math"
	"strings"
)

// totals are the sums of a table's known cells so far, to tell a row that only adds them up.
type totals struct {
	sums  []float64
	holes []bool
}

func newTotals(columns int) totals { return totals{make([]float64, columns), make([]bool, columns)} }

func (t totals) add(row []float64) {
	for j, value := range row {
		if math.IsNaN(value) {
			t.holes[j] = true
		} else {
			t.sums[j] += value
		}
	}
}

// match reports whether a row has some of the sums, and nothing against the others. Above a hole, a total may be more.
func (t totals) match(row []float64) (some bool) {
	for j, value := range row {
		switch {
		case math.IsNaN(value):
		case rounds(value, t.sums[j]), t.holes[j] && value > t.sums[j]:
			some = true
		default:
			return false
		}
	}
	return some
}

func rounds(a, b float64) bool { return math.Abs(a-b) <= 1e-4*math.Abs(b)+1e-12 }

// isTotal tells what became of a row or column whose label speaks of a total.
func (p *parser) isTotal(side, label string, addsUp bool) bool {
	switch {
	case p.Strict:
		return false
	case addsUp:
		p.note("the %s %s sums the others and was left out"+unlessStrict, side, quote(label))
	case !strings.EqualFold(label, "all") && label != "sum" && label != "total": // these are also plain words
		p.note("the %s %s is not the sum of the others, so it was kept", side, quote(label))
	}
	return addsUp
}

// lastIsSum reports whether the last of those columns is the total of the others, in the sample.
func (p *parser) lastIsSum(l *layout, places []int) bool {
	l.settleDecimal(places)
	sums, last, coded := newTotals(len(l.body)), make([]float64, len(l.body)), p.missing
	for n, place := range places {
		if n > 0 {
			sums.add(last)
		}
		for i, r := range l.body {
			value, ok := readNumber(r.Cell(place), cmp.Or(l.numbers.mark, '.')) // reading the row reports a bad value
			last[i] = coded.unknown(value)
			if !ok {
				last[i] = math.NaN()
			}
		}
	}
	return sums.match(last)
}
