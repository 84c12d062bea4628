package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// methodFlags lists, for each method, the flags that it reads of those that some other ignores.
var methodFlags = map[model.Method][]string{
	train.LSA:         {"power", "tol"},
	train.SVD:         {"power", "tol", "window", "smoothing"},
	train.Autoencoder: {"power", "tol", "window", "smoothing", "epochs"},
	train.GloVe:       {"window", "epochs", "learning-rate", "x-max"},
	train.CBOW:        {"window", "epochs", "learning-rate", "negative", "sample"},
	train.SkipGram:    {"window", "epochs", "learning-rate", "negative", "sample"},
}

type embedCommand struct {
	*app
	train.EmbedSettings
	text          textInput
	output, addTo string
	power, sample float64
}

type embedResult struct {
	Method model.Method `json:"method"`
	corpusFacts
	Pairs      int       `json:"pairs,omitempty"`
	Dimensions int       `json:"dimensions"`
	Losses     []float64 `json:"losses,omitempty"`
	Seconds    float64   `json:"seconds"`
	Output     string    `json:"output"`
}

func (a *app) embed() *cobra.Command {
	c := &embedCommand{app: a, text: textInput{Options: corpus.Options{MinCount: 5}},
		EmbedSettings: train.EmbedSettings{Method: train.Autoencoder}}
	command := a.command(&cobra.Command{
		Use:   "embed CORPUS... --method METHOD --output FILE",
		Short: "Turn text into word vectors",
		Long: `Turn text into word vectors: by factorising tf-idf by document (lsa) or PPMI by window
(svd, autoencoder), or by glove, cbow or skipgram. The last two repeat exactly only with --threads 1.
` + corpusHelp,
		Example: `  lowrank embed texts/ --output words.vec
  lowrank embed corpus.txt.gz --method skipgram --dim 200 --output words.bin
  lowrank embed texts/ --method lsa --output lsa.safetensors
  lowrank embed news.jsonl --text-column body --id-column id --add-to lsa.safetensors --output lsa.safetensors`,
		Args: operands(1, -1),
	}, c.run)
	requireOutput(command, &c.output, "word2vec .vec, .txt or .bin; .glove; or .safetensors for a factorisation's model")
	flags := command.Flags()
	flags.Var(oneOf(&c.Method, train.LSA, train.SVD, train.Autoencoder, train.GloVe, train.CBOW, train.SkipGram),
		"method", "lsa, svd, autoencoder, glove, cbow or skipgram")
	flags.Var(atLeast(1, &c.Dimensions), "dim", "length of a vector (default 100)")
	flags.Var(atLeast(1, &c.Window), "window", "words on each side that count as near (default 5; 15 for glove)")
	flags.Var(atLeast(1, &c.Epochs), "epochs", "passes over the text (default 5; 15 for glove; until converged for autoencoder)")
	c.text.register(flags)
	flags.StringVar(&c.addTo, "add-to", "",
		"add the documents to this LSA `model`, without training; --output may be the same file")
	flags.Var(notNegative(&c.power), "power", "lsa, svd, autoencoder: power of the singular values (default 0.5; 1 for lsa)")
	flags.Var(positive(&c.Tolerance), "tol", "lsa, svd, autoencoder: estimated excess error to stop at (default 1e-6)")
	flags.Var(positive(&c.Smoothing), "smoothing", "svd, autoencoder: power of the context counts (default 0.75)")
	flags.Var(positive(&c.LearningRate), "learning-rate", "glove, cbow, skipgram: first rate (default 0.05; 0.025 for skipgram)")
	flags.Var(positive(&c.XMax), "x-max", "glove: count from which a pair has full weight (default 10)")
	flags.Var(atLeast(1, &c.Negative), "negative", "cbow, skipgram: noise words for each true one (default 5)")
	flags.Var(notNegative(&c.sample), "sample",
		"cbow, skipgram: frequency above which words are thinned out; 0 for none (default 0.001)")
	mainFlags.take(flags, "output", "method", "dim", "tokens")
	return command
}

func (c *embedCommand) savesModel() bool {
	return strings.HasSuffix(strings.ToLower(c.output), ".safetensors")
}

func (c *embedCommand) checkFlags() error {
	for _, names := range methodFlags {
		ignored := slices.DeleteFunc(slices.Clone(names),
			func(name string) bool { return slices.Contains(methodFlags[c.Method], name) })
		if err := c.refuse("to --method "+string(c.Method), ignored...); err != nil {
			return err
		}
	}
	switch factorises := slices.Contains(methodFlags[c.Method], "power"); {
	case c.savesModel() && factorises:
		return c.refuse("to a saved model, which holds the factors themselves", "power")
	case !model.IsVectorPath(c.output) && factorises:
		return usagef("cannot tell a format from the name %q; end it in .vec, .txt, .bin, .glove or .safetensors", c.output)
	case !model.IsVectorPath(c.output):
		return usagef("cannot write %s vectors to %q; end the name in .vec, .txt, .bin or .glove", c.Method, c.output)
	}
	return nil
}

func (c *embedCommand) run(ctx context.Context, arguments []string) error {
	if c.addTo != "" {
		return c.addDocuments(ctx, arguments)
	}
	if err := c.checkFlags(); err != nil {
		return err
	}
	if c.flags.Changed("power") {
		c.Power = &c.power
	}
	if c.flags.Changed("sample") {
		c.Sample = &c.sample
	}
	started := time.Now()
	c.text.KeepStarts = c.Method == train.LSA && c.savesModel()
	text, read, shown, err := c.readCorpus(ctx, arguments, c.text)
	if err != nil {
		return err
	}
	defer text.Close()
	c.Seed, c.OnEpoch, c.OnNotice = c.seed, c.onEpoch, func(text string) { c.notice("%s", text) }
	c.progress(-1, "training")
	e, err := train.Embed(ctx, text, &c.EmbedSettings)
	if err != nil {
		return err
	}
	c.warnIfShort(e.Network)
	save, saved := e.Vectors.Save, c.output
	if c.savesModel() {
		save, saved = e.Network.Save, contents(c.output, e.Network)
	}
	if err := saveOrRescue(c.output, save); err != nil {
		return err
	}
	result := embedResult{c.Method, read, e.Pairs, e.Vectors.Dimensions, e.Losses, time.Since(started).Seconds(), c.output}
	shown.add("method", "%s, %d dimensions", c.Method, result.Dimensions)
	if e.Pairs > 0 {
		shown.add("pairs", "%s", grouped(e.Pairs))
	}
	for epoch, loss := range e.Losses {
		shown.add("loss, epoch "+grouped(epoch+1), "%.6f", loss)
	}
	shown.add("seconds", "%.1f", result.Seconds)
	shown.add("saved", "%s", saved)
	return show(c.app, result, shown.String())
}
