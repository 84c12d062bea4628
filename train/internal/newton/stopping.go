package newton

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/model"
)

const (
	slowest   = 0.995 // the most that an epoch's gain is taken to be of the last one's,
	fastest   = 0.02  // and the least
	stillStep = 1e-26 // the squared step of codes that only float64's rounding moves
	patience  = 4     // epochs in which steps that may be rounding have to shrink

	usualEpochs = 15 // from a random start
)

// verdict is what an epoch shows.
type verdict struct {
	stop        model.Stop // empty to go on
	needsDouble bool
	epochsLeft  int
	trend       trend // for the next epoch's verdict
}

// trend is how the gains have gone.
type trend struct {
	// LastGain is by how much the error fell in the last epoch, as judge estimates it.
	LastGain float64
	// Discounted is whether that was at weights below the energies.
	Discounted bool `json:",omitzero"`
	// LeastGain is the gain at which it last fell clearly, Idle epochs ago.
	LeastGain float64
	Idle      int
	// RivalGain is LastGain for the first extra unit of a warm start.
	RivalGain float64
}

// judge decides, without the SVD, whether newton is done. epoch counts from the start of the present units.
//
// A unit with weight λ whose codes moved by d has gained about λ d² in this epoch. Gains shrink
// geometrically, so their sum and its ratio to the last epoch's give what is still to gain. Being
// made of small steps, this stays accurate far below the rounding of the error itself.
func (e estimator) judge(epoch int) verdict {
	const (
		margin      = 2    // the ratio creeps up as the fast directions die out
		singleShare = 1e-4 // the least share of error that float32 resolves
	)
	steps := e.squaredSteps()
	gain, overshoot := e.gain(steps)
	v := verdict{trend: e.trendAfter(epoch, gain)}

	// The first epoch's steps, from random codes, say nothing of the rate, and nor do gains at other weights.
	settled := epoch > 1
	ratio := slowest
	if settled && e.Discounted == e.discounts() {
		ratio = max(fastest, min(slowest, gain/(e.LastGain+math.SmallestNonzeroFloat64)))
	}
	if e.hasRival() { // new directions arrive one by one, so the last epoch's gain may have been another unit's
		ratio = max(ratio, min(slowest, math.Pow(1-e.gap(e.rank-1), 3)))
	}
	unseen := max(e.rivalry(ratio), e.overtaking(epoch)) + e.frozenExcess() // in the kept units' steps
	excess := max(margin*gain*ratio/(1-ratio), overshoot, e.hiddenGain(steps)) + unseen
	ratio = max(ratio, e.leastRatio(e.rank-1))

	remaining := e.remaining()
	allowed := e.tolerance * remaining
	angleIsSmall := !e.watchAngle || e.angle(floats.Max(steps), ratio) <= angleGoal
	converged := excess <= allowed && angleIsSmall
	stepsAreRounding := v.trend.Idle >= patience && e.atRounding(steps)
	stalled := settled && unseen <= allowed && (gain == 0 || stepsAreRounding)
	errorIsRounding := v.trend.Idle >= 3*patience && remaining <= e.noise
	errorIsUnresolved := epoch > 0 && remaining < singleShare*e.norm
	switch {
	case e.single && (stalled && !converged || errorIsUnresolved):
		v.needsDouble = true
	case converged, stalled && gain <= allowed:
		v.stop = model.Converged
	case stalled, errorIsRounding && !e.single:
		v.stop = model.Stalled
	default:
		v.epochsLeft = usualEpochs
		if left := math.Log(allowed/excess) / math.Log(min(ratio, 0.9)); settled && left < Epochs {
			v.epochsLeft = max(1, int(math.Ceil(left)))
		}
	}
	return v
}

// squaredSteps are those of the kept units in this epoch, without their over-relaxation.
func (e estimator) squaredSteps() []float64 {
	steps := floats.DivTo(make([]float64, e.rank), e.Motion[:e.rank], e.Relaxation[:e.rank])
	for i, step := range steps {
		if step < stillStep { // a dominant unit's rounding would drown the steps of the others
			steps[i] = 0
		}
	}
	return steps
}

