package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/pflag"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/data/jieba"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
	"github.com/lowrank-go/lowrank/model"
)

var (
	builtIn = map[string]float64{"jieba": jieba.Full, "jieba-small": jieba.Small}
	// fileFlags say how a matrix file is laid out.
	fileFlags = []string{"format", "encoding", "delimiter", "decimal", "header", "row-labels", "quotes", "columns", "drop", "skip", "comment", "strict", "row-names", "column-names"}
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

func (in *input) register(flags *pflag.FlagSet) { matrixFlags.add(flags, in.addFlags) }

func (in *input) addFlags(flags *pflag.FlagSet) {
	flags.Var(oneOf(&in.Format, format.MatrixMarket, format.NPZ, format.NPY, format.IDX, format.Parquet, format.Table, format.Triplets, format.SVMLight, format.Dictionary),
		"format", "mtx, npz, npy, idx, parquet, table, triplets, svmlight or dictionary (default by contents)")
	encodingFlag(flags, &in.Encoding)
	flags.StringVar(&in.Delimiter, "delimiter", "", "between the cells of a table or triplets: a character, tab, space or ::")
	flags.Var(oneOf(&in.decimal, "point", "comma"), "decimal", "the decimal mark: point or comma")
	flags.Var(oneOf(&in.Header, format.Yes, format.No), "header", "whether the first line names the columns: yes or no")
	flags.Var(oneOf(&in.RowLabels, format.Yes, format.No), "row-labels", "whether a table's first column labels the rows: yes or no")
	flags.Var(oneOf(&in.Quotes, format.Yes, format.No), "quotes", "whether a quote mark that starts a cell encloses it: yes or no")
	flags.StringVar(&in.Columns, "columns", "", "the row, the column and any value of triplets, as `names` or numbers from 1: user,item,plays")
	flags.StringVar(&in.Drop, "drop", "", "columns of a table to leave out, as `names` or numbers from 1")
	flags.Var(atLeast(0, &in.Skip), "skip", "pass over this many first lines")
	flags.StringVar(&in.Comment, "comment", "", "pass over lines that start with this `mark`")
	flags.BoolVar(&in.Strict, "strict", false, "take no line for a title, comment, footnote or total")
	flags.StringVar(&in.RowNames, "row-names", "", "a `file` of row labels, one a line")
	flags.StringVar(&in.ColumnNames, "column-names", "", "a `file` of column labels, one a line")
	flags.BoolVar(&in.Transpose, "transpose", false, "swap rows and columns")
	flags.Var(oneOf(&in.Repeats, data.Sum, data.Mean, data.Last), "repeats", "what several entries of one cell become: sum, mean or last (default sum; mean in predict)")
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

// forTest returns how a test file is read. One beside triplets is triplets too; any other is told by its contents.
func (in input) forTest(read format.Info) input {
	if read.Format != format.Triplets {
		return input{Options: format.Options{Encoding: in.Encoding, Transpose: in.Transpose, MinCount: in.MinCount, Partial: in.Partial}}
	}
	in.Format = format.Triplets
	return in
}

// read loads a built-in matrix or one file. The caller closes the matrix.
func (a *app) read(ctx context.Context, in input, name string) (*data.Matrix, format.Info, error) {
	if info, err := os.Stat(name); err == nil && info.IsDir() && builtIn[name] == 0 {
		return format.Read(name, nil) // which says why it cannot
	}
	return a.readShards(ctx, in, []string{name})
}

// readShards is read for any number of files and folders.
func (a *app) readShards(ctx context.Context, in input, names []string) (m *data.Matrix, info format.Info, err error) {
	options := in.options()
	if options.MemoryLimit > 0 {
		debug.SetMemoryLimit(memory.HeapTarget(options.MemoryLimit) + ballastBytes)
	}
	a.progress(-1, "reading "+label.Printable(textfile.Name(inputName(names))))
	if _, found := builtIn[names[0]]; found && len(names) == 1 {
		m, info, err = a.readBuiltIn(names[0], options)
	} else {
		m, info, err = format.ReadShards(ctx, names, &options)
	}
	if errors.Is(err, fs.ErrNotExist) && options.MemoryLimit == 0 && len(names) == 1 {
		err = fmt.Errorf("%w; INPUT is a matrix file, jieba or jieba-small", err)
	}
	if err != nil {
		return nil, format.Info{}, err
	}
	a.clearBar()
	for _, note := range info.Notes {
		a.notice("%s", note)
	}
	return m, info, nil
}

func (a *app) readBuiltIn(name string, options format.Options) (*data.Matrix, format.Info, error) {
	if err := a.refuse("to a built-in matrix", fileFlags...); err != nil {
		return nil, format.Info{}, err
	}
	options.MinCount = cmp.Or(options.MinCount, builtIn[name])
	m, info, err := jieba.Read(&options)
	if err != nil {
		return nil, info, err
	}
	for i, note := range info.Notes {
		info.Notes[i] = name + ": " + note
	}
	m, err = a.ownRows(m)
	return m, info, err
}

// about puts the input's name before an error in the work on it.
func about(name string, err error) error {
	if _, wrongCall := errors.AsType[usageError](err); err == nil || wrongCall {
		return err
	}
	return fmt.Errorf("%s: %w", textfile.Name(name), err)
}

// align gives m the network's columns, and tells of those that either lacks.
func (a *app) align(network *model.Autoencoder, m *data.Matrix, name string) (aligned *data.Matrix, unknown int, err error) {
	aligned, labels, err := network.Align(m)
	if err != nil {
		return nil, 0, about(name, err)
	}
	_, given := m.Labels()
	if len(labels) > 0 {
		a.notice("%s: %d of %d columns are unknown to the model and were left out, such as %q", textfile.Name(name), len(labels), len(given), labels[0])
	}
	places := indices.Find(given, network.ColumnLabels)
	if first := slices.Index(places, -1); first >= 0 && given != nil {
		a.notice("%s lacks %d of the model's %d columns, such as %q; they count as %s", textfile.Name(name),
			len(slices.DeleteFunc(places, func(place int) bool { return place >= 0 })), len(network.ColumnLabels), network.ColumnLabels[first],
			map[bool]string{false: "zero", true: "unknown"}[aligned.Partial()])
	}
	return aligned, len(labels), nil
}

// write saves a matrix, and tells if the format drops its labels.
func (a *app) write(ctx context.Context, path string, m *data.Matrix) error {
	rows, columns := m.Labels()
	if chosen, _ := format.ForPath(path); chosen == format.NPY && (rows != nil || columns != nil) {
		a.notice("%s: an .npy file holds no labels; .npz, .mtx and .csv keep them", path)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	a.progress(-1, "writing "+label.Printable(path))
	return format.Write(path, m)
}

// inputName stands for all the inputs in messages.
func inputName(names []string) string { return label.AndMore(names[0], len(names)) }
