package observed

import (
	"math"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// expectedLoss is the plain graph of one side's problem: the expected squared error of its known cells over the
// noise, plus the prior, for weights w and the other side's uncertain features. It returns the gradient by w.
func expectedLoss(w []float64, priors []float64, cells func(add func(features, covariance mat.Matrix, drift []float64, target, noise float64))) []float64 {
	g, n := gorgonia.NewGraph(), len(w)
	count := 0
	node := func(m mat.Matrix) *gorgonia.Node {
		count++
		return gorgonia.NodeFromAny(g, flow.Tensor(kernel.FromGonum(mat.DenseCopyOf(m))), gorgonia.WithName(strconv.Itoa(count)))
	}
	weights := node(Vector(w...))
	form := func(m mat.Matrix) *gorgonia.Node { // w m w'
		return Must(gorgonia.Sum(Must(gorgonia.HadamardProd(Must(gorgonia.Mul(weights, node(m))), weights))))
	}
	dot := func(v mat.Matrix) *gorgonia.Node {
		return Must(gorgonia.Sum(Must(gorgonia.HadamardProd(weights, node(v)))))
	}
	total := form(Cells(n, n, func(i, j int) float64 { return Indicator(i == j) / priors[i] }))
	cells(func(features, covariance mat.Matrix, drift []float64, target, noise float64) {
		miss := Must(gorgonia.Square(Must(gorgonia.Sub(dot(features), gorgonia.NewConstant(target)))))
		spread := Must(gorgonia.Add(form(covariance), dot(Vector(floats.ScaleTo(make([]float64, n), 2, drift)...))))
		total = Must(gorgonia.Add(total, Must(gorgonia.Div(Must(gorgonia.Add(miss, spread)), gorgonia.NewConstant(noise)))))
	})
	var gradient gorgonia.Value
	gorgonia.Read(Must(gorgonia.Grad(total, weights))[0], &gradient)
	Must(0, gorgonia.NewTapeMachine(g).RunAll())
	return gradient.Data().([]float64)
}

func TestEachSidesSolveZeroesThePlainGraphsGradient(t *testing.T) {
	const rows, columns, k = 9, 5, 2
	rng := Seeded(1)
	x := Cells(rows, columns, func(i, j int) float64 {
		return []float64{math.NaN(), 0, rng.NormFloat64(), 3 * rng.NormFloat64()}[(i+i*j+j)%4]
	})
	source, _, err := batch.Prepare(Must(data.NewPartial(x)), data.Preparation{})
	OK(t, err)
	r := &stage.Run{Source: source, Plan: stage.Plan{Rank: k}}
	r.Plan.Asked.BatchSize = 4
	o := Must(open(t.Context(), r, nil)).(*optimizer)
	for epoch := range 6 {
		n, codes, covariances := o.network, make([][]float64, rows), make([]*mat.Dense, rows)
		OK(t, source.Matrix.EachRow(func(i int, index []int32, values []float64) {
			codes[i], covariances[i] = make([]float64, k+1), &mat.Dense{}
			n.NewRowSolver().Solve(codes[i], index, values)
			precision := Cells(k+1, k+1, func(u, v int) float64 { return Indicator(u == v) })
			gradient := expectedLoss(codes[i], []float64{1, 1, 1}, func(add func(mat.Matrix, mat.Matrix, []float64, float64, float64)) {
				for p, j := range index {
					loadings, variances := n.Loadings.Row(int(j)), mat.NewDiagDense(k+1, n.Variances.Row(int(j)))
					add(Vector(loadings...), variances, make([]float64, k+1), values[p]-n.Offsets[j], n.Noise[j])
					precision.Apply(func(u, v int, sum float64) float64 {
						return sum + (loadings[u]*loadings[v]+variances.At(u, v))/n.Noise[j]
					}, precision)
				}
			})
			Near(t, "the gradient by a row's code", floats.Norm(gradient, 2), 0, 1e-9)
			OK(t, covariances[i].Inverse(precision))
		}))
		for b := range o.Batches() {
			OK(t, o.Step(t.Context(), epoch, b))
		}
		o.solveColumns()
		for j := range columns {
			gradient := expectedLoss(o.weights.Row(j), o.state.Priors, func(add func(mat.Matrix, mat.Matrix, []float64, float64, float64)) {
				for i, code := range codes {
					if y, s := x.At(i, j), covariances[i]; !math.IsNaN(y) {
						add(Vector(code[0], code[1], 1), Cells(k+1, k+1, func(u, v int) float64 { return s.At(u, v) * Indicator(max(u, v) < k) }),
							[]float64{o.state.RowBias * s.At(0, k), o.state.RowBias * s.At(1, k), 0}, (y-o.units.means[j])/o.units.scales[j]-o.state.RowBias*code[k], o.noise[j])
					}
				}
			})
			Near(t, "the gradient by a column's weights", floats.Norm(gradient, 2), 0, 1e-9)
		}
		Must(o.EndEpoch(t.Context(), epoch))
	}
}
