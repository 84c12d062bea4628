package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/model"
)

type encodeCommand struct {
	*app
	input
	output      string
	reconstruct bool
}

type encodeResult struct {
	written
	UnknownColumns int `json:"unknown_columns"`
}

func (a *app) encode() *cobra.Command {
	c := &encodeCommand{app: a}
	command := a.command(&cobra.Command{
		Use:   "encode MODEL INPUT --output FILE",
		Short: "Write the codes of new rows, or their reconstruction",
		Long: `Write the codes of new rows, or their reconstruction. The rows are weighted as the
model's training rows were, and their columns are matched to the model's by label.`,
		Example: `  lowrank encode model.safetensors new.csv --output codes.csv
  lowrank encode model.safetensors new.npz --reconstruct --output rebuilt.npy`,
		Args: operands(2, 2),
	}, c.run)
	requireOutput(command, &c.output, arrayOutputs)
	command.Flags().BoolVar(&c.reconstruct, "reconstruct", false, "write the network's output, in weighted units, instead of the codes")
	c.register(command.Flags())
	mainFlags.take(command.Flags(), "output", "reconstruct")
	return command
}

func (c *encodeCommand) run(ctx context.Context, arguments []string) error {
	if err := c.checkArrayOutput(arguments, c.output); err != nil {
		return err
	}
	network, err := model.Load(arguments[0])
	if err != nil {
		return err
	}
	c.Partial = partial(network.Training.Loss)
	m, _, err := c.read(ctx, c.input, arguments[1])
	if err != nil {
		return err
	}
	m, unknown, err := c.align(network, m, arguments[1])
	if err != nil {
		return err
	}
	rowLabels, _ := m.Labels()
	apply, columnLabels := network.Encode, unitLabels(network, rowLabels)
	if c.reconstruct {
		apply, columnLabels = network.Reconstruct, network.ColumnLabels
	}
	array, err := apply(ctx, m)
	if err != nil {
		return about(arguments[1], err)
	}
	saved, text, err := c.writeArray(ctx, c.output, array, rowLabels, columnLabels)
	if err != nil {
		return err
	}
	text.add("unknown columns", "%d", unknown)
	return show(c.app, encodeResult{saved, unknown}, text.String())
}
