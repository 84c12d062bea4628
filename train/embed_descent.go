package train

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/seeds"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/wordvec/glove"
	"github.com/lowrank-go/lowrank/train/internal/wordvec/word2vec"
)

// wordTrainer is GloVe or word2vec.
type wordTrainer interface {
	Epoch(ctx context.Context, epoch int) (loss float64, err error)
	Vectors() kernel.Dense[float32]
}

func (s EmbedSettings) descend(ctx context.Context, text *corpus.Corpus) (*Embedding, error) {
	s.Dimensions, s.Seed = cmp.Or(s.Dimensions, 100), seeds.Of(s.Seed)
	need := 24*float64(len(text.Words))*float64(s.Dimensions) + 1024*float64(s.Negative)
	if err := memory.Check(fmt.Sprintf("%d vectors of %d dimensions", len(text.Words), s.Dimensions), need); err != nil {
		return nil, err
	}
	e := &Embedding{}
	trainer, err := s.newWordTrainer(ctx, text, e)
	if err != nil {
		return nil, err
	}
	diverged := func(epochs int) error {
		recipe := model.Recipe{Method: s.Method, LearningRate: s.LearningRate}
		return &DivergedError{Training: model.Training{Recipe: recipe, Outcome: model.Outcome{EpochsRun: epochs}}}
	}
	for epoch := range s.Epochs {
		loss, err := trainer.Epoch(ctx, epoch)
		if err != nil {
			return nil, err
		}
		if !(loss < 1e6) {
			return nil, diverged(epoch)
		}
		e.Losses = append(e.Losses, loss)
		if s.OnEpoch != nil {
			s.OnEpoch(Progress{Epoch: epoch + 1, Expected: s.Epochs, Loss: loss})
		}
	}
	if floats.Max(e.Losses) == 0 {
		return nil, wording.Errorf("nothing was learned: %w, or set EmbedSettings.Sample=0", errNoPairs)
	}
	vectors := trainer.Vectors()
	if !kernel.Finite(vectors.Data) {
		return nil, diverged(s.Epochs - 1)
	}
	e.Vectors = &model.Vectors{Words: text.Words, Dimensions: s.Dimensions, Values: vectors.Data}
	return e, nil
}

// newWordTrainer also fills in the defaults of s, and the pairs of e.
func (s *EmbedSettings) newWordTrainer(ctx context.Context, text *corpus.Corpus, e *Embedding) (wordTrainer, error) {
	if s.Method == GloVe {
		s.Epochs, s.LearningRate = cmp.Or(s.Epochs, 15), cmp.Or(s.LearningRate, 0.05)
		counts, err := text.ByDistance(ctx, cmp.Or(s.Window, 15))
		if err != nil {
			return nil, err
		}
		e.Pairs = counts.NonZeros()
		if e.Pairs == 0 {
			return nil, errNoPairs
		}
		return glove.New(counts,
			glove.Settings{Dimensions: s.Dimensions, XMax: cmp.Or(s.XMax, 10), Rate: s.LearningRate, Seed: s.Seed})
	}
	if s.Method == SkipGram {
		s.LearningRate = cmp.Or(s.LearningRate, 0.025)
	}
	s.Epochs, s.LearningRate = cmp.Or(s.Epochs, 5), cmp.Or(s.LearningRate, 0.05)
	return word2vec.New(text, word2vec.Settings{
		SkipGram: s.Method == SkipGram, Dimensions: s.Dimensions, Window: int(min(int64(cmp.Or(s.Window, 5)), text.Len())),
		Negative: cmp.Or(s.Negative, 5), Sample: *cmp.Or(s.Sample, new(1e-3)), Rate: s.LearningRate, Epochs: s.Epochs, Seed: s.Seed,
	}), nil
}
