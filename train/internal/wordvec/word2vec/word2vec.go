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
	"sync/atomic"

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
}

// New starts the input vectors at random and the output vectors at zero.
func New(text *corpus.Corpus, s Settings) *Trainer {
	t := &Trainer{Settings: s, text: text}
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
	var begun atomic.Int64
	parallel.For(count, func(int) {
		if ctx.Err() != nil {
			return
		}
		i := int(begun.Add(1)) - 1 // For starts its tasks in no order, and the rate has to fall with time
		w := t.newWorker(stream<<32 | uint64(i))
		var ids []int32
		ids, failures[i] = t.text.ReadAt(make([]int32, chunkIDs), int64(order[i])*chunkIDs)
		if failures[i] == nil {
			w.rate = float32(rate(i))
			w.train(ids)
		}
		losses[i], predictions[i] = w.loss, float64(w.predictions)
	})
	return floats.Sum(losses) / max(floats.Sum(predictions), 1), errors.Join(append(failures, ctx.Err())...)
}
