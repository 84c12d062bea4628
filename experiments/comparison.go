package experiments

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/team"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Comparison is networks judged against the SVD of one matrix.
type Comparison struct {
	// Matrix describes the rows that were trained on.
	Matrix Shape `json:"matrix"`
	Runs   []Run `json:"runs"`
	// Best is the run with the least error. It is one that diverged only if all did, and nil only if there is no run.
	Best *Best `json:"-"`

	// Picture is the height and width of a row, for a report to draw the rows as pictures. The caller sets it.
	Picture [2]int `json:"-"`

	x, heldOut *data.Prepared             // heldOut has the baseline's transform
	shown      map[int]*model.Autoencoder // by group
	baseline   *evaluate.Baseline
}

// Shape is the size of a matrix.
type Shape struct {
	Rows     int `json:"rows"`
	Columns  int `json:"columns"`
	NonZeros int `json:"nonzeros"`
}

// Best holds what is needed to look at one run's reconstructions.
type Best struct {
	Run          int // its place in Comparison.Runs
	Matrix       *data.Matrix
	Network, SVD *model.Autoencoder
	// Prepared is Matrix with its weighted form.
	Prepared *data.Prepared
}

// Run is one network's settings and results.
type Run struct {
	Rank         int              `json:"rank"`
	BatchSize    int              `json:"batch_size"`
	Optimizer    string           `json:"optimizer"`
	Activation   model.Activation `json:"activation"`
	LearningRate float64          `json:"learning_rate,omitempty"`
	ExtraUnits   int              `json:"extra_units"`
	model.Architecture
	L2        float64  `json:"l2"` // or the penalty of the denoising loss
	InitScale float64  `json:"init_scale,omitempty"`
	Momentum  *float64 `json:"momentum,omitempty"`
	Seed      uint64   `json:"seed"`
	// Group is the same for runs that differ only in their seed.
	Group int `json:"group"`

	Epochs         int        `json:"epochs"`
	Converged      bool       `json:"converged"`
	Stop           model.Stop `json:"stop,omitempty"`
	Seconds        float64    `json:"seconds"`
	History        []float64  `json:"history"`
	HistorySeconds []float64  `json:"history_seconds,omitempty"`

	// A run that diverged has a Failure. It has learned nothing, so its measures are those of an output of zeros.
	*evaluate.Result
	Failure string `json:"failure,omitempty"`
	// Advice says what would help a linear network that is not equivalent.
	Advice string `json:"advice,omitempty"`
	// Equivalent is Result.Equivalent.
	Equivalent bool `json:"equivalent"`
	// Fastest marks the quickest equivalent run of each rank.
	Fastest bool `json:"fastest"`

	HeldOut *HeldOut `json:"holdout,omitempty"`

	otherRows bool // whether the network was fitted to another matrix
}

// Linear reports whether the run's network is, but for any biases.
func (r *Run) Linear() bool { return r.Activation == model.Linear && len(r.Layers) == 0 }

