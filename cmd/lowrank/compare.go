package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

type compareCommand struct {
	*app
	input
	training
	grid                               experiments.Grid
	model, report, csv, image, classes string
	holdout, output                    string
	classesInTable                     bool
	charts                             []string // NAME=FILE, or FILE
	maxExcess                          float64
	saved                              *model.Autoencoder // of --model
	notes                              []string           // on how the input was read
}

func (a *app) compare() *cobra.Command {
	c := &compareCommand{app: a}
	command := a.command(&cobra.Command{
		Use:   "compare [INPUT...]",
		Short: "Train, take the exact SVD, and say whether the two agree",
		Long: `Train an autoencoder, take the exact SVD, and say whether the two agree. --center makes that PCA.
Flags that take lists run every combination. INPUT defaults to jieba-small, a built-in matrix.`,
		Example: `  lowrank compare
  # Choose a rank, and then the quickest batch size.
  lowrank compare table.csv --drop label --center --scale --rank auto --report report.html
  lowrank compare table.csv --drop label --center --scale --rank 8 --batch-size 64,512,4096
  # Reach the SVD by gradient descent.
  lowrank compare jieba --rank 16 --optimizer muon --chart epochs.svg
  # Beat it: picture the classes of counts, add layers, or take embeddings apart.
  lowrank compare counts.npz --loss multinomial --rank 8 --classes labels.txt --chart codes.png
  lowrank compare digits.csv --image 8x8 --rank 4 --bias --layers 0,64 --chart pictures.png
  lowrank compare embeddings.npy --rank 1024 --active 8`,
		Args: operands(0, -1),
	}, c.run)
	flags := command.Flags()
	c.choosesRank = true
	c.training.register(flags, listsOfAll)
	flags.StringVar(&c.holdout, "holdout", "",
		"a `share or file` of rows that only judge (default 0.2 with --layers or --active; 0 for none)")
	flags.StringVarP(&c.output, "output", "o", "", "save the best run as a model in this `file`")
	flags.Var(oneOf(&c.grid.Solver, "auto", "dense", "krylov"), "svd",
		"solver of the exact SVD: auto, dense or krylov (default auto)")
	flags.StringVar(&c.classes, "classes", "",
		"each row's class, from a `file or column`: measures how well the codes sort the rows. Training never sees it")
	flags.StringVar(&c.model, "model", "", "judge the model saved in this `file` instead of training")
	flags.Var(fileName(&c.report, ".html", ".htm"), "report", "write a page of charts to this HTML `file`")
	flags.StringArrayVar(&c.charts, "chart", nil,
		"write one chart as `[NAME=]FILE`, .svg, .png or .pdf; may be repeated. See lowrank help charts")
	flags.StringVar(&c.image, "image", "", "draw the rows as pictures of this `size`, height by width, such as 28x28")
	flags.Var(listOf(seedFlag(&a.seed), &c.grid.Seeds), "seed", "seeds of all random choices; each repeats the runs (default 1)")
	flags.StringVar(&c.csv, "csv", "", "write the runs to this CSV `file`")
	flags.Var(number(&c.maxExcess, "such as 1e-6", func(x float64) bool { return x >= -1 }), "max-excess",
		"exit with status 1 if a run's error is above the SVD's by more than this share")
	c.input.register(flags)
	c.registerMemory(flags)
	globalFlags.take(flags, "seed")
	keepTraining(flags, usualTraining...)
	mainFlags.take(flags, "rank", "batch-size", "weight", "center", "holdout", "report")
	return command
}

func (c *compareCommand) run(ctx context.Context, arguments []string) error {
	if len(arguments) == 0 {
		arguments = []string{"jieba-small"}
	}
	name := inputName(arguments)
	if err := c.settle(&c.training); err != nil {
		return err
	}
	c.settleGrid()
	charts, err := parseCharts(c.charts)
	if err = cmp.Or(err, c.checkFlags()); err != nil {
		return err
	}
	if err := c.checkCharts(charts); err != nil {
		return err
	}
	if c.model != "" {
		if c.saved, err = model.Load(c.model); err != nil {
			return err
		}
	}
	c.follow(cmp.Or(c.saved, c.Init))
	m, info, err := c.readWithClasses(ctx, arguments)
	c.notes, c.classesInTable = info.Notes, c.ClassColumn != "" && info.Format == format.Table
	if err != nil {
		return err
	}
	defer m.Close()
	if err := c.readHeldOut(ctx, m); err != nil {
		return err
	}
	picture, err := c.picture(m, info, charts)
	if err != nil {
		return err
	}
	var spread facts
	if err := c.describeProcesses(&spread, m); err != nil {
		return err
	}
	comparison, interrupted := c.compare(ctx, m, name)
	if comparison == nil || len(comparison.Runs) == 0 {
		return interrupted
	}
	if interrupted == nil {
		interrupted = c.processes.Agree(nil)
	}
	if interrupted == nil && comparison.Best >= 0 && c.output != "" {
		interrupted = comparison.Runs[comparison.Best].Model.Calibrate(ctx, comparison.Rows.Matrix)
	}
	if !c.processes.Leads() {
		return cmp.Or(interrupted, c.checkResults(comparison))
	}
	comparison.Picture = picture
	c.warnOfChoice(comparison.RankChoice)
	for i, r := range comparison.Runs {
		if r.Diverged() { // it is printed without measures
			comparison.Runs[i].Result, comparison.Runs[i].HeldOut = nil, experiments.HeldOut{}
		}
	}
	result := c.resultOf(comparison, arguments)
	return cmp.Or(show(c.app, result, c.text(result, name, spread)...),
		c.writeFiles(context.WithoutCancel(ctx), comparison, name, charts), interrupted, c.checkResults(comparison))
}

