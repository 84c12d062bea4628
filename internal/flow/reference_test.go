package flow_test

import (
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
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
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model/graph"
)

// plainGraph is the reference: the autoencoder in gorgonia's stock ops, on a dense batch.
type plainGraph struct{ *gorgonia.ExprGraph }

func (g plainGraph) matrix(name string, m mat.Matrix) *gorgonia.Node {
	rows, columns := m.Dims()
	value := tensor.New(tensor.WithShape(rows, columns), tensor.WithBacking(mat.DenseCopyOf(m).RawMatrix().Data))
	return gorgonia.NewMatrix(g.ExprGraph, tensor.Float64, gorgonia.WithName(name), gorgonia.WithShape(rows, columns), gorgonia.WithValue(value))
}

func squares(n *gorgonia.Node) *gorgonia.Node { return Must(gorgonia.Sum(Must(gorgonia.Square(n)))) }

func (g plainGraph) evaluate(loss *gorgonia.Node, by ...*gorgonia.Node) (value float64, gradients []*mat.Dense) {
	values := make([]gorgonia.Value, 1+len(by))
	for i, n := range append(Must(gorgonia.Grad(loss, by...)), loss) {
		gorgonia.Read(n, &values[i])
	}
	Must(0, gorgonia.NewTapeMachine(g.ExprGraph).RunAll())
	for i, n := range by {
		gradients = append(gradients, mat.NewDense(n.Shape()[0], n.Shape()[1], values[i].Data().([]float64)))
	}
	return values[len(by)].Data().(float64), gradients
}

type threeLayers struct {
	Encoder, Basis        kernel.Dense[float64]
	ClipCodes, ClipOutput bool
	Penalty               float64
}

func (l threeLayers) gradient() *flow.Gradient[float64] {
	clipped := func(g *graph.Graph, clip bool, a *gorgonia.Node) *gorgonia.Node {
		if clip {
			return g.ReLU(a)
		}
		return a
	}
	encode := func(g *graph.Graph) *gorgonia.Node {
		return clipped(g, l.ClipCodes, g.Project(g.Weights("encoder", g.Columns(), g.Rank())))
	}
	decode := func(g *graph.Graph, codes *gorgonia.Node) *gorgonia.Node {
		return clipped(g, l.ClipOutput, g.MulTransposed(codes, g.Weights("decoder", g.Columns(), g.Rank())))
	}
	weights := flow.Weights[float64]{"encoder": l.Encoder, "decoder": l.Basis}
	return flow.NewGradient(flow.NewObjective(encode, decode, graph.SquaredError, l.Penalty), l.Encoder.Rows, l.Encoder.Cols, weights)
}

func plainLoss(x *mat.Dense, layers threeLayers) (float64, []*mat.Dense) {
	g := plainGraph{gorgonia.NewGraph()}
	encoder, decoder := g.matrix("encoder", kernel.ToGonum(layers.Encoder)), g.matrix("decoder", kernel.ToGonum(layers.Basis).T())
	codes := Must(gorgonia.Mul(g.matrix("input", x), encoder))
	if layers.ClipCodes {
		codes = Must(gorgonia.Rectify(codes))
	}
	output := Must(gorgonia.Mul(codes, decoder))
	if layers.ClipOutput {
		output = Must(gorgonia.Rectify(output))
	}
	rate := gorgonia.NewScalar(g.ExprGraph, tensor.Float64, gorgonia.WithName("rate"), gorgonia.WithValue(layers.Penalty*float64(x.RawMatrix().Rows)))
	penalty := Must(gorgonia.Mul(rate, Must(gorgonia.Add(squares(encoder), squares(decoder)))))
	return g.evaluate(Must(gorgonia.Add(squares(Must(gorgonia.Sub(output, g.matrix("target", x)))), penalty)), encoder, decoder)
}

// drawBatches returns a full batch and a short one, each beside its dense rows.
func drawBatches(t *rapid.T) (size int, batches [2]*batch.Batch[float64], rows [2]*mat.Dense) {
	size, columns := rapid.IntRange(3, 9).Draw(t, "size"), rapid.IntRange(4, 12).Draw(t, "columns")
	x, center := Random(Rand(t), 2*size-1, columns, rapid.SampledFrom([]float64{0.2, 1}).Draw(t, "density")), rapid.Bool().Draw(t, "center")
	for i := range 2*size - 1 {
		x.Set(i, i%columns, 1.5) // an empty row would sit on the ReLU's corner
	}
	source, _, err := batch.Prepare(Stored(x, 0), data.Preparation{Center: center})
	OK(t, err)
	set := Must(batch.NewSet[float64](context.Background(), source, size, 1, nil))
	if center {
		x = Centred(x)
	}
	for i := range batches {
		batches[i] = Must(set.At(i))
		rows[i] = mat.DenseCopyOf(x.Slice(i*size, i*size+batches[i].Rows, 0, columns))
	}
	return size, batches, rows
}

