package glove

import (
	"math"
	"slices"
	"testing"

	"gorgonia.org/gorgonia"

	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/train/internal/wordvec/reference"
	"github.com/lowrank-go/lowrank/train/internal/wordvec/table"
)

func TestStepsAreAdaGradOnTheLossGraph(t *testing.T) {
	const dimensions, rate, xMax = 11, 0.05, 10
	for _, count := range []float64{0.5, 40} {
		trainer := Must(New(Stored(Rows([]float64{0, count}, []float64{0, 0}), 0), Settings{Dimensions: dimensions, XMax: xMax, Rate: rate}))
		table.Randomize(trainer.rows, dimensions, 1, Seeded(1))
		word, _, wordBias := trainer.parts(0)
		neighbor, _, neighborBias := trainer.parts(3)
		squares := slices.Repeat([]float64{1}, 2*len(word)+2)
		for range 3 {
			parameters := [][]float32{word, neighbor, {wordBias[0], neighborBias[0]}}
			loss, gradients := reference.Differentiate(parameters, func(v gorgonia.Nodes) *gorgonia.Node {
				miss := Must(gorgonia.ReduceAdd(gorgonia.Nodes{reference.Dot(v[0], v[1]), Must(gorgonia.Sum(v[2])), gorgonia.NewConstant(-math.Log(count))}))
				return reference.Times(math.Pow(min(1, count/xMax), 0.75)/2, Must(gorgonia.Square(miss)))
			})
			before := slices.Concat(parameters...)
			Near(t, "loss", trainer.step(trainer.pairs[0]), loss, 1e-5)
			after := slices.Concat(word, neighbor, wordBias[:1], neighborBias[:1])
			for i, gradient := range slices.Concat(gradients...) {
				if i < 2*len(word) {
					gradient *= rate
				}
				Near(t, "step", float64(before[i]-after[i]), gradient/math.Sqrt(squares[i]), 1e-5)
				squares[i] += gradient * gradient
			}
		}
	}
}
