// Package glove trains GloVe vectors: AdaGrad on f(x) (w·c + b + b' - ln x)² / 2 over all counts x.
//
// By design all threads update the same vectors without locks, as GloVe does. So only a run on one
// thread repeats exactly, and the race detector objects to any other.
package glove

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/train/internal/wordvec/table"
)

// Settings has every value filled in.
type Settings struct {
	Dimensions int
	XMax, Rate float64
	Seed       uint64
}

const (
	taskPairs  = 1 << 16
	pairsAhead = 4 // how far ahead the vectors are prefetched
)

// pair is a count, with the rows of its word and its context.
type pair struct {
	rows  [2]int32
	count float32
}

// Trainer holds the counts, in random order, and the parameters.
type Trainer struct {
	Settings
	pairs []pair
	// rows has the words, then the contexts. Each row is a vector, its sums of squared gradients,
	// the bias and the bias's sum, so that one prefetch brings all that a step needs.
	rows  kernel.Dense[float32]
	width int // of a padded vector
}

// New takes a square matrix of counts.
func New(counts *data.Matrix, s Settings) (*Trainer, error) {
	words, _ := counts.Dims()
	t := &Trainer{Settings: s, pairs: make([]pair, 0, counts.NonZeros()), width: table.New(1, s.Dimensions).Cols}
	err := counts.EachRow(func(i int, columns []int32, values []float64) {
		for p, j := range columns {
			if values[p] > 0 {
				t.pairs = append(t.pairs, pair{[2]int32{int32(i), int32(words) + j}, float32(values[p])})
			}
		}
	})
	rng := rand.New(rand.NewPCG(s.Seed, 0))
	rng.Shuffle(len(t.pairs), func(a, b int) { t.pairs[a], t.pairs[b] = t.pairs[b], t.pairs[a] })

	t.rows = table.New(2*words, 2*t.width+2)
	table.Randomize(t.rows, s.Dimensions, 0.5/float64(s.Dimensions), rng)
	for i := range t.rows.Rows {
		_, squares, bias := t.parts(int32(i))
		for j := range squares {
			squares[j] = 1
		}
		bias[1] = 1
	}
	return t, err
}

func (t *Trainer) parts(i int32) (vector, squares []float32, bias *[2]float32) {
	row := t.rows.Row(int(i))
	return row[:t.width], row[t.width : 2*t.width], (*[2]float32)(row[2*t.width:])
}

// Vectors returns each word's vector plus its context vector.
func (t *Trainer) Vectors() kernel.Dense[float32] {
	both, words := t.rows.ColRange(0, t.Dimensions), t.rows.Rows/2
	sum := kernel.NewDense[float32](words, t.Dimensions)
	kernel.AddScaled(sum, 1, both.RowRange(0, words), both.RowRange(words, 2*words))
	return sum
}

// Epoch passes over the counts once, and returns their mean loss.
func (t *Trainer) Epoch(ctx context.Context, _ int) (float64, error) {
	losses := make([]float64, len(t.pairs)/taskPairs+1)
	parallel.Ranges(len(t.pairs), taskPairs, func(from, to int) {
		if ctx.Err() != nil {
			return
		}
		loss := 0.0
		for i := from; i < to; i++ {
			if i+pairsAhead < to {
				kernel.Prefetch(&t.rows, t.pairs[i+pairsAhead].rows[:])
			}
			loss += t.step(t.pairs[i])
		}
		losses[from/taskPairs] = loss
	})
	return floats.Sum(losses) / float64(len(t.pairs)), ctx.Err()
}

// step follows GloVe in leaving the rate off the biases.
func (t *Trainer) step(p pair) (loss float64) {
	word, wordSquares, wordBias := t.parts(p.rows[0])
	neighbor, neighborSquares, neighborBias := t.parts(p.rows[1])
	root := math.Sqrt(min(1, float64(p.count)/t.XMax))
	miss := kernel.Dot(word, neighbor) + wordBias[0] + neighborBias[0] - float32(math.Log(float64(p.count)))
	slope := float32(root*math.Sqrt(root)) * miss // f(x) = min(1, x / XMax)^0.75

	kernel.AdagradPair(word, neighbor, wordSquares, neighborSquares, float32(t.Rate)*slope)
	for _, bias := range [2]*[2]float32{wordBias, neighborBias} {
		bias[0] -= slope / float32(math.Sqrt(float64(bias[1])))
		bias[1] += slope * slope
	}
	return float64(slope*miss) / 2
}
