package train

import (
	"cmp"
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/seeds"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/model"
)

// review looks at the end of gradient descent on the squared error, which cannot tell how far it has come.
// It changes no weight, and does not count as training time.
func (r *run) review(ctx context.Context, fitted *model.Autoencoder) {
	if !r.Plan.Trainer.Takes.Gradients || !r.Plan.Form.Quadratic {
		return
	}
	defer r.pause()()
	ctx = context.WithoutCancel(ctx) // the run is finished, and must not be lost
	if r.Plan.Form.Plain {
		r.exactFit = r.fitsExactly(ctx, fitted)
		if r.exactFit || r.withinTolerance(ctx, fitted) {
			r.Stop = model.Converged
		}
	}
	if r.Plan.L2 == 0 && r.Plan.Noise == 0 && fitted.Training.Error > 0.999*r.judged.Norm {
		r.Notice(wording.Sprintf("the network has learned next to nothing; try a lower Settings.LearningRate, or more Settings.Epochs"))
	} else if !r.Plan.Form.Linear && !r.Plan.StartsTrained() && r.hasUnlikeColumns() {
		r.warnIfBehindLinear(ctx, fitted)
	}
}

// warnIfBehindLinear tells of a network that has far more error than the linear one with as many numbers a row.
func (r *run) warnIfBehindLinear(ctx context.Context, fitted *model.Autoencoder) {
	const farBehind = 2
	rank := min(cmp.Or(r.Plan.Active, r.Plan.Rank), r.judged.Rows, r.judged.Cols)
	if linear := r.byNewton(ctx, rank); linear != nil && fitted.Training.Error > farBehind*linear.Training.Error {
		r.Notice(wording.Sprintf("the network has an error of %.3g, and the linear one of rank %d has %.3g: the columns differ too much "+
			"in size for gradient descent; give them one scale, as Settings.Scale does", fitted.Training.Error, rank, linear.Training.Error))
	}
}

// fitsExactly reports whether the optimum leaves no error, and the network only the rounding of float32.
// No share of that optimum is then a goal.
func (r *run) fitsExactly(ctx context.Context, fitted *model.Autoencoder) bool {
	const singleRounding = 1e-12 // of a sum of squares
	negligible := min(singleRounding*r.judged.RawNorm, math.Pow(r.judged.Grain(), 2))
	if r.Plan.L2 > 0 || fitted.Training.Error > negligible {
		return false
	}
	best := r.byNewton(ctx, r.Plan.Rank)
	return best != nil && best.Training.Error == 0
}

// byNewton fits the linear network once more, to a tenth of the run's tolerance. It returns nil if that is not reached.
func (r *run) byNewton(ctx context.Context, rank int) *model.Autoencoder {
	settings := Settings{Tolerance: r.Plan.Tolerance / 10, L2: r.Plan.L2, Seed: seeds.Setting(r.Plan.Seed)}
	audit := &job{source: r.judged, judged: r.judged, given: r.given, settings: settings}
	best, err := audit.fit(ctx, rank)
	if err != nil || !best.Training.Converged {
		return nil
	}
	return best
}

// withinTolerance estimates whether a linear network that gradient descent has finished is within the
// tolerance. Their own progress cannot tell: they slow down long before the optimum. So the network
// is held against the best one on its own axes, and then against what newton reaches.
func (r *run) withinTolerance(ctx context.Context, fitted *model.Autoencoder) bool {
	l2, tolerance := r.Plan.L2, r.Plan.Tolerance
	own, err := penalized(ctx, fitted, r.source, l2)
	near := func(best measure.Amount, share float64) bool {
		return own.Value+own.ErrorBound <= (best.Value-best.ErrorBound)*(1+share*tolerance)
	}
	if err != nil {
		return false
	}
	projection, err := measure.Project(ctx, r.judged, kernel.FromGonum(fitted.Decoder).Transposed())
	if err != nil {
		return false
	}
	onOwnAxes := projection.Shrink(l2)
	if !near(onOwnAxes.Error.Plus(onOwnAxes.Penalty(l2)), 1) {
		return false
	}
	best := r.byNewton(ctx, r.Plan.Rank)
	if best == nil {
		return false
	}
	reached, err := penalized(ctx, best, r.judged, l2)
	return err == nil && near(reached, 0.9)
}

// penalized is a linear network's error, plus its L2 penalty.
func penalized(ctx context.Context, a *model.Autoencoder, rows *batch.Source, l2 float64) (measure.Amount, error) {
	value, rounding, err := a.BoundedError(ctx, rows)
	penalty := measure.InUnits(a.Weights[flow.Encoder], a.Decoder, a.Scaling.Unit).Penalty(l2)
	return measure.Amount{Value: value, ErrorBound: rounding}.Plus(penalty), err
}
