package format

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/output"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
)

// ForPath returns the format that Write uses for a path: by its extension .mtx, .npz, .npy, .parquet,
// .csv or .tsv, which .gz may follow. The path "-" is CSV on standard output. All but NPY keep labels.
func ForPath(path string) (Format, error) {
	switch extension(path) {
	case ".mtx":
		return MatrixMarket, nil
	case ".npz":
		return NPZ, nil
	case ".npy":
		return NPY, nil
	case ".parquet":
		return Parquet, nil
	case ".csv", ".tsv":
		return Table, nil
	}
	return "", fmt.Errorf("cannot tell a format from the name %s; end it in .mtx, .npz, .npy, .parquet, .csv or .tsv", path)
}

func extension(path string) string {
	if path == output.Stdout {
		return ".csv"
	}
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

// Write saves x, whole or not at all, in the format that ForPath gives.
func Write(path string, x mat.Matrix) error {
	format, err := ForPath(path)
	if err != nil {
		return err
	}
	m, err := data.From(x)
	if err != nil {
		return err
	}
	return writeFile(path, func(w io.Writer) error {
		if extension(path) == ".tsv" {
			return writeTable(w, m, true)
		}
		return Encode(w, m, format)
	})
}

// writeFile compresses a file whose name ends in .gz.
func writeFile(path string, write func(io.Writer) error) error {
	return output.Write(path, func(w io.Writer) error {
		if !strings.EqualFold(filepath.Ext(path), ".gz") {
			return write(w)
		}
		compressed := gzip.NewWriter(w)
		if err := write(compressed); err != nil {
			return err
		}
		return compressed.Close()
	})
}

// Encode writes x to a stream, as MatrixMarket, NPZ, NPY, Parquet, or a Table with commas.
func Encode(w io.Writer, x mat.Matrix, format Format) error {
	write, known := map[Format]func(io.Writer, *data.Matrix) error{
		MatrixMarket: writeMatrixMarket, NPZ: writeNPZ, NPY: writeNPY, Parquet: writeParquet,
		Table: func(w io.Writer, m *data.Matrix) error { return writeTable(w, m, false) },
	}[format]
	if !known {
		return fault.Settingf("cannot write the format %q; use mtx, npz, npy, parquet or table", format)
	}
	m, err := data.From(x)
	if err != nil {
		return err
	}
	if m.Partial() && format == NPZ {
		return fault.Settingf("a matrix with unknown cells is written as mtx, as npy or as a table, not as %s", format)
	}
	buffered := bufio.NewWriter(w)
	return cmp.Or(write(buffered, m), buffered.Flush())
}

// appendNumber writes the shortest text that reads back exactly, and counts without an exponent.
func appendNumber(text []byte, value float64) []byte {
	if math.Abs(value) < 1e15 && value == math.Trunc(value) {
		return strconv.AppendInt(text, int64(value), 10)
	}
	return strconv.AppendFloat(text, value, 'g', -1, 64)
}

func writeMatrixMarket(w io.Writer, m *data.Matrix) error {
	text := []byte("%%MatrixMarket matrix coordinate real general\n")
	rowLabels, columnLabels := m.Labels()
	for side, labels := range [][]string{rowLabels, columnLabels} {
		for _, label := range labels {
			quoted, err := json.Marshal(label)
			if err != nil {
				return err
			}
			text = fmt.Appendf(text, "%s%s\n", []string{rowLabelComment, columnLabelComment}[side], quoted)
		}
	}
	rows, columns := m.Dims()
	text = fmt.Appendf(text, "%d %d %d\n", rows, columns, m.NonZeros())
	return m.EachBlock(func(first int, b data.Block) error {
		for i := range b.Rows {
			index, values := b.Row(i)
			for p, v := range values {
				if v != 0 || m.Partial() {
					text = append(strconv.AppendInt(text, int64(first+i+1), 10), ' ')
					text = append(strconv.AppendInt(text, int64(index[p])+1, 10), ' ')
					text = append(appendNumber(text, v), '\n')
				}
			}
			if _, err := w.Write(text); err != nil {
				return err
			}
			text = text[:0]
		}
		return nil
	})
}

// writeTable numbers an unlabelled side from 1, so that the file's layout is never in doubt.
func writeTable(w io.Writer, m *data.Matrix, tabs bool) error {
	_, columns := m.Dims()
	rowLabels, columnLabels := m.Labels()
	table, row, absent := csv.NewWriter(w), []string{""}, "0"
	if tabs {
		table.Comma = '\t'
	}
	if m.Partial() {
		absent = "NA"
	}
	for _, name := range label.All(columnLabels, columns) {
		row = append(row, label.Protect(name))
	}
	_ = table.Write(row) // table.Error reports any fault
	err := m.EachRow(func(i int, index []int32, values []float64) {
		row[0] = label.Protect(label.At(rowLabels, i))
		for j := range columns {
			row[1+j] = absent
		}
		for p, j := range index {
			row[1+j] = "NA"
			if !math.IsNaN(values[p]) {
				row[1+j] = string(appendNumber(nil, values[p]))
			}
		}
		_ = table.Write(row)
	})
	table.Flush()
	return cmp.Or(err, table.Error())
}

func writeNPY(w io.Writer, m *data.Matrix) error {
	rows, columns := m.Dims()
	if err := memory.Check(fmt.Sprintf("a dense %d x %d array", rows, columns), 8*float64(rows)*float64(columns)); err != nil {
		return fmt.Errorf("%w; write .npz or .mtx", err)
	}
	_, failed := w.Write(npyHeader("<f8", rows, columns))
	row, absent := make([]float64, columns), 0.0
	if m.Partial() {
		absent = math.NaN()
	}
	err := m.EachRow(func(_ int, index []int32, values []float64) {
		for j := range row {
			row[j] = absent
		}
		for p, j := range index {
			row[j] = values[p]
		}
		if failed == nil {
			_, failed = w.Write(raw.Bytes(row))
		}
	})
	return cmp.Or(err, failed)
}

// writeParquet has any row labels as a pandas index.
func writeParquet(w io.Writer, m *data.Matrix) error {
	rows, columns := m.Dims()
	if err := memory.Check(fmt.Sprintf("a dense %d x %d table", rows, columns), float64(16*rows+1<<14)*float64(columns)); err != nil {
		return fmt.Errorf("%w; write .npz or .mtx", err)
	}
	rowLabels, columnLabels := m.Labels()
	table, absent := make([]output.Column, columns), 0.0
	if m.Partial() {
		absent = math.NaN()
	}
	for j, name := range label.All(columnLabels, columns) {
		table[j] = output.Column{Name: name, Numbers: slices.Repeat([]float64{absent}, rows)}
	}
	err := m.EachRow(func(i int, index []int32, values []float64) {
		for p, j := range index {
			table[j].Numbers[i] = values[p]
		}
	})
	if err != nil {
		return err
	}
	if rowLabels != nil {
		table = slices.Insert(table, 0, output.Column{Name: "__index_level_0__", Texts: rowLabels})
	}
	return output.Parquet(w, table, rowLabels != nil)
}

func writeNPZ(w io.Writer, m *data.Matrix) error {
	rows, columns := m.Dims()
	offsets := make([]int64, 1, rows+1)
	indices, entries := make([]int32, 0, m.NonZeros()), make([]float64, 0, m.NonZeros())
	err := m.EachRow(func(_ int, index []int32, values []float64) {
		for p, v := range values {
			if v != 0 {
				indices, entries = append(indices, index[p]), append(entries, v)
			}
		}
		offsets = append(offsets, int64(len(entries)))
	})
	z := zip.NewWriter(w)
	add := func(name string, elements []byte, dtype string, shape ...int) { // uncompressed
		var member io.Writer
		if err == nil {
			member, err = z.CreateHeader(&zip.FileHeader{Name: name + ".npy"})
		}
		if err == nil {
			_, err = io.Copy(member, io.MultiReader(bytes.NewReader(npyHeader(dtype, shape...)), bytes.NewReader(elements)))
		}
	}
	add("format", []byte("csr"), "|S3")
	add("shape", raw.Bytes([]int64{int64(rows), int64(columns)}), "<i8", 2)
	add("indptr", raw.Bytes(offsets), "<i8", len(offsets))
	add("indices", raw.Bytes(indices), "<i4", len(indices))
	add("data", raw.Bytes(entries), "<f8", len(entries))
	if rowLabels, columnLabels := m.Labels(); err == nil && (rowLabels != nil || columnLabels != nil) {
		var text []byte
		text, err = json.Marshal(npzLabels{rowLabels, columnLabels})
		add(labelsMember, text, "|u1", len(text))
	}
	if err != nil {
		return err
	}
	return z.Close()
}
