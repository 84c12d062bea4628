package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/experiments/recommend"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// shownRows is how many rows' lists are printed when no file or row is named.
const shownRows = 3

type recommendCommand struct {
	*app
	listed bool // whether the lists are done
	input
	training
	saved                                    *model.Autoencoder // of --model
	items                                    []string
	neighbors                                int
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
		Use:   "recommend INPUT...",
		Short: "List each row's best unseen columns",
		Long: `List each row's best unseen columns, such as the items that a user has not yet seen. INPUT has what
the rows liked, often as lines of user,item or user,item,rating. Several INPUTs are joined.
Nothing needs tuning: the settings are chosen on a part of INPUT, and printed as flags for the next time.`,
		Example: `  lowrank recommend ratings.csv --output top.csv
  lowrank recommend train.csv --test test.csv --at 10,20 --save model.safetensors
  lowrank recommend ratings.csv --model model.safetensors --row 42 --top 5 --only in-stock.txt
  lowrank recommend --model model.safetensors --items latte,mocha
  lowrank recommend history.csv today.csv --init model.safetensors --save model.safetensors`,
		Args: cobra.ArbitraryArgs,
	}, c.run)
	flags := command.Flags()
	flags.VarP(tableName(&c.output), "output", "o", "write the lists to this CSV or Parquet `file`, as row,column,score")
	flags.Var(atLeast(1, &c.top), "top", "how many columns for each row")
	flags.StringArrayVar(&c.rows, "row", nil, "list only the row with this `label`; may be repeated")
	flags.StringSliceVar(&c.items, "items", nil, "with --model and no INPUT, list for one row that has these `columns`: a,b,c")
	flags.StringVar(&c.only, "only", "", "recommend only the columns in this `file`, one label a line")
	flags.StringVar(&c.exclude, "exclude", "", "never recommend the columns in this `file`")
	flags.BoolVar(&c.filter.KeepSeen, "keep-seen", false, "also recommend what a row already has")
	flags.StringVar(&c.test, "test", "", "score the lists on the entries in this `file`")
	flags.Var(fraction(&c.holdout), "holdout", "score them on this share of INPUT's entries instead")
	flags.Var(listOf(atLeast(1, new(int)), &c.at), "at",
		"the lengths of list to score; the last is the one that settings are chosen for (default 20)")
	flags.StringVar(&c.model, "model", "", "use the model saved in this `file` instead of training")
	flags.StringVar(&c.save, "save", "", "save the model in this `file`")
	flags.Var(count(&c.neighbors), "neighbors", "columns that each is also predicted from directly; 0 for none")
	c.training.register(flags, noLists)
	for name, usage := range map[string]string{
		"rank":    "hidden units",
		"weight":  "raw, binary, log, tfidf or ppmi",
		"dropout": "share of a row's entries that the denoising loss takes for hidden",
		"l2":      "penalty on the weights",
		"loss":    "denoising, squared, multinomial or bernoulli (default denoising)",
		"init":    "start from the model in this `file`, and keep its settings",
	} {
		flags.Lookup(name).Usage = usage
	}
	keepTraining(flags, append([]string{"loss", "method"}, searchedFlags...)...)
	chosenFlags.take(flags, append([]string{"neighbors"}, searchedFlags...)...)
	moreFlags.take(flags, "loss", "init")
	c.input.register(flags)
	mainFlags.take(flags, "output", "top", "row", "test", "holdout")
	return command
}

func (c *recommendCommand) checkFlags(names []string) (err error) {
	basket := c.flags.Changed("items")
	switch {
	case basket && (c.model == "" || len(names) > 0):
		return usagef("--items needs a --model, and takes the place of INPUT")
	case !basket && len(names) == 0:
		return usagef("recommend needs an INPUT, or a --model and --items")
	case c.test != "" && c.holdout > 0:
		return usagef("--test and --holdout each give the entries to score on; choose one")
	case basket:
		// --encoding still serves --only and --exclude.
		layout := slices.DeleteFunc(slices.Clone(fileFlags), func(name string) bool { return name == "encoding" })
		err = c.refuse("to --items", append(layout, "transpose", "repeats", "min-count", "test", "row")...)
	}
	if c.model != "" {
		err = cmp.Or(err, c.refuseFitting("save", "neighbors"))
	}
	if c.model != "" && c.test == "" {
		err = cmp.Or(err, c.refuse("to a saved --model without --test", "at"))
	}
	if err == nil && c.model == "" {
		err = c.checkTraining()
	}
	c.Seed = c.seed
	return cmp.Or(err, checkModelName(c.save))
}

