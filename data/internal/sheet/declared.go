package sheet

import (
	"encoding/json"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // for machines that have none

	"github.com/parquet-go/parquet-go"
)

// pandasFrame is what pandas records of a data frame.
type pandasFrame struct {
	// Index has a column's name for each level that is stored, and a pandasRange for one that is not.
	Index   []json.RawMessage `json:"index_columns"`
	Columns []struct {
		Field    string `json:"field_name"`
		Type     string `json:"numpy_type"`
		Meaning  string `json:"pandas_type"`
		Metadata struct{ Timezone string }
	}
}

type pandasRange struct {
	Name              json.RawMessage
	Start, Stop, Step int64
}

func (f *Parquet) believePandas(description string) {
	var frame pandasFrame
	_ = json.Unmarshal([]byte(description), &frame) // what it does not say is not known
	for _, column := range frame.Columns {
		at := slices.Index(f.Names(), column.Field)
		if at < 0 {
			continue
		}
		switch field := f.Fields[at]; {
		case column.Metadata.Timezone != "":
			field.Text, field.zone = true, zoneNamed(column.Metadata.Timezone)
		case strings.HasPrefix(column.Type, "timedelta"), strings.HasPrefix(column.Type, "period"):
			field.Text, field.Measure, field.pandasType = true, true, column.Type
		case column.Meaning == "categorical":
			field.Text = true
		}
	}
	var levels []*Field
	for _, entry := range frame.Index {
		var name string
		var counted pandasRange
		switch {
		case json.Unmarshal(entry, &name) == nil:
			if at := slices.Index(f.Names(), name); at >= 0 {
				levels = append(levels, f.Fields[at])
				f.Fields = slices.Delete(f.Fields, at, at+1)
			}
		case json.Unmarshal(entry, &counted) == nil && !counted.isDefault() && counted.length() == int64(f.Rows):
			levels = append(levels, counted.field())
		}
	}
	for _, level := range levels {
		level.Index = true
		if strings.HasPrefix(level.Name, "__index_level_") {
			level.Name = ""
		}
	}
	f.Fields = append(levels, f.Fields...)
}

func (r pandasRange) name() (name string) {
	if json.Unmarshal(r.Name, &name) != nil {
		return string(r.Name)
	}
	return name
}

// length differs from the file's where rows were added or dropped after pandas described them.
func (r pandasRange) length() int64 {
	if r.Step == 0 {
		return -1
	}
	return int64(math.Ceil(float64(r.Stop-r.Start) / float64(r.Step)))
}

// isDefault reports whether the range only counts the rows, as that of every new frame does.
func (r pandasRange) isDefault() bool { return r.name() == "" && r.Start == 0 && r.Step == 1 }

func (r pandasRange) field() *Field {
	made := func(row int) Value { return parquet.Int64Value(r.Start + int64(row)*r.Step) }
	return &Field{Name: r.name(), made: made, spelling: spellingOf(parquet.Int64Type)}
}

// zoneNamed takes a name such as Europe/Paris or an offset such as +01:00. An unknown one is UTC.
func zoneNamed(name string) *time.Location {
	if offset, err := time.Parse("-07:00", name); err == nil {
		_, seconds := offset.Zone()
		return time.FixedZone(name, seconds)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return time.UTC
	}
	return zone
}

// PartitionKeys returns the keys of the folders in a path that are named key=value.
func PartitionKeys(path string) []string { return NamesOf(partitionOf(path)) }

func partitionOf(path string) (keys []*Field) {
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		key, value, found := strings.Cut(folder, "=")
		if !found || key == "" {
			continue
		}
		cell := parquet.ByteArrayValue([]byte(unescaped(value)))
		if value == "__HIVE_DEFAULT_PARTITION__" {
			cell = parquet.NullValue()
		}
		made := func(int) Value { return cell }
		keys = append(keys, &Field{Name: unescaped(key), Text: true, Partition: true,
			made: made, spelling: spellingOf(parquet.ByteArrayType)})
	}
	return keys
}

func unescaped(name string) string {
	plain, err := url.PathUnescape(name)
	if err != nil {
		return name
	}
	return plain
}
