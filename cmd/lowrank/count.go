package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
)

type countCommand struct {
	*app
	text            textInput
	context, output string
	window          int
}

type countResult struct {
	corpusFacts
	written
	NonZeros int `json:"nonzeros"`
}

func (a *app) count() *cobra.Command {
	c := &countCommand{app: a, text: textInput{Options: corpus.Options{MinCount: 1}}, window: 5}
	command := a.command(&cobra.Command{
		Use:   "count CORPUS... --context document|window|none --output FILE",
		Short: "Turn text into a labelled count matrix",
		Long: "Turn text into a labelled count matrix: documents by words, or words by nearby words.\n" +
			"With --context none it writes a word-frequency dictionary, which `derive` reads.\n" + corpusHelp,
		Example: `  lowrank count texts/ --context document --output counts.npz
  lowrank count texts/ --context window --window 2 --min-count 5 --output pairs.npz
  lowrank compare pairs.npz --weight ppmi
  lowrank count novel.txt --tokens jieba-known --output words.txt`,
		Args: operands(1, -1),
	}, c.run)
	requireOutput(command, &c.output, ".npz, .mtx, .csv, .tsv or .npy, or a dictionary as .txt or .dict")
	command.Flags().Var(oneOf(&c.context, "document", "window", "none"), "context",
		"what a word is counted with: document, window, or none (default document; none for a dictionary)")
	command.Flags().Var(atLeast(1, &c.window), "window", "words on each side that count as near")
	c.text.register(command.Flags())
	mainFlags.take(command.Flags(), "output", "context", "window", "tokens", "min-count")
	return command
}

func (c *countCommand) run(ctx context.Context, arguments []string) error {
	isDictionary := slices.Contains([]string{".txt", ".dict"}, strings.ToLower(filepath.Ext(c.output)))
	if isDictionary {
		c.context = cmp.Or(c.context, "none")
	}
	c.context = cmp.Or(c.context, "document")
	if c.context != "window" {
		if err := c.refuse("to --context "+c.context, "window"); err != nil {
			return err
		}
	}
	_, err := format.ForPath(c.output)
	if c.context == "none" {
		err = nil
		if !isDictionary {
			return usagef("--context none writes a dictionary; end its name in .txt or .dict")
		}
	}
	if err != nil {
		return usage(err)
	}
	text, read, shown, err := c.readCorpus(ctx, arguments, c.text)
	if err != nil {
		return err
	}
	defer text.Close()
	if c.context == "none" {
		shown.add("saved", "%s, a dictionary", c.output)
		if err := writeDictionary(c.output, text); err != nil {
			return err
		}
		return show(c.app, countResult{read, written{c.output, len(text.Words), 1}, len(text.Words)}, shown.String())
	}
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
	if err := c.write(ctx, c.output, m, format.Info{}); err != nil {
		return err
	}
	rows, columns := m.Dims()
	shown.add("saved", "%s, %s", c.output, shape(rows, columns, m.NonZeros()))
	return show(c.app, countResult{read, written{c.output, rows, columns}, m.NonZeros()}, shown.String())
}

// writeDictionary writes each word and its count on a line, as Jieba has them.
func writeDictionary(path string, text *corpus.Corpus) error {
	return output.Write(path, func(w io.Writer) (err error) {
		for id := 0; id < len(text.Words) && err == nil; id++ {
			_, err = fmt.Fprintln(w, text.Words[id], text.Counts[id])
		}
		return err
	})
}
