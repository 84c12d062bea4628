package word2vec

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/train/internal/wordvec/table"
)

const groupSize = len(kernel.Targets{})

// worker trains on one chunk, or at a rate of zero measures the loss on it.
type worker struct {
	*Trainer
	random      rand.PCG
	rate        float32
	loss        float64
	predictions int

	// The true word and the negatives, padded to whole groups: of this window and the next.
	targets, upcoming []int32
	context           []int32
	gains             []float32             // for each input, a lane for each target of one group
	hidden, change    kernel.Dense[float32] // one row each
}

func (t *Trainer) newWorker(stream uint64) *worker {
	const spare = 32 // keeps workers off each other's cache lines
	w := &worker{Trainer: t, random: *rand.NewPCG(t.Seed, stream*0x9e3779b97f4a7c15)}
	n := (t.Negative/groupSize + 1) * groupSize
	ids, vectors := make([]int32, 2*n, 2*n+spare), table.New(2, t.Dimensions)
	w.targets, w.upcoming = ids[:n], ids[n:]
	w.context, w.gains = make([]int32, 0, spare), make([]float32, 0, spare*kernel.Lanes)
	w.hidden, w.change = vectors.RowRange(0, 1), vectors.RowRange(1, 2)
	w.drawNegatives()
	return w
}

// drawNegatives draws one window ahead, so that the rows are in the cache when they are needed.
func (w *worker) drawNegatives() {
	w.targets, w.upcoming = w.upcoming, w.targets
	negatives := w.upcoming[1 : 1+w.Negative]
	for i := range negatives {
		negatives[i] = w.noise.draw(w.random.Uint64())
	}
	kernel.Prefetch(&w.outputs, negatives)
}

// train thins out the frequent words, in place, and takes each document in turn.
func (w *worker) train(ids []int32) {
	document := ids[:0]
	for _, id := range ids {
		if id == corpus.EndOfDocument {
			w.document(document)
			document = ids[:0]
		} else if keep := w.keep[id]; keep >= 1 || float32(w.random.Uint64()>>40) < keep*(1<<24) {
			document = append(document, id)
		}
	}
	w.document(document)
}

func (w *worker) document(words []int32) {
	if len(words) < 2 {
		return
	}
	for i, word := range words {
		if ahead := i + w.Window + 1; ahead < len(words) {
			kernel.Prefetch(&w.inputs, words[ahead:ahead+1])
			kernel.Prefetch(&w.outputs, words[i+1:i+2])
		}
		reach := 1 + int(w.random.Uint64()%uint64(w.Window))
		w.context = append(append(w.context[:0], words[max(0, i-reach):i]...), words[i+1:min(len(words), i+1+reach)]...)
		if w.SkipGram {
			w.skipGram(word)
		} else {
			w.bagOfWords(word)
		}
	}
}

// skipGram predicts the word from each of its neighbours. They share their negatives, which
// makes the step two small matrix products.
func (w *worker) skipGram(word int32) {
	const together = 10 // more steps taken from one place would overshoot
	for neighbors := range slices.Chunk(w.context, together) {
		w.predict(&w.inputs, &w.inputs, neighbors, word)
	}
}

var onlyRow = []int32{0}

// bagOfWords predicts from the context's mean. Like word2vec it gives each context word the whole
// change of the mean: the true gradient, at a rate multiplied by their number.
func (w *worker) bagOfWords(word int32) {
	hidden, change := w.hidden.Row(0), w.change.Row(0)
	clear(hidden)
	clear(change)
	for _, neighbor := range w.context {
		kernel.Axpy(hidden, 1/float32(len(w.context)), w.inputs.Row(int(neighbor)), hidden)
	}
	w.predict(&w.change, &w.hidden, onlyRow, word)
	for _, neighbor := range w.context {
		input := w.inputs.Row(int(neighbor))
		kernel.Axpy(input, 1, change, input)
	}
}

// predict descends -log σ(h·word) - Σ log σ(-h·negative) for those rows h of the inputs: it moves
// the output vectors, and adds the step for h to changes. A negative that is the word itself is skipped.
func (w *worker) predict(changes, inputs *kernel.Dense[float32], ids []int32, word int32) {
	w.drawNegatives()
	w.targets[0] = word
	for padding := 1 + w.Negative; padding < len(w.targets); padding++ {
		w.targets[padding] = word
	}
	w.gains = slices.Grow(w.gains[:0], kernel.Lanes*len(ids))[:kernel.Lanes*len(ids)]
	w.predictions += len(ids)
	for first := 0; first < len(w.targets); first += groupSize {
		group := (*kernel.Targets)(w.targets[first:])
		var truth, weights [kernel.Lanes]float32
		for j, target := range group {
			if first+j == 0 {
				truth[j], weights[j] = 1, 1
			} else if target != word {
				weights[j] = 1
			}
		}
		kernel.Scores(w.gains, inputs, ids, &w.outputs, group)
		if w.rate == 0 {
			w.addLoss(&truth, &weights)
			continue
		}
		kernel.Logistic(w.gains, 1, w.gains)
		for i := range ids {
			gains := (*[kernel.Lanes]float32)(w.gains[kernel.Lanes*i:])
			for j := range groupSize {
				gains[j] = w.rate * weights[j] * (truth[j] - gains[j])
			}
		}
		kernel.Exchange(changes, inputs, ids, &w.outputs, group, w.gains)
	}
}

// addLoss takes the scores in w.gains.
func (w *worker) addLoss(truth, weights *[kernel.Lanes]float32) {
	for i, score := range w.gains {
		if j := i % kernel.Lanes; weights[j] > 0 {
			wrong := float64(score * (1 - 2*truth[j]))
			w.loss += max(wrong, 0) + math.Log1p(math.Exp(-math.Abs(wrong)))
		}
	}
}
