package newton

import (
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/model"
)

// settled has three units to keep and two extra ones. Its steps are tiny, and a hundredth of the last epoch's.
func settled() estimator {
	e := estimator{rank: 3, tolerance: 1e-10, norm: 30, noise: 1e-26}
	e.Energies, e.Relaxation = []float64{9, 8, 7, 2, 1}, slices.Repeat([]float64{1}, 5)
	e.Motion = []float64{1e-14, 1e-14, 1e-14, 0, 0}
	e.LastGain, e.LeastGain = 2.4e-11, 2.4e-11
	return e
}

func TestTheVerdictOfAnEpoch(t *testing.T) {
	steps := func(e *estimator, step, lastGain float64) {
		e.Motion, e.LastGain, e.LeastGain = []float64{step, step, step, 0, 0}, lastGain, lastGain
	}
	loose := func(e *estimator) { steps(e, 2e-8, 4.8e-5); e.tolerance = 1e-6 }
	for name, c := range map[string]struct {
		change      func(*estimator)
		stop        model.Stop
		needsDouble bool
	}{
		"small gains that fall fast":   {change: func(*estimator) {}, stop: model.Converged},
		"large gains that fall fast":   {change: func(e *estimator) { steps(e, 1e-6, 2.4e-3) }},
		"small gains that hardly fall": {change: func(e *estimator) { steps(e, 1e-12, 2.42e-11) }},
		"the same, at a loose tolerance": {
			change: func(e *estimator) { steps(e, 1e-12, 2.42e-11); e.tolerance = 1e-6 }, stop: model.Converged,
		},
		"units that were frozen with little to gain": {
			change: func(e *estimator) { e.Frozen, e.FrozenLoss = 2, 1e-12 }, stop: model.Converged,
		},
		"units that were frozen with much to gain": {change: func(e *estimator) { e.Frozen, e.FrozenLoss = 2, 1e-6 }},
		"an extra unit that outgrew a frozen one":  {change: func(e *estimator) { e.Frozen, e.Energies[1] = 2, 1.5 }},
		"an extra unit that is about to overtake":  {change: func(e *estimator) { e.Energies[3], e.Motion[3] = 6.99, 0.5 }},
		"a small error at a small angle":           {change: func(e *estimator) { loose(e); e.watchAngle = true }, stop: model.Converged},
		"the same beside a near tie":               {change: func(e *estimator) { loose(e); e.watchAngle, e.Energies[3] = true, 7-1e-9 }},
		"an error that float32 cannot resolve": {
			change: func(e *estimator) { e.single, e.Energies[0], e.norm = true, 1e6, 1e6+18 }, needsDouble: true,
		},
	} {
		e := settled()
		c.change(&e)
		v := e.judge(5)
		goesOn := v.stop == "" && !v.needsDouble
		if v.stop != c.stop || v.needsDouble != c.needsDouble || goesOn != (v.epochsLeft > 0) {
			t.Errorf("%s: %+v", name, v)
		}
	}
}
