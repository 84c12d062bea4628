package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/experiments/words"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

type scoreCommand struct {
	*app
	representation
	similarity, analogy []string
	oneHot              bool
	limit               int

	pairs     [][]words.Pair
	analogies [][]words.Analogy
}

type scoreResult struct {
	Representations []scoredSpace `json:"representations"`
}

type scoredSpace struct {
	Name       string     `json:"name"`
	Words      int        `json:"words"`
	Dimensions int        `json:"dimensions"`
	Bytes      int        `json:"bytes"`
	Scores     []setScore `json:"scores"`
}

type setScore struct {
	Set  string `json:"set"`
	Kind string `json:"kind"`
	words.Score
}

func (a *app) score() *cobra.Command {
	c := &scoreCommand{app: a, limit: 30000}
	command := a.command(&cobra.Command{
		Use:   "score FILE... --similarity SET --analogy SET",
		Short: "Score word representations side by side",
		Long: "Score word representations side by side: Spearman's correlation on similarity sets, and\n" +
			"accuracy on analogies. Items with an unknown word are left out; the share covered is in brackets.\n" + spaceHelp,
		Example: `  lowrank score glove.vec skipgram.bin --similarity men.tsv --analogy questions-words.txt
  lowrank score words.vec pairs.npz --weight ppmi --one-hot --similarity men.tsv`,
		Args: operands(1, -1),
	}, c.run)
	flags := command.Flags()
	flags.StringArrayVar(&c.similarity, "similarity", nil, "a `file` of two words and a number a line; may be repeated")
	flags.StringArrayVar(&c.analogy, "analogy", nil, "a `file` of four words a line; may be repeated")
	flags.Var(atLeast(0, &c.limit), "analogy-words", "how many of the first words take part in analogies; 0 for all")
	flags.BoolVar(&c.oneHot, "one-hot", false, "add the one-hot baseline, on the first file's words")
	c.register(flags)
	command.MarkFlagsOneRequired("similarity", "analogy")
	mainFlags.take(flags, "similarity", "analogy")
	return command
}

func (c *scoreCommand) run(ctx context.Context, paths []string) error {
	if len(c.analogy) == 0 {
		if err := c.refuse("without --analogy", "analogy-words"); err != nil {
			return err
		}
	}
	if err := c.checkKinds(c.representation, paths); err != nil {
		return err
	}
	wanted, err := c.readSets()
	if err != nil {
		return err
	}
	var result scoreResult
	var vocabulary []string
	for i, path := range paths {
		c.progress(float64(i)/float64(len(paths)), "scoring "+label.Printable(path))
		space, err := c.loadSpace(ctx, c.representation, path, wanted)
		if err != nil {
			return err
		}
		var scored scoredSpace
		if err := parallel.Await(ctx, func() error { scored = c.score(path, space); return nil }); err != nil {
			return err
		}
		result.Representations = append(result.Representations, scored)
		if i == 0 {
			vocabulary = space.Words
		}
	}
	if c.oneHot {
		result.Representations = append(result.Representations, c.score("one-hot", words.OneHot(vocabulary)))
	}
	return show(c.app, result, result.table())
}

// readSets returns some of the sets' words, by which to tell a matrix's rows from its columns.
func (c *scoreCommand) readSets() (wanted []string, err error) {
	c.pairs, c.analogies = make([][]words.Pair, len(c.similarity)), make([][]words.Analogy, len(c.analogy))
	for i, path := range c.similarity {
		if c.pairs[i], err = words.ReadPairs(path); err != nil {
			return nil, err
		}
		for _, pair := range c.pairs[i] {
			wanted = append(wanted, pair.A)
		}
	}
	for i, path := range c.analogy {
		if c.analogies[i], err = words.ReadAnalogies(path); err != nil {
			return nil, err
		}
		for _, analogy := range c.analogies[i] {
			wanted = append(wanted, analogy[0])
		}
	}
	return wanted, nil
}

func (c *scoreCommand) score(name string, space *words.Space) scoredSpace {
	s := scoredSpace{Name: name, Words: len(space.Words), Dimensions: space.Dimensions, Bytes: space.Bytes}
	for i, path := range c.similarity {
		s.Scores = append(s.Scores, setScore{path, "similarity", space.ScoreSimilarity(c.pairs[i])})
	}
	for i, path := range c.analogy {
		s.Scores = append(s.Scores, setScore{path, "analogy", space.ScoreAnalogies(c.analogies[i], c.limit)})
	}
	return s
}

func (r scoreResult) table() string {
	rows := [][]string{{"representation", "words", "dimensions", "bytes"}}
	for _, score := range r.Representations[0].Scores {
		rows[0] = append(rows[0], filepath.Base(score.Set))
	}
	for _, s := range r.Representations {
		row := []string{s.Name, strconv.Itoa(s.Words), strconv.Itoa(s.Dimensions), strconv.Itoa(s.Bytes)}
		for _, score := range s.Scores {
			value := "-"
			if score.Value != nil {
				value = fmt.Sprintf("%.4f", *score.Value)
			}
			row = append(row, fmt.Sprintf("%s (%d%%)", value, 100*score.Covered/score.Total))
		}
		rows = append(rows, row)
	}
	return table(rows)
}
