package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train"
)

// training is the flags that say how factors are fitted.
type training struct {
	train.Settings
	rank        int
	ranks       []int  // where --rank takes a list
	choosesRank bool   // whether it takes auto
	initial     string // the file of Init
	given       []*setting
}

// lists says which flags take comma lists.
type lists int

const (
	noLists lists = iota
	listsOfRanks
	listsOfAll
)

// setting is a flag that keeps its texts, so that it can be set again in any settings.
type setting struct {
	pflag.Value
	name  string
	bind  func(s *train.Settings) pflag.Value
	list  bool
	texts []string
}

func (s *setting) Type() string {
	if s.list && s.Value.Type() != "bool" {
		return s.Value.Type() + ",..."
	}
	return s.Value.Type()
}

func (s *setting) Set(text string) error {
	items := strings.Split(text, ",")
	if !s.list {
		items, s.texts = []string{text}, nil
	}
	for _, item := range items {
		if err := s.Value.Set(item); err != nil {
			return err
		}
		s.texts = append(s.texts, item)
	}
	return nil
}

func (s *setting) axis() (changes experiments.Axis) {
	for _, text := range s.texts {
		changes = append(changes, func(settings *train.Settings) { _ = s.bind(settings).Set(text) }) // Set has checked it
	}
	return changes
}

// usualTraining are the flags that the help of compare and train shows.
var usualTraining = []string{
	"weight", "center", "scale", "loss", "layers", "activation", "active", "bias", "dropout", "l2",
	"variational", "noise", "ordered", "nonnegative",
	"optimizer", "batch-size", "epochs", "learning-rate",
}

// fitKey marks the flags that a saved model has settled already, and holds their heading.
const fitKey = "fit"

// flagsUnder names a command's flags of training, or only those under some headings.
func (a *app) flagsUnder(headings ...heading) (names []string) {
	a.flags.VisitAll(func(f *pflag.Flag) {
		if under := f.Annotations[fitKey]; under != nil && (headings == nil || slices.Contains(headings, heading(under[0]))) {
			names = append(names, f.Name)
		}
	})
	return names
}

// refuseFitting refuses the flags that a saved model has settled already.
func (a *app) refuseFitting(others ...string) error {
	return a.refuse("to a saved --model",
		slices.Concat(a.flagsUnder(), []string{"rank", "holdout", "init", "epochs", "tol", "batch-size"}, others)...)
}

func registerWeighting(flags *pflag.FlagSet, p *data.Preparation) {
	flags.Var(weighting(&p.Weighting), "weight", weightUsage)
	flags.Var(positive(&p.Smoothing), "smoothing", smoothingUsage)
	weightingFlags.take(flags, "weight", "smoothing")
}

const (
	weightUsage    = "what a count becomes: raw, binary, log, tfidf, ppmi or lognorm (default raw)"
	smoothingUsage = "power of the column sums in ppmi (default 0.75)"
)

func weighting(w *data.Weighting) pflag.Value {
	return oneOf(w, data.Raw, data.Binary, data.Log, data.TFIDF, data.PPMI, data.LogNorm)
}

