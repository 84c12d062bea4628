package newton

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

const (
	slowest   = 0.995 // the most that an epoch's gain is taken to be of the last one's,
	fastest   = 0.02  // and the least
	stillStep = 1e-26 // the squared step of codes that only float64's rounding moves
	angleGoal = 1e-7  // a squared sine: a fifth of the 0.1 degrees that equivalence allows

	usualEpochs = 15 // from a random start
)

// goal returns the share of the error that may be left to gain, and whether the angle counts too.
func (n *optimizer[T]) goal() (tolerance float64, watchAngle bool) {
	if n.run.WarmingUp() {
		return 1e-6, false
	}
	return n.run.Plan.Tolerance, n.run.Plan.WatchAngle
}

// remaining returns the error of the units that are kept, and the matrix's norm.
func (n *optimizer[T]) remaining() (remaining, norm float64) {
	norm = n.run.Source.Norm * n.scale * n.scale
	remaining = floats.Sum(n.state.Energies[n.run.Plan.Rank:])
	if rest := norm - floats.Sum(n.state.Energies); rest > 100*kernel.Epsilon[T]()*norm {
		remaining += rest
	}
	return remaining, norm
}

// stakes are the errors that the decoder has for each squared error in a unit's codes. That lies in
// directions outside all units, and reaches the decoder in proportion to their energy, which is
// about the weakest unit's.
func (n *optimizer[T]) stakes() []float64 {
	stakes := slices.Clone(n.state.Energies)
	if most := 1.25 * stakes[len(stakes)-1]; n.discounts() {
		for i := range stakes {
			stakes[i] = min(stakes[i], most)
		}
	}
	return stakes
}

// discounts reports whether the weakest unit is clear enough of those kept to stand for all outside.
func (n *optimizer[T]) discounts() bool { return n.plain() && n.gap(n.run.Plan.Rank-1) > 2*crowdedGap }

// judge decides, without the SVD, whether newton is done. epoch counts from the start of the present units.
//
// A unit with stake λ whose codes moved by d has gained about λ d² in this epoch. Gains shrink
// geometrically, so their sum and its ratio to the last epoch's give what is still to gain. Being
// made of small steps, this stays accurate far below the rounding of the error itself.
func (n *optimizer[T]) judge(epoch int) (stage.Status, error) {
	const (
		margin      = 2    // the ratio creeps up as the fast directions die out
		patience    = 4    // epochs in which steps that may be rounding have to shrink
		singleShare = 1e-4 // the least share of error that float32 resolves
	)
	p, state := n.run.Plan, &n.state
	p.Tolerance, p.WatchAngle = n.goal()
	remaining, norm := n.remaining()

	motion := floats.DivTo(make([]float64, p.Rank), state.Motion[:p.Rank], state.Relaxation[:p.Rank])
	stakes, gain, overshoot, ratio := n.stakes(), 0.0, 0.0, slowest
	for i, squaredStep := range motion {
		if squaredStep < stillStep { // a dominant unit's rounding would drown the steps of the others
			motion[i] = 0
		}
		own, least := stakes[i]*motion[i], math.Pow(state.Relaxation[i]-1, 2) // over-relaxation allows no lower ratio for long
		gain, overshoot = gain+own, overshoot+own*least/(1-least)
	}
	// The first epoch's steps, from random codes, say nothing of the rate, and nor do gains at other stakes.
	if epoch > 1 && state.Discounted == n.discounts() {
		ratio = max(fastest, min(slowest, gain/(state.LastGain+math.SmallestNonzeroFloat64)))
	}
	unseen := max(n.rivalry(ratio), n.overtaking(epoch)) + n.frozenExcess() // in the kept units' steps
	excess := max(margin*gain*ratio/(1-ratio), overshoot, n.hiddenGain(stakes, motion)) + unseen
	ratio = max(ratio, math.Pow(state.Relaxation[p.Rank-1]-1, 2))
	state.Idle++
	if epoch < 2 || gain < 0.9*state.LeastGain {
		state.Idle, state.LeastGain = 0, gain
	}
	state.LastGain, state.Discounted = gain, n.discounts()

	s := stage.Status{Loss: remaining / (n.scale * n.scale)}
	converged := excess <= p.Tolerance*remaining && (!p.WatchAngle || n.angle(floats.Max(motion), ratio) <= angleGoal)
	// Steps that have stopped shrinking, at the size of rounding, will gain no more.
	stalled := epoch > 1 && unseen <= p.Tolerance*remaining && (gain == 0 || state.Idle >= patience && n.atRounding(motion))
	// Nor will any, once the error itself is no more than rounding.
	lost := state.Idle >= 3*patience && remaining <= n.noise() && kernel.SizeOf[T]() == 8
	switch {
	case kernel.SizeOf[T]() == 4 && (stalled && !converged || epoch > 0 && remaining < singleShare*norm):
		return s, stage.ErrNeedsDouble
	case converged, stalled && gain <= p.Tolerance*remaining:
		s.Stop = model.Converged
	case stalled, lost:
		s.Stop = model.Stalled
	default:
		s.EpochsLeft = usualEpochs
		if left := math.Log(p.Tolerance*remaining/excess) / math.Log(min(ratio, 0.9)); epoch > 1 && left < Epochs {
			s.EpochsLeft = max(1, int(math.Ceil(left)))
		}
	}
	return s, nil
}

