package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/model"
)

type encodeCommand struct {
	*app
	input
	output              string
	reconstruct, errors bool
	rank                int
}

type encodeResult struct {
	written
	mismatch
	// HighLeverage names the rows that lie far out along the model's own axes.
	HighLeverage []string `json:"high_leverage_rows,omitempty"`
}

func (a *app) encode() *cobra.Command {
	c := &encodeCommand{app: a}
	command := a.command(&cobra.Command{
		Use:   "encode MODEL INPUT --output FILE",
		Short: "Write the codes of new rows, their reconstruction or their errors",
		Long: `Write the codes of new rows, or their reconstruction. The rows are weighted as the
model's training rows were, and their columns are matched to the model's by label.

--errors finds odd rows: those that the model rebuilds worst. It needs a model with fewer units
than columns, such as that of train --center --scale --rank auto.`,
		Example: `  lowrank encode model.safetensors new.csv --output codes.csv
  lowrank encode model.safetensors new.npz --reconstruct --output rebuilt.npy
  lowrank encode model.safetensors new.csv --errors --output errors.csv`,
		Args: operands(2, 2),
	}, c.run)
	requireOutput(command, &c.output, arrayOutputs)
	command.Flags().BoolVar(&c.reconstruct, "reconstruct", false,
		"write the network's prediction, in weighted units or as probabilities, instead of the codes")
	command.Flags().BoolVar(&c.errors, "errors", false, "write each row's loss and the column most to blame, as a .csv or .tsv")
	command.Flags().VarP(atLeast(1, &c.rank), "rank", "k", "use only the first units, of an --ordered model or the plain linear one")
	c.register(command.Flags())
	mainFlags.take(command.Flags(), "output", "reconstruct", "errors", "rank")
	return command
}

func (c *encodeCommand) run(ctx context.Context, arguments []string) error {
	if err := cmp.Or(c.checkFlags(), checkArrayName(c.output)); err != nil {
		return err
	}
	network, err := model.Load(arguments[0])
	if err == nil && c.rank > 0 {
		network, err = network.Prefix(c.rank)
	}
	if err != nil {
		return err
	}
	c.follow(network)
	m, _, err := c.read(ctx, c.input, arguments[1])
	if err != nil {
		return err
	}
	m, unknown, err := c.align(network, m, arguments[1])
	if err != nil {
		return err
	}
	if c.errors {
		return about(arguments[1], c.writeErrors(ctx, network, m, unknown))
	}
	rowLabels, _ := m.Labels()
	var array mat.Matrix
	columnLabels := unitLabels(network, rowLabels)
	switch {
	case c.reconstruct:
		array, err = network.Reconstruct(ctx, m)
		columnLabels = network.ColumnLabels
	case network.Form().Code.Active > 0:
		array, err = network.EncodeSparse(ctx, m)
	default:
		array, err = network.Encode(ctx, m)
	}
	if err != nil {
		return about(arguments[1], err)
	}
	saved, text, err := c.writeArray(ctx, c.output, array, rowLabels, columnLabels)
	if err != nil {
		return err
	}
	unknown.describe(&text)
	return show(c.app, encodeResult{written: saved, mismatch: unknown}, text.String())
}

func (m mismatch) describe(text *facts) {
	text.add("unknown columns", "%d", m.UnknownColumns)
	if m.UnknownCells > 0 {
		text.add("unknown cells", "%d; each row was encoded from its known ones, and one with none has NA", m.UnknownCells)
	}
}

var separators = map[string]rune{".csv": ',', ".tsv": '\t'}

func (c *encodeCommand) separator() rune { return separators[strings.ToLower(filepath.Ext(c.output))] }

func (c *encodeCommand) checkFlags() error {
	switch {
	case !c.errors:
		return nil
	case c.reconstruct:
		return usagef("--errors and --reconstruct write different files; give one")
	case c.separator() == 0:
		return usagef("--errors writes a table; end the output's name in .csv or .tsv")
	}
	return nil
}

func (c *encodeCommand) writeErrors(ctx context.Context, network *model.Autoencoder, m *data.Matrix, unknown mismatch) error {
	misfits, err := network.Misfits(ctx, m)
	if err != nil {
		return err
	}
	rowLabels, _ := m.Labels()
	rows, worst := [][]string{{"row", "error", "worst_column"}}, 0
	for i, misfit := range misfits {
		column, loss := "", "NA"
		if !math.IsNaN(misfit.Loss) {
			loss = strconv.FormatFloat(misfit.Loss, 'g', -1, 64)
		}
		if misfit.WorstColumn >= 0 {
			column = label.Protect(label.At(network.ColumnLabels, misfit.WorstColumn))
		}
		rows = append(rows, []string{label.Protect(label.At(rowLabels, i)), loss, column})
		if misfit.Loss > misfits[worst].Loss || math.IsNaN(misfits[worst].Loss) {
			worst = i
		}
	}
	err = output.Write(c.output, func(w io.Writer) error {
		table := csv.NewWriter(w)
		table.Comma = c.separator()
		return table.WriteAll(rows)
	})
	if err != nil {
		return err
	}
	if _, columns := m.Dims(); network.Form().Plain && network.Rank() >= columns {
		c.notice("the model has a unit for every column, so it rebuilds any row and these errors say nothing; " +
			"train it with a lower --rank, or --rank auto")
	}
	far := highLeverage(misfits, network.Rank(), rowLabels)
	result := encodeResult{written{c.output, len(misfits), len(rows[0])}, unknown, far}
	var text facts
	text.add("saved", "%s, %d rows", c.output, len(misfits))
	text.add("worst row", "%s, with %.6g", label.At(rowLabels, worst), misfits[worst].Loss)
	if far != nil {
		text.add("high leverage", "%s: far out along the model's own axes, so odd whatever the error",
			label.AndMore(far[0], len(far)))
	}
	unknown.describe(&text)
	return show(c.app, result, text.String())
}

// highLeverage names the rows that have half a component to themselves, or that lie twice as far out as the furthest of
// as many normal rows would, by Laurent and Massart's bound on a chi-square. The highest comes first.
func highLeverage(misfits []model.Misfit, rank int, labels []string) (names []string) {
	leverages := make([]float64, len(misfits))
	for i, misfit := range misfits {
		leverages[i] = misfit.Leverage
	}
	k, tail := float64(rank), math.Log(float64(len(misfits)))
	furthest := stat.Mean(leverages, nil) / k * (k + 2*math.Sqrt(k*tail) + 2*tail)
	for _, i := range indices.Descending(leverages) {
		if leverages[i] > min(0.5, 2*furthest) {
			names = append(names, label.At(labels, i))
		}
	}
	return names
}
