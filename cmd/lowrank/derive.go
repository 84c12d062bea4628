package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/experiments"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/model"
)

// wordRank, with binary weighting, is the default for a dictionary: which characters combine says
// more about new words than how often, and a low rank generalises.
const wordRank = 8

type deriveCommand struct {
	*app
	input
	training
	options experiments.DeriveOptions
	rows    []string
	model   string
	holdout float64
}

type deriveResult struct {
	Method    string                 `json:"method"`
	Weight    data.Weighting         `json:"weight"`
	Rank      int                    `json:"rank"`
	Cells     []derivedCell          `json:"cells"`
	Holdout   *experiments.Recall    `json:"holdout,omitempty"`
	RealWords *experiments.RealWords `json:"real_words,omitempty"`
}

type derivedCell struct {
	experiments.Cell
	Word string `json:"word,omitempty"`
	Real *bool  `json:"real,omitempty"`
}

func (a *app) derive() *cobra.Command {
	c := &deriveCommand{app: a, options: experiments.DeriveOptions{Top: 20}}
	command := a.command(&cobra.Command{
		Use:   "derive [INPUT]",
		Short: "List empty cells that the factors fill: new words, recommendations",
		Long: `List the cells that are empty in the input and largest in its reconstruction:
new words for a dictionary, recommendations for ratings. An absent cell counts as zero,
not as unknown. INPUT defaults to jieba. A dictionary defaults to --weight binary --rank 8.`,
		Example: `  lowrank derive
  lowrank derive --row 龙
  lowrank derive ratings.csv --weight binary --rank 16 --row 42 --top 10
  lowrank derive ratings.csv --weight binary --rank 16 --holdout 0.2`,
		Args: operands(0, 1),
	}, c.run)
	flags := command.Flags()
	flags.Var(atLeast(0, &c.options.Top), "top", "how many cells to list; 0 for all")
	flags.Var(notNegative(&c.options.MinScore), "min-score", "list only cells that score at least this")
	flags.StringArrayVar(&c.rows, "row", nil, "list only the row with this `label`; may be repeated, for --top cells of each")
	flags.Var(fraction(&c.holdout), "holdout", "hide this share of the entries, and measure how well they are found")
	flags.StringVar(&c.model, "model", "", "use the model saved in this `file` instead of training")
	c.training.register(flags, nil)
	c.input.register(flags)
	return command
}

func (c *deriveCommand) run(ctx context.Context, arguments []string) error {
	name := append(arguments, "jieba")[0]
	if c.model != "" {
		if err := c.refuse("to a saved --model", fitFlags...); err != nil {
			return err
		}
	}
	if err := c.check(&c.training); err != nil {
		return err
	}
	m, info, err := c.read(ctx, c.input, name)
	if err != nil {
		return err
	}
	if rows, columns := m.Dims(); info.Format == format.Dictionary {
		c.Preparation.Weighting, c.rank = cmp.Or(c.Preparation.Weighting, data.Binary), cmp.Or(c.rank, min(wordRank, rows, columns))
	}
	var result deriveResult
	var network *model.Autoencoder
	if c.model == "" {
		network, result.Holdout, err = c.fitVisible(ctx, m)
		err = about(name, err)
	} else if network, err = model.Load(c.model); err == nil {
		m, _, err = c.align(network, m, name)
	}
	if err != nil {
		return err
	}
	if err := c.list(ctx, m, info, network, &result); err != nil {
		return about(name, err)
	}
	var head facts
	rows, columns := m.Dims()
	head.add("matrix", "%s, %s", textfile.Name(name), shape(rows, columns, m.NonZeros()))
	head.add("settings", "--method %s --weight %s --rank %d", result.Method, result.Weight, result.Rank)
	if c.json {
		return show(c.app, result)
	}
	return show(c.app, result, head.String(), result.cellTable(), result.measures())
}

// fitVisible trains on the entries that the holdout leaves, and measures the recall of the rest.
func (c *deriveCommand) fitVisible(ctx context.Context, m *data.Matrix) (*model.Autoencoder, *experiments.Recall, error) {
	if c.holdout == 0 {
		network, err := c.fit(ctx, &c.training, m)
		return network, nil, err
	}
	visible, hidden, err := experiments.HideEntries(m, c.holdout, c.seed)
	if err != nil {
		return nil, nil, err
	}
	network, err := c.fit(ctx, &c.training, visible)
	if err != nil {
		return nil, nil, err
	}
	recall, err := experiments.MeasureRecall(ctx, visible, hidden, network)
	return network, &recall, err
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
	result.Cells = make([]derivedCell, len(cells))
	for i, cell := range cells {
		if result.Cells[i].Cell = cell; info.Format == format.Dictionary {
			result.Cells[i].Word = c.word(cell)
		}
		if len(rare) > 0 {
			result.Cells[i].Real = new(isReal(cell))
		}
	}
	if len(rare) > 0 && len(c.rows) == 0 {
		result.RealWords = new(experiments.RealWords)
		*result.RealWords, err = experiments.MeasureRealWords(ctx, m, network, isReal)
	}
	return err
}

// cells lists the best of the whole matrix, or of each --row in turn.
func (c *deriveCommand) cells(ctx context.Context, m, known *data.Matrix, network *model.Autoencoder) (all []experiments.Cell, err error) {
	if len(c.rows) == 0 {
		return experiments.DeriveUnknown(ctx, m, known, network, &c.options)
	}
	for i, row := range c.rows {
		if slices.Contains(c.rows[:i], row) {
			continue
		}
		c.options.Row = row
		cells, err := experiments.DeriveUnknown(ctx, m, known, network, &c.options)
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

func (r deriveResult) cellTable() string {
	if len(r.Cells) == 0 {
		return "No empty cell scores above zero and --min-score. At a lower rank the factors fill in more."
	}
	rows := [][]string{{"row", "column", "score"}}
	if r.Cells[0].Word != "" {
		rows[0] = []string{"word", "score"}
	}
	if r.Cells[0].Real != nil {
		rows[0] = append(rows[0], "real (in the dictionary, but too rare for the matrix)")
	}
	for _, cell := range r.Cells {
		row := []string{cell.Row, cell.Column, fmt.Sprintf("%.6f", cell.Score)}
		if cell.Word != "" {
			row = []string{cell.Word, row[2]}
		}
		if cell.Real != nil && *cell.Real {
			row = append(row, "yes")
		}
		rows = append(rows, row)
	}
	return table(rows)
}

func (r deriveResult) measures() string {
	rows := [][]string{{"", r.Method, "popularity"}}
	if w := r.RealWords; w != nil {
		percent := func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
		rows = append(rows, []string{"real in the top 100", percent(w.Top100), percent(w.PopularityTop100)},
			[]string{"real in the top 1000", percent(w.Top1000), percent(w.PopularityTop1000)})
	}
	if h := r.Holdout; h != nil {
		rows = append(rows, []string{"held-out recall@20", fmt.Sprintf("%.4f", h.Recall), fmt.Sprintf("%.4f", h.PopularityRecall)},
			[]string{"held-out NDCG@20", fmt.Sprintf("%.4f", h.NDCG), fmt.Sprintf("%.4f", h.PopularityNDCG)})
	}
	if len(rows) == 1 {
		return ""
	}
	return table(rows)
}
