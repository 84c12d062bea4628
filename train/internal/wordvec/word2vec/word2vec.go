// Package word2vec trains CBOW and skip-gram vectors by negative sampling.
//
// By design all threads update the same vectors without locks, as word2vec does. A lost update is
// rare and harmless, but it means that only a run on one thread repeats exactly, and that the race
// detector objects to any other.
package word2vec

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/train/internal/wordvec/table"
)

// Settings has every value filled in.
type Settings struct {
	SkipGram                     bool
	Dimensions, Window, Negative int
	Sample, Rate                 float64
	Epochs                       int
	Seed                         uint64
}

const (
	chunkIDs       = 1 << 14 // the text in one task; chunks are visited in a new order each epoch
	measuredChunks = 16
)

// Trainer holds the two tables of vectors.
type Trainer struct {
	Settings
	text            *corpus.Corpus
	inputs, outputs kernel.Dense[float32]
	noise           aliasTable
	keep            []float32 // each word's chance to survive subsampling
	sigmoid         *sigmoidTable
}

// New starts the input vectors at random and the output vectors at zero.
func New(text *corpus.Corpus, s Settings) *Trainer {
	t := &Trainer{Settings: s, text: text, sigmoid: newSigmoidTable()}
	t.inputs, t.outputs = table.New(len(text.Words), s.Dimensions), table.New(len(text.Words), s.Dimensions)
	table.Randomize(t.inputs, s.Dimensions, 1/float64(s.Dimensions), rand.New(rand.NewPCG(s.Seed, 0)))
	weights := make([]float64, len(text.Words))
	for word, count := range text.Counts {
		weights[word] = math.Pow(float64(count), 0.75)
		keep := 1.0
		if ratio := s.Sample * float64(text.Tokens) / float64(count); s.Sample > 0 {
			keep = math.Sqrt(ratio) + ratio
		}
		t.keep = append(t.keep, float32(keep))
	}
	t.noise = newAliasTable(weights)
	return t
}

// Vectors returns the input vectors.
func (t *Trainer) Vectors() kernel.Dense[float32] { return t.inputs.ColRange(0, t.Dimensions).Clone() }

// Epoch passes over the text once, and returns the mean loss of a prediction: one true word and
// its negatives. That is measured afterwards, on the same sample of the text each time, because the
// loss met while training flatters: each word has just been taught by its neighbours.
func (t *Trainer) Epoch(ctx context.Context, epoch int) (float64, error) {
	chunks := int((t.text.Len() + chunkIDs - 1) / chunkIDs)
	_, err := t.pass(ctx, uint64(epoch)+2, chunks, chunks, func(i int) float64 {
		done := (float64(epoch) + float64(i)/float64(chunks)) / float64(t.Epochs)
		return t.Rate * max(1-done, 1e-4)
	})
	if err != nil {
		return 0, err
	}
	return t.pass(ctx, 1, min(chunks, measuredChunks), chunks, func(int) float64 { return 0 })
}

// pass visits count of the chunks, in an order that the stream of random numbers decides.
func (t *Trainer) pass(ctx context.Context, stream uint64, count, chunks int, rate func(i int) float64) (meanLoss float64, err error) {
	order := rand.New(rand.NewPCG(t.Seed, stream)).Perm(chunks)
	losses, predictions, failures := make([]float64, count), make([]float64, count), make([]error, count)
	parallel.For(count, func(i int) {
		if ctx.Err() != nil {
			return
		}
		w := t.newWorker(stream<<32 | uint64(i))
		var ids []int32
		if ids, failures[i] = t.text.ReadAt(make([]int32, chunkIDs), int64(order[i])*chunkIDs); failures[i] == nil {
			w.rate = float32(rate(i))
			w.train(ids)
		}
		losses[i], predictions[i] = w.loss, float64(w.predictions)
	})
	return floats.Sum(losses) / max(floats.Sum(predictions), 1), errors.Join(append(failures, ctx.Err())...)
}

// worker trains on one chunk.
type worker struct {
	*Trainer
	random      rand.PCG
	rate        float32
	loss        float64
	predictions int

	targets, upcoming []int32 // the true word, then the negatives: of this prediction and the next
	gains             []float32
	hidden, change    []float32
	context           []int32
}

func (t *Trainer) newWorker(stream uint64) *worker {
	w := &worker{Trainer: t, random: *rand.NewPCG(t.Seed, stream*0x9e3779b97f4a7c15)}
	// One allocation each, whole cache lines long, keeps workers off each other's lines.
	ids, vectors := make([]int32, 2*(1+t.Negative), 2*(1+t.Negative)+32), table.New(2, t.Dimensions)
	w.targets, w.upcoming = ids[:1+t.Negative], ids[1+t.Negative:]
	w.gains, w.hidden, w.change = make([]float32, 1+t.Negative, 32+t.Negative), vectors.Row(0), vectors.Row(1)
	w.drawNegatives()
	return w
}

// drawNegatives draws one prediction ahead, so that the rows are in the cache when they are needed.
func (w *worker) drawNegatives() {
	w.targets, w.upcoming = w.upcoming, w.targets
	for i := range w.upcoming[1:] {
		w.upcoming[1+i] = w.noise.draw(w.random.Uint64())
	}
	kernel.Prefetch(&w.outputs, w.upcoming[1:])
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
	for i, word := range words {
		if ahead := i + w.Window + 1; ahead < len(words) {
			kernel.Prefetch(&w.inputs, words[ahead:ahead+1])
			kernel.Prefetch(&w.outputs, words[i+1:i+2])
		}
		reach := 1 + int(w.random.Uint64()%uint64(w.Window))
		w.context = append(append(w.context[:0], words[max(0, i-reach):i]...), words[i+1:min(len(words), i+1+reach)]...)
		if w.SkipGram {
			w.skipGram(word)
		} else if len(w.context) > 0 {
			w.bagOfWords(word)
		}
	}
}

func (w *worker) skipGram(word int32) {
	for _, neighbor := range w.context {
		input := w.inputs.Row(int(neighbor))
		w.drawNegatives()
		w.predict(input, word)
		kernel.Axpy(input, 1, w.change, input)
	}
}

// bagOfWords predicts from the context's mean. Like word2vec it gives each context word the whole
// change of the mean: the true gradient, at a rate multiplied by their number.
func (w *worker) bagOfWords(word int32) {
	clear(w.hidden)
	for _, neighbor := range w.context {
		kernel.Axpy(w.hidden, 1/float32(len(w.context)), w.inputs.Row(int(neighbor)), w.hidden)
	}
	w.drawNegatives()
	w.predict(w.hidden, word)
	for _, neighbor := range w.context {
		input := w.inputs.Row(int(neighbor))
		kernel.Axpy(input, 1, w.change, input)
	}
}

// predict descends -log σ(h·word) - Σ log σ(-h·negative): it moves the output vectors, and leaves
// the step for h in w.change. A negative that is the word itself is skipped.
func (w *worker) predict(hidden []float32, word int32) {
	w.targets[0] = word
	kernel.RowDots(w.gains, hidden, &w.outputs, w.targets)
	slope, loss := w.sigmoid.at(-w.gains[0])
	w.gains[0] = slope * w.rate
	for i := 1; i < len(w.targets); i++ {
		slope, miss := w.sigmoid.at(w.gains[i])
		if w.targets[i] == word {
			slope, miss = 0, 0
		}
		w.gains[i], loss = -slope*w.rate, loss+miss
	}
	w.loss += float64(loss)
	w.predictions++
	clear(w.change)
	kernel.Exchange(w.change, hidden, &w.outputs, w.targets, w.gains)
}
