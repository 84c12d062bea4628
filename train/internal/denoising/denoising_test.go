package denoising

import (
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// plainLoss is the loss as the package's comment has it, in stock ops on dense matrices, with its gradients by C and W.
func plainLoss(x *mat.Dense, d model.Recipe, encoder, basis linalg.Matrix) (loss float64, byEncoder, byBasis *mat.Dense) {
	g := gorgonia.NewGraph()
	node := func(name string, m mat.Matrix) *gorgonia.Node {
		rows, columns := m.Dims()
		return gorgonia.NewMatrix(g, tensor.Float64, gorgonia.WithName(name), gorgonia.WithShape(rows, columns), gorgonia.WithValue(flow.Tensor(kernel.FromGonum(mat.DenseCopyOf(m)))))
	}
	squares := func(n *gorgonia.Node) *gorgonia.Node { return Must(gorgonia.Sum(Must(gorgonia.Square(n)))) }
	n := encoder.Rows
	roots := Cells(n, n, func(i, _ int) float64 {
		return math.Sqrt(*d.Dropout/(1-*d.Dropout)*math.Pow(mat.Norm(x.ColView(i), 2), 2) + *d.Penalty*math.Pow(mat.Norm(x, 2), 2)/float64(n))
	})
	c, decoder := node("C", kernel.ToGonum(encoder)), node("D", kernel.ToGonum(basis).T())
	b := Must(gorgonia.HadamardProd(Must(gorgonia.Mul(c, decoder)), node("mask", Cells(n, n, func(i, j int) float64 { return Indicator(i != j) }))))
	total := Must(gorgonia.Add(squares(Must(gorgonia.Sub(Must(gorgonia.Mul(node("X", x), b)), node("target", x)))), squares(Must(gorgonia.HadamardProd(b, node("roots", roots))))))
	var values [3]gorgonia.Value
	for i, n := range append(Must(gorgonia.Grad(total, c, decoder)), total) {
		gorgonia.Read(n, &values[i])
	}
	Must(0, gorgonia.NewTapeMachine(g).RunAll())
	return values[2].Data().(float64), mat.NewDense(n, encoder.Cols, values[0].Data().([]float64)), mat.NewDense(encoder.Cols, n, values[1].Data().([]float64))
}

func TestBothStepsAgreeWithThePlainGraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ctx, rank := context.Background(), rapid.IntRange(2, 4).Draw(t, "rank")
		x := Random(Rand(t), 14, 9, rapid.SampledFrom([]float64{0.3, 1}).Draw(t, "density"))
		x.Apply(func(i, j int, v float64) float64 { return v + Indicator(i%9 == j) }, x)
		d := model.Recipe{Loss: "denoising"}
		d.Dropout = new(rapid.SampledFrom([]float64{0, 0.6}).Draw(t, "dropout"))
		d.Penalty = new(rapid.SampledFrom([]float64{0.1, 3}).Draw(t, "penalty"))
		source, _, err := batch.Prepare(x, data.Preparation{})
		OK(t, err)
		r := &stage.Run{Source: source, Plan: stage.Plan{Rank: rank, Recipe: d}}
		r.Plan.Asked.BatchSize = 5
		o := Must(start[float64](ctx, r, nil)).(*optimizer[float64])
		x.Scale(o.scale, x)
		for range 3 {
			loss, byEncoder, byBasis := plainLoss(x, d, o.encoder, o.basis)
			Near(t, "loss", o.loss, loss, 1e-9*loss)
			Near(t, "the gradient by the solved decoder", mat.Norm(byBasis, 2), 0, 1e-8)
			OK(t, o.bend(ctx, o.encoder, true))
			byEncoder.Scale(0.5, byEncoder)
			Same(t, "half the gradient by the encoder", kernel.ToGonum(o.bent), byEncoder, 1e-9)

			OK(t, o.improveEncoder(ctx))
			moved, byEncoder, _ := plainLoss(x, d, o.encoder, o.basis)
			byEncoder.Scale(0.5, byEncoder)
			Same(t, "half the gradient after the steps", kernel.ToGonum(o.residual), byEncoder, 1e-8)
			if moved > loss*(1+1e-12) {
				t.Fatalf("the steps raised the loss from %g to %g", loss, moved)
			}
			OK(t, o.solveDecoder(ctx))
		}
	})
}
