package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

var (
	preparationFlags = []string{"weight", "smoothing", "center", "scale", "row-power", "column-power"}
	layerFlags       = []string{"loss", "dropout", "activation", "bias", "tied", "layers"}
	stepFlags        = []string{"optimizer", "batch-size", "epochs", "learning-rate", "momentum", "init-scale", "extra-units", "raw-weights", "init"}
	networkFlags     = slices.Concat(layerFlags, stepFlags)
	// fitFlags are all that a saved model has settled already.
	fitFlags = slices.Concat(preparationFlags, networkFlags, []string{"method", "rank", "tol", "l2", "holdout"})
)

// training is the flags that say how factors are fitted.
type training struct {
	train.Settings
	rank              int
	initial           string // the file of Init
	dropout, momentum float64
	layers            string
	layerList         []string
	ranks             *[]int // if not nil, --rank takes a list
}

func registerWeighting(flags *pflag.FlagSet, p *data.Preparation) {
	flags.Var(oneOf(&p.Weighting, data.Raw, data.Binary, data.Log, data.TFIDF, data.PPMI), "weight", "raw, binary, log, tfidf or ppmi (default raw)")
	flags.Var(positive(&p.Smoothing), "smoothing", "power of the column sums in ppmi (default 0.75)")
	weightingFlags.take(flags, "weight", "smoothing")
}

// register adds the flags. With a grid, those that it has lists for take comma lists.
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
	activation := oneOf(&t.Activation, model.Activations()...)

	var ranks pflag.Value = rank
	if t.ranks != nil {
		ranks = listOf(rank, t.ranks)
	}
	add("rank", "k", ranks, listOf(rank, &lists.Ranks), "hidden units (default 32, or as many as the matrix allows)")
	if grid == nil {
		flags.Var(oneOf(&t.Method, train.Autoencoder, train.SVD), "method", "autoencoder or svd (default autoencoder)")
	}
	registerWeighting(flags, &t.Preparation)
	flags.Var(power(&t.Preparation.RowPower), "row-power", "divide each entry by its row's number of entries to this power")
	flags.Var(power(&t.Preparation.ColumnPower), "column-power", "likewise for its column's")
	flags.BoolVar(&t.Preparation.Center, "center", false, "subtract each column's mean, which gives PCA")
	flags.BoolVar(&t.Preparation.Scale, "scale", false, "with --center or --bias, give each column a variance of one")
	add("optimizer", "", optimizer, listOf(optimizer, &lists.Optimizers), alternatives(train.Optimizers())+" (default newton)")
	flags.Var(oneOf(&t.Loss, train.Losses()...), "loss", "what is minimised: "+alternatives(train.Losses())+" (default squared)")
	flags.Var(number(&t.dropout, "from 0 to below 1", func(x float64) bool { return x >= 0 && x < 1 }), "dropout", "of the denoising loss (default 0.75)")
	add("activation", "", activation, listOf(activation, &lists.Activations), "linear; relu or sigmoid on the output; hidden-relu, hidden-sigmoid or hidden-tanh on the codes (default linear)")
	flags.BoolVar(&t.Architecture.Bias, "bias", false, "biases in every layer; the baseline is then the centred SVD")
	flags.BoolVar(&t.Architecture.Tied, "tied", false, "make the decoder the encoder transposed")
	layers := value[string]{&t.layers, "widths", func(text string) (string, error) {
		_, err := parseSizes(text)
		return strings.ToLower(text), err
	}}
	add("layers", "", layers, listOf(layers, &t.layerList), "ReLU layers between the input and the code, such as 256 or 512x128; 0 for none")
	add("batch-size", "", size, listOf(size, &lists.BatchSizes), "rows in a batch (default a quarter to a half of them, from 256 to 16384; 256 for adam and sgd)")
	flags.Var(atLeast(1, &t.Epochs), "epochs", "most passes over the rows (default 500; 100 for adam, sgd and a relu)")
	flags.Var(positive(&t.Tolerance), "tol", "estimated excess error to stop at (default 1e-10)")
	add("learning-rate", "", rate, listOf(rate, &lists.LearningRates), "of adam and sgd (default to suit the matrix)")
	flags.Var(number(&t.momentum, "from 0 to below 1", func(x float64) bool { return x >= 0 && x < 1 }), "momentum", "of sgd (default 0.9)")
	scale, l2, extra := positive(&t.InitScale), notNegative(&t.L2), atLeast(0, &t.ExtraUnits)
	add("init-scale", "", scale, listOf(scale, &lists.InitScales), "of the random weights that adam and sgd start from (default 1)")
	add("l2", "", l2, listOf(l2, &lists.L2s), "penalty on the squared weights (default none; 20 for the denoising loss, in mean squared norms of a column)")
	add("extra-units", "", extra, listOf(extra, &lists.ExtraUnits), "units trained beside the rank, then dropped (default for newton: a quarter more, and more where values crowd)")
	flags.BoolVar(&t.RawWeights, "raw-weights", false, "keep the weights as trained, not turned to ordered axes")
	flags.StringVar(&t.initial, "init", "", "start from the model in this `file`, and by default keep its rank, weighting, loss and network")

	weightingFlags.take(flags, preparationFlags...)
	shapeFlags.take(flags, layerFlags...)
	shapeFlags.take(flags, "l2")
	optimizerFlags.take(flags, stepFlags...)
	optimizerFlags.take(flags, "tol")
}