// readWithClasses takes --classes for a file if there is one of that name, and otherwise for a column.
func (c *compareCommand) readWithClasses(ctx context.Context, arguments []string) (*data.Matrix, format.Info, error) {
	if c.classes != "" && c.processes != nil {
		return nil, format.Info{}, usagef("--classes does not run on several processes")
	}
	file, err := os.Stat(c.classes)
	fromFile := err == nil && !file.IsDir()
	if !fromFile {
		c.ClassColumn = c.classes
	}
	m, info, err := c.readShards(ctx, c.input, arguments)
	c.grid.Classes = info.Classes
	switch {
	case c.ClassColumn != "" && (errors.Is(err, train.ErrSettings) || err == nil && info.Classes == nil):
		err = usagef("--classes %s is no file, and as a column: %v", c.classes, cmp.Or(err, errors.New("the input is no table")))
	case err == nil && fromFile:
		c.grid.Classes, err = format.ReadClasses(c.classes, c.Encoding, m, c.Missing)
	}
	return m, info, err
}

// settleGrid moves the flags' values into the grid.
func (c *compareCommand) settleGrid() {
	g := &c.grid
	g.Settings, g.Ranks, g.OnEpoch = c.Settings, c.ranks, c.onGridEpoch
	if len(g.Ranks) == 0 && c.rank > 0 {
		g.Ranks = []int{c.rank}
	}
	for _, s := range c.given {
		g.Axes = append(g.Axes, s.axis())
	}
}

func (c *compareCommand) checkFlags() error {
	if c.model != "" {
		return c.refuseFitting("output")
	}
	if share, err := strconv.ParseFloat(c.holdout, 64); err == nil {
		c.grid.Holdout, c.holdout = cmp.Or(share, experiments.NoHoldout), ""
		if !(share >= 0 && share < 1) {
			return usagef("--holdout takes a share from 0 to below 1, or a file")
		}
	}
	splits := c.grid.Holdout > 0 || validates(&c.Settings) || c.flags.Changed("layers") || c.flags.Changed("active")
	if c.SplitSeed != 0 && !splits {
		return usagef("--split-seed does not apply where no rows are set apart")
	}
	return cmp.Or(usage(c.grid.Validate()), checkModelName(c.output))
}

// readHeldOut reads a file of such rows as the others were read.
func (c *compareCommand) readHeldOut(ctx context.Context, m *data.Matrix) error {
	if c.holdout == "" {
		return nil
	}
	if c.classes != "" && c.ClassColumn == "" {
		return usagef("with a file for --holdout, --classes must name a column that both files have")
	}
	in, like := c.input, m.Reading()
	_, like.Columns = m.Labels()
	in.Like, in.RowNames = &like, ""
	heldOut, info, err := c.read(ctx, in, c.holdout)
	c.grid.HeldOut, c.grid.Classes = heldOut, slices.Concat(c.grid.Classes, info.Classes)
	return err
}

func (c *compareCommand) compare(ctx context.Context, m *data.Matrix, name string) (*experiments.Comparison, error) {
	c.progress(-1, "exact SVD")
	if c.model == "" {
		comparison, err := c.grid.Run(ctx, m)
		return comparison, about(name, err)
	}
	m, _, err := c.align(c.saved, m, name)
	if err != nil {
		return nil, err
	}
	c.Settings = c.saved.Training.Recipe
	comparison, err := c.grid.Judge(ctx, m, c.saved)
	return comparison, about(name, err)
}

func (c *compareCommand) checkResults(comparison *experiments.Comparison) error {
	limited := c.flags.Changed("max-excess")
	for _, r := range comparison.Runs {
		if r.Diverged() {
			if limited || comparison.Best < 0 {
				return errors.New(r.Failure)
			}
			continue
		}
		excess, defined := r.Excess()
		if limited && defined && excess > c.maxExcess {
			return fmt.Errorf("the excess error %.2g at rank %d is above --max-excess %g", excess, r.Rank, c.maxExcess)
		}
		if limited && !defined && r.SVDError != 0 {
			return fmt.Errorf("at rank %d rounding hides the excess error, so it cannot be held to --max-excess", r.Rank)
		}
		if limited && !defined && !r.Equivalent {
			return fmt.Errorf("at rank %d the SVD has no error and the network has %.2g, which is above any --max-excess",
				r.Rank, r.AutoencoderError)
		}
	}
	return nil
}
