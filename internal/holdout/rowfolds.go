package holdout

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/seeds"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// RowFolds deals a process's rows of a weighted matrix into the folds, each in ascending order.
// Replicates share a fold, since one that is trained on would give away the noise of the others.
func RowFolds(x *data.Matrix, seed uint64) (folds [Folds][]int, err error) {
	own, _ := x.Dims()
	_, next, err := processes.Of(x).Count(own)
	if err != nil {
		return folds, err
	}
	rng := rand.New(rand.NewPCG(seeds.Of(seed), uint64(next)))
	places := rng.Perm(own)
	leaders, err := replicates(x, rng)
	foldOf := make([]int8, own)
	for _, row := range indices.Ascending(places) {
		if leaders[row] == row {
			foldOf[row], next = int8(next%Folds), next+1
		}
	}
	for row, leader := range leaders {
		folds[foldOf[leader]] = append(folds[foldOf[leader]], row)
	}
	return folds, processes.Of(x).Agree(err)
}

// replicates returns for each row the one that leads its group of nearly equal rows. More than a few such rows are
// a cluster, which is signal, and each leads itself. So does each row of a matrix too tall for any to give much away.
func replicates(x *data.Matrix, rng *rand.Rand) (leaders []int, err error) {
	const (
		nearShare, largestGroup = 0.25, 12 // of a typical row's distance from the mean
		rowsForAColumn          = 50
		mostRows, window        = 1 << 16, 512
	)
	rows, columns := x.Dims()
	leaders = indices.Range(0, rows)
	if rows < 2*Folds || rows > min(mostRows, rowsForAColumn*columns) {
		return leaders, nil
	}
	sketch, err := sketchOf(x, rng)
	keys, lengths := make([]float64, rows), make([]float64, rows)
	for i := range rows {
		keys[i], lengths[i] = sketch.Row(i)[0], kernel.Dot(sketch.Row(i), sketch.Row(i))
	}
	near := nearShare * math.Sqrt(slices.Sorted(slices.Values(lengths))[rows/2])
	order, sizes := indices.Ascending(keys), make([]int, rows)
	for place, i := range order {
		for _, j := range slices.Backward(order[max(0, place-window):place]) {
			if keys[i]-keys[j] > near {
				break
			}
			if leaders[j] == j && lengths[i]+lengths[j]-2*kernel.Dot(sketch.Row(i), sketch.Row(j)) <= near*near {
				leaders[i] = j
				break
			}
		}
		sizes[leaders[i]]++
	}
	for i, leader := range leaders {
		if sizes[leader] > min(largestGroup, rows/(2*Folds)) {
			leaders[i] = i
		}
	}
	return leaders, err
}

// sketchOf returns the centred rows in a few random directions, which about keep their distances.
func sketchOf(x *data.Matrix, rng *rand.Rand) (linalg.Matrix, error) {
	const width = 24
	rows, _ := x.Dims()
	sketch, direction, salt := kernel.NewDense[float64](rows, width), make([]float64, width), rng.Uint64()
	err := x.EachRow(func(i int, columns []int32, values []float64) {
		for p, j := range columns {
			signs := rand.NewPCG(salt, uint64(j)*0x9e3779b97f4a7c15).Uint64()
			for k := range direction {
				direction[k] = float64(signs>>k&1)*2 - 1
			}
			kernel.Axpy(sketch.Row(i), values[p], direction, sketch.Row(i))
		}
	})
	sums := sketch.ColumnSums()
	for i := range rows {
		kernel.Axpy(sketch.Row(i), -1/float64(rows), sums, sketch.Row(i))
	}
	return sketch, err
}