// register adds the flags, a line for each setting. A grid varies those that take lists in this order.
func (t *training) register(flags *pflag.FlagSet, l lists) {
	type (
		S = *train.Settings
		V = pflag.Value
	)
	var under heading
	parsed := &t.Settings
	add := func(name string, list bool, bind func(S) V, usage string) {
		s := &setting{name: name, Value: bind(parsed), bind: bind, list: list}
		t.given = append(t.given, s)
		flag := flags.VarPF(s, name, "", usage)
		flag.Annotations = map[string][]string{headingKey: {string(under)}, fitKey: {string(under)}}
		if s.Value.Type() == "bool" {
			flag.NoOptDefVal, flag.DefValue = "true", "false"
		}
	}
	const single = false
	grid := l == listsOfAll
	t.registerRank(flags, l)

	under = moreFlags
	if !grid {
		add("method", single, func(s S) V { return oneOf(&s.Method, train.Autoencoder, train.SVD) },
			"autoencoder or svd (default autoencoder)")
	}

	under = weightingFlags
	add("weight", single, func(s S) V { return weighting(&s.Weighting) }, weightUsage)
	add("smoothing", single, func(s S) V { return positive(&s.Smoothing) }, smoothingUsage)
	add("row-power", single, func(s S) V { return power(&s.RowPower) },
		"divide each entry by its row's number of entries to this power")
	add("column-power", single, func(s S) V { return power(&s.ColumnPower) },
		"divide each entry by its column's number of entries to this power")
	add("center", single, func(s S) V { return boolean(&s.Center) },
		"subtract each column's mean, which gives PCA")
	add("scale", single, func(s S) V { return boolean(&s.Scale) },
		"with --center or --bias, give each column a variance of one; for columns in different units")

	under = shapeFlags
	add("loss", single, func(s S) V { return oneOf(&s.Loss, losses()...) },
		"what is minimised: "+label.Alternatives(losses())+" (default squared); multinomial and poisson suit counts")
	add("layers", grid, func(s S) V { return sizes{&s.Layers} },
		"ReLU layers on each side of the hidden units, such as 256 or 512x128; 0 for none")
	add("activation", grid, func(s S) V { return oneOf(&s.Activation, model.Activations()...) },
		"linear; relu or sigmoid on the output; hidden-relu, hidden-sigmoid or hidden-tanh on the hidden units (default linear)")
	add("active", grid, func(s S) V { return atLeast(1, &s.Active) },
		"a sparse code: each row uses only this many of the units, and --rank may exceed the columns")
	add("variational", single, func(s S) V { return boolean(&s.Variational) },
		"a variational autoencoder; the linear one is held against probabilistic PCA")
	add("beta", grid, func(s S) V { return positive(&s.Beta) },
		"with --variational, the weight of the code's divergence from its prior (default 1)")
	add("noise", grid, func(s S) V { return notNegative(&s.Noise) },
		"standard deviation of Gaussian noise on the input; the linear network is held against the shrunken SVD")
	add("ordered", single, func(s S) V { return boolean(&s.Ordered) },
		"nested dropout: any first units are a code by themselves")
	add("nonnegative", single, func(s S) V { return boolean(&s.Nonnegative) },
		"codes and decoder have no negative value: NMF")
	add("bias", single, func(s S) V { return boolean(&s.Bias) },
		"biases in every layer; the network is then held against PCA")
	add("tied", single, func(s S) V { return boolean(&s.Tied) },
		"make the decoder the encoder transposed")

	under = optimizerFlags
	add("optimizer", grid, func(s S) V { return oneOf(&s.Optimizer, train.Optimizers()...) },
		label.Alternatives(train.Optimizers())+" (default newton, or adam where that cannot train the network). "+
			"All but newton are gradient descent, and muon reaches the SVD")
	add("batch-size", grid, func(s S) V { return atLeast(1, &s.BatchSize) },
		"rows in a batch (default a quarter to a half of them, from 256 to 16384; 256 for gradient descent, or 512 for muon)")
	add("epochs", grid, func(s S) V { return atLeast(1, &s.Epochs) },
		"most passes over the rows (default 500; for gradient descent 100, 40 for multinomial and --active, or more on few rows)")
	add("tol", single, func(s S) V { return positive(&s.Tolerance) },
		"estimated excess error to stop at (default 1e-10; 1e-6 for muon)")
	add("learning-rate", grid, func(s S) V { return positive(&s.LearningRate) },
		"of gradient descent (default to suit the matrix)")
	add("schedule", grid, func(s S) V { return oneOf(&s.Schedule, "cosine", "constant") },
		"of the learning rate: cosine or constant (default cosine)")
	add("variance-reduction", grid, func(s S) V { return then(boolean, func(on bool) { s.VarianceReduction = &on }) },
		"correct each batch's gradient by a snapshot of the weights (default on for muon on the linear network)")
	add("momentum", single, func(s S) V { return then(share, func(x float64) { s.Momentum = &x }) },
		"of sgd and muon (default 0.9)")
	add("start", grid, func(s S) V { return oneOf(&s.Start, "linear", "random") },
		"of --layers: linear, at the SVD's solution, or random (default linear if each layer is twice as wide as the code)")
	if t.choosesRank {
		add("validation", single, func(s S) V { return then(share, func(x float64) { s.Validation = &x }) },
			"share of the rows that fits no weight, and chooses the epoch and the best run (default 0.1 with --layers, else 0)")
		add("split-seed", single, func(s S) V { return seedFlag(&s.SplitSeed) },
			"chooses the validation and the held-out rows, whatever --seed is (default 1)")
	}
	add("init-scale", grid, func(s S) V { return positive(&s.InitScale) },
		"of the random weights that gradient descent starts from (default 1; 0.01 for muon)")
	add("extra-units", grid, func(s S) V { return then(count, func(n int) { s.ExtraUnits = cmp.Or(n, train.NoExtraUnits) }) },
		"oversampling: units trained beside the rank, then dropped (default for newton and muon: about a quarter more)")
	add("raw-weights", single, func(s S) V { return boolean(&s.RawWeights) },
		"keep the weights as trained, not turned to ordered axes")
	flags.StringVar(&t.initial, "init", "",
		"start from the model in this `file`, and by default keep its rank, weighting, loss and network")
	optimizerFlags.take(flags, "init")

	under = shapeFlags
	add("dropout", grid, func(s S) V { return then(share, func(x float64) { s.Dropout = &x }) },
		"share of input cells hidden in training (default 0.75 for the denoising loss; "+
			"on wide rows 0.05 with --active, and 0.5 for sparse multinomial counts; otherwise none)")
	// This depends on the loss, which a command or a model to start from may still supply, so it waits for settle.
	parsed = &train.Settings{}
	add("l2", grid, func(s S) V { return then(notNegative, func(x float64) { setPenalty(s, x) }) },
		"penalty on the squared weights (default none; 20 for the denoising loss, in mean squared norms of a column)")
}