// leastRatio is the least that over-relaxation lets a unit's gain be of its last one for long.
func (e estimator) leastRatio(unit int) float64 { return math.Pow(e.Relaxation[unit]-1, 2) }

// gain returns that of this epoch, and what would remain if it fell at the least ratios.
func (e estimator) gain(steps []float64) (gain, overshoot float64) {
	weights := e.weights()
	for i, step := range steps {
		own, least := weights[i]*step, e.leastRatio(i)
		gain += own
		overshoot += own * least / (1 - least)
	}
	return gain, overshoot
}

func (e estimator) trendAfter(epoch int, gain float64) trend {
	t := e.trend
	t.Idle++
	if fellClearly := gain < 0.9*t.LeastGain; fellClearly || epoch < 2 {
		t.Idle, t.LeastGain = 0, gain
	}
	t.LastGain, t.Discounted = gain, e.discounts()
	if e.hasRival() {
		t.RivalGain = e.rivalGain()
	}
	return t
}

// hiddenGain is what units may still gain in directions so slow that the last epochs' ratio does
// not show them yet. A unit sheds a direction at a rate that follows their gap, and moves by no more than that gap.
func (e estimator) hiddenGain(steps []float64) (total float64) {
	weights := e.weights()
	for i, step := range steps {
		speedUp := min(4, e.Relaxation[i]/(2-e.Relaxation[i]))
		rate := 2 * max(e.gap(i)*speedUp, math.Sqrt(step))
		if rate > 0 && rate < 1 {
			total += weights[i] * step * (1/rate - 1)
		}
	}
	return total
}

// lead is by how much a unit may yet pass the last one kept, if its gains fall by that ratio.
func (e estimator) lead(unit int, gain, ratio float64) float64 {
	const margin = 3
	return max(0, e.Energies[unit]+margin*gain*ratio/(1-ratio)-e.Energies[e.rank-1])
}

func (e estimator) ownGain(unit int) float64 {
	return e.Energies[unit] * e.Motion[unit] / e.Relaxation[unit]
}

// rivalry is the lead of all extra units.
func (e estimator) rivalry(ratio float64) (total float64) {
	ratio = min(slowest, max(ratio, math.Pow(1-e.gap(e.rank-1), 3))) // a true rival has the last unit's gap
	for unit := e.rank; unit < len(e.Energies); unit++ {
		if gain := e.ownGain(unit); gain > e.noise {
			total += e.lead(unit, gain, ratio)
		}
	}
	return total
}

// hasRival reports whether the first extra unit needs watching. After a random start all units settle together, but
// after a warm one the kept ones may be still from the outset, while the extra ones are on their way to a direction that new rows have brought.
func (e estimator) hasRival() bool { return e.warm && e.rank < len(e.Energies) }

func (e estimator) rivalGain() float64 {
	if e.Motion[e.rank] < stillStep {
		return 0
	}
	return e.ownGain(e.rank)
}

// overtaking is the lead of that unit, at its own ratio.
func (e estimator) overtaking(epoch int) float64 {
	if !e.hasRival() {
		return 0
	}
	ratio := slowest
	if epoch > 1 {
		ratio = min(slowest, e.ownGain(e.rank)/(e.RivalGain+math.SmallestNonzeroFloat64))
	}
	return e.lead(e.rank, e.rivalGain(), ratio)
}

// atRounding reports whether every unit's step may be no more than the rounding of the products.
func (e estimator) atRounding(steps []float64) bool {
	for i, step := range steps {
		if e.Energies[i]*step > e.noise {
			return false
		}
	}
	return true
}

// angle estimates the squared sine of the largest angle to the final subspace, from the largest
// squared step. Where the last unit kept and the first dropped are close, their errors also mix them.
func (e estimator) angle(step, ratio float64) float64 {
	outward := step * ratio / math.Pow(1-math.Sqrt(ratio), 2)
	if e.Frozen > 0 {
		outward += e.FrozenLoss / e.lossOfARightAngle()
	}
	return outward + math.Pow(outward/e.lastGap(), 2)
}
