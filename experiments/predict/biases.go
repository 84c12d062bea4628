package predict

import (
	"cmp"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
)

// biases predict a cell as the mean plus its row's and its column's bias.
type biases struct {
	mean        float64
	columnMeans []float64
	sides       [2][]float64
}

// fitBiases shrinks each side by the ratio of the noise to that side's own variance, and estimates both as it goes.
func fitBiases(x *data.Matrix) (b biases, err error) {
	const rounds = 15
	each := func(visit func(cell [2]int, value float64)) {
		err = cmp.Or(err, x.EachRow(func(i int, index []int32, values []float64) {
			for p, j := range index {
				visit([2]int{i, int(j)}, values[p])
			}
		}))
	}
	rows, columns := x.Dims()
	counts, known := [2][]float64{make([]float64, rows), make([]float64, columns)}, float64(x.NonZeros())
	b.sides, b.columnMeans = [2][]float64{make([]float64, rows), make([]float64, columns)}, make([]float64, columns)
	each(func(cell [2]int, value float64) {
		counts[0][cell[0]]++
		counts[1][cell[1]]++
		b.columnMeans[cell[1]] += value
	})
	b.mean = floats.Sum(b.columnMeans) / known
	for j, count := range counts[1] {
		b.columnMeans[j] /= count
		if count == 0 {
			b.columnMeans[j] = b.mean
		}
	}
	penalties := [2]float64{1, 1}
	for step := range 2 * rounds {
		side := 1 - step%2
		own, sums, noise := b.sides[side], make([]float64, len(b.sides[side])), 0.0
		each(func(cell [2]int, value float64) {
			miss := value - b.mean - b.sides[0][cell[0]] - b.sides[1][cell[1]]
			sums[cell[side]] += miss + own[cell[side]]
			noise += miss * miss / known
		})
		variance := 0.0
		for i, sum := range sums {
			own[i] = sum / (counts[side][i] + penalties[side])
			variance += (own[i]*own[i] + noise/(counts[side][i]+penalties[side])) / float64(len(own))
		}
		if variance > 0 {
			penalties[side] = max(1e-9, noise/variance)
		}
	}
	return b, err
}
