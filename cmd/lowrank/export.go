package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/model"
)

type exportCommand struct {
	*app
	part, output string
}

func (a *app) export() *cobra.Command {
	c := &exportCommand{app: a}
	command := a.command(&cobra.Command{
		Use:   "export MODEL --part PART --output FILE",
		Short: "Write a part of a model for other tools",
		Long: `Write a part of a model for other tools. The encoder is columns x rank, the decoder
rank x columns, the singular values rank x 1, and the codes that train --remember keeps
rows x rank. As word vectors, the encoder and the decoder give each column a vector.`,
		Example: `  lowrank export model.safetensors --part decoder --output decoder.npy
  lowrank export model.safetensors --part encoder --output columns.vec`,
		Args: operands(1, 1),
	}, c.run)
	command.Flags().Var(oneOf(&c.part, "encoder", "decoder", "singular-values", "codes"),
		"part", "encoder, decoder, singular-values or codes")
	_ = command.MarkFlagRequired("part") // the flag exists
	requireOutput(command, &c.output, arrayOutputs)
	mainFlags.take(command.Flags(), "part", "output")
	return command
}

func (c *exportCommand) run(ctx context.Context, arguments []string) error {
	if c.part == "singular-values" && model.IsVectorPath(c.output) {
		return usagef("singular values are not word vectors; write them as .npy, .csv or .mtx")
	}
	if err := checkArrayName(c.output); err != nil {
		return err
	}
	network, err := model.Load(arguments[0])
	if err != nil {
		return err
	}
	var array mat.Matrix = network.Encoder
	rowLabels, columnLabels := network.ColumnLabels, unitLabels(network, network.ColumnLabels)
	switch {
	case c.part == "encoder" && network.Encoder == nil:
		return fmt.Errorf("%s has an encoder that is more than one matrix; `lowrank encode` computes the codes", arguments[0])
	case c.part == "decoder" && !hasDecoderMatrix(network.Form()):
		return fmt.Errorf("%s has a decoder that is more than one matrix; `lowrank decode` computes the rows", arguments[0])
	case c.part == "decoder" && model.IsVectorPath(c.output):
		array = network.Decoder.T()
	case c.part == "decoder":
		array, rowLabels, columnLabels = network.Decoder, columnLabels, rowLabels
	case c.part == "singular-values":
		array, rowLabels, columnLabels = mat.NewDense(network.Rank(), 1, network.SingularValues), nil, nil
	case c.part == "codes" && network.Codes == nil:
		return fmt.Errorf("%s keeps no codes of its rows; `lowrank train --remember` keeps them, and `lowrank encode` computes them", arguments[0])
	case c.part == "codes":
		array, rowLabels, columnLabels = network.Codes, remembered(network), unitLabels(network, remembered(network))
	}
	saved, text, err := c.writeArray(ctx, c.output, array, rowLabels, columnLabels)
	if err != nil {
		return err
	}
	return show(c.app, saved, text.String())
}

// hasDecoderMatrix reports whether a model's Decoder holds its own weights, and not only the matrix that comes nearest to its layers.
func hasDecoderMatrix(form model.Form) bool {
	return form.TwoMatrices || form.LowRank || form.Code.Active > 0 || form.Partial
}
