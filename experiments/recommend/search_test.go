package recommend

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

func TestACostlyRankThatHasLostIsNotTriedAgain(t *testing.T) {
	choices := &space{}
	choices.offerRanks(5000, 5000)
	offer(choices, byColumnPower, []float64{0, 0.5}, 0, func(s *Settings, power float64) { s.ColumnPower = power })
	byRankAlone, trials := map[int]float64{32: 0.9, 128: 1, 256: 1.004, 512: 1.005}, map[int]int{}
	best := Must(newSearch(choices, func(p position) (Score, error) {
		s := choices.settings(p)
		trials[s.Rank]++
		merit := byRankAlone[s.Rank] * (1 + s.ColumnPower)
		return Score{Recall: merit, NDCG: merit}, nil
	}).run())
	if s := choices.settings(best); s.Rank != 128 || s.ColumnPower != 0.5 || trials[256] != 1 || trials[512] != 1 {
		t.Errorf("rank %d and power %g were chosen, after these trials by rank: %v", s.Rank, s.ColumnPower, trials)
	}
}

func TestASearchBesideADirectTermGrowsOnlyWhileThatGains(t *testing.T) {
	for gain, want := range map[float64]int{-0.01: 1, 0.01: 512} {
		choices, highest := Must(newSpace(Counts(Seeded(1), 600, 600, 3), Settings{}.completed())), 0
		best := Must(newSearch(choices, func(p position) (Score, error) {
			s := choices.settings(p)
			highest = max(highest, s.Rank)
			merit := (0.4 + 0.6*Indicator(s.Neighbors > 0)) * (1 + gain*math.Log(float64(s.Rank))) * (1 + 0.1*Indicator(*s.Penalty == 10))
			return Score{Recall: merit, NDCG: merit}, nil
		}).run())
		if s := choices.settings(best); s.Rank != want || *s.Penalty != 10 || s.Neighbors != 200 || highest != max(want, 128) {
			t.Errorf("rank %d, penalty %g and %d neighbours were chosen, and rank %d tried", s.Rank, *s.Penalty, s.Neighbors, highest)
		}
	}
}

func TestAnInterruptedSearchGivesItsBestSettings(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	trials, best, reached := 0, 0.0, map[string]float64{}
	name := func(s Settings) string { return fmt.Sprint(s.Rank, s.Neighbors, *s.Penalty, s.RowPower) }
	_, err := Choose(ctx, Counts(Seeded(1), 150, 60, 8), Settings{}, 5, func(s Settings, score Score) {
		reached[name(s)], best = score.merit(), max(best, score.merit())
		if trials++; trials == 5 {
			cancel()
		}
	})
	interrupted, ok := errors.AsType[*Interrupted](err)
	if !ok || !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	Near(t, "merit", reached[name(interrupted.Best)]/best, 1, toll)
}
