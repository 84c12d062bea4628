package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func (a *app) fit(ctx context.Context, t *training, m *data.Matrix) (*model.Autoencoder, error) {
	rows, columns, _, err := processes.Shape(m)
	if err != nil {
		return nil, err
	}
	network, err := train.Fit(ctx, m, cmp.Or(t.rank, train.DefaultRank(rows, columns)), &t.Settings)
	if err == nil {
		a.warnOfChoice(network.Training.RankChoice)
	}
	a.warnIfShort(network)
	return network, err
}

// warnOfChoice repeats the reason for a rank that predicts nothing, where JSON would not show it.
func (a *app) warnOfChoice(choice *model.RankChoice) {
	if a.json && choice != nil && !choice.Predicts {
		a.notice("%s", choice.Reason())
	}
}

// warnIfShort tells of a fit that did not converge. A network with a ReLU is not expected to.
func (a *app) warnIfShort(network *model.Autoencoder) {
	if network != nil && network.IsLinear() && network.Training.Loss == "" {
		a.warnOf(network.Training)
	}
}

func (a *app) warnOf(t model.Training) {
	if !t.Converged {
		a.notice("the factors did not converge: %s %s, short of the tolerance. %s",
			cmp.Or(t.Optimizer, "the SVD"), t.Ending(), t.Advice())
	}
}

// describe lists a network's settings and results.
func describe(f *facts, network *model.Autoencoder) {
	t := network.Training
	f.add("method", "%s, rank %d, %s, %s", t.Method, network.Rank(),
		networkName(network.Activation, t.Architecture), t.Preparation.Describe())
	if t.RankChoice != nil {
		f.add("rank", "%s", t.RankChoice.Reason())
	}
	if t.Optimizer != "" {
		f.add("training", "%s, batches of %d, %d extra units, %d epochs, %s", t.Optimizer,
			t.BatchSize, t.ExtraUnits, t.Epochs, t.Ending())
	}
	if d := t.Denoising; d != nil {
		f.add("loss", "denoising, dropout %g, penalty %g", d.Dropout, d.Penalty)
	} else if t.Loss != "" {
		f.add("loss", "%s", t.Loss)
	}
	if network.Direct != nil && t.Denoising != nil {
		f.add("direct term", "%s weights, from at most %d neighbours a column",
			grouped(network.Direct.NonZeros()), t.Denoising.Neighbors)
	}
	if t.Dropout != nil && *t.Dropout > 0 {
		f.add("dropout", "%g of the input cells were hidden in training, and none in the error below", *t.Dropout)
	}
	if u := t.UnderDropout; u != nil {
		f.add("training's loss", "the error with those cells hidden: %.4g, from %.4g at the start", u.End, u.Start)
	}
	if h := t.HeldOut; h != nil {
		f.add("held out", "%d rows; epoch %d was kept, with a loss of %.6g a row on them", h.Rows, h.Epoch, h.Loss)
	}
	if t.L2 > 0 {
		f.add("L2 penalty", "%g", t.L2)
	}
	if math.IsNaN(t.Error) {
		f.add("error", "unknown: rounding hides it")
	} else {
		f.add("error", "%.10g (%.7g of the squared norm)", t.Error, t.Error/t.SquaredNorm)
	}
	if t.Active > 0 {
		f.add("dead units", "%d", network.DeadUnits())
		return
	}
	f.add("singular values", "%s", abridged(network.SingularValues))
	if shares := network.Explained(); t.Loss == "" && network.IsLinear() || network.Posterior != nil {
		f.add("explained", "%s; together %.7g", abridged(shares), floats.Sum(shares))
	}
}

func networkName(activation model.Activation, a model.Architecture) string {
	parts := []string{string(activation)}
	if len(a.Layers) > 0 {
		parts = append([]string{"layers " + label.Sizes(a.Layers)},
			slices.DeleteFunc(parts, func(name string) bool { return name == string(model.Linear) })...)
	}
	if a.Active > 0 {
		parts = []string{fmt.Sprint(a.Active, " active")}
	}
	if a.Bias {
		parts = append(parts, "biases")
	}
	if a.Tied {
		parts = append(parts, "tied")
	}
	return strings.Join(parts, ", ")
}
