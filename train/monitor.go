package train

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// ErrStop is what a monitor returns to end the run well: Fit returns the network of this epoch, or the one last kept.
var ErrStop = errors.New("the monitor stopped the run")

// StopOnHeldOut returns a monitor that keeps the network with the least loss on those rows, by the
// run's own loss, and stops once that has not fallen for patience epochs. A checkpoint holds what it has found.
func StopOnHeldOut(rows mat.Matrix, patience int) func(*Epoch) error {
	return func(e *Epoch) error {
		kept, err := e.KeepIfBest(rows)
		if err == nil && kept < e.Epoch && e.Epoch-kept >= patience {
			return ErrStop
		}
		return err
	}
}

// watched is a run between two epochs.
type watched struct {
	Progress
	run       *run
	optimizer stage.Optimizer
	status    stage.Status
	fitted    *model.Autoencoder // once it has been measured
}

// watch records an epoch and shows it to any monitor. It returns why the stage ends, if it does.
func (r *run) watch(ctx context.Context, w *watched) (model.Stop, error) {
	defer r.pause()()
	if err := w.recordHistory(ctx); err != nil {
		return "", err
	}
	r.report(w.Progress)
	if r.validation != nil {
		if err := w.validate(ctx); err != nil {
			return "", err
		}
	}
	if r.Plan.Monitor == nil {
		return w.status.Stop, nil
	}
	err := r.Plan.Monitor(&Epoch{
		Progress:   w.Progress,
		Network:    func() (*model.Autoencoder, error) { return w.network(ctx) },
		Keep:       func() error { return r.keep(w.optimizer) },
		KeepIfBest: func(rows mat.Matrix) (int, error) { return w.keepIfBest(ctx, rows) },
	})
	if errors.Is(err, ErrStop) {
		return cmp.Or(w.status.Stop, model.ByMonitor), nil
	}
	return w.status.Stop, err
}

// network is in standard form.
func (w *watched) network(ctx context.Context) (_ *model.Autoencoder, err error) {
	if w.fitted == nil {
		if w.fitted, err = w.optimizer.Fitted(ctx); err != nil {
			return nil, err
		}
	}
	w.run.complete(w.fitted)
	return w.fitted, nil
}

// quickNetwork need not be in standard form.
func (w *watched) quickNetwork(ctx context.Context) (*model.Autoencoder, error) {
	current := w.network
	if quick, ok := w.optimizer.(stage.Measurer); ok {
		current = quick.Network
	}
	network, err := current(ctx)
	if err == nil {
		w.run.complete(network)
	}
	return network, err
}

func (w *watched) keepIfBest(ctx context.Context, rows mat.Matrix) (kept int, err error) {
	network, err := w.quickNetwork(ctx)
	if err != nil {
		return 0, err
	}
	loss, err := network.Loss(ctx, rows)
	if err == nil && w.run.isBest(loss) {
		err = w.run.keepWith(w.optimizer, loss)
	}
	return w.run.At.KeptEpoch, err
}

func (r *run) isBest(loss float64) bool {
	return r.kept == nil || loss < r.At.KeptLoss || math.IsNaN(r.At.KeptLoss)
}

func (r *run) keepWith(o stage.Optimizer, loss float64) error {
	r.At.KeptLoss = loss
	return r.keep(o)
}

func (r *run) recordsValues() bool {
	return r.Plan.ExactHistory && r.Plan.Form.Plain
}

func (w *watched) recordHistory(ctx context.Context) (err error) {
	r, loss := w.run, w.status.Loss
	r.historySeconds = append(r.historySeconds, r.seconds())
	measuredAtTheEnd := w.status.Stop != "" && r.minimisesError()
	if r.Plan.ExactHistory {
		r.At.Estimates = append(r.At.Estimates, loss)
	}
	if r.Plan.ExactHistory && !measuredAtTheEnd {
		if loss, err = w.exactLoss(ctx); err != nil {
			return err
		}
		if r.recordsValues() {
			r.valueHistory = append(r.valueHistory, w.fitted.SingularValues)
		}
	}
	r.At.History = append(r.At.History, loss)
	w.Loss = w.status.Loss / float64(r.Source.Rows)
	if r.minimisesError() {
		w.Loss = loss / r.judged.Norm
	}
	return nil
}

// exactLoss measures the run's loss by a pass over the matrix.
func (w *watched) exactLoss(ctx context.Context) (float64, error) {
	if quick, ok := w.optimizer.(stage.Measurer); ok && !w.run.recordsValues() {
		return quick.Loss(ctx)
	}
	network, err := w.network(ctx)
	switch {
	case err != nil:
		return 0, err
	case w.run.minimisesError():
		return network.Training.Error, nil
	}
	return network.Loss(ctx, w.run.Source)
}
