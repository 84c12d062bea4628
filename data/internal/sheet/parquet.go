package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
)

// IsParquet judges a file by its first bytes.
func IsParquet(head []byte) bool { return bytes.HasPrefix(head, []byte("PAR1\x15")) }

// Parquet is the columns of such a file. The index of a pandas frame comes first, as in its CSV, and any partition's keys last.
type Parquet struct {
	// Fields have one value a row, and Lists several.
	Fields, Lists []*Field
	// Vectors names the columns in Spark's own type for vectors, which are neither.
	Vectors []string
	Rows    int

	file *parquet.File
}

// Field is what a file declares of a column.
type Field struct {
	Name string
	// Text marks values that are no numbers, whatever they look like: strings, ids, dates and times.
	Text bool
	// Index marks a level of a pandas index, and Partition a key in the names of the file's folders.
	Index, Partition bool
	// Measure marks text that says something of a row and does not name it: a duration, a period or a map.
	Measure bool

	leaf parquet.LeafColumn
	made func(row int) Value // for a field that the file does not store
	spelling
}

// IsFloat32 reports whether the file stores the field in single precision.
func (f *Field) IsFloat32() bool { return f.leaf.Node != nil && f.kind == parquet.Float }

// IsWhole reports whether the file stores the field as integers.
func (f *Field) IsWhole() bool { return f.kind == parquet.Int32 || f.kind == parquet.Int64 }

// damaged turns the library's errors, and its panics on a malformed file, into one message.
func damaged(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if _, short := errors.AsType[*memory.Shortage](*err); *err != nil && !short {
		*err = fmt.Errorf("the Parquet file is truncated or damaged (%w); copy or save it again", *err)
	}
}

// OpenParquet reads the file's description. The path, which may be empty, has the folders of any partition.
func OpenParquet(r io.ReaderAt, size int64, path string) (_ *Parquet, err error) {
	defer damaged(&err)
	f := &Parquet{}
	if f.file, err = parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err != nil {
		return nil, err
	}
	f.Rows = int(f.file.NumRows())
	schema := f.file.Schema()
	for _, node := range schema.Fields() {
		if isSparkVector(node) {
			f.Vectors = append(f.Vectors, node.Name())
		}
	}
	for _, names := range schema.Columns() {
		leaf, _ := schema.Lookup(names...)
		field := &Field{Name: strings.Join(names, "."), leaf: leaf, spelling: spellingOf(leaf.Node.Type())}
		field.Text = field.isText()
		switch {
		case slices.Contains(f.Vectors, names[0]):
		case len(names) > 2 && names[len(names)-2] == "key_value": // a map, whose values have no places
			if name := strings.Join(names[:len(names)-2], "."); !slices.Contains(f.Names(), name) {
				f.Fields = append(f.Fields, &Field{Name: name, Text: true, Measure: true,
					made: func(int) Value { return parquet.NullValue() }, spelling: spellingOf(parquet.ByteArrayType)})
			}
		case leaf.MaxRepetitionLevel > 0:
			field.Name = listName(names)
			f.Lists = append(f.Lists, field)
		default:
			f.Fields = append(f.Fields, field)
		}
	}
	description, _ := f.file.Lookup("pandas")
	f.believePandas(description)
	for _, key := range partitionOf(path) {
		if !slices.Contains(f.Names(), key.Name) {
			f.Fields = append(f.Fields, key)
		}
	}
	return f, nil
}

func isSparkVector(node parquet.Node) bool {
	var names []string
	for _, field := range node.Fields() {
		names = append(names, field.Name())
	}
	return slices.Equal(names, []string{"type", "size", "indices", "values"})
}

// listName leaves out the levels that the format puts between a list and its elements.
func listName(path []string) string {
	inner := slices.DeleteFunc(slices.Clone(path[1:]), func(name string) bool {
		return slices.Contains([]string{"list", "element", "item", "array", "bag", "array_element"}, name)
	})
	return strings.Join(slices.Insert(inner, 0, path[0]), ".")
}

// Names are those of the Fields.
func (f *Parquet) Names() []string { return NamesOf(f.Fields) }

// NamesOf lists the names of some fields.
func NamesOf(fields []*Field) (names []string) {
	for _, field := range fields {
		names = append(names, field.Name)
	}
	return names
}

// Each visits the rows, with the chosen Fields filled in as text, or all if chosen is nil.
func (f *Parquet) Each(chosen []int, visit func(Record) error) error {
	columns := make([]*Column, len(f.Fields))
	for i, field := range f.Fields {
		if chosen == nil || slices.Contains(chosen, i) {
			columns[i] = f.Column(field)
		}
	}
	cells := make([]string, len(columns))
	var text []byte
	const lookBytes = 16 << 20
	growth, unchecked := memory.Watch(), 0
	for row := 1; row <= f.Rows; row++ {
		if unchecked > lookBytes { // a dictionary lets a small file repeat a long text in every row
			if err := growth.CheckShare(float64(row) / float64(f.Rows)); err != nil {
				return fmt.Errorf("row %d: %w", row, err)
			}
			unchecked = 0
		}
		for i, column := range columns {
			if column == nil {
				continue
			}
			values, err := column.Next(1)
			if err != nil {
				return err
			}
			text = column.AppendText(text[:0], values[0])
			cells[i] = string(bytes.TrimSpace(text))
			unchecked += len(text)
		}
		if err := visit(Record{row, cells}); err != nil {
			return fmt.Errorf("row %d: %w", row, err)
		}
	}
	return nil
}