// hiddenGain is what units may still gain in directions so slow that the last epochs' ratio does
// not show them yet. A unit sheds a direction at a rate that follows their gap, and moves by no more than that gap.
func (n *optimizer[T]) hiddenGain(stakes, motion []float64) (total float64) {
	for i, squaredStep := range motion {
		relaxation := n.state.Relaxation[i]
		rate := 2 * max(n.gap(i)*min(4, relaxation/(2-relaxation)), math.Sqrt(squaredStep))
		if rate > 0 && rate < 1 {
			total += stakes[i] * squaredStep * (1/rate - 1)
		}
	}
	return total
}

// rivalry is by how much the extra units may yet pass the last one kept, if their gains fall by that ratio.
func (n *optimizer[T]) rivalry(ratio float64) (total float64) {
	const margin = 3
	state, rank := &n.state, n.run.Plan.Rank
	ratio = min(slowest, max(ratio, math.Pow(1-n.gap(rank-1), 3))) // a true rival has the last unit's gap
	for i := rank; i < len(state.Energies); i++ {
		if gain := state.Energies[i] * state.Motion[i] / state.Relaxation[i]; gain > n.noise() {
			total += max(0, state.Energies[i]+margin*gain*ratio/(1-ratio)-state.Energies[rank-1])
		}
	}
	return total
}

// noise is the gain that a unit may seem to make by the rounding of the products alone.
func (n *optimizer[T]) noise() float64 {
	return math.Pow(30*kernel.Epsilon[T]()*n.scale, 2) * n.run.Source.Bulk()
}

// atRounding reports whether every unit's step may be no more than the rounding of the products.
func (n *optimizer[T]) atRounding(motion []float64) bool {
	for i, squaredStep := range motion {
		if n.state.Energies[i]*squaredStep > n.noise() {
			return false
		}
	}
	return true
}

// angle estimates the squared sine of the largest angle to the final subspace, from the largest
// squared step. Where the last unit kept and the first dropped are close, their errors also mix them.
func (n *optimizer[T]) angle(step, ratio float64) float64 {
	outward := step * ratio / math.Pow(1-math.Sqrt(ratio), 2)
	if n.state.Frozen > 0 {
		outward += n.state.FrozenLoss / n.lossOfARightAngle()
	}
	return outward + math.Pow(outward/n.lastGap(), 2)
}

// lastGap is by how much the first unit dropped falls short of the last one kept, as a share of it.
func (n *optimizer[T]) lastGap() float64 {
	energies, rank := n.state.Energies, n.run.Plan.Rank
	if rank == len(energies) || energies[rank] == 0 {
		return math.Inf(1)
	}
	return max(1e-6, 1-energies[rank]/energies[rank-1])
}

// relax sets how far each unit overshoots in the next epoch. A unit converges slowly, and gains
// from overshooting, as far as its energy is near that of the directions left outside all units.
// The weakest unit stands in for those.
func (n *optimizer[T]) relax() {
	energies := n.state.Energies
	for i := range energies {
		n.state.Relaxation[i] = 1
		if own := energies[min(i, n.run.Plan.Rank-1)]; own > 0 {
			n.state.Relaxation[i] += 0.9 * math.Pow(energies[len(energies)-1]/own, 1.5)
		}
	}
}
