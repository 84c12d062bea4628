package recommend

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
)

// The settings that a search may turn. What matters most comes first, so that the rest is chosen near it.
const (
	byPenalty = iota
	byRowPower
	byNeighbors
	byWeighting
	byDropout
	byColumnPower
	byRank
	dimensions
)

// position is a step on each dimension.
type position [dimensions]int

// space is the settings that a search may try. A dimension that is given has no steps.
type space struct {
	given Settings
	steps [dimensions][]func(s *Settings)
	start position
	ranks []int
}

// offer lets a dimension take those values, and starts it at the given one.
func offer[V comparable](s *space, dimension int, values []V, first V, set func(s *Settings, value V)) {
	for _, value := range values {
		s.steps[dimension] = append(s.steps[dimension], func(s *Settings) { set(s, value) })
	}
	s.start[dimension] = slices.Index(values, first)
}

func newSpace(x *data.Matrix, given Settings) (*space, error) {
	if err := batch.CheckKnown(x); err != nil {
		return nil, err
	}
	s := &space{given: given}
	if given.open("RowPower", given.RowPower) && given.takesPowers() {
		powers := []float64{0, 0.25, 0.5, 0.75, 1}
		offer(s, byRowPower, powers, 0.25, func(s *Settings, power float64) { s.RowPower = power })
	}
	if given.open("ColumnPower", given.ColumnPower) && given.takesPowers() {
		powers := []float64{-0.125, 0, 0.125, 0.25, 0.375, 0.5, 0.625}
		offer(s, byColumnPower, powers, 0.125, func(s *Settings, power float64) { s.ColumnPower = power })
	}
	if given.Penalty == nil && given.denoises() {
		penalties := []float64{0.1, 0.3, 1, 2.5, 5, 10, 20, 40, 100, 300}
		offer(s, byPenalty, penalties, 5, func(s *Settings, penalty float64) { s.Penalty = &penalty })
	}
	if given.Dropout == nil && given.denoises() {
		shares := []float64{0, 0.3, 0.5, 0.75, 0.9, 0.97}
		offer(s, byDropout, shares, 0.75, func(s *Settings, share float64) { s.Dropout = &share })
	}
	if given.open("Neighbors", float64(given.Neighbors)) && given.denoises() && !given.Center {
		offer(s, byNeighbors, []int{0, 50, 200, 500}, 200, func(s *Settings, count int) { s.Neighbors = count })
	}
	if given.Rank == 0 {
		s.offerRanks(x.Dims())
	}
	if given.Weighting != "" {
		return s, nil
	}
	return s, s.offerWeightings(x)
}

func (s *space) offerRanks(rows, columns int) {
	largest, least := min(rows, columns), max(1, s.given.Active)
	if s.given.copiesAtFullRank() {
		largest = max(1, largest/2)
	}
	for rank := 1; rank/2 < min(mostRank, largest); rank *= 2 {
		s.ranks = append(s.ranks, max(least, min(rank, largest)))
	}
	s.ranks = slices.Compact(s.ranks)
	first, _ := slices.BinarySearch(s.ranks, max(1, min(firstRank, rows/4, columns/4)))
	offer(s, byRank, s.ranks, s.ranks[first], func(s *Settings, rank int) { s.Rank = rank })
}

func (s *space) offerWeightings(x *data.Matrix) error {
	low, high := math.Inf(1), math.Inf(-1)
	err := x.EachRow(func(_ int, _ []int32, values []float64) {
		for _, v := range values {
			if v != 0 {
				low, high = min(low, v), max(high, v)
			}
		}
	})
	weightings := []data.Weighting{data.Binary, data.Log, data.Raw}
	switch check := s.given.Form().Loss.Check; {
	case low < 0: // the others would take a dislike for a like, or refuse it
		weightings = []data.Weighting{data.Raw}
	case low == high, check != nil && check(high) != nil:
		weightings = weightings[:1]
	}
	offer(s, byWeighting, weightings, weightings[0], func(s *Settings, w data.Weighting) { s.Weighting = w })
	return err
}

func (s *space) leavesChoice() bool {
	return slices.ContainsFunc(s.steps[:], func(steps []func(*Settings)) bool { return len(steps) > 1 })
}

func (s *space) settings(p position) Settings {
	settings := s.given
	for dimension, steps := range s.steps {
		if steps != nil {
			steps[p[dimension]](&settings)
		}
	}
	return settings
}
