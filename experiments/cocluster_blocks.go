package experiments

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/model"
)

// blocks is a matrix whose rows and columns are being clustered.
type blocks struct {
	x           *data.Matrix
	sides       [2]side       // rows, then columns
	sums        linalg.Matrix // of each block, after refine
	squaredNorm float64
	negative    bool
	training    model.Training // of the last factors
}

// side is the rows, or the columns.
type side struct {
	count    int       // of clusters
	clusters []int     // -1 where empty
	mass     []float64 // sums of magnitudes
	members  []int     // those that are not empty
	outlying []bool    // whether a member is in a small piece, apart from the rest
}

func newBlocks(x *data.Matrix, rowClusters, columnClusters int) (*blocks, error) {
	rows, columns := x.Dims()
	b := &blocks{x: x, sides: [2]side{{count: rowClusters, mass: make([]float64, rows)},
		{count: columnClusters, mass: make([]float64, columns)}}}
	err := x.EachRow(func(i int, index []int32, values []float64) {
		for p, v := range values {
			b.sides[0].mass[i] += math.Abs(v)
			b.sides[1].mass[index[p]] += math.Abs(v)
			b.squaredNorm, b.negative = b.squaredNorm+v*v, b.negative || v < 0
		}
	})
	for i := range b.sides {
		s := &b.sides[i]
		s.clusters = slices.Repeat([]int{-1}, len(s.mass))
		for member, mass := range s.mass {
			if mass > 0 {
				s.members = append(s.members, member)
			}
		}
	}
	return b, cmp.Or(err, b.markSmallPieces(), checkClusterCount(&b.sides[0], "row"), checkClusterCount(&b.sides[1], "column"),
		memory.Check("that many clusters", 32*float64(rows+columns)*float64(rowClusters+columnClusters)))
}

func (s *side) sizes() []float64 {
	sizes := make([]float64, s.count)
	for _, member := range s.members {
		sizes[s.clusters[member]]++
	}
	return sizes
}

// tally sums each member of side s over each cluster of the other, and those sums over s's own clusters.
func (b *blocks) tally(s int) (byMember, byCluster linalg.Matrix, err error) {
	own, other := &b.sides[s], &b.sides[1-s]
	byMember, byCluster = kernel.NewDense[float64](len(own.mass), other.count), kernel.NewDense[float64](own.count, other.count)
	err = b.x.EachRow(func(i int, index []int32, values []float64) {
		for p, v := range values {
			if cell := [2]int{i, int(index[p])}; v != 0 {
				byMember.Row(cell[s])[other.clusters[cell[1-s]]] += v
			}
		}
	})
	for _, member := range own.members {
		floats.Add(byCluster.Row(own.clusters[member]), byMember.Row(member))
	}
	return byMember, byCluster, err
}

// refine moves columns and rows in turn to their best clusters, until none moves.
func (b *blocks) refine(ctx context.Context, criterion Criterion) (err error) {
	const rounds = 50
	for turn, calm := 0, 0; turn < 2*rounds && calm < 2; turn++ {
		s := 1 - turn%2
		byMember, byCluster, err := b.tally(s)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		calm++
		if b.sides[s].reassign(byMember, byCluster, b.sides[1-s].sizes(), criterion) {
			calm = 0
		}
	}
	_, b.sums, err = b.tally(0)
	return err
}

// reassign never empties a cluster. Under both criteria a member's fit to a cluster is linear in
// its sums: the fall in squared error for Level, and the log-likelihood for Profile.
func (s *side) reassign(byMember, byCluster linalg.Matrix, otherSizes []float64, criterion Criterion) (moved bool) {
	sizes, slopes, offsets := s.sizes(), byCluster, make([]float64, s.count)
	for c, size := range sizes {
		slope := slopes.Row(c)
		total := floats.Sum(slope)
		for l, sum := range slope {
			if criterion == Profile {
				slope[l] = math.Log(1e-12 + sum/max(total, math.SmallestNonzeroFloat64))
			} else {
				slope[l] = sum / max(1, size*otherSizes[l])
				offsets[c] -= otherSizes[l] * slope[l] * slope[l] / 2
			}
		}
	}
	fits := kernel.Mul(byMember, slopes.Transposed())
	for _, member := range s.members {
		fit, from := fits.Row(member), s.clusters[member]
		floats.Add(fit, offsets)
		if to := floats.MaxIdx(fit); sizes[from] > 1 && fit[to] > fit[from]+1e-12*math.Abs(fit[from]) {
			s.clusters[member], moved = to, true
			sizes[from]--
			sizes[to]++
		}
	}
	return moved
}
