package sheet

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/x448/float16"

	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
)

// IsParquet judges a file by its first bytes.
func IsParquet(head []byte) bool { return bytes.HasPrefix(head, []byte("PAR1\x15")) }

// Parquet is the flat columns of such a file. The index of a pandas frame comes first, as in its CSV.
type Parquet struct {
	Names []string
	// Lists names the columns that hold several values a row, which are left out.
	Lists []string
	Rows  int

	file   *parquet.File
	leaves []parquet.LeafColumn
}

// damaged turns the library's errors, and its panics on a malformed file, into one message.
func damaged(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if _, short := errors.AsType[*memory.Shortage](*err); *err != nil && !short {
		*err = fmt.Errorf("the Parquet file is truncated or damaged (%w); copy or save it again", *err)
	}
}

// OpenParquet reads the file's description.
func OpenParquet(r io.ReaderAt, size int64) (_ *Parquet, err error) {
	defer damaged(&err)
	f := &Parquet{}
	if f.file, err = parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err != nil {
		return nil, err
	}
	var pandas struct {
		Index []json.RawMessage `json:"index_columns"`
	}
	description, _ := f.file.Lookup("pandas")
	_ = json.Unmarshal([]byte(description), &pandas) // without it, there is no index
	f.Rows = int(f.file.NumRows())
	indexed := 0
	for _, path := range f.file.Schema().Columns() {
		leaf, _ := f.file.Schema().Lookup(path...)
		name, place := strings.Join(path, "."), len(f.Names)
		if leaf.MaxRepetitionLevel > 0 {
			f.Lists = append(f.Lists, path[0])
			continue
		}
		if slices.ContainsFunc(pandas.Index, func(entry json.RawMessage) bool {
			var named string
			return json.Unmarshal(entry, &named) == nil && named == name
		}) {
			place, indexed = indexed, indexed+1
		}
		if strings.HasPrefix(name, "__index_level_") {
			name = ""
		}
		f.Names, f.leaves = slices.Insert(f.Names, place, name), slices.Insert(f.leaves, place, leaf)
	}
	return f, nil
}

// Each visits the rows, with the chosen columns filled in as text, or all if none are chosen.
func (f *Parquet) Each(chosen []int, visit func(Record) error) error {
	columns := make([]*Column, len(f.Names))
	for i := range columns {
		if chosen == nil || slices.Contains(chosen, i) {
			columns[i] = f.Column(i)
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
			cells[i], unchecked = string(bytes.TrimSpace(text)), unchecked+len(text)
		}
		if err := visit(Record{row, cells}); err != nil {
			return fmt.Errorf("row %d: %w", row, err)
		}
	}
	return nil
}

// Value is one cell, which its Column can interpret.
type Value = parquet.Value

// Column reads the values of one column, a page at a time.
type Column struct {
	file   *parquet.File
	groups []parquet.RowGroup
	place  int
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	buffer []parquet.Value
	left   []parquet.Value

	kind                 parquet.Kind
	unsigned, half, date bool
	scale                int           // the digits after a decimal's point, or -1
	tick                 time.Duration // of a timestamp
}

// Column starts reading column number i. Columns may be read concurrently.
func (f *Parquet) Column(i int) *Column {
	leaf := f.leaves[i]
	c := &Column{file: f.file, groups: f.file.RowGroups(), place: leaf.ColumnIndex, buffer: make([]parquet.Value, 256), kind: leaf.Node.Type().Kind(), scale: -1}
	// The logical types print as in the format's specification: INT(32,false), DECIMAL(9,2), TIMESTAMP(isAdjustedToUTC=true,unit=MILLIS).
	name := leaf.Node.Type().String()
	c.unsigned, c.half, c.date = strings.HasPrefix(name, "INT(") && strings.HasSuffix(name, "false)"), name == "FLOAT16", name == "DATE"
	_, _ = fmt.Sscanf(name, "DECIMAL(%d,%d)", new(int), &c.scale) // any other leaves it at -1
	for unit, tick := range map[string]time.Duration{"MILLIS": time.Millisecond, "MICROS": time.Microsecond, "NANOS": time.Nanosecond} {
		if strings.HasPrefix(name, "TIMESTAMP") && strings.Contains(name, unit) {
			c.tick = tick
		}
	}
	return c
}

