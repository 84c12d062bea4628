package main

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

var (
	preparationFlags = []string{"weight", "smoothing", "center"}
	networkFlags     = []string{"optimizer", "activation", "batch-size", "epochs", "learning-rate", "extra-units", "loss", "init"}
	// fitFlags are all that a saved model has settled already.
	fitFlags = slices.Concat(preparationFlags, networkFlags, []string{"method", "rank", "tol", "l2", "holdout"})
)

// training is the flags that say how factors are fitted.
type training struct {
	train.Settings
	rank    int
	initial string // the file of Init
}

func registerWeighting(flags *pflag.FlagSet, p *data.Preparation) {
	flags.Var(oneOf(&p.Weighting, data.Raw, data.Binary, data.Log, data.TFIDF, data.PPMI), "weight", "raw, binary, log, tfidf or ppmi (default raw)")
	flags.Var(positive(&p.Smoothing), "smoothing", "power of the column sums in ppmi (default 0.75)")
}

// register adds the flags. With a grid, the five that it has lists for take comma lists.
func (t *training) register(flags *pflag.FlagSet, grid *experiments.Grid) {
	add := func(name, short string, single, several pflag.Value, usage string) {
		if grid != nil {
			single = several
		}
		flags.VarP(single, name, short, usage)
	}
	lists := cmp.Or(grid, &experiments.Grid{})
	rank, size, rate := atLeast(1, &t.rank), atLeast(1, &t.BatchSize), positive(&t.LearningRate)
	optimizer := oneOf(&t.Optimizer, train.Optimizers()...)
	activation := oneOf(&t.Activation, model.Linear, model.ReLU, model.HiddenReLU)

	add("rank", "k", rank, listOf(rank, &lists.Ranks), "hidden units (default 32, or as many as the matrix allows)")
	if grid == nil {
		flags.Var(oneOf(&t.Method, train.Autoencoder, train.SVD), "method", "autoencoder or svd (default autoencoder)")
	}
	registerWeighting(flags, &t.Preparation)
	flags.BoolVar(&t.Preparation.Center, "center", false, "subtract each column's mean, which gives PCA")
	add("optimizer", "", optimizer, listOf(optimizer, &lists.Optimizers), alternatives(train.Optimizers())+" (default newton)")
	flags.Var(oneOf(&t.Loss, train.Losses()...), "loss", "what is minimised: "+alternatives(train.Losses())+" (default squared)")
	add("activation", "", activation, listOf(activation, &lists.Activations), "linear, relu (on the output) or hidden-relu (default linear)")
	add("batch-size", "", size, listOf(size, &lists.BatchSizes), "rows in a batch (default a quarter to a half of them, from 256 to 16384; 256 for adam and sgd)")
	flags.Var(atLeast(1, &t.Epochs), "epochs", "most passes over the rows (default 500; 100 for adam, sgd and a relu)")
	flags.Var(positive(&t.Tolerance), "tol", "estimated excess error to stop at (default 1e-10)")
	add("learning-rate", "", rate, listOf(rate, &lists.LearningRates), "of adam and sgd (default to suit the matrix)")
	flags.Var(notNegative(&t.L2), "l2", "penalty on the squared weights")
	flags.Var(atLeast(0, &t.ExtraUnits), "extra-units", "units trained beside the rank, then dropped (default for newton: a quarter more, and more where values crowd)")
	flags.StringVar(&t.initial, "init", "", "start from the model in this `file`, and by default keep its rank, weighting and activation")
}

// settle completes the settings from the global flags and from any model to start from.
func (a *app) settle(t *training) (err error) {
	t.Seed, t.OnEpoch, t.OnNotice = a.seed, a.onEpoch, func(text string) { a.notice("%s", text) }
	if a.flags.Changed("extra-units") && t.ExtraUnits == 0 {
		t.ExtraUnits = train.NoExtraUnits
	}
	if t.initial == "" {
		return nil
	}
	if t.Init, err = model.Load(t.initial); err != nil {
		return err
	}
	if a.flags.Changed("holdout") {
		a.notice("if %s was fitted to what is held out here, the held-out figures flatter it", t.initial)
	}
	t.rank, t.Activation = cmp.Or(t.rank, t.Init.Rank()), cmp.Or(t.Activation, t.Init.Activation)
	if had := t.Init.Training.Preparation; !a.flags.Changed("weight") {
		t.Preparation.Weighting, t.Preparation.Smoothing = had.Weighting, cmp.Or(t.Preparation.Smoothing, had.Smoothing)
	}
	if !a.flags.Changed("center") {
		t.Preparation.Center = t.Init.Training.Preparation.Center
	}
	return nil
}

// check settles the settings of a single run, and refuses any that it would ignore.
func (a *app) check(t *training) error {
	if t.Method == train.SVD {
		if err := a.refuse("to --method svd", append(networkFlags, "resume", "checkpoint-every")...); err != nil {
			return err
		}
	}
	if err := a.settle(t); err != nil {
		return err
	}
	return usage(t.Validate())
}

func (a *app) fit(ctx context.Context, t *training, m *data.Matrix) (*model.Autoencoder, error) {
	network, err := train.Fit(ctx, m, cmp.Or(t.rank, train.DefaultRank(m.Dims())), &t.Settings)
	a.warnIfShort(network)
	return network, err
}

// warnIfShort tells of a fit that did not converge. A network with a ReLU is not expected to.
func (a *app) warnIfShort(network *model.Autoencoder) {
	if network != nil && network.Activation == model.Linear && network.Training.Loss == "" {
		a.warnOf(network.Training)
	}
}

func (a *app) warnOf(t model.Training) {
	if !t.Converged {
		a.notice("the factors did not converge: %s %s, short of the tolerance. %s", cmp.Or(t.Optimizer, "the SVD"), t.Ending(), t.Advice())
	}
}

// describe lists a network's settings and results.
func describe(f *facts, network *model.Autoencoder) {
	t := network.Training
	f.add("method", "%s, rank %d, %s, %s", t.Method, network.Rank(), network.Activation, t.Preparation.Describe())
	if t.Optimizer != "" {
		f.add("training", "%s, batches of %d, %d extra units, %d epochs, %s", t.Optimizer, t.BatchSize, t.ExtraUnits, t.Epochs, t.Ending())
	}
	if t.L2 > 0 {
		f.add("L2 penalty", "%g", t.L2)
	}
	if math.IsNaN(t.Error) {
		f.add("error", "unknown: rounding hides it")
	} else {
		f.add("error", "%.10g (%.7g of the squared norm)", t.Error, t.Error/t.SquaredNorm)
	}
	f.add("singular values", "%s", abridged(network.SingularValues))
}
