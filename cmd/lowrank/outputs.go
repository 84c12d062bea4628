package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// checkOutputs fails early for a path that cannot be written, or that is also an input or another
// output. Empty paths are skipped. Only the first process writes.
func (a *app) checkOutputs(inputs []string, paths ...string) error {
	return a.checkWritable(slices.Concat(inputs, a.filesOf("init")), paths...)
}

// checkModelOutput is checkOutputs for a model and any other outputs. Only the model may replace the one that it starts from.
func (a *app) checkModelOutput(inputs []string, model string, others ...string) error {
	if _, err := format.ForPath(model); err == nil {
		return usagef("a model is a safetensors file, not %s; `lowrank export` writes its parts in other formats", model)
	}
	return cmp.Or(a.checkWritable(inputs, model), a.checkOutputs(append(slices.Clip(inputs), model), others...))
}

// filesOf returns the values of those flags that were given.
func (a *app) filesOf(flags ...string) (paths []string) {
	for _, name := range flags {
		if a.flags.Changed(name) {
			paths = append(paths, a.flags.Lookup(name).Value.String())
		}
	}
	return paths
}

func (a *app) checkWritable(inputs []string, paths ...string) error {
	inputs = slices.Concat(inputs, a.filesOf("row-names", "column-names", "stop-words", "dictionary"))
	for i, path := range paths {
		if path == "" {
			continue
		}
		if slices.ContainsFunc(slices.Concat(inputs, paths[:i]), func(other string) bool { return sameFile(path, other) }) {
			return usagef("%s is named twice, and would be overwritten; choose another output", path)
		}
		if !a.processes.Leads() {
			continue
		}
		if err := output.Check(path); err != nil {
			return err
		}
	}
	return nil
}

// checkOutsideShards refuses an output that lies among the shards, where it could replace one or be read as one.
func checkOutsideShards(inputs []string, path string, harmless ...string) error {
	if path == "" || slices.Contains(harmless, strings.ToLower(filepath.Ext(path))) {
		return nil
	}
	if folder := folderOf(path, inputs); folder != "" {
		return usagef("%s is in the input folder %s, where it would be taken for a shard; choose another output", path, folder)
	}
	return nil
}

// checkCorpusOutput also refuses an output that would be read as part of a folder's text.
func (a *app) checkCorpusOutput(inputs []string, path string) error {
	if folder := folderOf(path, inputs); folder != "" && exists(path) {
		return usagef("%s lies in the folder %s, so it would be read as text and then overwritten; "+
			"move it, or choose another output", path, folder)
	}
	return a.checkOutputs(inputs, path)
}

// folderOf returns the input that path lies below, if there is one.
func folderOf(path string, inputs []string) string {
	path, _ = filepath.Abs(path) // without a working folder, writing fails too
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if i := slices.IndexFunc(inputs, func(input string) bool { return sameFile(parent, input) }); i >= 0 {
			return inputs[i]
		}
	}
	return ""
}

// sameFile also knows the file behind standard input, and two spellings of a file that is yet to be made.
func sameFile(path, other string) bool {
	target, missing := os.Stat(path)
	source, err := os.Stat(other)
	if other == textfile.Stdin {
		source, err = os.Stdin.Stat()
	}
	if missing == nil || err == nil {
		return missing == nil && err == nil && os.SameFile(target, source)
	}
	return other != "" && path != filepath.Dir(path) && filepath.Base(path) == filepath.Base(other) &&
		sameFile(filepath.Dir(path), filepath.Dir(other))
}

// saveOrRescue saves what took long to make. If that fails, it tries the temporary folder, and the error says so.
func saveOrRescue(path string, save func(path string) error) error {
	err := save(path)
	if err == nil {
		return nil
	}
	folder, failed := os.MkdirTemp("", "lowrank-")
	if failed != nil {
		return err
	}
	rescued := filepath.Join(folder, "rescued"+filepath.Ext(path))
	if save(rescued) != nil {
		_ = os.Remove(folder) // it is empty
		return err
	}
	return fmt.Errorf("%w; the result was saved as %s instead", err, rescued)
}

// writeCells streams a CSV of row, column and a value of that name, or with .tsv the same with tabs.
func writeCells(path, value string, each func(write func(row, column string, value float64) error) error) error {
	return output.Write(path, func(w io.Writer) error {
		table := csv.NewWriter(w)
		if strings.EqualFold(filepath.Ext(path), ".tsv") {
			table.Comma = '\t'
		}
		err := cmp.Or(table.Write([]string{"row", "column", value}), each(func(row, column string, value float64) error {
			return table.Write([]string{label.Protect(row), label.Protect(column), strconv.FormatFloat(value, 'g', -1, 64)})
		}))
		table.Flush()
		return cmp.Or(err, table.Error())
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// write saves a matrix, in place of the one that was read like that if any, and tells if the format drops its labels.
func (a *app) write(ctx context.Context, path string, m *data.Matrix, like format.Info) error {
	rows, columns := m.Labels()
	if chosen, _ := format.ForPath(path); chosen == format.NPY && (rows != nil || columns != nil) {
		a.notice("%s: an .npy file holds no labels; .npz, .mtx and .csv keep them", path)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	a.progress(-1, "writing "+label.Printable(path))
	return like.Refill(path, m)
}

func requireOutput(command *cobra.Command, target *string, extensions string) {
	command.Flags().StringVarP(target, "output", "o", "", "the `file` to write: "+extensions)
	_ = command.MarkFlagRequired("output") // the flag exists
}
