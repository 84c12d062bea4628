package experiments

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/lowrank-go/lowrank/experiments/evaluate"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/plumbing/seeds"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// Standing says how a group of runs does beside the best one of its rank, by its mean loss over the seeds. That is the loss on the
// validation rows or, with none, on the training rows; the held-out rows have no say. Of equivalent groups the quickest is best.
type Standing struct {
	Best bool `json:"best"`
	// Behind is by how much its loss is higher, and Margin what the luck of the seeds and of the validation rows may account for,
	// at 95% confidence. Both are shares of the best loss. A group is Tied if it is within that margin.
	Behind float64 `json:"behind"`
	Margin float64 `json:"margin"`
	Tied   bool    `json:"tied"`
}

// scoreValidationRows gives a run the loss of each that has a known cell. Runs of any beta or noise are ranked by one measure:
// the negative ELBO, or the loss without noise.
func (c *Comparison) scoreValidationRows(ctx context.Context, run *Run) error {
	network, t := run.Model, run.Model.Training
	if t.Validation == nil || c.judgesSaved {
		return nil
	}
	_, places, err := holdout.Places(c.Rows.Matrix, *t.Validation, seeds.Setting(t.SplitSeed))
	if err != nil {
		return err
	}
	rows, err := c.Rows.Select(places)
	if err != nil {
		return err
	}
	if t.Variational {
		total, err := network.NegativeELBO(ctx, rows)
		run.commonScore = total / float64(t.Validated.Rows)
		return err
	}
	misfits, err := network.Misfits(ctx, rows)
	var own []float64
	for _, misfit := range misfits {
		if !math.IsNaN(misfit.Loss) {
			own = append(own, misfit.Loss)
		}
	}
	parts, failed := processes.Gather(processes.Of(rows), own)
	if run.rowLosses = slices.Concat(parts...); t.Noise > 0 {
		run.commonScore = floats.Sum(run.rowLosses) / float64(t.Validated.Rows)
	}
	return cmp.Or(err, failed)
}

// sameOptimum is the share by which equivalent networks may differ on other rows, through their angle.
const sameOptimum = 100 * evaluate.MaxExcess

// contender is the runs that differ only in their seed.
type contender struct {
	places     []int     // of all its runs
	losses     []float64 // of those that finished
	rowLosses  []float64 // means over those
	seconds    float64
	equivalent bool
	goal       [3]float64 // the L2, beta and noise, each of which has an optimum of its own
}

func (c *Comparison) firstFinished(group int) int {
	return slices.IndexFunc(c.Runs, func(r Run) bool { return r.Group == group && !r.Diverged() })
}

// contenders lists the groups with a finished run, by the rank of their SVD.
func (c *Comparison) contenders() (byRank map[int][]*contender) {
	byRank = map[int][]*contender{}
	for first, r := range c.Runs {
		if first > 0 && c.Runs[first-1].Group == r.Group {
			continue
		}
		g := &contender{equivalent: true, goal: [3]float64{r.L2, r.Beta, r.Noise}}
		for i := first; i < len(c.Runs) && c.Runs[i].Group == r.Group; i++ {
			g.add(i, &c.Runs[i])
		}
		if g.losses != nil {
			floats.Scale(1/float64(len(g.losses)), g.rowLosses)
			byRank[r.SVDRank()] = append(byRank[r.SVDRank()], g)
		}
	}
	return byRank
}

func (g *contender) add(place int, r *Run) {
	g.places, g.equivalent = append(g.places, place), g.equivalent && r.Equivalent
	if r.Diverged() {
		return
	}
	if g.rowLosses == nil {
		g.rowLosses = make([]float64, len(r.rowLosses))
	}
	floats.Add(g.rowLosses, r.rowLosses)
	g.losses, g.seconds = append(g.losses, r.choosingLoss()), g.seconds+r.Seconds
}

func (g *contender) mean() float64 { return stat.Mean(g.losses, nil) }

func (g *contender) diverged() int { return len(g.places) - len(g.losses) }

func (g *contender) compare(other *contender) int {
	switch alike := g.goal == other.goal && math.Abs(g.mean()-other.mean()) <= sameOptimum*math.Abs(g.mean()); {
	case alike && g.equivalent && other.equivalent:
		return cmp.Compare(g.seconds/float64(len(g.losses)), other.seconds/float64(len(other.losses)))
	case alike && g.equivalent: // as a deep network is that has kept its start
		return -1
	case alike && other.equivalent:
		return 1
	}
	return cmp.Or(g.diverged()-other.diverged(), cmp.Compare(g.mean(), other.mean()))
}

// standing combines Student's intervals over the seeds and over the rows.
func (g *contender) standing(best *contender) Standing {
	if g == best {
		return Standing{Best: true}
	}
	interval := func(variance float64, freedom int) float64 {
		return distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}.Quantile(0.975) * math.Sqrt(variance)
	}
	var bySeeds, byRows float64
	if n, m := len(g.losses), len(best.losses); min(n, m) > 1 {
		bySeeds = interval(stat.Variance(g.losses, nil)/float64(n)+stat.Variance(best.losses, nil)/float64(m), n+m-2)
	}
	if n := len(g.rowLosses); n > 1 && n == len(best.rowLosses) {
		byRows = interval(stat.Variance(floats.SubTo(make([]float64, n), g.rowLosses, best.rowLosses), nil)/float64(n), n-1)
	}
	unit := cmp.Or(math.Abs(best.mean()), 1)
	s := Standing{Behind: (g.mean() - best.mean()) / unit, Margin: math.Hypot(bySeeds, byRows) / unit}
	bothAtTheOptimum := g.equivalent && best.equivalent && g.goal == best.goal && s.Behind <= sameOptimum
	s.Tied = g.diverged() <= best.diverged() && (s.Behind <= max(s.Margin, evaluate.MaxExcess) || bothAtTheOptimum)
	return s
}

// rank sets the standings and the winners.
func (c *Comparison) rank() {
	byRank := c.contenders()
	c.Winners, c.Best = nil, -1
	var overall *contender
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		best := slices.MinFunc(byRank[rank], (*contender).compare)
		for _, g := range byRank[rank] {
			standing := g.standing(best)
			for _, place := range g.places {
				c.Runs[place].Standing = standing
			}
		}
		winner := c.firstFinished(c.Runs[best.places[0]].Group)
		c.Winners = append(c.Winners, winner)
		wasChosen := func(place int) bool { return c.RankChoice != nil && c.RankChoice.Rank == c.Runs[place].Rank }
		if overall == nil || wasChosen(winner) || best.mean() < overall.mean() && !wasChosen(c.Best) {
			overall, c.Best = best, winner
		}
	}
}
