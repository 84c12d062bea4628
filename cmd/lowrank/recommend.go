package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/recommend"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// shownRows is how many rows' lists are printed when no file or row is named.
const shownRows = 3

type recommendCommand struct {
	*app
	input
	training
	top                                      int
	rows                                     []string
	at                                       []int
	only, exclude, model, save, test, output string
	filter                                   recommend.Options
	holdout                                  float64
}

type recommendResult struct {
	Matrix   experiments.Shape `json:"matrix"`
	Settings recommendSettings `json:"settings"`
	Flags    string            `json:"flags"`
	Trials   int               `json:"trials"`
	Scores   *recommend.Scores `json:"scores,omitempty"`
	// Recommendations has the lists that no file took.
	Recommendations []experiments.Cell `json:"recommendations,omitempty"`
	Output          string             `json:"output,omitempty"`
	FitSeconds      float64            `json:"fit_seconds"`
	ListSeconds     float64            `json:"list_seconds"`
}

func (a *app) recommend() *cobra.Command {
	c := &recommendCommand{app: a, top: 20}
	command := a.command(&cobra.Command{
		Use:   "recommend INPUT",
		Short: "List each row's best unseen columns",
		Long: `List each row's best unseen columns, by an autoencoder with the denoising loss.
Of --rank, --weight, --row-power, --column-power, --dropout and --l2, those that are not given
are chosen on a validation part of INPUT, and printed as flags.`,
		Example: `  lowrank recommend ratings.csv --output top.csv
  lowrank recommend train.csv --test test.csv --at 10,20 --save model.safetensors
  lowrank recommend ratings.csv --model model.safetensors --row 42 --top 5 --only in-stock.txt`,
		Args: operands(1, 1),
	}, c.run)
	flags := command.Flags()
	flags.VarP(fileName(&c.output, ".csv", ".tsv"), "output", "o", "write the lists to this CSV `file`, as row,column,score")
	flags.Var(atLeast(1, &c.top), "top", "how many columns for each row")
	flags.StringArrayVar(&c.rows, "row", nil, "list only the row with this `label`; may be repeated")
	flags.StringVar(&c.only, "only", "", "recommend only the columns in this `file`, one label a line")
	flags.StringVar(&c.exclude, "exclude", "", "never recommend the columns in this `file`")
	flags.BoolVar(&c.filter.KeepSeen, "keep-seen", false, "also recommend what a row already has")
	flags.StringVar(&c.test, "test", "", "score the lists on the entries in this `file`")
	flags.Var(fraction(&c.holdout), "holdout", "score them on this share of INPUT's entries instead")
	flags.Var(listOf(atLeast(1, new(int)), &c.at), "at", "the lengths of list to score; the last is the one that settings are chosen for (default 20)")
	flags.StringVar(&c.model, "model", "", "use the model saved in this `file` instead of training")
	flags.StringVar(&c.save, "save", "", "save the model in this `file`")
	c.training.register(flags, noLists)
	for name, usage := range map[string]string{
		"rank": "hidden units", "weight": "raw, binary, log, tfidf or ppmi", "dropout": "of the denoising loss", "l2": "penalty of the denoising loss",
	} {
		flags.Lookup(name).Usage = usage + " (default chosen)"
	}
	flags.Lookup("loss").Usage = "denoising or squared (default denoising)"
	c.input.register(flags)
	hide(flags, "layers", "bias")
	mainFlags.take(flags, "output", "top", "row", "test", "holdout")
	return command
}

