// Package holdout sets rows or entries of a matrix apart from training. A seed gives the same split in every release.
// Seeds are as settings have them, where zero means the default.
package holdout

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/seeds"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// Places returns those of the rows that are kept and of a random share that is set apart, in each process of its own. Both ascend.
func Places(x *data.Matrix, share float64, seed uint64) (kept, apart []int, err error) {
	own, _ := x.Dims()
	rows, before, err := processes.Of(x).Count(own)
	if err != nil {
		return nil, nil, err
	}
	among := func(rows int) int { return int(math.Round(share * float64(rows))) }
	if n := among(rows); n == 0 || n == rows {
		return nil, nil, fault.Settingf("setting a share of %g apart takes %d of %d rows; both sides need at least one", share, n, rows)
	}
	n, order := among(before+own)-among(before), rand.New(rand.NewPCG(seeds.Of(seed), uint64(before))).Perm(own)
	slices.Sort(order[:n])
	slices.Sort(order[n:])
	return order[n:], order[:n], nil
}

// Rows returns the rows at those places, and the places of the ones set apart.
func Rows(x *data.Matrix, share float64, seed uint64) (kept, heldOut *data.Matrix, places []int, err error) {
	others, places, err := Places(x, share, seed)
	if err != nil {
		return nil, nil, nil, err
	}
	if heldOut, err = x.SelectRows(places); err != nil {
		return nil, nil, nil, err
	}
	kept, err = x.SelectRows(others)
	return kept, heldOut, places, err
}

// LeastRows is how many a matrix needs for any to be set apart by default.
const LeastRows = 10

// ValidationShare is the default share of the rows that choose a deep network's epoch.
const ValidationShare = 0.1

// Entries hides about that share of the entries.
func Entries(x *data.Matrix, share float64, seed uint64) (visible, hidden *data.Matrix, err error) {
	if !(share > 0 && share < 1) {
		return nil, nil, fault.Settingf("the holdout must be a share between 0 and 1, not %g", share)
	}
	blank := 0.0
	if x.Partial() {
		blank = math.NaN()
	}
	keep := func(side bool) (*data.Matrix, error) {
		return x.Map(func(i int, _ []int32, values []float64) {
			rng := rand.New(rand.NewPCG(seeds.Of(seed), uint64(i)*0x9e3779b97f4a7c15)) // the same draws each time a row is seen
			for p, v := range values {
				if (v != 0 || x.Partial()) && (rng.Float64() < share) != side {
					values[p] = blank
				}
			}
		})
	}
	if visible, err = keep(false); err != nil {
		return nil, nil, err
	}
	hidden, err = keep(true)
	return visible, hidden, err
}

// Folds is the number of parts that cross-validation cuts a matrix into.
const Folds = 5

// Fold hides one of the folds of the entries. It thins every row, so that the columns lose the share that a test
// takes, but of a tall matrix returns the hidden entries of only some thousand.
func Fold(x *data.Matrix, fold int, seed uint64) (visible, hidden *data.Matrix, err error) {
	const mostRows = 15000
	rows, _ := x.Dims()
	draw := func(i, j int) uint64 {
		return rand.NewPCG(seeds.Of(seed)^uint64(i)*0x9e3779b97f4a7c15, uint64(j)*0xbf58476d1ce4e5b9).Uint64()
	}
	hides := func(i, j int) bool { return draw(i, j)%Folds == uint64(fold) }
	if visible, err = x.Filter(func(i, j int, _ float64) bool { return !hides(i, j) }); err != nil {
		return nil, nil, err
	}
	hidden, err = x.Filter(func(i, j int, _ float64) bool { return hides(i, j) && draw(i, -1)%uint64(rows) < mostRows })
	return visible, hidden, err
}
