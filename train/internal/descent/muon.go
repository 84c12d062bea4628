package descent

import (
	"math"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/model/graph"
)

// Muon steps along the Nesterov momentum of each matrix, with all its singular values set to one (Jordan, 2024).
// Weak directions then move as fast as strong ones.
var Muon = graph.Rule{
	Name: "muon", Momentum: 0.9,
	Moments: []string{"mean"},
	Rate:    func(int, bool) float64 { return 0.035 },
	Update: func(s graph.Step, weights, gradient blas32.General, moments []blas32.General) {
		muonStep(s, dense(weights), dense(gradient), dense(moments[0]))
	},
	Precise: func(s graph.Step, weights, gradient *mat.Dense, moments []*mat.Dense) {
		muonStep(s, kernel.FromGonum(weights), kernel.FromGonum(gradient), kernel.FromGonum(moments[0]))
	},
}

func muonStep[T kernel.Float](s graph.Step, weights, gradient, mean kernel.Dense[T]) {
	room, release := kernel.Borrow[T](weights.Rows * weights.Cols)
	defer release()
	direction := kernel.Shape(room, weights.Rows, weights.Cols)
	kernel.AddScaled(mean, T(s.Momentum), mean, gradient)
	kernel.AddScaled(direction, T(s.Momentum), mean, gradient)
	// The steps do not shrink with the gradient, so the rate has to end lower than a cosine's.
	rate := T(-s.Rate * s.Left * s.Left)
	if weights.Rows < weights.Cols {
		root, _ := inverseRoot[T](kernel.Gram(direction.Transposed()))
		kernel.Gemm(weights, rate, root, direction, kernel.Accumulate)
		return
	}
	root, resolved := inverseRoot[T](kernel.Gram(direction))
	if !resolved && kernel.SizeOf[T]() == 8 { // a Gram matrix has half the digits, so a second round finds the rest
		kernel.MulInPlace(direction, root)
		root, _ = inverseRoot[T](kernel.Gram(direction))
	}
	kernel.Gemm(weights, rate, direction, root, kernel.Accumulate)
}

// inverseRoot leaves the directions that hold only rounding small, and reports whether there were none.
func inverseRoot[T kernel.Float](gram linalg.Matrix) (root kernel.Dense[T], resolved bool) {
	root = kernel.NewDense[T](gram.Rows, gram.Rows)
	if !kernel.Finite(gram.Data) { // the next loss shows that the run has diverged
		return root, true
	}
	values, axes := linalg.Eigen(gram, gram.Rows)
	if values[0] <= 0 {
		return root, true
	}
	floor := 1e-7 * values[0]
	if kernel.SizeOf[T]() == 8 {
		floor = 1e-14 * values[0]
	}
	resolved = values[len(values)-1] > 100*floor
	for j, value := range values {
		values[j] = math.Pow(max(value, 0)+floor, -0.25)
	}
	axes.ScaleColumns(values)
	half := kernel.Convert[T](axes)
	kernel.Gemm(root, 1, half, half, kernel.TransposeB)
	return root, resolved
}
