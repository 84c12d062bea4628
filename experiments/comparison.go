package experiments

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/svd"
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
	// Winners has for each rank the place of the first run of its best group; see Run.Standing. Best is the one of
	// those with the least loss, or at a rank that was chosen. It is -1 if all runs diverged.
	Winners []int `json:"-"`
	Best    int   `json:"-"`
	// Holdout is the share of the rows that was held out.
	Holdout float64 `json:"holdout_share,omitempty"`

	// Rows are those that were trained on, and HeldOut any others. Both are weighted as for the Baseline.
	Rows     *data.Prepared     `json:"-"`
	HeldOut  *data.Prepared     `json:"-"`
	Baseline *evaluate.Baseline `json:"-"`
	// Picture is the height and width of a row, for a report to draw the rows as pictures. The caller sets it.
	Picture [2]int `json:"-"`

	shown       map[int]bool // the places of the runs that keep their networks, as the first of their groups
	judgesSaved bool         // whether the rows may be others than the network's own
	settled     []int        // the Winners before the last group
	svdErrors   []float64    // by rank, as far as a sparse code has needed them
	classes     classes
	rivals      map[int]ClassScores // the SVD's by rank, under its best weighting
}

// Shape is the size of a matrix.
type Shape struct {
	Rows     int `json:"rows"`
	Columns  int `json:"columns"`
	NonZeros int `json:"nonzeros"`
	// UnknownCells were filled, alike for the networks and the SVD.
	UnknownCells int `json:"unknown_cells,omitempty"`
}

// Judge compares a network that is already trained with the SVD of x. Of the grid, only the Solver and the Classes count.
func (g *Grid) Judge(ctx context.Context, x *data.Matrix, network *model.Autoencoder) (*Comparison, error) {
	if err := cmp.Or(svd.CheckRival(network.Form().Partial), checkClasses(x, nil, g.Classes)); err != nil {
		return nil, err
	}
	prepared, err := network.PrepareWith(x, nil)
	if err != nil {
		return nil, err
	}
	run := newRun(network, 0)
	c, err := newComparison(ctx, prepared, nil, run.SVDRank(), network.Training.Bias, g.Solver)
	if err != nil {
		return nil, err
	}
	c.classes.trained, c.judgesSaved = g.Classes, true
	return c, c.judge(ctx, run)
}

func newComparison(ctx context.Context, x *data.Prepared, heldOut *data.Matrix, rank int, center bool, solver string) (c *Comparison, err error) {
	if center {
		if x, err = x.Centered(); err != nil {
			return nil, err
		}
	}
	rows, columns, entries, err := processes.Shape(x)
	if err != nil {
		return nil, err
	}
	c = &Comparison{Matrix: Shape{rows, columns, entries, x.Unknown()}, Rows: x, Best: -1, shown: map[int]bool{}, rivals: map[int]ClassScores{}}
	if heldOut != nil {
		if c.HeldOut, err = x.PrepareOthers(heldOut); err != nil {
			return nil, err
		}
	}
	c.Baseline, err = evaluate.NewBaseline(ctx, x, x.Transform, min(rank, rows, columns), solver)
	return c, err
}

// addDiverged records a run that has no weights to show.
func (c *Comparison) addDiverged(ctx context.Context, p point, cause *train.DivergedError) error {
	columns, rank := c.Matrix.Columns, p.svdRank()
	nothing := mat.NewDense(columns, rank, nil)
	zeros, err := model.New(model.Recipe{}, columns, rank, map[string]*mat.Dense{flow.Encoder: nothing, flow.Decoder: nothing})
	if err != nil {
		return err
	}
	zeros.SingularValues, zeros.Transform, zeros.Training = make([]float64, rank), c.Rows.Transform, cause.Training
	zeros.Training.SquaredNorm = 0 // which may be that of fewer rows
	run := newRun(zeros, p.group)
	run.Rank, run.Failure, run.Settings = p.rank, cause.Error(), p.settings
	return c.judge(ctx, run)
}

func (c *Comparison) judge(ctx context.Context, run Run) (err error) {
	if err := c.measure(ctx, &run); err != nil {
		return err
	}
	if c.RankChoice != nil && c.RankChoice.Rank == run.Rank {
		run.RankChoice = c.RankChoice
	}
	run.Equivalent = run.Result.Equivalent && !run.Diverged()
	run.Result.Equivalent = run.Equivalent
	switch {
	case run.Undecided && !run.Diverged():
		run.Advice = wording.Sprintf("Try Settings.Center, or scale down the heaviest rows or columns.")
	case run.Diverged() || run.Equivalent || run.OtherRows || !run.AimsAtSVD():
		run.Advice = ""
	}
	rival := slices.IndexFunc(c.Runs, func(r Run) bool { return r.Fastest && r.Rank == run.Rank })
	run.Fastest = run.Equivalent && (rival < 0 || run.Seconds < c.Runs[rival].Seconds)
	if run.Fastest && rival >= 0 {
		c.Runs[rival].Fastest = false
	}
	c.add(run)
	return nil
}

// add keeps the run, and of all networks only those that a report may show.
func (c *Comparison) add(run Run) {
	const shownWeights = 1 << 22 // in the decoders of all groups
	place := len(c.Runs)
	isFirst := c.firstFinished(run.Group) < 0
	if isFirst && !run.Diverged() && (len(c.shown)+1)*run.Rank*c.Matrix.Columns <= shownWeights {
		c.shown[place] = true
	}
	if place > 0 && c.Runs[place-1].Group != run.Group {
		c.settled = c.Winners
	}
	c.Runs = append(c.Runs, run)
	c.rank()
	// A group's mean may yet pass, or fall behind, while its later seeds run.
	challenger := c.firstFinished(run.Group)
	for i := range c.Runs {
		mayWin := i == challenger || slices.Contains(c.Winners, i) || slices.Contains(c.settled, i)
		if !c.shown[i] && !mayWin {
			c.Runs[i].Model = nil
		}
	}
}

func (c *Comparison) measure(ctx context.Context, run *Run) (err error) {
	network := run.Model
	if run.Result, err = c.Baseline.Compare(ctx, network); err != nil {
		return err
	}
	exact, err := c.Baseline.Network(run.SVDRank(), network.Training.L2)
	if err != nil {
		return err
	}
	if c.HeldOut != nil {
		if run.HeldOut, err = c.measureHeldOut(ctx, network, exact); err != nil {
			return err
		}
	}
	if run.Diverged() {
		return nil
	}
	if err = c.scoreValidationRows(ctx, run); err != nil {
		return err
	}
	if network.Form().Code.Active > 0 {
		run.DeadUnits = new(network.DeadUnits())
		err = c.findEqualRank(ctx, run)
	}
	if run.Ordered {
		run.Prefixes, err = c.prefixes(ctx, run)
	}
	if err == nil && c.classes.trained != nil {
		run.Classes, err = c.scoreClasses(ctx, network, exact)
	}
	return err
}

func (c *Comparison) measureHeldOut(ctx context.Context, network, exact *model.Autoencoder) (h HeldOut, err error) {
	source, err := batch.Known(c.HeldOut)
	if err != nil {
		return h, err
	}
	h = HeldOut{Rows: source.Rows, SquaredNorm: source.Norm}
	if h.AutoencoderError, err = network.SquaredError(ctx, c.HeldOut); err != nil {
		return h, err
	}
	if h.Loss, err = c.Baseline.CompareLoss(ctx, network, c.HeldOut); err != nil {
		return h, err
	}
	h.SVDError, err = exact.SquaredError(ctx, source)
	return h, err
}