// settle completes the settings from the global flags and from any model to start from.
func (a *app) settle(t *training) (err error) {
	t.Seed, t.OnEpoch, t.OnNotice = a.seed, a.onEpoch, func(text string) { a.notice("%s", text) }
	if a.flags.Changed("extra-units") && t.ExtraUnits == 0 {
		t.ExtraUnits = train.NoExtraUnits
	}
	if a.flags.Changed("momentum") {
		t.Momentum = &t.momentum
	}
	t.Architecture.Layers, _ = parseSizes(cmp.Or(t.layers, "0")) // the flag has checked it
	if t.initial != "" {
		if err := a.inherit(t); err != nil {
			return err
		}
	}
	if t.Loss == train.Observed && a.processes != nil {
		return usagef("--loss observed does not run on several processes")
	}
	if t.Loss != train.Denoising {
		return a.refuse("without --loss denoising", "dropout")
	}
	t.Denoising = cmp.Or(t.Denoising, new(train.DefaultDenoising()))
	if a.flags.Changed("dropout") {
		t.Denoising.Dropout = t.dropout
	}
	if a.flags.Changed("l2") {
		t.Denoising.Penalty, t.L2 = t.L2, 0
	}
	return nil
}

// inherit loads the model to start from, and takes from it the settings that no flag gives.
func (a *app) inherit(t *training) (err error) {
	if t.Init, err = model.Load(t.initial); err != nil {
		return err
	}
	if a.flags.Changed("holdout") || a.flags.Changed("test") {
		a.notice("if %s was fitted to what is held out here, the held-out figures flatter it", t.initial)
	}
	had, p := t.Init.Training, &t.Preparation
	if t.rank = cmp.Or(t.rank, t.Init.Rank()); t.Loss == "" && slices.Contains(train.Losses(), train.Loss(had.Loss)) {
		t.Loss = train.Loss(had.Loss)
	}
	if t.Loss == train.Denoising && had.Denoising != nil {
		t.Denoising = new(*had.Denoising)
	}
	for flag, take := range map[string]func(){
		"weight": func() {
			p.Weighting, p.Smoothing = had.Preparation.Weighting, cmp.Or(p.Smoothing, had.Preparation.Smoothing)
		},
		"center":       func() { p.Center = had.Preparation.Center },
		"scale":        func() { p.Scale = had.Preparation.Scale },
		"bias":         func() { t.Architecture.Bias = had.Bias },
		"tied":         func() { t.Architecture.Tied = had.Tied },
		"layers":       func() { t.Architecture.Layers = had.Layers },
		"row-power":    func() { p.RowPower = had.Preparation.RowPower },
		"column-power": func() { p.ColumnPower = had.Preparation.ColumnPower },
	} {
		if !a.flags.Changed(flag) {
			take()
		}
	}
	if t.Activation == "" && t.Init.Posterior == nil {
		t.Activation = t.Init.Activation
	}
	if had.Bias && t.Architecture.Bias && !a.flags.Changed("center") { // training centres for biases where it has to
		p.Center = false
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
