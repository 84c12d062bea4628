package train

import (
	"cmp"
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/network/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// review looks at the end of gradient descent on the squared error, which cannot tell how far it has come.
func (r *run) review(ctx context.Context, f stage.Fitted) {
	if !r.Plan.Method.Takes.Gradients || !r.Plan.Loss.Quadratic {
		return
	}
	r.Plan.Obstacle = r.obstacle()
	switch linear := r.Plan.Network.Linear(); {
	case linear && r.fitsExactly(ctx, f.Factors):
		r.Stop, r.Plan.Obstacle = model.Converged, model.Rounding
	case linear && r.withinTolerance(ctx, f.Factors):
		r.Stop = model.Converged
	}
	if r.Plan.L2 == 0 && f.Error.Value > 0.999*r.judged.Norm {
		r.notice(wording.Sprintf("the network has learned next to nothing; try a lower Settings.LearningRate, or more Settings.Epochs"))
	}
}

// obstacle reads from the history what held a run back. An error that often rose was shaken: by the
// batches, unless their noise cancels or the jumps are too large for that, and otherwise by the rate.
// A rate far from the default is to blame too.
func (r *run) obstacle() model.Obstacle {
	const often, largeJump, farOff, rounding = 0.15, 1.1, 10, 1e-9
	history := r.At.History
	rises, jump := 0.0, 0.0
	for i := 1; i < len(history); i++ {
		jump = max(jump, history[i]/history[i-1])
		if history[i] > history[i-1]*(1+rounding) && i > len(history)/4 && i < len(history)-1 {
			rises++
		}
	}
	noisy := r.Plan.BatchSize < r.Source.Rows && !*cmp.Or(r.Plan.VarianceReduction, new(false))
	shaken := rises > often*float64(len(history))
	usual := 0.0
	if r.Plan.Method.Rate != nil {
		usual = usualRate(r.Plan, r.Source.Cols)
	}
	switch asked := r.Plan.Asked.Rate; {
	case asked > 0 && asked < usual/farOff:
		return model.RateTooLow
	case asked > usual*farOff, asked > usual && jump > largeJump, shaken && !noisy:
		return model.RateTooHigh
	case shaken:
		return model.BatchNoise
	}
	return model.TooFewEpochs
}

// fitsExactly reports whether the optimum leaves no error, and the network only the rounding of float32.
// No share of that optimum is then a goal.
func (r *run) fitsExactly(ctx context.Context, f measure.Factors) bool {
	const singleRounding = 1e-12 // of a sum of squares
	negligible := min(singleRounding*r.judged.RawNorm, math.Pow(r.judged.Grain(), 2))
	if r.Plan.L2 > 0 || f.Error.Value > negligible {
		return false
	}
	defer r.pause()()
	best, converged := r.byNewton(context.WithoutCancel(ctx))
	return converged && best.Error.Reported() == 0
}

// byNewton fits the linear network once more, to a tenth of the run's tolerance.
func (r *run) byNewton(ctx context.Context) (best measure.Factors, converged bool) {
	settings := Settings{Tolerance: r.Plan.Tolerance / 10, L2: r.Plan.L2, Seed: r.Plan.Seed}
	audit := &job{source: r.judged, judged: r.judged, settings: settings}
	reached, p, err := audit.fit(ctx, r.Plan.Rank)
	return reached.Factors, err == nil && p.Stop == model.Converged
}

// withinTolerance estimates whether a linear network that gradient descent has finished is within the
// tolerance. Their own progress cannot tell: they slow down long before the optimum. So the network
// is held against the best one on its own axes, and then against what newton reaches. This changes
// no weight, and does not count as training time.
func (r *run) withinTolerance(ctx context.Context, f measure.Factors) bool {
	defer r.pause()()
	ctx = context.WithoutCancel(ctx) // the run is finished, and must not be lost
	l2, tolerance := r.Plan.L2, r.Plan.Tolerance
	own := f.Error.Plus(f.Penalty(l2))
	near := func(rival measure.Factors, share float64) bool {
		best := rival.Error.Plus(rival.Penalty(l2))
		return own.Value+own.ErrorBound <= (best.Value-best.ErrorBound)*(1+share*tolerance)
	}
	projection, err := measure.Project(ctx, r.judged, f.Basis.Clone())
	if err != nil || !near(projection.Shrink(l2), 1) {
		return false
	}
	best, converged := r.byNewton(ctx)
	return converged && near(best, 0.9)
}
