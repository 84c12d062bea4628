package main

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/data/jieba"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

var (
	builtIn = map[string]float64{"jieba": jieba.Full, "jieba-small": jieba.Small}
	// fileFlags say how a matrix file is laid out.
	fileFlags = []string{"format", "encoding", "delimiter", "decimal", "header", "row-labels", "quotes", "columns", "drop",
		"skip", "comment", "strict", "missing", "array", "row-names", "column-names"}
)

// input is the flags that say how a matrix is read.
type input struct {
	format.Options
	decimal string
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
	flags.StringVar(&in.Array, "array", "", "the `name` of an array in an .npz file, or of a column of lists in a Parquet file")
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
	flags.Var(atLeast(0, &in.Skip), "skip", "pass over this many first lines")
	flags.StringVar(&in.Comment, "comment", "", "pass over lines that start with this `mark`")
	flags.BoolVar(&in.Strict, "strict", false, "take no line for a title, comment, footnote or total")
	flags.StringVar(&in.RowNames, "row-names", "", "a `file` of row labels, one a line")
	flags.StringVar(&in.ColumnNames, "column-names", "", "a `file` of column labels, one a line")
	flags.Func("missing", "a `code` that means unknown, such as -999; may be repeated", func(code string) error {
		in.Missing = strings.TrimPrefix(in.Missing+`,"`+strings.ReplaceAll(code, `"`, `""`)+`"`, ",")
		return nil
	})
	flags.BoolVar(&in.Transpose, "transpose", false, "swap rows and columns")
	flags.Var(oneOf(&in.Repeats, data.Sum, data.Mean, data.Last), "repeats",
		"what several entries of one cell become: sum, mean or last (default sum; mean in predict)")
	flags.Var(positive(&in.MinCount), "min-count", "drop entries below this")
}

func (in *input) registerMemory(flags *pflag.FlagSet) {
	flags.Var(byteSize(&in.MemoryLimit), "max-memory", "stream the rows from disk and keep within this much memory, such as 1GiB")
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
			Encoding: in.Encoding, Transpose: in.Transpose, MinCount: in.MinCount, Partial: in.Partial, Missing: in.Missing,
		}}
	}
	in.Format = read.Format
	return in
}
