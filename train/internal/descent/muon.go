package descent

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Muon steps along the Nesterov momentum of each matrix, with all its singular values set to one (Jordan, 2024).
// Weak directions then move as fast as strong ones.
var Muon = graph.Rule{
	Name: "muon", Momentum: 0.9, Precise: true,
	Moments: []string{"mean"},
	Rate:    func(int, bool) float64 { return 0.035 },
	Update: func(s graph.Step, matrix, gradient blas32.General, moments []blas32.General) {
		room := directions.Get().(*[]float32)
		defer directions.Put(room)
		*room = slices.Grow((*room)[:0], len(matrix.Data))[:len(matrix.Data)]
		weights, mean, direction := dense(matrix), dense(moments[0]), kernel.Shape(*room, matrix.Rows, matrix.Cols)
		kernel.AddScaled(mean, float32(s.Momentum), mean, dense(gradient))
		kernel.AddScaled(direction, float32(s.Momentum), mean, dense(gradient))
		// The steps do not shrink with the gradient, so the rate has to end lower than a cosine's.
		rate := float32(-s.Rate * s.Left * s.Left)
		if weights.Rows >= weights.Cols {
			kernel.Gemm(weights, rate, direction, inverseRoot(kernel.Gram(direction)), kernel.Accumulate)
		} else {
			kernel.Gemm(weights, rate, inverseRoot(kernel.Gram(direction.Transposed())), direction, kernel.Accumulate)
		}
	},
}

var directions = sync.Pool{New: func() any { return new([]float32) }}

// inverseRoot leaves the directions that hold only float32's rounding small.
func inverseRoot(gram linalg.Matrix) kernel.Dense[float32] {
	root := kernel.NewDense[float32](gram.Rows, gram.Rows)
	if !kernel.Finite(gram.Data) { // the next loss shows that the run has diverged
		return root
	}
	values, axes := linalg.Eigen(gram, gram.Rows)
	if values[0] <= 0 {
		return root
	}
	floor := 1e-7 * values[0]
	for j, value := range values {
		values[j] = math.Pow(max(value, 0)+floor, -0.25)
	}
	axes.ScaleColumns(values)
	half := kernel.Convert[float32](axes)
	kernel.Gemm(root, 1, half, half, kernel.TransposeB)
	return root
}
