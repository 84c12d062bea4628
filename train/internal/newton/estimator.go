package newton

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// angleGoal is a squared sine: a fifth of the 0.1 degrees that equivalence allows.
const angleGoal = 1e-7

// estimator tells from the units' energies and steps how far a run is from its goal. It changes nothing.
type estimator struct {
	state
	rank int
	// tolerance is the share of the error that may be left to gain, and watchAngle whether the angle counts too.
	tolerance  float64
	watchAngle bool
	// norm is the matrix's, and noise the gain that a unit may seem to make by the rounding of the products alone.
	norm, noise float64

	single   bool // whether it computes in float32
	spansAll bool // whether there are as many units as the matrix has directions
	warm     bool // whether the units started from a model
	// plain says that no unit is lost in the first one's rounding, and that rounding is well below
	// the tolerance. Only then does newton take its shortcuts.
	plain bool
}

func (n *optimizer[T]) estimator() estimator {
	s := n.run.Source
	e := estimator{
		state: n.state, rank: n.run.Plan.Rank, tolerance: n.run.Plan.Tolerance,
		norm: s.Norm * n.scale * n.scale, noise: math.Pow(30*kernel.Epsilon[T]()*n.scale, 2) * s.Bulk(),
		single: kernel.SizeOf[T]() == 4, spansAll: spansAll(s, len(n.state.Energies)), warm: n.warmStarted(),
	}
	if n.run.WarmingUp() {
		e.tolerance = 1e-6
	}
	e.watchAngle = e.tolerance <= stage.DefaultTolerance
	energies, rounding, remaining := e.Energies, math.Pow(8*kernel.Epsilon[T](), 2), e.remaining()
	noUnitIsLost := energies[len(energies)-1] > 1e-7*energies[0] && !n.delicate()
	roundingIsSmall := rounding*(e.norm-remaining) < 0.3*e.tolerance*remaining
	e.plain = noUnitIsLost && roundingIsSmall && !blind(n.run)
	return e
}

// remaining is the error of the units that are kept.
func (e estimator) remaining() float64 {
	epsilon := kernel.Epsilon[float64]()
	if e.single {
		epsilon = kernel.Epsilon[float32]()
	}
	remaining := floats.Sum(e.Energies[e.rank:])
	if outside := e.norm - floats.Sum(e.Energies); outside > 100*epsilon*e.norm {
		remaining += outside
	}
	return remaining
}

// gap is by how much the weakest unit's energy falls short of that of a unit, as a share of it.
// The weakest stands in for the directions left outside all units, which that unit has to shake off.
func (e estimator) gap(unit int) float64 {
	if e.Energies[unit] == 0 || e.spansAll {
		return 1
	}
	return 1 - e.Energies[len(e.Energies)-1]/e.Energies[unit]
}

// lastGap is by how much the first unit dropped falls short of the last one kept, as a share of it.
func (e estimator) lastGap() float64 {
	if e.rank == len(e.Energies) || e.Energies[e.rank] == 0 {
		return math.Inf(1)
	}
	return max(1e-6, 1-e.Energies[e.rank]/e.Energies[e.rank-1])
}

// weights are the errors that the decoder has for each squared error in a unit's codes. That lies in
// directions outside all units, and reaches the decoder in proportion to their energy, which is
// about the weakest unit's.
func (e estimator) weights() []float64 {
	weights := slices.Clone(e.Energies)
	if most := 1.25 * weights[len(weights)-1]; e.discounts() {
		for i := range weights {
			weights[i] = min(weights[i], most)
		}
	}
	return weights
}

// discounts reports whether the weakest unit is clear enough of those kept to stand for all outside.
func (e estimator) discounts() bool { return e.plain && e.gap(e.rank-1) > 2*crowdedGap }

// lossOfARightAngle is the least that a kept unit loses by turning out of the span of all units.
func (e estimator) lossOfARightAngle() float64 { return e.Energies[e.rank-1] * e.gap(e.rank-1) }

// allowance is the loss that would by itself keep the run from converging.
func (e estimator) allowance() float64 {
	byError := e.tolerance * e.remaining()
	if !e.watchAngle {
		return byError
	}
	return min(byError, e.lossOfARightAngle()*min(angleGoal, e.lastGap()*math.Sqrt(angleGoal)))
}

// frozenExcess is what the frozen units cost. A moving unit that outgrows one of them may have a claim to its place.
func (e estimator) frozenExcess() float64 {
	if e.Frozen == 0 {
		return 0
	}
	total, weakest := e.FrozenLoss, slices.Min(e.Energies[:e.Frozen])
	for _, dropped := range e.Energies[e.rank:] {
		total += max(0, dropped-weakest)
	}
	return total
}
