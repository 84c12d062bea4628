package word2vec

import (
	"slices"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data/corpus"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/train/internal/wordvec/reference"
	"github.com/lowrank-go/lowrank/train/internal/wordvec/table"
)

func TestStepsFollowTheGradientOfTheLossGraph(t *testing.T) {
	const dimensions, rate, word, words = 11, 1e-3, 0, 12
	context := []int32{9, 10, 11}
	for _, s := range []Settings{{Negative: 2}, {Negative: 7}, {Negative: 5, SkipGram: true}, {Negative: 8, SkipGram: true}} {
		s.Dimensions = dimensions
		trainer := New(&corpus.Corpus{Words: make([]string, words), Counts: slices.Repeat([]int64{1}, words)}, s)
		table.Randomize(trainer.inputs, dimensions, 1, Seeded(1))
		table.Randomize(trainer.outputs, dimensions, 1, Seeded(2))
		step := func(rate float32) *worker {
			w := trainer.newWorker(0)
			w.rate, w.context = rate, context
			for i := range 1 + s.Negative {
				w.upcoming[i] = int32(i)
			}
			if s.SkipGram {
				w.skipGram(word)
			} else {
				w.bagOfWords(word)
			}
			return w
		}

		var rows [][]float32
		for _, neighbor := range context {
			rows = append(rows, trainer.inputs.Row(int(neighbor)))
		}
		for target := range 1 + s.Negative {
			rows = append(rows, trainer.outputs.Row(target))
		}
		loss, gradients := reference.Differentiate(rows, func(v gorgonia.Nodes) *gorgonia.Node {
			inputs, targets := v[:len(context)], v[len(context):]
			if !s.SkipGram {
				inputs = gorgonia.Nodes{reference.Times(1/float64(len(context)), Must(gorgonia.ReduceAdd(inputs)))}
			}
			var terms gorgonia.Nodes
			for _, input := range inputs {
				for i, target := range targets {
					chance := Must(gorgonia.Sigmoid(reference.Times(2*Indicator(i == word)-1, reference.Dot(input, target))))
					terms = append(terms, Must(gorgonia.Neg(Must(gorgonia.Log(chance)))))
				}
			}
			return Must(gorgonia.ReduceAdd(terms))
		})

		before := slices.Concat(rows...)
		Near(t, "loss", step(0).loss, loss, 1e-4)
		step(rate)
		for i, row := range rows {
			length := rate
			if i < len(context) && !s.SkipGram {
				length *= float64(len(context)) // see bagOfWords
			}
			for j, after := range row {
				Near(t, "gradient", float64(before[i*len(row)+j]-after)/length, gradients[i][j], 5e-3)
			}
		}
	}
}

func TestAliasTableDrawsInProportion(t *testing.T) {
	const draws = 200000
	weights, rng := []float64{50, 1, 0.5, 28.5, 20}, Seeded(1)
	table, shares := newAliasTable(weights), make([]float64, len(weights))
	for range draws {
		shares[table.draw(rng.Uint64())] += 100.0 / draws
	}
	for i, want := range weights {
		Near(t, "per cent", shares[i], want, 0.1+want/100)
	}
}
