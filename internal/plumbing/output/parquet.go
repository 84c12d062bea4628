package output

import (
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
)

// Column has texts, or else numbers.
type Column struct {
	Name    string
	Texts   []string
	Numbers []float64
}

// inOrder is a group whose fields are not sorted by name.
type inOrder struct {
	parquet.Group
	fields []parquet.Field
}

func (g inOrder) Fields() []parquet.Field { return g.fields }

// Parquet writes columns of one length. With index, pandas takes the first for the rows' labels.
func Parquet(w io.Writer, columns []Column, index bool) error {
	schema := inOrder{Group: parquet.Group{}}
	for _, c := range columns {
		if schema.Group[c.Name] != nil {
			return fmt.Errorf("two columns are named %q, which Parquet does not allow", c.Name)
		}
		if schema.Group[c.Name] = parquet.Leaf(parquet.DoubleType); c.Texts != nil {
			schema.Group[c.Name] = parquet.String()
		}
		schema.fields = append(schema.fields, parquet.Group{c.Name: schema.Group[c.Name]}.Fields()...)
	}
	writer := parquet.NewWriter(w, parquet.NewSchema("schema", schema), parquet.Compression(&parquet.Snappy), parquet.PageBufferSize(1<<13))
	if index {
		writer.SetKeyValueMetadata("pandas", fmt.Sprintf(`{"index_columns": [%[1]q], "column_indexes": [], "columns": `+
			`[{"name": null, "field_name": %[1]q, "pandas_type": "unicode", "numpy_type": "object", "metadata": null}]}`, columns[0].Name))
	}
	row := make(parquet.Row, len(columns))
	for i := range max(len(columns[0].Texts), len(columns[0].Numbers)) {
		for j, c := range columns {
			if c.Texts != nil {
				row[j] = parquet.ByteArrayValue([]byte(c.Texts[i])).Level(0, 0, j)
			} else {
				row[j] = parquet.DoubleValue(c.Numbers[i]).Level(0, 0, j)
			}
		}
		if _, err := writer.WriteRows([]parquet.Row{row}); err != nil {
			return err
		}
	}
	return writer.Close()
}
