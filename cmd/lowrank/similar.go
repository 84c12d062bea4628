package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data/corpus"
	"github.com/lowrank-go/lowrank/experiments/words"
	"github.com/lowrank-go/lowrank/model"
)

type similarCommand struct {
	*app
	representation
	minus  []string
	query  string
	tokens corpus.Tokens
	top    int
	texts  map[string]string // of the documents, by label
}

type similarResult struct {
	Neighbors []hit `json:"neighbors"`
}

type hit struct {
	words.Neighbor
	Text string `json:"text,omitempty"` // the start of a document
}

func (a *app) similar() *cobra.Command {
	c := &similarCommand{app: a, top: 10}
	command := a.command(&cobra.Command{
		Use:   "similar FILE WORD... [--minus WORD]",
		Short: "List the nearest words, solve an analogy, or search documents",
		Long:  "List the words nearest, by cosine, to the sum of the WORDs less the --minus words.\n" + spaceHelp,
		Example: `  lowrank similar words.vec river
  lowrank similar words.vec king woman --minus man
  lowrank similar lsa.safetensors --text "moon landing"`,
		Args: operands(1, -1),
	}, c.run)
	flags := command.Flags()
	flags.StringArrayVar(&c.minus, "minus", nil, "a `word` to subtract; may be repeated")
	flags.Var(atLeast(0, &c.top), "top", "how many to list; 0 for all")
	flags.StringVar(&c.query, "text", "", "list the documents of an LSA model that are nearest to this `query`")
	tokensFlag(flags, &c.tokens)
	c.register(flags)
	mainFlags.take(flags, "minus", "top", "text")
	return command
}

func (c *similarCommand) run(ctx context.Context, arguments []string) error {
	find, heading := c.nearest, "word"
	if c.flags.Changed("text") {
		find, heading = c.search, "document"
	}
	neighbors, err := find(ctx, arguments[0], arguments[1:])
	if err != nil {
		return err
	}
	rows, hits := [][]string{{heading, "similarity"}}, make([]hit, len(neighbors))
	if len(c.texts) > 0 {
		rows[0] = append(rows[0], "text")
	}
	for i, neighbor := range neighbors {
		hits[i] = hit{neighbor, c.texts[neighbor.Label]}
		rows = append(rows, []string{neighbor.Label, fmt.Sprintf("%.4f", neighbor.Similarity), hits[i].Text}[:len(rows[0])])
	}
	return show(c.app, similarResult{hits}, table(rows))
}

func (c *similarCommand) nearest(ctx context.Context, path string, plus []string) ([]words.Neighbor, error) {
	if len(plus) == 0 {
		return nil, usagef("name a WORD after the file, or give a --text to search for")
	}
	if err := cmp.Or(c.refuse("without --text", "tokens"), c.checkKinds(c.representation, []string{path})); err != nil {
		return nil, err
	}
	space, err := c.loadSpace(ctx, c.representation, path, slices.Concat(plus, c.minus))
	if err != nil {
		return nil, err
	}
	neighbors, err := space.Nearest(plus, c.minus, c.top)
	return neighbors, about(path, err)
}

func (c *similarCommand) search(ctx context.Context, path string, plus []string) ([]words.Neighbor, error) {
	if len(plus) > 0 {
		return nil, usagef("give WORDs or --text, not both; quote a query of several words")
	}
	if c.kindOf(path, modelFile) != modelFile {
		return nil, usagef("--text needs a model; `lowrank embed --method lsa --output FILE.safetensors` makes one")
	}
	if err := cmp.Or(c.refuse("with --text", "minus", "side"), c.checkKinds(c.representation, []string{path})); err != nil {
		return nil, err
	}
	network, err := model.Load(path)
	if err != nil {
		return nil, err
	}
	cutting := words.Cutting(network)
	if c.tokens != "" && c.tokens != cutting.Tokens {
		cutting.Tokens, cutting.Dictionary = c.tokens, nil
	}
	tokens, err := cutting.Split(c.query)
	if err != nil {
		return nil, about(path, err)
	}
	c.texts = map[string]string{}
	labels := remembered(network)
	for i, text := range network.RowTexts {
		c.texts[labels[i]] = text
	}
	documents, unknown, err := words.Search(ctx, network, tokens, c.top)
	if err == nil && len(unknown) > 0 {
		c.notice("not in the vocabulary: %s", strings.Join(unknown, ", "))
	}
	return documents, about(path, err)
}
