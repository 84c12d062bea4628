package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// The defaults for a dictionary, with binary weighting: which characters combine says more about new words
// than how often, and under the squared error a low rank generalises. Those of the denoising loss were
// chosen by how well the words of frequency 170 or 250 and more find the others of frequency 100 and more.
const (
	wordRank           = 8
	denoisingWordRank  = 96
	denoisingWordPower = -0.25
)

type deriveCommand struct {
	*app
	input
	training
	options       experiments.DeriveOptions
	rows          []string
	model, output string
	holdout       float64
}

func (a *app) derive() *cobra.Command {
	c := &deriveCommand{app: a, options: experiments.DeriveOptions{Top: 20}}
	command := a.command(&cobra.Command{
		Use:   "derive [INPUT]",
		Short: "List empty cells that the factors fill: new words, recommendations",
		Long: `List the cells that are empty in the input and largest in its reconstruction:
words that a dictionary lacks, or recommendations for ratings. An absent cell counts as zero,
not as unknown. INPUT defaults to jieba. A dictionary defaults to --weight binary --rank 8,
and with --loss denoising to rank 96 and powers of -0.25.`,
		Example: `  lowrank derive
  lowrank derive --loss denoising --top 1000 --output words.csv
  lowrank count novel.txt --tokens jieba-known --output words.txt && lowrank derive words.txt --loss denoising
  lowrank derive --row 龙
  lowrank derive ratings.csv --weight binary --rank 4,16,64 --holdout 0.2`,
		Args: operands(0, 1),
	}, c.run)
	flags := command.Flags()
	flags.Var(atLeast(0, &c.options.Top), "top", "how many cells to list; 0 for all")
	flags.Var(notNegative(&c.options.MinScore), "min-score", "list only cells that score at least this")
	flags.StringArrayVar(&c.rows, "row", nil, "list only the row with this `label`; may be repeated, for --top cells of each")
	flags.Var(fraction(&c.holdout), "holdout", "hide this share of the entries, and measure how well they are found")
	flags.StringVar(&c.model, "model", "", "use the model saved in this `file` instead of training")
	flags.VarP(tableName(&c.output), "output", "o", "write the cells to this CSV or Parquet `file`, as row,column,score")
	c.training.register(flags, listsOfRanks)
	flags.Lookup("rank").Usage += "; with --holdout, a list to compare"
	c.input.register(flags)
	keepTraining(flags, "loss", "weight", "method")
	mainFlags.take(flags, "top", "row", "rank", "weight", "loss", "output")
	trainingTopic.take(flags, "init")
	return command
}

func (c *deriveCommand) checkFlags() error {
	if len(c.ranks) > 1 && c.holdout == 0 {
		return usagef("several ranks need --holdout, to be compared by")
	}
	if c.model != "" {
		if err := c.refuseFitting(); err != nil {
			return err
		}
	}
	return c.check(&c.training)
}

func (c *deriveCommand) run(ctx context.Context, arguments []string) (err error) {
	name := append(arguments, "jieba")[0]
	if err := c.checkFlags(); err != nil {
		return err
	}
	var network *model.Autoencoder
	if c.model != "" {
		if network, err = model.Load(c.model); err != nil {
			return err
		}
	}
	c.Partial = c.partial()
	if c.follow(network); !c.Partial {
		c.Blanks = cmp.Or(c.Blanks, format.Zero)
	}
	m, info, err := c.readWords(ctx, name)
	if err != nil {
		return err
	}
	var result deriveResult
	if network != nil {
		if m, _, err = c.align(network, m.WithReading(data.Reading{Entries: true}), name); err != nil {
			return err
		}
	} else if network, err = c.fitRanks(ctx, m, info, &result); err != nil {
		return about(name, err)
	}
	if err := c.list(ctx, m, info, network, &result); err != nil {
		return about(name, err)
	}
	var head facts
	rows, columns := m.Dims()
	head.add("matrix", "%s, %s", textfile.Name(name), shape(rows, columns, m.NonZeros()))
	if s := settingsOf(network.Training.Recipe, network.Rank()); s.Loss == train.Squared && !weigh.By(network.Transform).HasPowers() {
		head.add("settings", "--method %s --weight %s --rank %d", result.Method, result.Weight, result.Rank)
	} else {
		head.add("settings", "%s", s.flags())
	}
	if c.output != "" {
		if err := writeCells(c.output, "score", result.eachCell); err != nil {
			return err
		}
		head.add("saved", "%s, %s cells", c.output, grouped(len(result.Cells)))
		return show(c.app, result, head.String(), result.rankTable(), result.measures())
	}
	if c.json {
		return show(c.app, result)
	}
	return show(c.app, result, head.String(), result.cellTable(), result.rankTable(), result.measures())
}

