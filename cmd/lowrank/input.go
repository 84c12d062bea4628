package main

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/data/jieba"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/model"
)

var (
	builtIn = map[string]float64{"jieba": jieba.Full, "jieba-small": jieba.Small}
	// fileFlags say how a matrix file is laid out.
	fileFlags = []string{"format", "encoding", "delimiter", "decimal", "header", "row-labels", "quotes", "columns", "drop",
		"keep", "categories", "blanks", "symmetric", "skip", "comment", "strict", "missing", "array", "flatten", "row-names", "column-names"}
)

// input is the flags that say how a matrix is read.
type input struct {
	format.Options
	decimal      string
	missingCodes []string
}

func encodingFlag(flags *pflag.FlagSet, target *string) {
	flags.Var(value[string]{target, "name", func(name string) (string, error) { return name, textfile.CheckEncoding(name) }},
		"encoding", "encoding of the text, such as gbk or windows-1252 (default UTF-8)")
}

func (in *input) register(flags *pflag.FlagSet) {
	matrixFlags.add(flags, func(added *pflag.FlagSet) {
		in.addFlags(added)
		added.VisitAll(func(f *pflag.Flag) { readingTopic.take(added, f.Name) })
	})
}

func (in *input) addFlags(flags *pflag.FlagSet) {
	flags.Var(oneOf(&in.Format, format.Formats()...), "format", label.Alternatives(format.Formats())+" (default by contents)")
	flags.StringVar(&in.Array, "array", "", "the `name` of an array in an .npz or safetensors file, or of a column or field of lists")
	flags.Var(oneOf(&in.Flatten, format.AsPictures, format.AsRows), "flatten", "an array of A x B x C is pictures, A of B·C, or rows, A·B of C")
	encodingFlag(flags, &in.Encoding)
	flags.StringVar(&in.Delimiter, "delimiter", "", "between the cells of a table or triplets: a character, tab, space or ::")
	flags.Var(oneOf(&in.decimal, "point", "comma"), "decimal", "the decimal mark: point or comma")
	flags.Var(oneOf(&in.Header, format.Yes, format.No), "header", "whether the first line names the columns: yes or no")
	flags.Var(oneOf(&in.RowLabels, format.Yes, format.No), "row-labels",
		"whether a table's first column labels the rows: yes or no")
	flags.Var(oneOf(&in.Quotes, format.Yes, format.No), "quotes", "whether a quote mark that starts a cell encloses it: yes or no")
	flags.StringVar(&in.Columns, "columns", "",
		"the row, the column and any value of triplets, as `names` or numbers from 1: user,item,plays")
	flags.StringVar(&in.Drop, "drop", "", "columns of a table to leave out, as `names` or numbers from 1")
	flags.StringVar(&in.Keep, "keep", "", "`names` of columns to use, although they look like ids or times")
	flags.StringVar(&in.Categories, "categories", "", "`names` of columns that become a column of 0 and 1 for each of their values")
	flags.Var(oneOf(&in.Blanks, format.Unknown, format.Zero), "blanks", "what a cell is that is empty or NA: unknown or zero (default unknown)")
	flags.BoolFunc("symmetric", "the file has each pair once, so mirror it; =false takes it as it stands", func(text string) error {
		mirror, err := strconv.ParseBool(text)
		in.Symmetric = map[bool]format.Choice{true: format.Yes, false: format.No}[mirror]
		return err
	})
	flags.Var(atLeast(0, &in.Skip), "skip", "pass over this many first lines")
	flags.StringVar(&in.Comment, "comment", "", "pass over lines that start with this `mark`")
	flags.BoolVar(&in.Strict, "strict", false, "take no line for a title, comment, footnote or total")
	flags.StringVar(&in.RowNames, "row-names", "", "a `file` of row labels, one a line")
	flags.StringVar(&in.ColumnNames, "column-names", "", "a `file` of column labels, one a line")
	flags.Func("missing", "a `code` that means unknown, such as -999; may be repeated", func(code string) error {
		in.missingCodes = append(in.missingCodes, code)
		in.Missing = strings.TrimPrefix(in.Missing+`,"`+strings.ReplaceAll(code, `"`, `""`)+`"`, ",")
		return nil
	})
	flags.BoolVar(&in.Transpose, "transpose", false, "swap rows and columns")
	flags.Var(oneOf(&in.Repeats, data.Sum, data.Mean, data.Last), "repeats",
		"what several entries of one cell become: sum, mean or last (default sum; last of ratings; mean in predict)")
	flags.Var(positive(&in.MinCount), "min-count", "drop entries below this")
}

func (in *input) registerMemory(flags *pflag.FlagSet) {
	flags.Var(byteSize(&in.MemoryLimit), "max-memory", "stream the rows from disk and keep within this much memory, such as 1GiB")
}

// follow reads the input as a model's training rows were read, if there is a model.
func (in *input) follow(network *model.Autoencoder) {
	if network != nil {
		in.Like, in.Partial = network.Reading(), in.Partial || network.Form().Partial
	}
	in.followMissing(network)
}

// followMissing takes only its codes for unknown. They hold for a test file too.
func (in *input) followMissing(network *model.Autoencoder) {
	if network != nil {
		in.Missing = cmp.Or(in.Missing, network.Reading().Missing)
	}
}

func (in input) options() format.Options {
	options := in.Options
	options.Decimal = map[string]rune{"point": '.', "comma": ','}[in.decimal]
	if character, named := map[string]string{"tab": "\t", `\t`: "\t", "space": " "}[options.Delimiter]; named {
		options.Delimiter = character
	}
	return options
}

// forTest returns how a test file is read. One beside triplets or lists has that format too; any other is told by its contents.
func (in input) forTest(read format.Info) input {
	if read.Format != format.Triplets && read.Format != format.Lists {
		return input{Options: format.Options{
			Encoding: in.Encoding, Transpose: in.Transpose, MinCount: in.MinCount, Partial: in.Partial, Missing: in.Missing, Blanks: in.Blanks,
		}}
	}
	in.Format = read.Format
	return in
}