// Groups returns the runs, with those that differ only in their seed together.
func (c *Comparison) Groups() (groups [][]Run) {
	for i, r := range c.Runs {
		if i == 0 || r.Group != c.Runs[i-1].Group || r.Seed == c.Runs[i-1].Seed {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return groups
}

// Networks returns the network of a group's first finished run, and the SVD of its rank.
// Both are nil if there is none, or the networks were too large to keep.
func (c *Comparison) Networks(group int) (network, svd *model.Autoencoder) {
	if network = c.shown[group]; network != nil {
		svd, _ = c.baseline.Network(network.Rank(), 0) // the run was judged at that rank
	}
	return network, svd
}

// Samples returns some rows to look at, unweighted: held-out ones, if there are any.
func (c *Comparison) Samples(count int) (rows *data.Matrix, heldOut bool, err error) {
	from := *cmp.Or(c.heldOut, c.x).Matrix
	team.Give(&from, nil) // one process looks, at its own
	all, _ := from.Dims()
	rows, err = from.SelectRows(indices.Range(0, min(count, all)))
	return rows, c.heldOut != nil, err
}

// Diverged reports whether the run's loss grew without bound.
func (r *Run) Diverged() bool { return r.Failure != "" || r.Result == nil }

// Finished reports whether any run ended without diverging.
func (c *Comparison) Finished() bool { return c.Best != nil && !c.Runs[c.Best.Run].Diverged() }

// HeldOut is the error on rows that neither method saw.
type HeldOut struct {
	Rows             int     `json:"rows"`
	SquaredNorm      float64 `json:"squared_norm"`
	AutoencoderError float64 `json:"autoencoder_error"`
	// SVDError is that of the closed-form optimum, for a run with an L2 penalty.
	SVDError float64 `json:"svd_error"`
}

// Judge compares a network that is already trained with the SVD of x.
func Judge(ctx context.Context, x *data.Matrix, network *model.Autoencoder, solver evaluate.Solver) (*Comparison, error) {
	prepared, err := network.Prepare(x)
	if err != nil {
		return nil, err
	}
	c, err := newComparison(ctx, prepared, nil, network.Rank(), network.Training.Bias, solver)
	if err != nil {
		return nil, err
	}
	return c, c.add(ctx, 0, network)
}

func newComparison(ctx context.Context, x *data.Prepared, heldOut *data.Matrix, rank int, center bool, solver evaluate.Solver) (c *Comparison, err error) {
	if center {
		if x, err = x.Centered(); err != nil {
			return nil, err
		}
	}
	rows, columns, entries, err := team.Shape(x)
	if err != nil {
		return nil, err
	}
	c = &Comparison{Matrix: Shape{rows, columns, entries}, x: x, shown: map[int]*model.Autoencoder{}}
	if heldOut != nil {
		if c.heldOut, err = x.Transform.Prepare(heldOut, nil); err != nil {
			return nil, err
		}
	}
	c.baseline, err = evaluate.NewBaseline(ctx, x, x.Transform, rank, solver)
	return c, err
}

func newRun(rank, group int, activation model.Activation, t model.Training) Run {
	return Run{
		Rank: rank, BatchSize: t.BatchSize, Optimizer: cmp.Or(t.Optimizer, t.Method), Activation: cmp.Or(activation, model.Linear),
		LearningRate: t.LearningRate, ExtraUnits: t.ExtraUnits, Architecture: t.Architecture, InitScale: t.InitScale, Momentum: t.Momentum,
		L2: cmp.Or(t.Denoising, &model.Denoising{Penalty: t.L2}).Penalty, Seed: t.Seed, Group: group,
		Epochs: t.Epochs, Converged: t.Converged, Seconds: t.Seconds,
		History: append([]float64{}, t.History...), HistorySeconds: t.HistorySeconds, Stop: t.Stop,
	}
}

// addDiverged records a run that has no weights to show.
func (c *Comparison) addDiverged(ctx context.Context, p point, cause *train.DivergedError) error {
	_, labels := c.x.Labels()
	zeros := &model.Autoencoder{
		Encoder: mat.NewDense(c.Matrix.Columns, p.rank, nil), Decoder: mat.NewDense(p.rank, c.Matrix.Columns, nil), SingularValues: make([]float64, p.rank),
		Activation: model.Linear, Transform: c.x.Transform, ColumnLabels: labels, Training: cause.Training,
	}
	run := newRun(p.rank, p.group, p.activation(), cause.Training)
	run.Failure = cause.Error()
	return c.judge(ctx, run, zeros)
}

func (c *Comparison) add(ctx context.Context, group int, network *model.Autoencoder) error {
	const shownWeights = 1 << 22 // in the decoders of all groups
	if (len(c.shown)+1)*network.Rank()*c.Matrix.Columns <= shownWeights && c.shown[group] == nil {
		c.shown[group] = network
	}
	return c.judge(ctx, newRun(network.Rank(), group, network.Activation, network.Training), network)
}

func (c *Comparison) judge(ctx context.Context, run Run, network *model.Autoencoder) (err error) {
	if run.Result, err = c.baseline.Compare(ctx, network); err != nil {
		return err
	}
	exact, err := c.baseline.Network(run.Rank, network.Training.L2)
	if err != nil {
		return err
	}
	if c.heldOut != nil {
		if run.HeldOut, err = measureHeldOut(ctx, c.heldOut, network, exact); err != nil {
			return err
		}
	}
	run.Equivalent = run.Result.Equivalent && !run.Diverged()
	run.Result.Equivalent = run.Equivalent
	run.otherRows = network.Training.SquaredNorm > 0 && math.Abs(network.Training.SquaredNorm/run.SquaredNorm-1) > 1e-12
	switch {
	case run.Diverged():
	case run.Undecided:
		run.Advice = "Try Preparation.Center, or scale down the heaviest rows or columns."
	case !run.Equivalent && !run.otherRows && run.Linear():
		run.Advice = network.Training.Advice()
	}
	rival := slices.IndexFunc(c.Runs, func(r Run) bool { return r.Fastest && r.Rank == run.Rank })
	if run.Fastest = run.Equivalent && (rival < 0 || run.Seconds < c.Runs[rival].Seconds); run.Fastest && rival >= 0 {
		c.Runs[rival].Fastest = false
	}
	if c.Best == nil || !run.Diverged() && (!c.Finished() || run.AutoencoderError < c.Runs[c.Best.Run].AutoencoderError) {
		c.Best = &Best{len(c.Runs), c.x.Matrix, network, exact, c.x}
	}
	c.Runs = append(c.Runs, run)
	return nil
}

func measureHeldOut(ctx context.Context, rows *data.Prepared, network, exact *model.Autoencoder) (*HeldOut, error) {
	source, err := batch.NewSource(rows)
	if err != nil {
		return nil, err
	}
	h := &HeldOut{Rows: source.Rows, SquaredNorm: source.Norm}
	if h.AutoencoderError, err = network.SquaredError(ctx, rows); err != nil {
		return nil, err
	}
	h.SVDError, err = exact.SquaredError(ctx, rows)
	return h, err
}
