package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/model"
)

type encodeCommand struct {
	*app
	input
	output                      string
	reconstruct, errors, whiten bool
	rank                        int
}

type encodeResult struct {
	written
	mismatch
	// Odd lists the rows whose score is above the Limit, the highest first.
	Odd   []oddRow `json:"odd_rows,omitempty"`
	Limit float64  `json:"score_limit,omitempty"`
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

--errors finds odd rows (outliers): the model rebuilds them badly, or their codes lie far out. It is
best with fewer units than columns, such as that of train --center --scale --rank auto.`,
		Example: `  lowrank encode model.safetensors new.csv --output codes.csv
  lowrank encode model.safetensors new.npz --reconstruct --output rebuilt.npy
  lowrank encode model.safetensors new.csv --errors --output errors.csv`,
		Args: operands(2, 2),
	}, c.run)
	requireOutput(command, &c.output, arrayOutputs)
	command.Flags().BoolVar(&c.reconstruct, "reconstruct", false,
		"write the network's prediction, in weighted units or as probabilities, instead of the codes")
	command.Flags().BoolVar(&c.errors, "errors", false, "write each row's loss, worst column, distance and score, and whether it is odd")
	command.Flags().BoolVar(&c.whiten, "whiten", false, "give each unit a variance of one on the training rows")
	command.Flags().VarP(atLeast(1, &c.rank), "rank", "k", "use only the first units, of an --ordered model or the plain linear one")
	c.register(command.Flags())
	mainFlags.take(command.Flags(), "output", "reconstruct", "errors", "whiten", "rank")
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
	if c.whiten {
		if array, err = whitened(network, array); err != nil {
			return about(arguments[0], err)
		}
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

func (c *encodeCommand) checkFlags() error {
	switch {
	case c.errors && c.reconstruct:
		return usagef("--errors and --reconstruct write different files; give one")
	case c.whiten && (c.errors || c.reconstruct):
		return usagef("--whiten applies only to codes")
	case c.errors && tableName(new(string)).Set(c.output) != nil:
		return usagef("--errors writes a table; end the output's name in .csv, .tsv or .parquet")
	}
	return nil
}

// whitened divides each unit by its deviation. One that never varied stays as it is.
func whitened(network *model.Autoencoder, codes mat.Matrix) (mat.Matrix, error) {
	deviations, err := network.Deviations()
	if err != nil {
		return nil, err
	}
	m, err := data.From(codes)
	if err != nil {
		return nil, err
	}
	const rounding = 1e-7
	least := rounding * slices.Max(deviations)
	return m.Map(func(_ int, units []int32, values []float64) {
		for p, unit := range units {
			if deviations[unit] > least {
				values[p] /= deviations[unit]
			}
		}
	})
}
