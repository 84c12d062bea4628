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
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func (a *app) fit(ctx context.Context, t *training, m *data.Matrix) (*model.Autoencoder, error) {
	network, err := train.Fit(ctx, m, t.rank, &t.Settings)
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
	if network != nil && network.Form().Plain {
		a.warnOf(network.Training)
	}
}

// ending says in a few words how a run ended.
func ending(stop model.Stop) string {
	if stop == model.EpochLimit {
		return "stopped at the limit"
	}
	return string(stop)
}

func (a *app) warnOf(t model.Training) {
	if !t.Converged {
		a.notice("the factors did not converge: %s %s, short of the tolerance. %s",
			cmp.Or(t.Optimizer, "the SVD"), ending(t.Stop), t.Advice)
	}
}

// describe lists a network's settings and results.
func describe(f *facts, network *model.Autoencoder) {
	t := network.Training
	f.add("method", "%s, rank %d, %s, %s", t.Method, network.Rank(),
		networkName(t.Recipe), t.Preparation().Describe())
	describeUnknown(f, t.UnknownCells)
	if t.RankChoice != nil {
		f.add("rank", "%s", t.RankChoice.Reason())
	}
	if t.Optimizer != "" {
		f.add("training", "%s, batches of %d, %d extra units, %d epochs, %s", t.Optimizer,
			t.BatchSize, t.ExtraUnits, t.EpochsRun, ending(t.Stop))
	}
	if t.Penalty != nil && t.Dropout != nil {
		f.add("loss", "denoising, dropout %g, penalty %g", *t.Dropout, *t.Penalty)
	} else if t.Loss != "" {
		f.add("loss", "%s", t.Loss)
	}
	if network.Direct != nil {
		f.add("direct term", "%s weights, from at most %d neighbours a column",
			grouped(network.Direct.NonZeros()), t.Neighbors)
	}
	if t.Dropout != nil && *t.Dropout > 0 && t.Penalty == nil {
		f.add("dropout", "%g of the input cells were hidden in training, and none in the error below", *t.Dropout)
	}
	if u := t.UnderDropout; len(u) == 2 {
		f.add("training's loss", "the error with those cells hidden: %.4g, from %.4g at the start", u[1], u[0])
	}
	describeValidation(f, t.Validated)
	if variance := network.NoiseVariance(); variance > 0 {
		f.add("noise variance", "%.6g", variance)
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
	if shares := network.Explained(); network.Form().Plain || network.Form().Partial {
		f.add("explained", "%s; together %.7g", abridged(shares), floats.Sum(shares))
	}
}

// validates reports whether a run sets validation rows apart, if it has enough.
func validates(s *train.Settings) bool {
	return s.Validation == nil && len(s.Layers) > 0 || s.Validation != nil && *s.Validation > 0
}

func describeValidation(f *facts, v model.Validated) {
	kept := fmt.Sprint("epoch ", v.Epoch)
	if v.Epoch == 0 {
		kept = "the linear start"
	}
	if v.Rows > 0 {
		f.add("validation", "%d rows; %s was kept, with a loss of %.6g a row on them", v.Rows, kept, v.Loss)
	}
}

func describeUnknown(f *facts, cells int) {
	if cells > 0 {
		f.add("unknown cells", "%s, filled from the known ones", grouped(cells))
	}
}

func networkName(a model.Recipe) string {
	parts := []string{string(a.Activation)}
	if len(a.Layers) > 0 {
		parts = append([]string{"layers " + label.Sizes(a.Layers)},
			slices.DeleteFunc(parts, func(name string) bool { return name == string(model.Linear) })...)
	}
	if a.Active > 0 {
		parts = []string{fmt.Sprint(a.Active, " active")}
	}
	if relatives := a.Form().Relatives; relatives != nil {
		parts = append(slices.DeleteFunc(parts, func(name string) bool { return name == relatives[0] }), relatives[0])
	}
	if a.Noise > 0 {
		parts[len(parts)-1] += fmt.Sprintf(" of %g", a.Noise)
	}
	if a.Variational && a.Beta != 1 {
		parts = append(parts, fmt.Sprintf("beta %g", a.Beta))
	}
	if a.Bias {
		parts = append(parts, "biases")
	}
	if a.Tied {
		parts = append(parts, "tied")
	}
	return strings.Join(parts, ", ")
}