func (c *recommendCommand) checkTraining() error {
	if err := c.loadInit(); err != nil {
		return err
	}
	switch tunesDenoising := c.flags.Changed("dropout") || c.flags.Changed("neighbors"); {
	case c.Method == train.SVD:
	case c.Init == nil, c.Init.Training.Loss == "" && c.Init.Encoder != nil && tunesDenoising:
		c.Loss = cmp.Or(c.Loss, train.Denoising)
	default:
		c.Loss = cmp.Or(c.Loss, c.Init.Training.Loss, train.Squared)
	}
	if err := c.check(&c.training); err != nil {
		if c.Loss == train.Denoising && !c.flags.Changed("loss") && slices.ContainsFunc(networkFlags, c.flags.Changed) {
			return usagef("%w; with this network, give --loss multinomial or --loss squared", err)
		}
		return err
	}
	switch {
	case c.partial():
		return usagef("the observed loss predicts values, and ranks poorly; use `lowrank predict`")
	case c.Loss != train.Denoising:
		return c.refuse("without the denoising loss", "neighbors")
	}
	return nil
}

// searchedFlags are chosen if they are not given, and then so is --neighbors.
var searchedFlags = []string{"rank", "weight", "row-power", "column-power", "dropout", "l2"}

// networkFlags ask for more than an encoder and a decoder.
var networkFlags = []string{"layers", "activation", "active", "bias", "tied"}

func (c *recommendCommand) run(ctx context.Context, names []string) (err error) {
	if err := c.checkFlags(names); err != nil {
		return err
	}
	if c.model != "" {
		if c.saved, err = model.Load(c.model); err != nil {
			return err
		}
	}
	all, info, err := c.readRows(ctx, names)
	if err != nil {
		return err
	}
	m, name := all.Matrix, "--items"
	if len(names) > 0 {
		name = inputName(names)
	}
	if err := c.checkHistoryKept(m, c.save); err != nil {
		return err
	}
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
	var network *model.Autoencoder
	err = c.trainAndScore(ctx, all, test, &result, func(trained *model.Autoencoder) error {
		network = trained
		return c.use(ctx, network, listed, &result)
	})
	_, unwritten := errors.AsType[*output.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return c.interrupted(err, result.Flags)
	case unwritten:
		return err
	case err != nil:
		return about(name, err)
	}
	c.noteScores(result.Scores)
	c.warnOfDislikes(network, m)
	return show(c.app, result, c.text(name, result, network, listed.Matrix)...)
}

// use saves a network and writes its lists.
func (c *recommendCommand) use(ctx context.Context, network *model.Autoencoder, listed recommend.Requests, result *recommendResult) error {
	result.Settings, result.FitSeconds = settingsOf(network.Training.Recipe, network.Rank()), network.Training.Seconds
	result.Flags = c.flagsOf(result.Settings)
	if c.save != "" {
		if err := saveOrRescue(c.save, network.Save); err != nil {
			return err
		}
	}
	started := time.Now()
	err := c.list(ctx, network, listed, result)
	if result.ListSeconds = time.Since(started).Seconds(); err == nil {
		c.listed = true
	}
	return err
}

// interrupted says what is left of a run that was cut short.
func (c *recommendCommand) interrupted(err error, flags string) error {
	search, searched := errors.AsType[*recommend.Interrupted](err)
	switch {
	case searched:
		return fmt.Errorf("interrupted; the best settings so far are %s", c.flagsOf(settingsOf(search.Best.Settings, search.Best.Rank)))
	case c.listed && c.output != "":
		return fmt.Errorf("interrupted while scoring; %s has the lists of %s", c.output, flags)
	case flags != "":
		return fmt.Errorf("interrupted; the settings are %s", flags)
	}
	return err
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
	case test != nil:
		newRows := indices.Lacking(labels, label.Of(test)[0])
		if newRows == nil {
			return all, nil
		}
		labels = slices.Concat(labels, newRows)
	default:
		return all, nil
	}
	selected, unknown, err := all.Select(labels)
	if len(c.rows) > 0 && len(unknown) > 0 {
		c.notice("no row is labelled %q, so it gets the popular columns", unknown[0])
	}
	return selected, err
}

func (c *recommendCommand) list(ctx context.Context, network *model.Autoencoder, rows recommend.Requests, result *recommendResult) error {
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

func (c *recommendCommand) text(name string, r recommendResult, network *model.Autoencoder, listed *data.Matrix) []string {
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
		tail.add("saved", "%s", contents(c.save, network))
	}
	return []string{head.String(), table(lists), scoreTables(r.Scores), tail.String()}
}
