package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/model"
)

type exportCommand struct {
	*app
	part, output string
}

func (a *app) export() *cobra.Command {
	c := &exportCommand{app: a}
	command := a.command(&cobra.Command{
		Use:   "export MODEL [--part PART] --output FILE",
		Short: "Write a model as ONNX, or a part of it for other tools",
		Long: `Write a whole model as FILE.onnx, or a part of it as a matrix.

The encoder and the loadings are columns x rank, the decoder rank x columns, the singular values
rank x 1, the means and the scales columns x 1, and the codes that train --remember keeps
rows x rank. As word vectors, the encoder and the decoder give each column a vector.`,
		Example: `  lowrank export model.safetensors --output model.onnx
  lowrank export model.safetensors --part loadings --output loadings.csv
  lowrank export model.safetensors --part decoder --output decoder.npy
  lowrank export model.safetensors --part encoder --output columns.vec`,
		Args: operands(1, 1),
	}, c.run)
	command.Flags().Var(oneOf(&c.part, "encoder", "decoder", "singular-values", "codes", "loadings", "means", "scales"),
		"part", "encoder, decoder, singular-values, codes, loadings, means or scales")
	requireOutput(command, &c.output, ".onnx, or for a part "+arrayOutputs)
	mainFlags.take(command.Flags(), "part", "output")
	return command
}

func (c *exportCommand) run(ctx context.Context, arguments []string) error {
	if whole := hasExtension(c.output, ".onnx"); whole == (c.part != "") {
		return usagef("give --part for a matrix, or else an output that ends in .onnx")
	} else if whole {
		return c.writeONNX(arguments[0])
	}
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
	case (c.part == "decoder" || c.part == "loadings") && !hasDecoderMatrix(network.Form()):
		return fmt.Errorf("%s has a decoder that is more than one matrix; `lowrank decode` computes the rows", arguments[0])
	case c.part == "decoder" && model.IsVectorPath(c.output):
		array = network.Decoder.T()
	case c.part == "decoder":
		array, rowLabels, columnLabels = network.Decoder, columnLabels, rowLabels
	case c.part == "loadings":
		if array, err = network.Loadings(); err != nil {
			return about(arguments[0], err)
		}
	case c.part == "means":
		means, _ := network.MeansAndScales()
		array, columnLabels = mat.NewDense(len(means), 1, means), []string{"mean"}
	case c.part == "scales":
		_, scales := network.MeansAndScales()
		array, columnLabels = mat.NewDense(len(scales), 1, scales), []string{"scale"}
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

func (c *exportCommand) writeONNX(path string) error {
	network, err := model.Load(path)
	if err != nil {
		return err
	}
	if err := output.Write(c.output, network.WriteONNX); err != nil {
		return err
	}
	_, columns := network.Decoder.Dims()
	var text facts
	text.add("saved", "%s, from rows of %d columns to codes of %d and their reconstruction", c.output, columns, network.Rank())
	return show(c.app, written{c.output, columns, network.Rank()}, text.String())
}

// hasDecoderMatrix reports whether a model's Decoder holds its own weights, and not only the matrix that comes nearest to its layers.
func hasDecoderMatrix(form model.Form) bool {
	return form.TwoMatrices || form.LowRank || form.Code.Active > 0 || form.Partial
}