// readWords reads INPUT, and knows what users give in place of a dictionary.
func (c *deriveCommand) readWords(ctx context.Context, name string) (*data.Matrix, format.Info, error) {
	const route = "of running text, `lowrank count FILE --tokens jieba-known --output words.txt` makes a dictionary"
	m, info, err := c.read(ctx, c.input, name)
	if _, notMatrix := format.ForPath(name); notMatrix != nil && errors.Is(err, format.ErrContents) {
		return nil, info, fmt.Errorf("%w; %s", err, route)
	}
	if err != nil {
		return nil, info, err
	}
	if _, columns := m.Dims(); columns == 1 && info.Format == format.Table {
		c.notice("%s was read as a table of one column; a list of words needs --format dictionary, and %s",
			textfile.Name(name), route)
	}
	return m, info, nil
}

// settleForWords gives a dictionary its defaults.
func (c *deriveCommand) settleForWords(m *data.Matrix) {
	rows, columns := m.Dims()
	rank, p := wordRank, &c.Settings
	if c.Loss == train.Denoising && c.Init == nil {
		rank = denoisingWordRank
		for flag, power := range map[string]*float64{"row-power": &p.RowPower, "column-power": &p.ColumnPower} {
			if !c.flags.Changed(flag) {
				*power = denoisingWordPower
			}
		}
	}
	c.rank = cmp.Or(c.rank, min(rank, rows, columns))
	if !c.partial() {
		p.Weighting = cmp.Or(p.Weighting, data.Binary)
	}
}

// fitRanks trains each rank on the entries that the holdout leaves, and returns the one that finds the rest best.
func (c *deriveCommand) fitRanks(ctx context.Context, m *data.Matrix, info format.Info, result *deriveResult) (*model.Autoencoder, error) {
	if info.Format == format.Dictionary {
		c.settleForWords(m)
	}
	if c.holdout == 0 {
		return c.fit(ctx, &c.training, m)
	}
	if len(c.ranks) == 0 {
		c.ranks = []int{c.rank}
	}
	best, all, err := experiments.BestByRecall(ctx, m, c.ranks, c.holdout, c.Settings)
	if err != nil {
		return nil, err
	}
	c.warnIfShort(best)
	result.Holdout = &all[max(0, slices.Index(c.ranks, best.Rank()))]
	for i := 0; i < len(all) && len(all) > 1; i++ {
		result.Ranks = append(result.Ranks, rankRecall{c.ranks[i], all[i]})
	}
	return best, nil
}

func (c *deriveCommand) list(ctx context.Context, m *data.Matrix, info format.Info, network *model.Autoencoder, result *deriveResult) error {
	c.progress(-1, "searching the empty cells")
	cells, err := c.cells(ctx, m, cmp.Or(info.Unfiltered, m), network)
	if err != nil {
		return err
	}
	rare := make(map[string]bool, len(info.RareWords))
	for _, word := range info.RareWords {
		rare[word] = true
	}
	isReal := func(cell experiments.Cell) bool { return rare[c.word(cell)] }
	result.Method, result.Weight, result.Rank = network.Training.Method, network.Transform.Weighting, network.Rank()
	result.Loss = settingsOf(network.Training.Recipe, network.Rank()).Loss
	result.Cells = make([]derivedCell, len(cells))
	for i, cell := range cells {
		result.Cells[i].Cell = cell
		if info.Format == format.Dictionary {
			result.Cells[i].Word = c.word(cell)
		}
		if len(rare) > 0 {
			result.Cells[i].Real = new(isReal(cell))
		}
	}
	if len(rare) > 0 && len(c.rows) == 0 {
		result.RealWords, err = c.realWords(ctx, m, network, isReal)
	}
	return err
}

// cells lists the best of the whole matrix, or of each --row in turn.
func (c *deriveCommand) cells(ctx context.Context, m, known *data.Matrix, network *model.Autoencoder) (all []experiments.Cell, err error) {
	c.options.Known, c.options.Top = known, cmp.Or(c.options.Top, -1)
	if len(c.rows) == 0 {
		return experiments.Derive(ctx, m, network, &c.options)
	}
	for i, row := range c.rows {
		if slices.Contains(c.rows[:i], row) {
			continue
		}
		c.options.Row = row
		cells, err := experiments.Derive(ctx, m, network, &c.options)
		if err != nil {
			return nil, err
		}
		all = append(all, cells...)
	}
	return all, nil
}

func (c *deriveCommand) word(cell experiments.Cell) string {
	if c.Transpose {
		return cell.Column + cell.Row
	}
	return cell.Row + cell.Column
}
