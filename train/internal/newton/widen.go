package newton

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// crowdedGap is the gap under which newton needs some fifty epochs, and a try at twice the units is worth its cost.
const crowdedGap = 0.05

// tinyGap is that under which it may need more than its limit, so that any units help.
const tinyGap = 0.005

// inNoise reports whether the directions outside the units are so many, and so nearly as strong, that no widening
// would get past them. Even if all were alike, their squared energies would add up to those of many times the units.
func (n *optimizer[T]) inNoise() bool {
	const times = 16
	s, energies := n.run.Source, n.state.Energies
	outside := (s.Norm*n.scale*n.scale - floats.Sum(energies)) / energies[len(energies)-1]
	return outside*outside/float64(min(s.Rows, s.Cols)) > times*float64(len(energies))
}

// widen doubles the units before that epoch if they all lie among nearly equal singular values,
// as far as the plan and the memory allow.
func (n *optimizer[T]) widen(ctx context.Context, epoch int, s stage.Status) error {
	const mostUnits, worthwhileEpochs = 512, 4
	r, width := n.run, n.sums.Cols
	gap := n.estimator().gap(r.Plan.Rank - 1)
	r.Crowded = gap < crowdedGap
	// Each try that finds no end to the crowd makes it likelier that the spectrum is flat, where units gain little.
	worthATry := gap < crowdedGap*max(0.25, float64(r.Plan.Width())/float64(width))
	worthATry = worthATry && (gap < tinyGap || !n.inNoise())
	wider := min(2*width, max(mostUnits, 2*r.Plan.Width()), r.Source.Rows, r.Source.Cols)
	if !worthATry || !r.Plan.Widen || wider <= width || epoch-n.state.Started < 2 ||
		min(s.EpochsLeft, r.Plan.Epochs-epoch) < worthwhileEpochs {
		return nil
	}
	if r.Source.CheckBatch(need[T](r, wider+width), r.At.BatchSize) != nil { // the old codes are copied
		return nil //nolint:nilerr // the run goes on with the units that it has
	}
	r.At.AddedUnits = wider - r.Plan.Width()
	n.build(wider)
	return n.start(ctx, r.OwnRandom(stage.WideningStream+wider), epoch)
}