// Next returns from one to most values, which hold until the next call.
func (c *Column) Next(most int) ([]parquet.Value, error) {
	for len(c.left) == 0 {
		if err := c.fill(); err != nil {
			return nil, err
		}
	}
	values := c.left[:min(most, len(c.left))]
	c.left = c.left[len(values):]
	return values, nil
}

func (c *Column) fill() (err error) {
	defer damaged(&err)
	switch {
	case c.values != nil:
		var n int
		if n, err = c.values.ReadValues(c.buffer); errors.Is(err, io.EOF) {
			c.values, err = nil, nil
		}
		c.left = c.buffer[:n]
	case c.pages != nil:
		parquet.Release(c.page)
		if c.page, err = c.pages.ReadPage(); errors.Is(err, io.EOF) {
			err, c.pages = c.pages.Close(), nil
		} else if err == nil {
			c.values = c.page.Values()
		}
	case len(c.groups) > 0:
		groups := c.file.Metadata().RowGroups
		err = checkPages(c.file, &groups[len(groups)-len(c.groups)].Columns[c.place].MetaData)
		c.pages, c.groups = c.groups[0].ColumnChunks()[c.place].Pages(), c.groups[1:]
	default:
		return errors.New("a column ends early")
	}
	return err
}

// Integer returns a value of a column of plain integers.
func (c *Column) Integer(v parquet.Value) (n int64, ok bool) {
	if c.kind == parquet.Int32 {
		n = int64(v.Int32())
	} else {
		n = v.Int64()
	}
	return n, (c.kind == parquet.Int32 || c.kind == parquet.Int64) && !v.IsNull() && c.scale < 0 && c.tick == 0 && !c.date && (n >= 0 || !c.unsigned)
}

// Number returns a value of a column of plain integers or floats.
func (c *Column) Number(v parquet.Value) (float64, bool) {
	switch c.kind {
	case parquet.Float:
		return float64(v.Float()), !v.IsNull()
	case parquet.Double:
		return v.Double(), !v.IsNull()
	}
	n, ok := c.Integer(v)
	return float64(n), ok
}

// AppendText writes a value as a CSV file would have it. Null is empty.
func (c *Column) AppendText(text []byte, v parquet.Value) []byte {
	if n, ok := c.Integer(v); ok {
		return strconv.AppendInt(text, n, 10)
	}
	x, isNumber := c.Number(v)
	switch {
	case v.IsNull():
		return text
	case c.half:
		return strconv.AppendFloat(text, float64(float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray())).Float32()), 'g', -1, 64)
	case isNumber && x == math.Trunc(x) && math.Abs(x) < 1e18: // ids that pandas has made floats of
		return strconv.AppendInt(text, int64(x), 10)
	case isNumber:
		return strconv.AppendFloat(text, x, 'g', -1, 64)
	case c.scale >= 0:
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(min(c.scale, 400))), nil)
		return append(text, new(big.Rat).SetFrac(unscaled(v), unit).FloatString(min(c.scale, 400))...)
	case c.date:
		return time.Unix(int64(v.Int32())*24*3600, 0).UTC().AppendFormat(text, time.DateOnly)
	case c.tick > 0:
		perSecond := int64(time.Second / c.tick)
		return time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*int64(c.tick)).UTC().AppendFormat(text, time.RFC3339Nano)
	case c.kind == parquet.Int32:
		return strconv.AppendUint(text, uint64(v.Uint32()), 10)
	case c.kind == parquet.Int64:
		return strconv.AppendUint(text, v.Uint64(), 10)
	case c.kind == parquet.Boolean:
		return strconv.AppendBool(text, v.Boolean())
	case c.kind == parquet.ByteArray && utf8.Valid(v.ByteArray()):
		return append(text, v.ByteArray()...)
	}
	return hex.AppendEncode(append(text, "0x"...), v.Bytes()) // a UUID, or a time of Spark's
}

// unscaled reads a decimal's digits: an integer, or bytes in big-endian two's complement.
func unscaled(v parquet.Value) *big.Int {
	switch v.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(v.Int32()))
	case parquet.Int64:
		return big.NewInt(v.Int64())
	}
	digits := v.ByteArray()
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return n
}
