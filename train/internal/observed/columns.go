package observed

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// leastNoise keeps the solves well posed where the known cells are fitted exactly.
const leastNoise = 1e-12

// publish makes the network in the matrix's units. It is a new one, since a monitor may hold the last.
func (o *optimizer) publish() {
	k, columns := o.rank, len(o.noise)
	n := measure.Solved{
		Loadings: o.weights.Clone(), Variances: o.variances.Clone(),
		Offsets: make([]float64, columns), Noise: make([]float64, columns),
		Low: o.units.low, High: o.units.high, Lows: o.units.lows, Highs: o.units.highs,
	}
	for j, scale := range o.units.scales {
		loadings, variances := n.Loadings.Row(j), n.Variances.Row(j)
		n.Offsets[j], n.Noise[j] = o.units.means[j]+scale*loadings[k], scale*scale*o.noise[j]
		loadings[k], variances[k] = o.state.RowBias, 0
		floats.Scale(scale, loadings)
		floats.Scale(scale*scale, variances)
	}
	o.network = n
}

// unpack fills the lower triangle of a from the start of some moments.
func unpack(a linalg.Matrix, moments []float64) {
	for u := range a.Rows {
		moments = moments[copy(a.Row(u)[:u+1], moments):]
	}
}

// solveColumns sets each column's weights to the best for its sums, and returns its expected squared error.
func (o *optimizer) solveColumns() []float64 {
	residuals, units := make([]float64, len(o.noise)), o.rank+1
	parallel.Ranges(len(o.noise), 64, func(from, to int) {
		a := kernel.NewDense[float64](units, units)
		for j := from; j < to; j++ {
			sums, weights, variances := o.sums.Row(j), o.weights.Row(j), o.variances.Row(j)
			right, residual := sums[triangle(o.rank):][:units], sums[len(sums)-1]
			unpack(a, sums)
			for u, prior := range o.state.Priors {
				squares := a.Row(u)[u]
				a.Row(u)[u] += o.noise[j] / prior
				variances[u] = o.noise[j] / a.Row(u)[u]
				residual += variances[u] * squares
			}
			copy(weights, right)
			linalg.Cholesky(a)
			linalg.SolveCholesky(a, weights)
			for u, w := range weights {
				residual -= w * (right[u] + w*o.noise[j]/o.state.Priors[u])
			}
			residuals[j] = max(0, residual)
		}
	})
	return residuals
}

// estimate sets the noise and the priors to what the epoch has shown.
func (o *optimizer) estimate(residuals []float64, noise float64) {
	const (
		pooledCells = 20   // that a column's noise borrows from the mean
		evenShare   = 0.05 // of each unit's prior is the mean of all, so that a weak unit fades but does not die
	)
	for j, residual := range residuals {
		o.noise[j] = max(leastNoise, (residual+pooledCells*noise)/(o.units.counts[j]+pooledCells))
	}
	k, rows, columns := o.rank, float64(o.run.Source.Rows), float64(len(o.noise))
	if o.state.RowBias > 0 {
		o.state.RowBias = math.Sqrt(max(leastNoise, o.state.RowTotals[o.sums.Cols-1]/rows))
	}

	// The codes' own spread moves into the loadings, which then turn to their principal axes. That keeps the
	// codes' prior at N(0, I), and saves the many epochs in which the two sides would creep there.
	root := kernel.NewDense[float64](k, k)
	unpack(root, o.state.RowTotals)
	floats.Scale(1/rows, root.Data)
	linalg.Cholesky(root)
	loadings, variances, totals := o.weights.ColRange(0, k), o.variances.ColRange(0, k), o.variances.ColumnSums()
	spread := kernel.Gram(loadings)
	for u := range k {
		spread.Row(u)[u] += totals[u]
	}
	sizes, axes := linalg.Eigen(kernel.Cross(root, kernel.Mul(spread, root)), k)
	turn := kernel.Mul(root, axes)
	kernel.MulInPlace(loadings, turn)
	loadings.ScaleColumns(linalg.Signs(loadings))
	floats.Mul(turn.Data, turn.Data)
	kernel.MulInPlace(variances, turn)
	for u, size := range sizes {
		o.state.Priors[u] = max(leastNoise, ((1-evenShare)*size+evenShare*floats.Sum(sizes)/float64(k))/columns)
	}
	o.state.Priors[k] = max(leastNoise, (o.weights.ColumnSquares()[k]+totals[k])/columns)
}
