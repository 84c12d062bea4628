package train

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
	"github.com/lowrank-go/lowrank/model"
)

// The further methods of Embed, for which Autoencoder and SVD factorise PPMI by window.
// With CBOW and SkipGram only a run on one thread repeats exactly.
const (
	LSA      model.Method = "lsa" // the SVD of tf-idf by document
	GloVe    model.Method = "glove"
	CBOW     model.Method = "cbow"
	SkipGram model.Method = "skipgram"
)

// EmbedSettings tune Embed. A zero field means its default, and a method reads only the fields that concern it.
type EmbedSettings struct {
	Method     model.Method // default Autoencoder
	Dimensions int          // default 100, or as many as a factorised matrix allows
	Window     int          // default 5; 15 for GloVe
	Epochs     int          // default 5; 15 for GloVe; an upper bound for Autoencoder
	Seed       uint64

	// For LSA, SVD and Autoencoder.

	Power     *float64 // of the singular values in the vectors; default 0.5, or 1 for LSA
	Smoothing float64  // as in data.Preparation
	Tolerance float64  // default 1e-6

	// For GloVe, CBOW and SkipGram.

	LearningRate float64  // default 0.05; 0.025 for SkipGram
	XMax         float64  // the count from which GloVe gives full weight; default 10
	Negative     int      // default 5
	Sample       *float64 // the frequency above which words are thinned out; default 0.001, and 0 for none

	OnEpoch  func(Progress)
	OnNotice func(string) // as in Settings
}

// Embedding is the result of Embed.
type Embedding struct {
	Vectors *model.Vectors
	// Network is the factorisation behind the vectors of LSA, SVD and Autoencoder, with its rows remembered.
	Network *model.Autoencoder
	// Losses has Progress.Loss for each epoch.
	Losses []float64
	// Pairs counts the entries of the count matrix, for the methods that make one.
	Pairs int
}

// Embed gives each word of the text a vector. Nil settings mean the defaults.
func Embed(ctx context.Context, text *corpus.Corpus, settings *EmbedSettings) (*Embedding, error) {
	s := *cmp.Or(settings, &EmbedSettings{})
	if min(s.Dimensions, s.Window, s.Epochs, s.Negative) < 0 || !(min(s.LearningRate, s.XMax) >= 0) {
		return nil, fault.Settingf("no size, count or rate may be negative")
	}
	switch s.Method {
	case "", Autoencoder, SVD, LSA:
		return s.factorize(ctx, text)
	case GloVe, CBOW, SkipGram:
		return s.descend(ctx, text)
	}
	return nil, fault.Settingf("unknown method %q; use lsa, svd, autoencoder, glove, cbow or skipgram", s.Method)
}

var errNoPairs error = wording.Error("no line has two words that are frequent enough; " +
	"lower Options.MinCount, or put a document on each line")

func (s EmbedSettings) factorize(ctx context.Context, text *corpus.Corpus) (e *Embedding, err error) {
	fit := &Settings{Method: SVD, Tolerance: cmp.Or(s.Tolerance, 1e-6), Seed: s.Seed, OnEpoch: s.OnEpoch, OnNotice: s.OnNotice}
	var counts *data.Matrix
	if s.Method == LSA {
		fit.Weighting, s.Power = data.TFIDF, cmp.Or(s.Power, new(1.0))
		counts, err = text.ByDocument(ctx)
	} else {
		fit.Weighting, fit.Smoothing, s.Power = data.PPMI, s.Smoothing, cmp.Or(s.Power, new(0.5))
		counts, err = text.ByWindow(ctx, cmp.Or(s.Window, 5))
	}
	if err != nil {
		return nil, err
	}
	e = (&Embedding{Pairs: counts.NonZeros()})
	if e.Pairs == 0 {
		return nil, errNoPairs
	}
	if s.Method != LSA && s.Method != SVD {
		fit.Method, fit.Epochs = Autoencoder, s.Epochs
	}
	rows, columns := counts.Dims()
	if e.Network, err = Fit(ctx, counts, cmp.Or(s.Dimensions, min(100, rows, columns)), fit); err != nil {
		return nil, err
	}
	if err := e.Network.Remember(ctx, counts); err != nil {
		return nil, err
	}
	o, t := text.Options(), &e.Network.Training
	t.Tokens, t.Document, t.StopWords, t.Dictionary = string(o.Tokens), string(o.Document), o.StopWords, o.Dictionary
	for _, epochError := range e.Network.Training.History {
		e.Losses = append(e.Losses, epochError/e.Network.Training.SquaredNorm)
	}
	if s.Method == LSA {
		e.Vectors, e.Network.RowTexts = e.Network.ColumnVectors(*s.Power), text.Starts
		return e, nil
	}
	e.Vectors, err = e.Network.RowVectors(*s.Power)
	return e, err
}
