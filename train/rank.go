package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/fill"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
)

// AutoRank stands for the rank of ChooseRank, in Fit or in a grid.
const AutoRank = math.MinInt32

// ChooseRank finds the rank of the linear network that best predicts each held-out cell from the rest of its row, by
// five-fold cross-validation over the rows. One fit for each fold scores all ranks up to its own, and that is doubled while
// the error still falls. Of the settings, only the preparation, any biases, the method and the seed count.
func ChooseRank(ctx context.Context, x mat.Matrix, settings *Settings) (*model.RankChoice, error) {
	s := new(*cmp.Or(settings, &Settings{}))
	if err := cmp.Or(adoptPreparation(s, x), Validate(nil, AutoRank, s)); err != nil {
		return nil, err
	}
	s.Inherit()
	c, err := newCrossValidation(x, s)
	if err != nil {
		return nil, err
	}
	// One fold finds how far to look, and all decide.
	first := firstTrialRank
	if c.largest < narrowTable { // in which many equal components predict nothing until most are found
		first = c.largest
	}
	best, err := c.search(ctx, 1, first)
	if err == nil {
		_, err = c.search(ctx, holdout.Folds, max(firstTrialRank, withMargin(withMargin(best))))
	}
	if err != nil {
		return nil, err
	}
	choice := c.choose()
	if _, columns := c.x.Dims(); columns <= DefaultRank(columns, columns, nil) {
		choice.EnergyRank, err = energyRank(ctx, x, s)
	}
	return choice, err
}

// energyRank is the least that keeps model.UsualEnergy.
func energyRank(ctx context.Context, x mat.Matrix, s *Settings) (int, error) {
	fitted, err := FitEnergy(ctx, x, model.UsualEnergy, new(withPreparationOf(s)))
	if err != nil {
		return 0, err
	}
	return fitted.Rank(), nil
}

// search returns the best rank on that many folds. It looks up to the given one, and further for as
// long as the error falls at the end.
func (c *crossValidation) search(ctx context.Context, folds, rank int) (int, error) {
	for {
		curve, err := c.curve(ctx, folds, min(rank, c.largest))
		if err != nil {
			return 0, err
		}
		best, last := floats.MinIdx(curve), len(curve)-1
		fallsAgain := best < last*3/4 && curve[last] < curve[last*3/4]
		if last == c.largest || withMargin(best) <= last && !fallsAgain {
			return best, nil
		}
		rank = 2 * last
		if folds > 1 { // the first fold has shown about where the end is
			rank = withMargin(withMargin(last))
		}
	}
}

const firstTrialRank, narrowTable = 8, 64

// withMargin is how far the curve has to be known, for its least point to be that rank.
func withMargin(rank int) int { return rank + max(2, rank/5) }

type crossValidation struct {
	x        *data.Matrix
	settings Settings
	largest  int
	folds    [holdout.Folds][]int
	errors   [holdout.Folds][]float64 // by rank
	shares   [holdout.Folds][]float64 // of each axis in its fold's squared norm
	smooth   []bool                   // whether each axis of the first fold is much alike in neighbouring columns
}

// withPreparationOf returns the linear network's settings, with those of s that choosing a rank heeds.
func withPreparationOf(s *Settings) Settings {
	return Settings{
		Weighting: s.Weighting, Smoothing: s.Smoothing, RowPower: s.RowPower, ColumnPower: s.ColumnPower,
		Center: s.Center || s.Form().Biases, Scale: s.Scale, Method: s.Method, Seed: s.Seed, OnEpoch: s.OnEpoch,
	}
}

func newCrossValidation(x mat.Matrix, s *Settings) (c *crossValidation, err error) {
	c = &crossValidation{settings: withPreparationOf(s)}
	if c.x, err = data.From(x); err != nil {
		return nil, err
	}
	rows, columns, _, err := processes.Shape(c.x)
	if err == nil && (rows < holdout.Folds || columns < 2) {
		err = fault.Errorf(data.ErrValues, "choosing the rank needs at least %d rows and 2 columns, and the matrix is %d x %d",
			holdout.Folds, rows, columns)
	}
	if err != nil {
		return nil, err
	}
	if err := c.dropGrossCells(s.OnNotice); err != nil {
		return nil, err
	}
	prepared, err := c.settings.Preparation().Prepare(c.x)
	if err != nil {
		return nil, err
	}
	if s.Scale && prepared.Unknown() == 0 { // by a fold's own scales, a column that is nearly constant there would be huge
		c.x, c.settings = prepared.Weighted, Settings{Center: true, Method: s.Method, Seed: s.Seed, OnEpoch: s.OnEpoch}
	}
	c.settings.Tolerance = 3e-4 // axes that are rough only in the noise predict as well as exact ones
	if c.folds, err = holdout.RowFolds(prepared.Weighted, s.Seed); err != nil {
		return nil, err
	}
	sizes := make([]float64, holdout.Folds)
	for fold, rows := range c.folds {
		sizes[fold] = float64(len(rows))
	}
	err = processes.Sum(processes.Of(c.x), sizes)
	c.largest = min(int(floats.Sum(sizes)-slices.Max(sizes)), columns) - 1
	return c, err
}

