package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
)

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
