//go:build !race

package word2vec

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

const topics, chunks = 20, 12

// topicalText fills the chunks with lines that each draw on one topic's words: a0 to a9, b0 to b9, and so on.
func topicalText(t *testing.T) *corpus.Corpus {
	t.Helper()
	const lineIDs = 16
	var text strings.Builder
	rng := Seeded(1)
	for range chunks * chunkIDs / lineIDs {
		topic := rng.IntN(topics)
		for range lineIDs - 1 {
			fmt.Fprintf(&text, "%c%d ", 'a'+topic, rng.IntN(10))
		}
		text.WriteString("\n")
	}
	c := Must(corpus.Parse(t.Context(), strings.NewReader(text.String()), nil))
	t.Cleanup(c.Close)
	return c
}

func settings(skipGram bool) Settings {
	return Settings{SkipGram: skipGram, Dimensions: 24, Window: 3, Negative: 5, Rate: 0.025, Epochs: 2, Seed: 1}
}

func TestThreadsThatShareVectorsLearnWhatOneDoes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	text := topicalText(t)
	for _, skipGram := range []bool{false, true} {
		var losses []float64
		for _, threads := range []int{1, 4} {
			runtime.GOMAXPROCS(threads)
			trainer := New(text, settings(skipGram))
			Must(trainer.Epoch(t.Context(), 0))
			losses = append(losses, Must(trainer.Epoch(t.Context(), 1)))

			vectors := kernel.ToGonum(kernel.Convert[float64](trainer.Vectors()))
			for i, word := range text.Words {
				nearest, best := "", -1.0
				for j, other := range text.Words {
					if cosine := mat.Dot(vectors.RowView(i), vectors.RowView(j)) / mat.Norm(vectors.RowView(j), 2); i != j && cosine > best {
						nearest, best = other, cosine
					}
				}
				if nearest[0] != word[0] {
					t.Fatalf("on %d threads %s is nearest to %s", threads, nearest, word)
				}
			}
		}
		Near(t, "the loss on four threads", losses[1], losses[0], 0.03*losses[0])
	}
}

// At a rate of zero no thread disturbs another, so nothing may depend on their number.
func TestThreadsTakeEachChunkOnceWithItsOwnRandomNumbers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	trainer := New(topicalText(t), settings(true))
	Must(trainer.Epoch(t.Context(), 0))
	measure := func(threads int) float64 {
		runtime.GOMAXPROCS(threads)
		visits := make([]int, chunks)
		loss := Must(trainer.pass(t.Context(), 7, chunks, chunks, func(i int) float64 { visits[i]++; return 0 }))
		if slices.Min(visits) != 1 || slices.Max(visits) != 1 {
			t.Errorf("%d threads took the chunks %v times", threads, visits)
		}
		return loss
	}
	Near(t, "the loss on four threads", measure(4), measure(1), 0)
}

func TestThreadsTakeNoMoreChunksOnceTheContextEnds(t *testing.T) {
	const threads = 3
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	ctx, cancel := context.WithCancel(t.Context())
	var begun atomic.Int64
	_, err := New(topicalText(t), settings(false)).pass(ctx, 2, chunks, chunks, func(int) float64 {
		cancel()
		begun.Add(1)
		return 0.01
	})
	if !errors.Is(err, context.Canceled) || begun.Load() > threads {
		t.Fatalf("got %v after %d chunks", err, begun.Load())
	}
}
