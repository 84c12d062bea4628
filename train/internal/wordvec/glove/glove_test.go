package glove

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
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
			Near(t, "loss", trainer.step(trainer.blocks[0][0]), loss, 1e-5)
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

func TestThreadsShareNoRowAndChangeNoBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	dense := Random(Seeded(1), 400, 400, 0.6)
	dense.Apply(func(_, _ int, v float64) float64 { return 20 * math.Abs(v) }, dense)
	counts := Stored(dense, 0)
	run := func(threads int) []float32 {
		runtime.GOMAXPROCS(threads)
		trainer := Must(New(counts, Settings{Dimensions: 8, XMax: 10, Rate: 0.05, Seed: 3}))
		if trainer.stripes < 3 || trainer.pairs != counts.NonZeros() {
			t.Fatalf("%d stripes hold %d of %d counts", trainer.stripes, trainer.pairs, counts.NonZeros())
		}
		for round := range slices.Chunk(trainer.blocks, trainer.stripes) {
			owners := map[int32]int{}
			for stripe, block := range round {
				for _, p := range block {
					for _, row := range p.rows {
						if owner, taken := owners[row]; taken && owner != stripe {
							t.Fatalf("blocks %d and %d of one round share row %d", owner, stripe, row)
						}
						owners[row] = stripe
					}
				}
			}
		}
		if first, second := Must(trainer.Epoch(t.Context(), 0)), Must(trainer.Epoch(t.Context(), 1)); !(second < first) {
			t.Errorf("the loss went from %g to %g", first, second)
		}
		return trainer.Vectors().Data
	}
	if !slices.Equal(run(1), run(4)) {
		t.Error("one thread and four differ")
	}
}

func TestACountAndItsMirrorImageSeldomShareARound(t *testing.T) {
	const words = 600
	counts := mat.NewDense(words, words, slices.Repeat([]float64{1}, words*words))
	trainer := Must(New(Stored(counts, 0), Settings{Dimensions: 8, XMax: 10, Rate: 0.05}))
	var rounds [words][words]int
	for place, block := range trainer.blocks {
		for _, p := range block {
			rounds[p.rows[0]][p.rows[1]-words] = place / trainer.stripes
		}
	}
	shared := 0.0
	for i := range words {
		for j := range i {
			shared += Indicator(rounds[i][j] == rounds[j][i]) / (words * (words - 1) / 2)
		}
	}
	if shared > 0.25 {
		t.Errorf("%.2f of them share one of %d rounds", shared, trainer.stripes)
	}
}
