package experiments

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Comparison is networks judged against the SVD of one matrix.
type Comparison struct {
	// Matrix describes the rows that were trained on.
	Matrix Shape `json:"matrix"`
	Runs   []Run `json:"runs"`
	// RankChoice is set if a rank was chosen from the data.
	RankChoice *model.RankChoice `json:"rank_choice,omitempty"`
	// Best is the run with the least loss, on any held-out rows, or the quickest of equivalent ones.
	// It is one that diverged only if all did,
	// and nil only if there is no run.
	Best *Best `json:"-"`

	// Picture is the height and width of a row, for a report to draw the rows as pictures. The caller sets it.
	Picture [2]int `json:"-"`

	x, heldOut *data.Prepared             // heldOut has the baseline's transform
	shown      map[int]*model.Autoencoder // by group
	baseline   *evaluate.Baseline
	svdErrors  []float64 // by rank, as far as a sparse code has needed them
	classes    classes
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
	network = c.shown[group]
	if network != nil {
		svd, _ = c.baseline.Network(svdRank(network), 0) // the run was judged at that rank
	}
	return network, svd
}

func svdRank(network *model.Autoencoder) int { return cmp.Or(network.Training.Active, network.Rank()) }

// Samples returns some rows to look at, unweighted: held-out ones, if there are any.
func (c *Comparison) Samples(count int) (rows *data.Matrix, heldOut bool, err error) {
	from := *cmp.Or(c.heldOut, c.x).Matrix
	processes.Give(&from, nil) // one process looks, at its own
	all, _ := from.Dims()
	rows, err = from.SelectRows(indices.Range(0, min(count, all)))
	return rows, c.heldOut != nil, err
}

// Finished reports whether any run ended without diverging.
func (c *Comparison) Finished() bool { return c.Best != nil && !c.Runs[c.Best.Run].Diverged() }

// Judge compares a network that is already trained with the SVD of x.
func Judge(ctx context.Context, x *data.Matrix, network *model.Autoencoder, solver evaluate.Solver) (*Comparison, error) {
	return JudgeWithClasses(ctx, x, network, solver, nil)
}

// JudgeWithClasses is Judge, and also scores both sets of codes by a class for each row.
func JudgeWithClasses(ctx context.Context, x *data.Matrix, network *model.Autoencoder, solver evaluate.Solver, classes []string) (*Comparison, error) {
	if err := checkClasses(x, classes); err != nil {
		return nil, err
	}
	prepared, err := network.Prepare(x)
	if err != nil {
		return nil, err
	}
	c, err := newComparison(ctx, prepared, nil, svdRank(network), network.Training.Bias, solver)
	if err != nil {
		return nil, err
	}
	c.classes.trained = classes
	return c, c.add(ctx, 0, network)
}

func newComparison(ctx context.Context, x *data.Prepared, heldOut *data.Matrix, rank int, center bool, solver evaluate.Solver) (c *Comparison, err error) {
	if center {
		if x, err = x.Centered(); err != nil {
			return nil, err
		}
	}
	rows, columns, entries, err := processes.Shape(x)
	if err != nil {
		return nil, err
	}
	c = &Comparison{Matrix: Shape{rows, columns, entries}, x: x, shown: map[int]*model.Autoencoder{}}
	if heldOut != nil {
		if c.heldOut, err = x.Transform.Prepare(heldOut, nil); err != nil {
			return nil, err
		}
	}
	c.baseline, err = evaluate.NewBaseline(ctx, x, x.Transform, min(rank, rows, columns), solver)
	return c, err
}

// addDiverged records a run that has no weights to show.
func (c *Comparison) addDiverged(ctx context.Context, p point, cause *train.DivergedError) error {
	_, labels := c.x.Labels()
	rank := p.svdRank()
	zeros := &model.Autoencoder{
		Encoder: mat.NewDense(c.Matrix.Columns, rank, nil), Decoder: mat.NewDense(rank, c.Matrix.Columns, nil),
		SingularValues: make([]float64, rank), Activation: model.Linear,
		Transform: c.x.Transform, ColumnLabels: labels, Training: cause.Training,
	}
	zeros.Training.Loss, zeros.Training.Active = "", 0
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
	exact, err := c.baseline.Network(run.SVDRank(), network.Training.L2)
	if err != nil {
		return err
	}
	if c.heldOut != nil {
		if run.HeldOut, err = c.measureHeldOut(ctx, network, exact); err != nil {
			return err
		}
	}
	if run.Active > 0 && !run.Diverged() {
		run.DeadUnits = new(network.DeadUnits())
		if err := c.findEqualRank(ctx, &run); err != nil {
			return err
		}
	}
	if c.classes.trained != nil && !run.Diverged() {
		if run.Classes, err = c.scoreClasses(ctx, network, exact); err != nil {
			return err
		}
	}
	if c.RankChoice != nil && c.RankChoice.Rank == run.Rank {
		run.RankChoice = c.RankChoice
	}
	run.Equivalent = run.Result.Equivalent && !run.Diverged()
	run.Result.Equivalent = run.Equivalent
	switch {
	case run.Diverged():
	case run.Undecided:
		run.Advice = wording.Sprintf("Try Preparation.Center, or scale down the heaviest rows or columns.")
	case !run.Equivalent && !run.OtherRows && run.AimsAtSVD():
		run.Advice = network.Training.Advice() + run.scaleAdvice(network.Training.Preparation)
	}
	rival := slices.IndexFunc(c.Runs, func(r Run) bool { return r.Fastest && r.Rank == run.Rank })
	run.Fastest = run.Equivalent && (rival < 0 || run.Seconds < c.Runs[rival].Seconds)
	if run.Fastest && rival >= 0 {
		c.Runs[rival].Fastest = false
	}
	if c.Best == nil || !run.Diverged() && (!c.Finished() || run.betterThan(&c.Runs[c.Best.Run])) {
		c.Best = &Best{len(c.Runs), c.x.Matrix, network, exact, c.x}
	}
	c.Runs = append(c.Runs, run)
	return nil
}

func (c *Comparison) measureHeldOut(ctx context.Context, network, exact *model.Autoencoder) (*HeldOut, error) {
	rows := c.heldOut
	source, err := batch.NewSource(rows)
	if err != nil {
		return nil, err
	}
	h := &HeldOut{Rows: source.Rows, SquaredNorm: source.Norm}
	if h.AutoencoderError, err = network.SquaredError(ctx, rows); err != nil {
		return nil, err
	}
	if h.Loss, err = c.baseline.CompareLoss(ctx, network, rows); err != nil {
		return nil, err
	}
	if network.Posterior != nil { // in the known cells
		h.SVDError = h.Loss.SVD * float64(h.Rows)
		return h, nil
	}
	h.SVDError, err = exact.SquaredError(ctx, rows)
	return h, err
}