func (c *recommendCommand) checkFlags(name string) error {
	switch {
	case c.test != "" && c.holdout > 0:
		return usagef("--test and --holdout each give the entries to score on; choose one")
	case c.partial():
		return usagef("the observed loss predicts values, and ranks poorly; use `lowrank predict`")
	case slices.ContainsFunc([]string{"layers", "bias"}, c.flags.Changed) || !(model.Architecture{}).Plain(cmp.Or(c.Activation, model.Linear)):
		return usagef("recommend needs a network of three layers, with no biases or sigmoid; `lowrank derive` takes others")
	case c.model != "":
		if err := c.refuseFitting("save"); err != nil {
			return err
		}
		if c.test == "" {
			if err := c.refuse("to a saved --model without --test", "at"); err != nil {
				return err
			}
		}
	case c.Method != train.SVD:
		c.Loss = cmp.Or(c.Loss, train.Denoising)
	}
	return cmp.Or(c.check(&c.training), c.checkModelOutput([]string{name, c.test, c.model, c.only, c.exclude}, c.save, c.output))
}

func (c *recommendCommand) run(ctx context.Context, arguments []string) error {
	name := arguments[0]
	if err := c.checkFlags(name); err != nil {
		return err
	}
	m, info, err := c.read(ctx, c.input, name)
	if err != nil {
		return err
	}
	all := recommend.Requests{Matrix: m, Seen: info.Unfiltered}
	var test *data.Matrix
	if c.test != "" {
		if test, err = c.readTest(ctx, m, info); err != nil {
			return err
		}
	}
	listed, err := c.listedRows(all, test)
	if err = cmp.Or(err, c.readFilters(m)); err != nil {
		return err
	}
	rows, columns := m.Dims()
	result := recommendResult{Matrix: experiments.Shape{Rows: rows, Columns: columns, NonZeros: m.NonZeros()}, Output: c.output}
	network, err := c.network(ctx, name, all, test, &result)
	if err != nil {
		return err
	}
	c.warnIfBeaten(result.Scores)
	result.Settings, result.FitSeconds = settingsOf(network), network.Training.Seconds
	result.Flags = result.Settings.flags()
	if c.save != "" {
		if err := saveOrRescue(c.save, network.Save); err != nil {
			return err
		}
	}
	if err := c.list(ctx, network, listed, &result); err != nil {
		return err
	}
	return show(c.app, result, c.text(name, result, listed.Matrix)...)
}

func (c *recommendCommand) readTest(ctx context.Context, m *data.Matrix, info format.Info) (*data.Matrix, error) {
	test, _, err := c.read(ctx, c.forTest(info), c.test)
	if err != nil {
		return nil, err
	}
	known, tested := label.Of(m), label.Of(test)
	for side, kind := range []string{"rows", "columns"} {
		unknown := lacking(known[side], tested[side])
		if len(unknown) == len(tested[side]) {
			return nil, fmt.Errorf("%s: none of its %s (such as %q) is among those of INPUT (such as %q)", textfile.Name(c.test), kind, unknown[0], known[side][0])
		}
		if i := indices.Repeated(known[side]); i >= 0 && !slices.Equal(known[side], tested[side]) {
			return nil, fmt.Errorf("INPUT has several %s labelled %q, so those of %s cannot be matched to them; give each its own label", kind, known[side][i], textfile.Name(c.test))
		}
		if len(unknown) > 0 {
			c.notice("%s: %d of %d %s are not in INPUT, such as %q; %s", textfile.Name(c.test), len(unknown), len(tested[side]), kind, unknown[0],
				[]string{"they get the popular columns", "their entries count as missed"}[side])
		}
	}
	return test, nil
}

// lacking returns the wanted labels that are not known.
func lacking(known, wanted []string) (unknown []string) {
	for i, place := range indices.Find(known, wanted) {
		if place < 0 {
			unknown = append(unknown, wanted[i])
		}
	}
	return unknown
}

