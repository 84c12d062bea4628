package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/format"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
)

// writeCells streams a CSV of row, column and a value of that name, or with .tsv the same with tabs. Parquet is held whole.
func writeCells(path, value string, each func(write func(row, column string, value float64) error) error) error {
	if hasExtension(path, ".parquet") {
		columns := []output.Column{{Name: "row", Texts: []string{}}, {Name: "column", Texts: []string{}}, {Name: value}}
		err := each(func(row, column string, value float64) error {
			columns[0].Texts, columns[1].Texts = append(columns[0].Texts, row), append(columns[1].Texts, column)
			columns[2].Numbers = append(columns[2].Numbers, value)
			return nil
		})
		if err != nil {
			return err
		}
		return writeColumns(path, columns, false)
	}
	return output.Write(path, func(w io.Writer) error {
		table := tableWriter(w, path)
		err := cmp.Or(table.Write([]string{"row", "column", value}), each(func(row, column string, value float64) error {
			return table.Write([]string{label.Protect(row), label.Protect(column), strconv.FormatFloat(value, 'g', -1, 64)})
		}))
		table.Flush()
		return cmp.Or(err, table.Error())
	})
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

func tableWriter(w io.Writer, path string) *csv.Writer {
	table := csv.NewWriter(w)
	if hasExtension(path, ".tsv") {
		table.Comma = '\t'
	}
	return table
}

// writeColumns writes Parquet, or else text with NA for NaN. The first column has texts, and with index labels the rows.
func writeColumns(path string, columns []output.Column, index bool) error {
	return output.Write(path, func(w io.Writer) error {
		if hasExtension(path, ".parquet") {
			return output.Parquet(w, columns, index)
		}
		table, cells := tableWriter(w, path), make([]string, len(columns))
		for i := -1; i < len(columns[0].Texts); i++ {
			for j, c := range columns {
				switch {
				case i < 0:
					cells[j] = c.Name
				case c.Texts != nil:
					cells[j] = label.Protect(c.Texts[i])
				case math.IsNaN(c.Numbers[i]):
					cells[j] = "NA"
				default:
					cells[j] = strconv.FormatFloat(c.Numbers[i], 'g', -1, 64)
				}
			}
			_ = table.Write(cells) // table.Error reports any fault
		}
		table.Flush()
		return table.Error()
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