func (t *training) registerRank(flags *pflag.FlagSet, l lists) {
	one, usage := atLeast(1, &t.rank), "hidden units"
	if t.choosesRank {
		one, usage = orAuto(one), "hidden units, or auto for the rank that best predicts held-out cells"
	}
	var rank pflag.Value = one
	if l != noLists {
		rank = listOf(one, &t.ranks)
	}
	flags.VarP(rank, "rank", "k", usage+" (default 32, or chosen from the data if it has at most 32 rows or columns)")
}

func losses() (names []model.Loss) {
	for _, name := range slices.Sorted(maps.Keys(graph.Losses())) {
		names = append(names, model.Loss(name))
	}
	return names
}

// setPenalty sets L2 or, under the denoising loss, the penalty of that.
func setPenalty(s *train.Settings, penalty float64) {
	if s.Form().LeaveOneOut {
		s.Penalty = &penalty
	} else {
		s.L2 = penalty
	}
}

func (t *training) partial() bool { return t.Form().Partial }

// loadInit reads the model to start from, once.
func (t *training) loadInit() (err error) {
	if t.initial != "" && t.Init == nil {
		t.Init, err = model.Load(t.initial)
	}
	return err
}

// settle completes the settings from the flags, and from any model to start from.
func (a *app) settle(t *training) error {
	t.Seed, t.OnEpoch, t.OnNotice = a.seed, a.onEpoch, func(text string) { a.notice("%s", text) }
	if err := t.loadInit(); err != nil {
		return err
	}
	if t.Init != nil {
		if a.flags.Changed("holdout") || a.flags.Changed("test") {
			a.notice("if %s was fitted to what is held out here, the held-out figures flatter it", t.initial)
		}
		t.rank = cmp.Or(t.rank, t.Init.Rank())
		t.Inherit()
	}
	for _, s := range t.given { // they overrule that model
		if len(s.texts) > 0 {
			s.axis()[0](&t.Settings)
		}
	}
	if t.partial() && a.processes != nil {
		return usagef("--loss %s does not run on several processes", t.Loss)
	}
	return nil
}

// check settles the settings of a single run, and refuses any that it would ignore.
func (a *app) check(t *training) error {
	if t.Method == train.SVD {
		ignored := slices.DeleteFunc(a.flagsUnder(shapeFlags, optimizerFlags),
			func(name string) bool { return name == "l2" || name == "tol" || name == "split-seed" })
		if err := a.refuse("to --method svd", append(ignored, "init", "resume", "checkpoint-every")...); err != nil {
			return err
		}
	}
	if err := a.settle(t); err != nil {
		return err
	}
	return usage(train.Validate(nil, min(0, t.rank), &t.Settings)) // a number is checked against the matrix
}
