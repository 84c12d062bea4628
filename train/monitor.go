package train

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// Progress describes a run after an epoch.
type Progress struct {
	Epoch int
	// Expected is how many epochs the run is likely to take, or 0 if that is not known.
	Expected int
	// Loss is the error as a share of the matrix's squared norm, or any other loss as its mean
	// for a row, or that of word vectors.
	Loss float64
}

// Monitor is called after each epoch. Any error ends the run with that error, except ErrStop.
// Its time does not count as training. If newton has to start again in float64, so do the epochs.
type Monitor func(e *Epoch) error

// ErrStop is what a Monitor returns to end the run well: Fit returns the network of this epoch, or the one last kept.
var ErrStop = errors.New("the monitor stopped the run")

// Epoch is a run between two epochs. It is valid until the Monitor returns.
type Epoch struct {
	Progress

	ctx       context.Context
	run       *run
	optimizer stage.Optimizer
	status    stage.Status
	fitted    *stage.Fitted
}

func (e *Epoch) measured() (*stage.Fitted, error) {
	if e.fitted != nil {
		return e.fitted, nil
	}
	f, err := e.optimizer.Fitted(e.ctx)
	if err == nil {
		e.fitted = &f
	}
	return &f, err
}

// network is that of Network, but for less work, since it need not be in standard form.
func (e *Epoch) network() (*network.Network, error) {
	if quick, ok := e.optimizer.(stage.Measurer); ok {
		return quick.Network(e.ctx)
	}
	f, err := e.measured()
	return f.Network, err
}

// exactLoss measures the run's loss by a pass over the matrix.
func (e *Epoch) exactLoss() (float64, error) {
	if quick, ok := e.optimizer.(stage.Measurer); ok && !e.run.recordsValues() {
		return quick.Loss(e.ctx)
	}
	f, err := e.measured()
	if err != nil || e.run.Plan.Loss.Quadratic {
		return f.Error.Reported(), err
	}
	return f.Network.TotalLoss(e.ctx, e.run.Source)
}

// Network returns the network as it stands, which costs a pass over the matrix. Later epochs do not change it.
func (e *Epoch) Network() (*model.Autoencoder, error) {
	f, err := e.measured()
	if err != nil {
		return nil, err
	}
	p := e.run.outcome()
	p.History, p.HistorySeconds = slices.Clone(p.History), slices.Clone(p.HistorySeconds)
	return e.run.model(*f, p), nil
}

// Keep makes this epoch's network the result of the run, unless a later one is kept.
func (e *Epoch) Keep() error { return e.run.keep(e.optimizer) }

// StopOnHeldOut returns a Monitor that keeps the network with the least loss on those rows, by the
// run's own loss, and stops once that has not fallen for patience epochs. A checkpoint holds what it has found.
func StopOnHeldOut(rows mat.Matrix, patience int) Monitor {
	return func(e *Epoch) error {
		n, err := e.network()
		if err != nil {
			return err
		}
		_, labels := e.run.Source.Matrix.Labels()
		loss, err := network.On(e.ctx, n, e.run.transform, labels, rows, (*network.Network).TotalLoss)
		switch at := &e.run.At; {
		case err != nil:
			return err
		case at.KeptEpoch == 0 || loss < at.KeptLoss || math.IsNaN(at.KeptLoss):
			at.KeptLoss = loss
			return e.Keep()
		case e.Epoch-at.KeptEpoch >= patience:
			return ErrStop
		}
		return nil
	}
}

// keepBestEpoch leaves alone a run whose goal is the SVD: an unfinished one does better on other rows only by luck.
func keepBestEpoch(e *Epoch) error {
	if e.run.heldOut == nil || e.run.Plan.AimsAtSVD() {
		return nil
	}
	return StopOnHeldOut(e.run.heldOut, math.MaxInt)(e)
}

func (r *run) recordsValues() bool {
	return r.settings.ExactHistory && r.Plan.Network.Linear() && r.Plan.Loss.Quadratic
}

// recordHistory is the Monitor that comes first.
func recordHistory(e *Epoch) error {
	r, loss := e.run, e.status.Loss
	r.historySeconds = append(r.historySeconds, r.seconds())
	if r.settings.ExactHistory && (e.status.Stop == "" || !r.Plan.Loss.Quadratic) {
		var err error
		if loss, err = e.exactLoss(); err != nil {
			return err
		}
		if r.recordsValues() {
			r.valueHistory = append(r.valueHistory, e.fitted.SingularValues)
		}
	}
	r.At.History, e.Loss = append(r.At.History, loss), loss/r.judged.Norm
	if !r.Plan.Loss.Quadratic {
		e.Loss = e.status.Loss / float64(r.Source.Rows)
	}
	return nil
}

func reportProgress(e *Epoch) error {
	e.run.report(e.Progress)
	return nil
}

// watch shows an epoch to the monitors, and returns why the stage ends, if it does.
func (r *run) watch(e *Epoch) (model.Stop, error) {
	defer r.pause()()
	for _, monitor := range []Monitor{recordHistory, reportProgress, keepBestEpoch, r.settings.Monitor} {
		if monitor == nil {
			continue
		}
		if err := monitor(e); errors.Is(err, ErrStop) {
			return cmp.Or(e.status.Stop, model.ByMonitor), nil
		} else if err != nil {
			return "", err
		}
	}
	return e.status.Stop, nil
}

// noteHeldOut records the loss of the finished network on the rows that were set apart.
func (r *run) noteHeldOut(ctx context.Context, n *network.Network) error {
	rows, _, _, err := processes.Shape(r.heldOut)
	if err != nil {
		return err
	}
	_, labels := r.Source.Matrix.Labels()
	loss, err := network.On(context.WithoutCancel(ctx), n, r.transform, labels, r.heldOut, (*network.Network).TotalLoss)
	r.Plan.HeldOut = &model.HeldOut{Rows: rows, Epoch: cmp.Or(r.At.KeptEpoch, r.At.Epoch), Loss: loss / float64(rows)}
	return err
}
