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
	const dimensions, rate, word = 11, 0.01, 0
	for _, context := range [][]int32{{4}, {4, 5, 1}} {
		trainer := New(&corpus.Corpus{Words: make([]string, 6), Counts: slices.Repeat([]int64{1}, 6)}, Settings{Dimensions: dimensions, Negative: 2})
		table.Randomize(trainer.inputs, dimensions, 1, Seeded(1))
		table.Randomize(trainer.outputs, dimensions, 1, Seeded(2))
		w := trainer.newWorker(0)
		w.rate, w.context, w.upcoming[1], w.upcoming[2] = rate, context, 2, 3

		rows := [][]float32{w.outputs.Row(word), w.outputs.Row(2), w.outputs.Row(3)}
		for _, neighbor := range context {
			rows = append(rows, w.inputs.Row(int(neighbor)))
		}
		loss, gradients := reference.Differentiate(rows, func(v gorgonia.Nodes) *gorgonia.Node {
			hidden := reference.Times(1/float64(len(context)), Must(gorgonia.ReduceAdd(v[3:])))
			var terms gorgonia.Nodes
			for i, sign := range []float64{1, -1, -1} {
				chance := Must(gorgonia.Sigmoid(reference.Times(sign, reference.Dot(hidden, v[i]))))
				terms = append(terms, Must(gorgonia.Neg(Must(gorgonia.Log(chance)))))
			}
			return Must(gorgonia.ReduceAdd(terms))
		})

		before := slices.Concat(rows...)
		if len(context) == 1 {
			w.skipGram(word)
		} else {
			w.bagOfWords(word)
		}
		Near(t, "loss", w.loss, loss, 1e-3)
		for i, row := range rows {
			step := rate
			if i >= 3 {
				step *= float64(len(context)) // see bagOfWords
			}
			for j, after := range row {
				Near(t, "gradient", float64(before[i*len(row)+j]-after)/step, gradients[i][j], 5e-4)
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
