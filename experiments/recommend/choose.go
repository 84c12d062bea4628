package recommend

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lowrank-go/lowrank/data"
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

// ValidationSplit hides a fifth of the entries, in all rows or in some thousand of them.
func ValidationSplit(x *data.Matrix, seed uint64) (visible, hidden *data.Matrix, err error) {
	const share, mostRows = 0.2, 10000
	rows, _ := x.Dims()
	draw := func(i, j int) float64 {
		return rand.New(rand.NewPCG(seed^uint64(i)*0x9e3779b97f4a7c15, uint64(j)*0xbf58476d1ce4e5b9)).Float64()
	}
	hides := func(i, j int) bool { return draw(i, -1)*float64(rows) < mostRows && draw(i, j) < share }
	if visible, err = x.Filter(func(i, j int, _ float64) bool { return !hides(i, j) }); err != nil {
		return nil, nil, err
	}
	hidden, err = x.Filter(func(i, j int, _ float64) bool { return hides(i, j) })
	return visible, hidden, err
}

// Choose completes the settings by their NDCG at that length on the ValidationSplit of x. It moves one
// setting at a time, for as long as that gains, and goes over them again while any has moved.
// onTrial, if not nil, is told of each.
func Choose(ctx context.Context, x *data.Matrix, given Settings, at int, onTrial func(Settings, Score)) (Choice, error) {
	s := &search{ctx: ctx, given: given, at: at, onTrial: onTrial, tried: map[string]bool{}}
	if err := new(given.ForTraining()).Validate(); err != nil {
		return Choice{}, err
	}
	err := s.addLadders(x)
	if err != nil || !slices.ContainsFunc(s.ladders, func(l ladder) bool { return l.steps > 1 }) {
		return Choice{Settings: s.settings(s.position)}, err
	}
	// Rows are matched by label in scoring, and those of x need not be distinct.
	if x, err = x.WithLabels(nil, nil); err != nil {
		return Choice{}, err
	}
	if s.visible, s.hidden, err = ValidationSplit(x, given.Training.Seed); err != nil || min(s.visible.NonZeros(), s.hidden.NonZeros()) == 0 {
		return Choice{Settings: s.settings(s.position)}, err
	}
	err = s.climb()
	return Choice{s.settings(s.position), s.best, len(s.tried)}, err
}

// ladder is the values of one setting.
type ladder struct {
	steps int
	set   func(s *Settings, step int)
	// toll is the share of NDCG that a step up has to gain, and that a step down may lose.
	toll float64
}

type search struct {
	ctx             context.Context
	given           Settings
	at              int
	onTrial         func(Settings, Score)
	visible, hidden *data.Matrix

	ladders  []ladder
	position []int
	best     Score
	tried    map[string]bool
}

func (s *search) add(first int, l ladder) {
	s.ladders, s.position = append(s.ladders, l), append(s.position, first)
}

// addLadders puts first what matters most, so that the rest is chosen near it.
func (s *search) addLadders(x *data.Matrix) error {
	dials := []dial{columnPower, rowPower}
	if s.given.denoises() {
		dials = []dial{columnPower, penalty, rowPower, dropout}
	}
	if rows, columns := x.Dims(); s.given.Rank == 0 {
		var ranks []int
		for rank := 1; rank/2 < min(mostRank, rows, columns); rank *= 2 {
			ranks = append(ranks, min(rank, rows, columns))
		}
		first, _ := slices.BinarySearch(ranks, max(1, min(firstRank, min(rows, columns)/4)))
		s.add(first, ladder{len(ranks), func(s *Settings, step int) { s.Rank = ranks[step] }, 0.002})
	}
	for _, d := range dials {
		if *d.field(&s.given) == nil {
			s.add(d.first, ladder{steps: len(d.steps), set: func(s *Settings, step int) { *d.field(s) = new(d.steps[step]) }})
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
	s.add(0, ladder{steps: len(weightings), set: func(s *Settings, step int) { s.Weighting = weightings[step] }})
	return err
}

func (s *search) settings(position []int) Settings {
	settings := s.given
	for i, l := range s.ladders {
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
		for i := range s.ladders {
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

// walk goes up ladder i while that gains, and then down. The way back is not tried again.
func (s *search) walk(i int) error {
	l := s.ladders[i]
	for _, direction := range []int{1, -1} {
		for moved := true; moved; {
			next := slices.Clone(s.position)
			if next[i] += direction; next[i] < 0 || next[i] >= l.steps {
				break
			}
			var err error
			if moved, err = s.try(next, s.best.NDCG*(1+float64(direction)*l.toll)); err != nil {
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
	trial := settings
	trial.Training.Checkpoint, trial.Training.Monitor = train.Checkpoint{}, nil
	network, err := trial.Fit(s.ctx, s.visible)
	if err != nil {
		return false, err
	}
	r, err := New(network, nil)
	if err != nil {
		return false, err
	}
	scores, err := r.Measure(s.ctx, Rows{Matrix: s.visible}, s.hidden, []int{s.at})
	if err != nil {
		return false, err
	}
	if s.onTrial != nil {
		s.onTrial(settings, scores[0])
	}
	if moved = scores[0].NDCG > bar; moved {
		s.position, s.best = position, scores[0]
	}
	return moved, nil
}