// curve returns the errors of that many folds together, for the ranks up to at least that one.
func (c *crossValidation) curve(ctx context.Context, folds, rank int) (total []float64, err error) {
	for fold := range folds {
		if len(c.errors[fold]) <= rank {
			if c.errors[fold], err = c.score(ctx, fold, rank); err != nil {
				return nil, err
			}
		}
	}
	return sumOf(c.errors[:folds]), nil
}

// sumOf adds up curves, as far as all go.
func sumOf(curves [][]float64) []float64 {
	total := slices.Clone(slices.MinFunc(curves, func(a, b []float64) int { return len(a) - len(b) }))
	clear(total)
	for _, curve := range curves {
		floats.Add(total, curve[:len(total)])
	}
	return total
}

func (c *crossValidation) score(ctx context.Context, fold, rank int) ([]float64, error) {
	heldOut, err := c.x.SelectRows(c.folds[fold])
	if err != nil {
		return nil, err
	}
	others := slices.Concat(slices.Concat(c.folds[:fold]...), slices.Concat(c.folds[fold+1:]...))
	slices.Sort(others)
	kept, err := c.x.SelectRows(others)
	if err != nil {
		return nil, err
	}
	fitted, err := Fit(ctx, kept, rank, &c.settings)
	if err != nil {
		return nil, err
	}
	prepared, err := fitted.Prepare(heldOut)
	if err != nil {
		return nil, err
	}
	defer prepared.Close()
	rows, err := batch.Known(prepared)
	if err != nil {
		return nil, err
	}
	axes := kernel.FromGonum(fitted.Decoder).Transposed()
	c.shares[fold] = nil
	if fold == 0 {
		c.smooth = smoothRows(kernel.FromGonum(fitted.Decoder))
	}
	for k, sigma := range fitted.SingularValues {
		c.shares[fold] = append(c.shares[fold], sigma*sigma/fitted.Training.SquaredNorm)
		if sigma == 0 { // an axis that the training rows do not have is arbitrary
			axes.ColRange(k, k+1).Zero()
		}
	}
	if c.x.Unknown() > 0 {
		shrinkage := fill.ShrinkageOf(fitted.SingularValues, fitted.Training.Error, rows.Cols)
		return measure.PredictionErrorsOfKnown(ctx, rows, axes, shrinkage)
	}
	return measure.PredictionErrors(ctx, rows, axes)
}

// choose takes the least rank whose error is above the best one's by no more than the standard error of that difference.
func (c *crossValidation) choose() *model.RankChoice {
	choice := &model.RankChoice{Errors: sumOf(c.errors[:])}
	best := floats.MinIdx(choice.Errors)
	for ; choice.Rank < best; choice.Rank++ {
		differences := make([]float64, len(c.errors))
		for fold, errors := range c.errors {
			differences[fold] = errors[choice.Rank] - errors[best]
		}
		mean, deviation := stat.MeanStdDev(differences, nil)
		if mean <= stat.StdErr(deviation, holdout.Folds)+1e-12*choice.Errors[0] {
			break
		}
	}
	choice.Predicts, choice.Rank = choice.Rank > 0, max(1, choice.Rank)
	shares := sumOf(c.shares[:])
	floats.Scale(1.0/holdout.Folds, shares)
	neverTurns := withMargin(best) > c.largest && c.largest >= 2*firstTrialRank
	if rank := aboveSharedNoise(shares, choice.Rank); rank < choice.Rank && (neverTurns || c.smooth[rank]) {
		choice.Rank, choice.SharedNoise = rank, true
	}
	return choice
}

// aboveSharedNoise is the rank where noise predicts noise, so that the best one tells nothing. It is the least that keeps all
// but a thousandth of what the best does, or a lower one that keeps most, and after which the shares drop to a plateau.
func aboveSharedNoise(shares []float64, best int) int {
	const negligible, most, plateau = 1e-3, 0.7, 4
	rank := best
	for lost := shares[rank-1]; rank > 1 && lost < negligible; lost += shares[rank-1] {
		rank--
	}
	for k := min(rank, len(shares)-plateau-1); k > 0 && floats.Sum(shares[:k]) > most; k-- {
		drop, fallAfter := shares[k-1]/shares[k], shares[k]/shares[k+plateau]
		if drop > max(2, fallAfter) && fallAfter < plateau {
			return k
		}
	}
	return rank
}

// smoothRows marks the axes whose entries correlate with their neighbours.
func smoothRows(axes kernel.Dense[float64]) (smooth []bool) {
	const leastColumns, correlated = 16, 0.5
	for k := range axes.Rows {
		axis := slices.Clone(axes.Row(k))
		floats.AddConst(-stat.Mean(axis, nil), axis)
		smooth = append(smooth, len(axis) >= leastColumns && floats.Dot(axis[1:], axis[:len(axis)-1]) > correlated)
	}
	return smooth
}
