package recommend

import (
	"testing"

	. "github.com/lowrank-go/lowrank/internal/testkit"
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
