package train_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/experiments/words"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// topicalText has lines that each draw mostly on one of four vocabularies: a0 to a9, b0 to b9, and so on.
func topicalText(t *testing.T) *corpus.Corpus {
	t.Helper()
	var text strings.Builder
	rng := Seeded(1)
	for line := range 2000 {
		for range 10 {
			topic := line % 4
			if rng.IntN(10) == 0 {
				topic = rng.IntN(4)
			}
			fmt.Fprintf(&text, "%c%d ", 'a'+topic, rng.IntN(10))
		}
		text.WriteString("\n")
	}
	c := Must(corpus.Read(t.Context(), []string{File(t, "text.txt", text.String())}, nil))
	t.Cleanup(c.Close)
	return c
}

// On one thread, because the word trainers share their vectors without locks.
func TestEveryMethodGroupsWordsByTopicAndRepeats(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	text := topicalText(t)
	for _, method := range []model.Method{train.LSA, train.SVD, train.Autoencoder, train.GloVe, train.CBOW, train.SkipGram} {
		t.Run(string(method), func(t *testing.T) {
			s := &train.EmbedSettings{Method: method, Dimensions: 4, Sample: new(0.0)}
			if method == train.GloVe {
				s.Dimensions, s.Epochs = 16, 100
			}
			e := Must(train.Embed(t.Context(), text, s))
			space := words.FromVectors(e.Vectors)
			for _, word := range text.Words {
				for _, neighbor := range Must(space.Nearest([]string{word}, nil, 3)) {
					if neighbor.Label[0] != word[0] {
						t.Fatalf("%s is near %s", word, neighbor.Label)
					}
				}
			}
			if n := len(e.Losses); e.Network == nil && !(e.Losses[n-1] < e.Losses[0] && e.Losses[n-1] > 0) {
				t.Fatalf("losses %v", e.Losses)
			}
			if again := Must(train.Embed(t.Context(), text, s)); !slices.Equal(again.Vectors.Values, e.Vectors.Values) {
				t.Fatal("one seed gave two results")
			}
		})
	}
}

func TestWordTrainersReportDivergence(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	text := topicalText(t)
	for _, method := range []model.Method{train.GloVe, train.CBOW, train.SkipGram} {
		_, err := train.Embed(t.Context(), text, &train.EmbedSettings{Method: method, LearningRate: 1e9})
		Fails(t, err, "diverged")
	}
}
