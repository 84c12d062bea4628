package report

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
)

// scale fits the axis to its points, even to one or none. It starts at zero only if they come near that.
func scale(axis *plot.Axis, logarithmic bool) {
	const margin = 0.03
	if axis.Min > axis.Max {
		axis.Min, axis.Max = 0, 0
	}
	span := axis.Max - axis.Min
	axis.Tick.Marker = plot.TickerFunc(roundTicks)
	switch {
	case logarithmic:
		axis.Tick.Marker, span = plot.TickerFunc(logTicks), max(span, 1)
		axis.Max = max(axis.Max, axis.Min+0.5)
	case span <= 1e-6*math.Abs(axis.Max):
		span = cmp.Or(math.Abs(axis.Max), 1)
	}
	if !logarithmic && axis.Min >= 0 && axis.Min < axis.Max/4 {
		axis.Min = 0
	} else {
		axis.Min -= margin * span
	}
	axis.Max += margin * span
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
		ticks = append(ticks, plot.Tick{Value: n * step, Label: number(n*step+0, 7)})
	}
	return ticks
}

// logTicks mark the decades and, over less than two of those, also 2 and 5 times them.
func logTicks(low, high float64) (ticks []plot.Tick) {
	factors := []float64{1}
	if high-low < 2 {
		factors = []float64{1, 2, 5}
	}
	for power := int(math.Floor(low)); float64(power) <= high; power++ {
		for _, factor := range factors {
			tick := plot.Tick{Value: float64(power) + math.Log10(factor)}
			if power%(1+int(high-low)/8) == 0 {
				tick.Label = number(factor*math.Pow10(power), 1)
			}
			if tick.Value >= low && tick.Value <= high {
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}
func wholeTicks(low, high float64) (ticks []plot.Tick) {
	step := 1
	for i := 0; (high-low)/float64(step) > 8; i++ {
		step = step * []int{4, 5, 4}[i%3] / 2 // 1, 2, 5, 10, ...
	}
	for value := int(math.Ceil(low/float64(step))) * step; float64(value) <= high; value += step {
		ticks = append(ticks, plot.Tick{Value: float64(value), Label: strconv.Itoa(value)})
	}
	return ticks
}
