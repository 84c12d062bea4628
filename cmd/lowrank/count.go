package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/data/format"
)

const corpusHelp = `CORPUS is a text file, a folder of them, or - for standard input; files may be gzipped.
Each line is a document.`

type countCommand struct {
	*app
	text            corpus.Options
	context, output string
	window          int
}

// corpusFacts describes the text that was read.
type corpusFacts struct {
	Documents  int   `json:"documents"`
	Tokens     int64 `json:"tokens"`
	Vocabulary int   `json:"vocabulary"`
}

type countResult struct {
	corpusFacts
	written
	NonZeros int `json:"nonzeros"`
}

func tokensFlag(flags *pflag.FlagSet, target *corpus.Tokens) {
	flags.Var(oneOf(target, corpus.Words, corpus.Whitespace, corpus.Chars), "tokens",
		"words (lower case, no punctuation), whitespace (as written) or chars (default words)")
}

func registerCorpus(flags *pflag.FlagSet, o *corpus.Options) {
	flags.Var(atLeast(1, &o.MinCount), "min-count", "drop words that occur less often")
	flags.Var(atLeast(1, &o.MaxVocabulary), "max-vocab", "keep only this many of the most frequent words")
	tokensFlag(flags, &o.Tokens)
	encodingFlag(flags, &o.Encoding)
}

// checkCorpusOutput also refuses an output that would be read as part of a folder's text.
func checkCorpusOutput(paths []string, output string) error {
	_, missing := os.Stat(output)
	target, _ := filepath.Abs(output)
	for _, path := range paths {
		folder, _ := filepath.Abs(path)
		if missing == nil && strings.HasPrefix(target, folder+string(filepath.Separator)) {
			return usagef("%s lies in the folder %s, so it would be read as text and then overwritten; move it, or choose another output", output, path)
		}
	}
	return checkOutputs(paths, output)
}

// readCorpus returns a corpus for the caller to close, and starts the facts to show.
func (a *app) readCorpus(ctx context.Context, paths []string, o corpus.Options) (*corpus.Corpus, corpusFacts, facts, error) {
	o.OnRead = func(tokens int64) { a.progress(-1, "reading, "+grouped(int(tokens))+" tokens") }
	var text *corpus.Corpus
	err := interruptible(ctx, func() (err error) { // standard input may keep it waiting
		text, err = corpus.Read(ctx, paths, &o)
		return err
	})
	if err != nil {
		return nil, corpusFacts{}, nil, err
	}
	for _, note := range text.Notes {
		a.notice("%s", note)
	}
	var shown facts
	shown.add("text", "%s documents, %s tokens of %s words", grouped(text.Documents()), grouped(int(text.Tokens)), grouped(len(text.Words)))
	return text, corpusFacts{text.Documents(), text.Tokens, len(text.Words)}, shown, nil
}

func (a *app) count() *cobra.Command {
	c := &countCommand{app: a, text: corpus.Options{MinCount: 1}, context: "document", window: 5}
	command := a.command(&cobra.Command{
		Use:   "count CORPUS... --context document|window --output FILE",
		Short: "Turn text into a labelled count matrix",
		Long:  "Turn text into a labelled count matrix: documents by words, or words by nearby words.\n" + corpusHelp,
		Example: `  lowrank count texts/ --context document --output counts.npz
  lowrank count texts/ --context window --window 2 --min-count 5 --output pairs.npz
  lowrank compare pairs.npz --weight ppmi`,
		Args: operands(1, -1),
	}, c.run)
	requireOutput(command, &c.output, ".npz, .mtx, .csv, .tsv or .npy")
	command.Flags().Var(oneOf(&c.context, "document", "window"), "context", "what a word is counted with: document or window")
	command.Flags().Var(atLeast(1, &c.window), "window", "words on each side that count as near")
	registerCorpus(command.Flags(), &c.text)
	return command
}

func (c *countCommand) run(ctx context.Context, arguments []string) error {
	if c.context == "document" {
		if err := c.refuse("to --context document", "window"); err != nil {
			return err
		}
	}
	_, err := format.ForPath(c.output)
	if err := cmp.Or(usage(err), checkCorpusOutput(arguments, c.output)); err != nil {
		return err
	}
	text, read, shown, err := c.readCorpus(ctx, arguments, c.text)
	if err != nil {
		return err
	}
	defer text.Close()
	c.progress(-1, "counting")
	var m *data.Matrix
	if c.context == "document" {
		m, err = text.ByDocument(ctx)
	} else {
		m, err = text.ByWindow(ctx, c.window)
	}
	if err != nil {
		return err
	}
	if err := c.write(ctx, c.output, m); err != nil {
		return err
	}
	rows, columns := m.Dims()
	shown.add("saved", "%s, %s", c.output, shape(rows, columns, m.NonZeros()))
	return show(c.app, countResult{read, written{c.output, rows, columns}, m.NonZeros()}, shown.String())
}
