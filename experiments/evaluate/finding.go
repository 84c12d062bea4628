package evaluate

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/measure"
)

// finding is how a measure stands to its limit, from best to worst.
type finding int

const (
	within finding = iota
	hidden         // by rounding
	beyond
)

func against(limit, value, bound float64) finding {
	switch {
	case value+bound <= limit:
		return within
	case value-bound > limit:
		return beyond
	}
	return hidden
}

// judgeError returns the excess, or NaN where the optimum is zero or rounding hides the excess.
func (b *Baseline) judgeError(learned, optimum measure.Amount) (float64, finding) {
	if optimum.Value == 0 && optimum.Known() {
		// The network may leave what seven digits of each cell allow, if that is negligible in the lightest too.
		allowed := min(1e-14*b.source.RawNorm, math.Pow(b.source.Grain(), 2))
		return math.NaN(), against(allowed, learned.Value, learned.ErrorBound)
	}
	over, bound := learned.Value-optimum.Value, learned.ErrorBound+optimum.ErrorBound
	f := against(MaxExcess*optimum.Value, over, bound)
	if !optimum.Known() || f == hidden {
		return math.NaN(), max(f, hidden)
	}
	return over / optimum.Value, f
}

// clearlyBelow leaves a wide margin for the SVD's own residuals and for a bound that was too low.
func clearlyBelow(learned, optimum measure.Amount) bool {
	return learned.Value+100*(learned.ErrorBound+optimum.ErrorBound) < optimum.Value*(1-MaxExcess/10)
}
