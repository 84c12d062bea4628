package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/model"
)

type encodeCommand struct {
	*app
	input
	output      string
	reconstruct bool
}

// written describes a saved array.
type written struct {
	Output  string `json:"output"`
	Rows    int    `json:"rows"`
	Columns int    `json:"columns"`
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

const arrayOutputs = ".npy, .npz, .mtx, .csv or .tsv, or word vectors as .vec, .txt, .bin or .glove"

func requireOutput(command *cobra.Command, target *string, extensions string) {
	command.Flags().StringVarP(target, "output", "o", "", "the `file` to write: "+extensions)
	_ = command.MarkFlagRequired("output") // the flag exists
}

func (a *app) checkArrayOutput(inputs []string, path string) error {
	if _, err := format.ForPath(path); err != nil && !model.IsVectorPath(path) {
		return usagef("cannot tell a format from the name %q; end it in %s", path, arrayOutputs)
	}
	return a.checkOutputs(inputs, path)
}

func (c *encodeCommand) run(ctx context.Context, arguments []string) error {
	if err := c.checkArrayOutput(arguments, c.output); err != nil {
		return err
	}
	network, err := model.Load(arguments[0])
	if err != nil {
		return err
	}
	c.Partial = network.Activation == model.Observed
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

// unitLabels names the hidden units, if the array's other side has labels.
func unitLabels(network *model.Autoencoder, otherSide []string) (labels []string) {
	for unit := 1; otherSide != nil && unit <= network.Rank(); unit++ {
		labels = append(labels, "unit"+strconv.Itoa(unit))
	}
	return labels
}

// writeArray saves a dense array as a matrix, or its rows as word vectors.
func (a *app) writeArray(ctx context.Context, path string, array mat.Matrix, rowLabels, columnLabels []string) (written, facts, error) {
	rows, columns := array.Dims()
	saved := written{path, rows, columns}
	var text facts
	text.add("saved", "%s, %d x %d", path, rows, columns)
	if model.IsVectorPath(path) {
		return saved, text, model.NewVectors(array, rowLabels).Save(path)
	}
	m, err := data.From(array)
	if err == nil {
		m, err = m.WithLabels(rowLabels, columnLabels)
	}
	if err != nil {
		return saved, text, err
	}
	return saved, text, a.write(ctx, path, m)
}