// listedRows are those of --row; or all, and any that only the test has; or without a file the first few.
func (c *recommendCommand) listedRows(all recommend.Requests, test *data.Matrix) (recommend.Requests, error) {
	labels := label.Of(all.Matrix)[0]
	switch {
	case len(c.rows) > 0:
		labels = nil
		for _, row := range c.rows {
			if !slices.Contains(labels, row) {
				labels = append(labels, row)
			}
		}
	case c.output == "":
		labels = first(labels, shownRows)
	case test != nil && lacking(labels, label.Of(test)[0]) != nil:
		labels = slices.Concat(labels, lacking(labels, label.Of(test)[0]))
	default:
		return all, nil
	}
	selected, unknown, err := all.Select(labels)
	if len(c.rows) > 0 && len(unknown) > 0 {
		c.notice("no row is labelled %q, so it gets the popular columns", unknown[0])
	}
	return selected, err
}

func (c *recommendCommand) readFilters(m *data.Matrix) error {
	for _, filter := range []struct {
		path   string
		labels *[]string
	}{{c.only, &c.filter.Only}, {c.exclude, &c.filter.Exclude}} {
		if filter.path == "" {
			continue
		}
		labels, err := format.ReadLabels(filter.path, c.Encoding)
		if err != nil {
			return err
		}
		*filter.labels = append([]string{}, labels...)
		unknown := lacking(label.Of(m)[1], labels)
		if filter.labels == &c.filter.Only && len(unknown) == len(labels) && c.model == "" {
			return fmt.Errorf("%s names no column of INPUT; it needs one label a line", textfile.Name(filter.path))
		}
		if len(unknown) > 0 {
			c.notice("%s: %d of %d labels are no column of INPUT, such as %q", textfile.Name(filter.path), len(unknown), len(labels), unknown[0])
		}
	}
	return nil
}

func (c *recommendCommand) list(ctx context.Context, network *model.Autoencoder, rows recommend.Requests, result *recommendResult) error {
	defer func(started time.Time) { result.ListSeconds = time.Since(started).Seconds() }(time.Now())
	r, err := recommend.New(network, &c.filter)
	if err != nil {
		return err
	}
	labels := label.Of(rows.Matrix)[0]
	each := func(write func(row, column string, score float64) error) error {
		return r.Each(ctx, rows, c.top, func(i int, top []recommend.Item) error {
			if i%1024 == 0 {
				c.progress(float64(i)/float64(len(labels)), "listing")
			}
			for _, item := range top {
				if err := write(labels[i], item.Label, roundedScore(item.Score)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if c.output != "" {
		return writeCells(c.output, "score", each)
	}
	return each(func(row, column string, score float64) error {
		result.Recommendations = append(result.Recommendations, experiments.Cell{Row: row, Column: column, Score: score})
		return nil
	})
}

// roundedScore keeps the digits that the float32 search has.
func roundedScore(score float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(score, 'g', 7, 64), 64) // it was a number
	return rounded
}

func (c *recommendCommand) text(name string, r recommendResult, listed *data.Matrix) []string {
	var head, tail facts
	head.add("matrix", "%s, %s", textfile.Name(name), shape(r.Matrix.Rows, r.Matrix.Columns, r.Matrix.NonZeros))
	head.add("settings", "%s", r.Flags)
	if r.Trials > 0 {
		head.add("chosen", "in %d trials on a validation part", r.Trials)
	}
	var lists [][]string
	if c.output == "" {
		lists = [][]string{{"row", "column", "score"}}
	}
	for _, cell := range r.Recommendations {
		lists = append(lists, []string{cell.Row, cell.Column, fmt.Sprintf("%.4f", cell.Score)})
	}
	if c.output != "" {
		rows, _ := listed.Dims()
		tail.add("saved", "%s, the top %d of each row, for %s rows", c.output, c.top, grouped(rows))
	} else if len(c.rows) == 0 && r.Matrix.Rows > shownRows {
		tail.add("listed", "the first %d rows; --output writes all, and --row chooses some", shownRows)
	}
	if c.save != "" {
		tail.add("saved", "%s", c.save)
	}
	return []string{head.String(), table(lists), scoreTable(r.Scores), tail.String()}
}
