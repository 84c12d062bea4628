package report

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
)

// scale gives the axis a range even if it has one point or none: from zero, or in whole decades.
func scale(axis *plot.Axis, logarithmic bool) {
	if axis.Min > axis.Max {
		axis.Min, axis.Max = 0, 0
	}
	if logarithmic {
		axis.Min = math.Floor(axis.Min)
		axis.Max, axis.Tick.Marker = max(axis.Min+1, math.Ceil(axis.Max)), plot.TickerFunc(decadeTicks)
		return
	}
	axis.Min, axis.Max, axis.Tick.Marker = min(axis.Min, 0), 1.03*cmp.Or(axis.Max, 1), plot.TickerFunc(roundTicks)
}

// number writes a value to that many digits, with k, M or G for thousands, and an exponent only where it is extreme.
func number(value float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64) // it was a number
	size := math.Abs(rounded)
	if size != 0 && (size < 1e-3 || size >= 1e12) {
		return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(rounded, 'e', -1, 64))
	}
	for i, suffix := range []string{"G", "M", "k"} {
		if unit := math.Pow10(9 - 3*i); size >= max(unit, 1e4) {
			return strconv.FormatFloat(rounded/unit, 'f', -1, 32) + suffix
		}
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// roundTicks are some multiples of 1, 2 or 5 times a power of ten.
func roundTicks(low, high float64) (ticks []plot.Tick) {
	step := math.Pow10(int(math.Floor(math.Log10((high - low) / 6))))
	for i := 0; (high-low)/step > 7; i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	for n := math.Ceil(low / step); n*step <= high; n++ {
		ticks = append(ticks, plot.Tick{Value: n * step, Label: number(n*step+0, 3)})
	}
	return ticks
}

func decadeTicks(low, high float64) (ticks []plot.Tick) {
	for power := int(low); power <= int(high); power++ {
		tick := plot.Tick{Value: float64(power)}
		switch {
		case power%(1+int(high-low)/8) != 0:
		case power >= -3 && power <= 3:
			tick.Label = strconv.FormatFloat(math.Pow10(power), 'f', -1, 64)
		default:
			tick.Label = "1e" + strconv.Itoa(power)
		}
		ticks = append(ticks, tick)
	}
	return ticks
}

func wholeTicks(_, high float64) (ticks []plot.Tick) {
	step := 1
	for i := 0; high/float64(step) > 8; i++ {
		step = step * []int{4, 5, 4}[i%3] / 2 // 1, 2, 5, 10, ...
	}
	for value := 0; float64(value) <= high; value += step {
		ticks = append(ticks, plot.Tick{Value: float64(value), Label: strconv.Itoa(value)})
	}
	return ticks
}