func TestLossAgreesWithThePlainGraphAndFiniteDifferences(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, batches, rows := drawBatches(t)
		columns, width, clip := rows[0].RawMatrix().Cols, rapid.IntRange(2, 4).Draw(t, "width"), rapid.IntRange(0, 2).Draw(t, "clip")
		weights := kernel.FromGonum(Random(Rand(t), 2*columns, width, 1))
		layers := threeLayers{
			weights.RowRange(0, columns), weights.RowRange(columns, 2*columns), clip == 1, clip == 2,
			rapid.SampledFrom([]float64{0, 0.3}).Draw(t, "penalty"),
		}
		fast := layers.gradient()
		for i, x := range batches {
			want, gradients := plainLoss(rows[i], layers)
			got, slopes, err := fast.Run(x)
			OK(t, err)
			byEncoder, byBasis := slopes[0], slopes[1]
			Near(t, "loss", got, want, 1e-10*(1+want))
			Same(t, "gradient by the encoder", kernel.ToGonum(byEncoder), gradients[0], 1e-9)
			Same(t, "gradient by the decoder", kernel.ToGonum(byBasis).T(), gradients[1], 1e-9)

			direction, start := kernel.FromGonum(Random(Rand(t), 2*columns, width, 1)), weights.Clone()
			slope := kernel.Inner(byEncoder, direction.RowRange(0, columns)) + kernel.Inner(byBasis, direction.RowRange(columns, 2*columns))
			numeric := fd.Derivative(func(h float64) float64 {
				kernel.AddScaled(weights, h, direction, start)
				loss, _, err := fast.Run(x)
				return Must(loss, err)
			}, 0, &fd.Settings{Formula: fd.Central, Step: 1e-7})
			weights.CopyFrom(start)
			Near(t, "slope", slope, numeric, 1e-5*(1+want+math.Abs(slope)))
		}
	})
}

// decoderGradient is the plain graph's gradient of half the loss by the decoder, at the given codes.
func decoderGradient(x, codes, decoder mat.Matrix) *mat.Dense {
	g := plainGraph{gorgonia.NewGraph()}
	d := g.matrix("decoder", decoder)
	_, gradients := g.evaluate(squares(Must(gorgonia.Sub(Must(gorgonia.Mul(g.matrix("codes", codes), d)), g.matrix("target", x)))), d)
	gradients[0].Scale(0.5, gradients[0])
	return gradients[0]
}

// TestNewtonFollowsThePlainStep takes the step as it is defined, on whole weights: the encoder is
// pinv(D), and D moves by -inv(S) times the change in the plain graph's gradient.
func TestNewtonFollowsThePlainStep(t *testing.T) {
	const width, relaxation = 2, 1.4
	rapid.Check(t, func(t *rapid.T) {
		size, batches, rows := drawBatches(t)
		codes := Random(Rand(t), 2*size, width, 1)
		codes.SetRow(2*size-1, make([]float64, width))
		var all, sums, codeGram, sumGram, decoder mat.Dense
		all.Stack(rows[0], rows[1])
		sums.Mul(all.T(), codes.Slice(0, 2*size-1, 0, width))
		codeGram.Mul(codes.T(), codes)
		sumGram.Mul(sums.T(), &sums)
		OK(t, decoder.Solve(&codeGram, sums.T()))
		fast := flow.NewNewton(kernel.FromGonum(&sums))
		fast.Arrange(0, true)

		for step := range 6 {
			x, first := rows[step%2], step%2*size
			var mixing, encoded, moved, change, grown, want mat.Dense
			OK(t, mixing.Solve(&sumGram, &codeGram))
			move := Must(fast.Step(batches[step%2], kernel.FromGonum(codes).RowRange(first, first+size), kernel.FromGonum(&mixing), []float64{relaxation, relaxation}))

			old := codes.Slice(first, first+x.RawMatrix().Rows, 0, width).(*mat.Dense)
			OK(t, encoded.Solve(decoder.T(), x.T())) // least squares
			moved.Sub(encoded.T(), old)
			moved.Scale(relaxation, &moved)
			Same(t, "step", kernel.ToGonum(move.Step), &moved, 1e-6)
			moved.Add(&moved, old)
			change.Sub(decoderGradient(x, &moved, &decoder), decoderGradient(x, old, &decoder))
			old.Copy(&moved)
			want.Mul(codes.T(), codes)
			OK(t, grown.Solve(&want, &change))
			decoder.Sub(&decoder, &grown)

			linalg.AddSymmetrised(kernel.FromGonum(&codeGram), 2, move.HalfCodeGramChange)
			linalg.AddSymmetrised(kernel.FromGonum(&sumGram), 1, move.SumGramChange)
			Same(t, "H'H", &codeGram, &want, 1e-6)
			want.Mul(sums.T(), &sums)
			Same(t, "T'T", &sumGram, &want, 1e-6)
			OK(t, grown.Solve(&codeGram, sums.T()))
			Same(t, "decoder", &grown, &decoder, 1e-6)
		}
	})
}
