// Package kmeans clusters points by Lloyd's method from greedy k-means++ starts.
package kmeans

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
)

const (
	starts = 10
	rounds = 100
)

// Cluster gives each row of points one of k clusters, by the best of several starts. A cluster stays
// empty only if there are fewer than k different points. An ended context cuts the search short.
func Cluster(ctx context.Context, points linalg.Matrix, k int, rng *rand.Rand) []int {
	var best []int
	least := math.Inf(1)
	for start := 0; start == 0 || start < starts && ctx.Err() == nil; start++ {
		if clusters, spread := lloyd(ctx, points, seed(points, k, rng)); spread < least {
			best, least = clusters, spread
		}
	}
	return best
}

// distances returns the squared distance of each point, a row, from each centre, a column.
func distances(dst, points, centres linalg.Matrix) {
	kernel.Gemm(dst, -2, points, centres, kernel.TransposeB)
	squares := centres.Transposed().ColumnSquares()
	dst.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			own, row := kernel.Dot(points.Row(i), points.Row(i)), dst.Row(i)
			for c := range row {
				row[c] = max(0, row[c]+own+squares[c])
			}
		}
	})
}

// seed draws a few candidates for each centre, by squared distance from the centres so far, and keeps the best.
func seed(points linalg.Matrix, k int, rng *rand.Rand) linalg.Matrix {
	tries := 2 + int(math.Log(float64(k)))
	centres, candidates := kernel.NewDense[float64](k, points.Cols), kernel.NewDense[float64](tries, points.Cols)
	squares := kernel.NewDense[float64](points.Rows, tries)
	nearest := slices.Repeat([]float64{math.MaxFloat64 / float64(2*points.Rows)}, points.Rows)
	cumulative := make([]float64, points.Rows)
	for c := range k {
		total := floats.CumSum(cumulative, nearest)[points.Rows-1]
		for t := range tries {
			copy(candidates.Row(t), points.Row(min(points.Rows-1, sort.SearchFloat64s(cumulative, rng.Float64()*total))))
		}
		distances(squares, points, candidates)
		spreads := make([]float64, tries)
		for i, old := range nearest {
			for t, d := range squares.Row(i) {
				spreads[t] += min(old, d)
			}
		}
		chosen := floats.MinIdx(spreads)
		copy(centres.Row(c), candidates.Row(chosen))
		for i, old := range nearest {
			nearest[i] = min(old, squares.Row(i)[chosen])
		}
	}
	return centres
}

func lloyd(ctx context.Context, points, centres linalg.Matrix) (clusters []int, spread float64) {
	squares, nearest := kernel.NewDense[float64](points.Rows, centres.Rows), make([]float64, points.Rows)
	clusters, spread = make([]int, points.Rows), math.Inf(1)
	for range rounds {
		distances(squares, points, centres)
		centres.Zero()
		sizes := make([]float64, centres.Rows)
		for i := range clusters {
			c := floats.MinIdx(squares.Row(i))
			clusters[i], nearest[i] = c, squares.Row(i)[c]
			floats.Add(centres.Row(c), points.Row(i))
			sizes[c]++
		}
		before := spread
		spread = floats.Sum(nearest)
		if spread >= before*(1-1e-6) || ctx.Err() != nil {
			break
		}
		for c, size := range sizes {
			if size > 0 {
				floats.Scale(1/size, centres.Row(c))
				continue
			}
			farthest := floats.MaxIdx(nearest)
			copy(centres.Row(c), points.Row(farthest))
			nearest[farthest] = 0
		}
	}
	return clusters, spread
}
