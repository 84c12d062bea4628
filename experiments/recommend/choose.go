package recommend

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/train"
)

// Choice is the result of Choose.
type Choice struct {
	Settings
	// Validation is the chosen network's score there, which the choosing flatters a little. It is zero
	// if nothing was left to choose, or the matrix is too small to spare any entries.
	Validation Score
	Trials     int
}

// ValidationSplit hides a fifth of the entries. Of a tall matrix, only some thousand rows' are returned to score on.
func ValidationSplit(x *data.Matrix, seed uint64) (visible, hidden *data.Matrix, err error) {
	return holdout.Fold(x, 0, seed)
}

// Choose completes the settings by the geometric mean of recall and NDCG at that length, on the ValidationSplit of x and, if that is
// small, on further such splits. It moves one setting at a time, for as long as that gains, and goes over them again while any has moved. The best trial wins.
// onTrial, if not nil, is told of each.
func Choose(ctx context.Context, x *data.Matrix, given Settings, at int, onTrial func(Settings, Score)) (Choice, error) {
	s := &search{ctx: ctx, given: given, at: at, onTrial: onTrial, tried: map[string]bool{}}
	if err := new(given.forTraining()).Validate(); err != nil {
		return Choice{}, err
	}
	err := s.addDimensions(x)
	if err != nil || !slices.ContainsFunc(s.space, func(l dimension) bool { return l.steps > 1 }) {
		return Choice{Settings: s.settings(s.position)}, err
	}
	// Numbers are quicker to match than labels.
	if x, err = x.WithLabels(nil, nil); err != nil {
		return Choice{}, err
	}
	const enoughEntries = 60000 // hidden, for a score that tells near settings apart
	for fold, entries := 0, 0; fold < holdout.Folds && entries < enoughEntries && (fold == 0 || x.NonZeros() < holdout.Folds*enoughEntries); fold++ {
		visible, hidden, err := holdout.Fold(x, fold, given.Training.Seed)
		if err != nil {
			return Choice{}, err
		}
		entries += hidden.NonZeros()
		if min(visible.NonZeros(), hidden.NonZeros()) > 0 {
			s.splits = append(s.splits, [2]*data.Matrix{visible, hidden})
		}
	}
	if s.splits == nil {
		return Choice{Settings: s.settings(s.position)}, nil
	}
	if err := s.climb(); err != nil {
		return Choice{}, err
	}
	return Choice{s.settings(s.top), s.topScore, len(s.tried)}, nil
}

// dimension is the values of one setting.
type dimension struct {
	steps int
	set   func(s *Settings, step int)
}

type search struct {
	ctx     context.Context
	given   Settings
	at      int
	onTrial func(Settings, Score)
	splits  [][2]*data.Matrix // visible and hidden

	space    []dimension
	position []int
	score    Score // at that position
	// top is the best of all trials. It may have gained too little for the search to move there.
	top      []int
	topScore Score
	tried    map[string]bool
}

func (s *search) add(first int, l dimension) {
	s.space, s.position = append(s.space, l), append(s.position, first)
}

// addDimensions puts first what matters most, so that the rest is chosen near it.
func (s *search) addDimensions(x *data.Matrix) error {
	hyperparameters := []hyperparameter{columnPower, rowPower}
	if s.given.denoises() {
		hyperparameters = []hyperparameter{columnPower, penalty, rowPower, dropout}
	}
	if rows, columns := x.Dims(); s.given.Rank == 0 {
		var ranks []int
		for rank := 1; rank/2 < min(mostRank, rows, columns); rank *= 2 {
			ranks = append(ranks, min(rank, rows, columns))
		}
		first, _ := slices.BinarySearch(ranks, max(1, min(firstRank, min(rows, columns)/4)))
		s.add(first, dimension{len(ranks), func(s *Settings, step int) { s.Rank = ranks[step] }})
	}
	for _, d := range hyperparameters {
		if *d.field(&s.given) == nil {
			s.add(d.first, dimension{steps: len(d.steps), set: func(s *Settings, step int) { *d.field(s) = new(d.steps[step]) }})
		}
	}
	if s.given.Weighting != "" {
		return nil
	}
	weightings, low, high := []data.Weighting{data.Binary, data.Log, data.Raw}, math.Inf(1), math.Inf(-1)
	err := x.EachRow(func(_ int, _ []int32, values []float64) {
		for _, v := range values {
			if v != 0 {
				low, high = min(low, v), max(high, v)
			}
		}
	})
	if low == high || low < 0 {
		weightings = weightings[:1]
	}
	s.add(0, dimension{steps: len(weightings), set: func(s *Settings, step int) { s.Weighting = weightings[step] }})
	return err
}

func (s *search) settings(position []int) Settings {
	settings := s.given
	for i, l := range s.space {
		l.set(&settings, position[i])
	}
	return settings
}

func (s *search) climb() error {
	const sweeps = 3
	if _, err := s.try(s.position, math.Inf(-1)); err != nil {
		return err
	}
	for range sweeps {
		before := slices.Clone(s.position)
		for i := range s.space {
			if err := s.walk(i); err != nil {
				return err
			}
		}
		if slices.Equal(before, s.position) {
			break
		}
	}
	return nil
}

// walk goes up dimension i while that gains, and then down. The way back is not tried again.
func (s *search) walk(i int) error {
	const toll = 0.002 // the share that a step has to gain; less is not worth the trials beyond it
	l := s.space[i]
	for _, direction := range []int{1, -1} {
		for moved := true; moved; {
			next := slices.Clone(s.position)
			next[i] += direction
			if next[i] < 0 || next[i] >= l.steps {
				break
			}
			var err error
			if moved, err = s.try(next, s.score.merit()*(1+toll)); err != nil {
				return err
			}
		}
	}
	return nil
}

// try moves to a position that is new and scores above the bar.
func (s *search) try(position []int, bar float64) (moved bool, err error) {
	key, settings := fmt.Sprint(position), s.settings(position)
	if s.tried[key] {
		return false, nil
	}
	s.tried[key] = true
	score, err := s.measure(settings)
	if err != nil {
		return false, err
	}
	if s.onTrial != nil {
		s.onTrial(settings, score)
	}
	if s.top == nil || score.merit() > s.topScore.merit() {
		s.top, s.topScore = position, score
	}
	moved = score.merit() > bar
	if moved {
		s.position, s.score = position, score
	}
	return moved, nil
}

// measure is the mean score over the splits.
func (s *search) measure(settings Settings) (mean Score, err error) {
	// A model to start from may have seen the hidden entries.
	settings.Training.Checkpoint, settings.Training.Monitor, settings.Training.Init = train.Checkpoint{}, nil, nil
	if settings.denoises() { // the lists settle in half the epochs that the loss does
		settings.Training.Tolerance = cmp.Or(settings.Training.Tolerance, 1e-2)
	}
	for _, split := range s.splits {
		network, err := settings.Fit(s.ctx, split[0])
		if err != nil {
			return mean, err
		}
		r, err := New(network, nil)
		if err != nil {
			return mean, err
		}
		scores, err := r.Measure(s.ctx, Requests{Matrix: split[0]}, split[1], []int{s.at})
		if err != nil {
			return mean, err
		}
		count := float64(len(s.splits))
		mean = Score{s.at, mean.Recall + scores[0].Recall/count, mean.NDCG + scores[0].NDCG/count}
	}
	return mean, nil
}

// merit weighs both measures, which together depend less on chance than either.
func (s Score) merit() float64 { return math.Sqrt(s.Recall * s.NDCG) }
