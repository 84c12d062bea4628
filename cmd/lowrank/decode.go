package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/model"
)

type decodeCommand struct {
	*app
	input
	output  string
	samples int
}

func (a *app) decode() *cobra.Command {
	c := &decodeCommand{app: a}
	command := a.command(&cobra.Command{
		Use:   "decode MODEL [CODES] --output FILE",
		Short: "Write the rows that codes stand for",
		Long: `Write the rows that codes stand for, in the units of encode --reconstruct.
CODES is a matrix with a column for each hidden unit, as encode writes it.
With --sample there is none: a variational model draws new rows.`,
		Example: `  lowrank decode model.safetensors codes.csv --output rows.csv
  lowrank decode vae.safetensors --sample 100 --output new.csv`,
		Args: operands(1, 2),
	}, c.run)
	requireOutput(command, &c.output, arrayOutputs)
	c.register(command.Flags())
	command.Flags().Var(atLeast(1, &c.samples), "sample", "draw this many new rows from a variational model")
	mainFlags.take(command.Flags(), "output", "sample")
	return command
}

func (c *decodeCommand) run(ctx context.Context, arguments []string) error {
	if err := checkArrayName(c.output); err != nil {
		return err
	}
	if (c.samples > 0) == (len(arguments) == 2) {
		return usagef("give either CODES or --sample")
	}
	network, err := model.Load(arguments[0])
	if err != nil {
		return err
	}
	if c.samples > 0 {
		rows, err := network.Sample(ctx, c.samples, c.seed)
		if err != nil {
			return err
		}
		return c.write(ctx, rows, nil, network.ColumnLabels)
	}
	m, _, err := c.read(ctx, c.input, arguments[1])
	if err != nil {
		return err
	}
	if _, units := m.Dims(); units < network.Rank() && network.Training.Ordered {
		if network, err = network.Prefix(units); err != nil {
			return err
		}
	}
	if _, units := m.Dims(); units != network.Rank() {
		return about(arguments[1], fault.Errorf(data.ErrMismatch,
			"the model has %d units and the codes %d; lowrank inspect shows how the file is read", network.Rank(), units))
	}
	rowLabels, unitNames := m.Labels()
	height, _ := m.Dims()
	if err := memory.Check("a dense copy of the codes", 8*float64(height)*float64(network.Rank())); err != nil {
		return err
	}
	codes := mat.DenseCopyOf(m)
	if order := indices.Find(unitNames, unitLabels(network, unitNames)); unitNames != nil && !slices.Contains(order, -1) {
		codes.PermuteCols(order, false)
	}
	rows, err := network.Decode(ctx, codes)
	if err != nil {
		return about(arguments[1], err)
	}
	if network.Transform.RowPower != 0 || network.Form().Partial {
		c.notice("a code lacks its row's own bias or divisor, so these rows differ by that from those of encode --reconstruct")
	}
	return c.write(ctx, rows, rowLabels, network.ColumnLabels)
}

func (c *decodeCommand) write(ctx context.Context, rows mat.Matrix, rowLabels, columnLabels []string) error {
	saved, text, err := c.writeArray(ctx, c.output, rows, rowLabels, columnLabels)
	if err != nil {
		return err
	}
	return show(c.app, saved, text.String())
}
