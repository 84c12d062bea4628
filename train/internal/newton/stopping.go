package newton

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

const (
	slowest   = 0.995 // the most that an epoch's gain is taken to be of the last one's
	stillStep = 1e-26 // the squared step of codes that only float64's rounding moves
)

// judge decides, without the SVD, whether newton is done. epoch counts from the start of the present units.
//
// A unit with energy λ whose codes moved by d has gained about λ d² in this epoch. Gains shrink
// geometrically, so their sum and its ratio to the last epoch's give what is still to gain. Being
// made of small steps, this stays accurate far below the rounding of the error itself.
func (n *optimizer[T]) judge(epoch int) (stage.Status, error) {
	const (
		margin      = 2    // the ratio creeps up as the fast directions die out
		angleGoal   = 1e-7 // a squared sine: a fifth of the 0.1 degrees that equivalence allows
		patience    = 4    // epochs in which steps that may be rounding have to shrink
		singleShare = 1e-4 // the least share of error that float32 resolves
	)
	p, state, epsilon := n.run.Plan, &n.state, kernel.Epsilon[T]()
	if n.run.WarmingUp() {
		p.Tolerance, p.WatchAngle = 1e-6, false
	}
	norm := n.run.Source.Norm * n.scale * n.scale
	remaining := floats.Sum(state.Energies[p.Rank:])
	if rest := norm - floats.Sum(state.Energies); rest > 100*epsilon*norm {
		remaining += rest
	}

	motion := floats.DivTo(make([]float64, p.Rank), state.Motion[:p.Rank], state.Relaxation[:p.Rank])
	for i, squaredStep := range motion {
		if squaredStep < stillStep { // a dominant unit's rounding would drown the steps of the others
			motion[i] = 0
		}
	}
	gain, ratio := floats.Dot(state.Energies[:p.Rank], motion), slowest
	stillToGain := func(ratio float64) float64 { return gain * ratio / (1 - ratio) }
	if epoch > 1 { // the first epoch's steps, from random codes, say nothing of the rate
		ratio = min(slowest, gain/(state.LastGain+math.SmallestNonzeroFloat64))
	}
	excess := margin * stillToGain(ratio)
	ratio = max(ratio, math.Pow(state.Relaxation[p.Rank-1]-1, 2)) // over-relaxation allows no less for long
	overtaking := n.overtaking(epoch)
	excess = max(excess, stillToGain(ratio), n.hiddenGain(motion)) + overtaking
	if state.Idle++; epoch < 2 || gain < 0.9*state.LeastGain {
		state.Idle, state.LeastGain = 0, gain
	}
	state.LastGain = gain

	s := stage.Status{Loss: remaining / (n.scale * n.scale)}
	converged := excess <= p.Tolerance*remaining && (!p.WatchAngle || n.angle(floats.Max(motion), ratio) <= angleGoal)
	// Steps that have stopped shrinking, at the size of rounding, will gain no more.
	stalled := epoch > 1 && overtaking <= p.Tolerance*remaining && (gain == 0 || state.Idle >= patience && n.atRounding(motion))
	switch {
	case kernel.SizeOf[T]() == 4 && (stalled && !converged || epoch > 0 && remaining < singleShare*norm):
		return s, stage.ErrNeedsDouble
	case converged, stalled && gain <= p.Tolerance*remaining:
		s.Stop = model.Converged
	case stalled:
		s.Stop = model.Stalled
	default:
		s.EpochsLeft = 15
		if left := math.Log(p.Tolerance*remaining/excess) / math.Log(min(ratio, 0.9)); epoch > 1 && left < stage.NewtonEpochs {
			s.EpochsLeft = max(1, int(math.Ceil(left)))
		}
	}
	return s, nil
}

// hiddenGain is what units may still gain in directions so slow that the last epochs' ratio does
// not show them yet. A unit sheds a direction at a rate that follows their gap, and moves by no more than that gap.
func (n *optimizer[T]) hiddenGain(motion []float64) (total float64) {
	for i, squaredStep := range motion {
		relaxation := n.state.Relaxation[i]
		rate := 2 * max(n.gap(i)*min(4, relaxation/(2-relaxation)), math.Sqrt(squaredStep))
		if rate > 0 && rate < 1 {
			total += n.state.Energies[i] * squaredStep * (1/rate - 1)
		}
	}
	return total
}

// atRounding reports whether every unit's step may be no more than the rounding of the products.
func (n *optimizer[T]) atRounding(motion []float64) bool {
	noise := math.Pow(30*kernel.Epsilon[T]()*n.scale, 2) * n.run.Source.Bulk()
	for i, squaredStep := range motion {
		if n.state.Energies[i]*squaredStep > noise {
			return false
		}
	}
	return true
}

// angle estimates the squared sine of the largest angle to the final subspace, from the largest
// squared step. Where the last unit kept and the first dropped are close, their errors also mix them.
func (n *optimizer[T]) angle(step, ratio float64) float64 {
	outward := step * ratio / math.Pow(1-math.Sqrt(ratio), 2)
	energies, rank := n.state.Energies, n.run.Plan.Rank
	if rank == len(energies) || energies[rank] == 0 {
		return outward
	}
	gap := max(1e-6, 1-energies[rank]/energies[rank-1])
	return outward + math.Pow(outward/gap, 2)
}

// relax sets how far each unit overshoots in the next epoch. A unit converges slowly, and gains
// from overshooting, as far as its energy is near that of the directions left outside all units.
// The weakest unit stands in for those.
func (n *optimizer[T]) relax() {
	energies := n.state.Energies
	for i := range energies {
		n.state.Relaxation[i] = 1
		if own := energies[min(i, n.run.Plan.Rank-1)]; own > 0 {
			n.state.Relaxation[i] += 0.85 * math.Pow(energies[len(energies)-1]/own, 1.25)
		}
	}
}
