// Package glove trains GloVe vectors: AdaGrad on f(x) (w·c + b + b' - ln x)² / 2 over all counts x.
//
// The words and the contexts are each dealt into stripes, which cuts the counts into blocks. The
// blocks of one round share no word and no context, so any number of threads gives the same bytes.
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
	mostStripes = 64
	blockPairs  = 1 << 12 // the fewest that are worth a task
	pairsAhead  = 4       // how far ahead the vectors are prefetched
)

// pair is a count, with the rows of its word and its context.
type pair struct {
	rows  [2]int32
	count float32
}

// Trainer holds the counts and the parameters.
type Trainer struct {
	Settings
	stripes int
	blocks  [][]pair // round by round, each in random order
	pairs   int
	// rows has the words, then the contexts. Each row is a vector, its sums of squared gradients,
	// the bias and the bias's sum, so that one prefetch brings all that a step needs.
	rows  kernel.Dense[float32]
	width int // of a padded vector
}

// New takes a square matrix of counts.
func New(counts *data.Matrix, s Settings) (*Trainer, error) {
	words, _ := counts.Dims()
	t := &Trainer{Settings: s, width: table.New(1, s.Dimensions).Cols}
	rng := rand.New(rand.NewPCG(s.Seed, 0))
	if err := t.deal(counts, rng); err != nil {
		return nil, err
	}
	t.rows = table.New(2*words, 2*t.width+2)
	table.Randomize(t.rows, s.Dimensions, 0.5/float64(s.Dimensions), rng)
	for i := range t.rows.Rows {
		_, squares, bias := t.parts(int32(i))
		for j := range squares {
			squares[j] = 1
		}
		bias[1] = 1
	}
	return t, nil
}

// deal sorts the counts into their blocks. Words come in order of frequency, so taking them in turn evens the stripes out.
// The round follows i - j. With i + j, a count and its mirror image would share one, and words and
// contexts that learn in step lose 0.02 on analogies.
func (t *Trainer) deal(counts *data.Matrix, rng *rand.Rand) error {
	words, _ := counts.Dims()
	t.stripes = max(1, min(mostStripes, int(math.Sqrt(float64(counts.NonZeros()/blockPairs)))))
	rounds := rng.Perm(t.stripes)
	each := func(visit func(block int, p pair)) error {
		return counts.EachRow(func(i int, columns []int32, values []float64) {
			for p, j := range columns {
				if values[p] > 0 {
					round := rounds[(i+t.stripes-int(j)%t.stripes)%t.stripes]
					visit(round*t.stripes+i%t.stripes, pair{[2]int32{int32(i), int32(words) + j}, float32(values[p])})
				}
			}
		})
	}
	sizes := make([]int, t.stripes*t.stripes)
	if err := each(func(block int, _ pair) { sizes[block]++ }); err != nil {
		return err
	}
	free := make([]pair, counts.NonZeros())
	for _, size := range sizes {
		t.blocks, free, t.pairs = append(t.blocks, free[:0:size]), free[size:], t.pairs+size
	}
	err := each(func(block int, p pair) { t.blocks[block] = append(t.blocks[block], p) })
	parallel.For(len(t.blocks), func(i int) {
		block := t.blocks[i]
		rand.New(rand.NewPCG(t.Seed, uint64(i)+1)).Shuffle(len(block), func(a, b int) { block[a], block[b] = block[b], block[a] })
	})
	return err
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
	losses := make([]float64, len(t.blocks))
	for first := 0; first < len(t.blocks) && ctx.Err() == nil; first += t.stripes {
		parallel.For(t.stripes, func(stripe int) {
			block, loss := t.blocks[first+stripe], 0.0
			for i, p := range block {
				if i+pairsAhead < len(block) {
					kernel.Prefetch(&t.rows, block[i+pairsAhead].rows[:])
				}
				loss += t.step(p)
			}
			losses[first+stripe] = loss
		})
	}
	return floats.Sum(losses) / float64(t.pairs), ctx.Err()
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
