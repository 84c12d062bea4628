package sheet

import (
	"errors"
	"io"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
)

// Value is one cell, or one element of a list, which its Column can interpret.
type Value = parquet.Value

// Column reads the values of one field, a page at a time.
type Column struct {
	spelling
	file  *parquet.File
	field *Field
	group int // the next
	row   int // of a field that is not stored

	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	padded *paddedPages // takes the place of those three
	buffer []Value
	left   []Value
}

// ErrEnd is what a Column gives after its last value.
var ErrEnd = errors.New("a column ends early")

// Column starts reading a field. Columns may be read concurrently, but are started one at a time.
func (f *Parquet) Column(field *Field) *Column {
	if field.tick > 0 && field.layout == "" {
		field.layout = field.layoutFor(f.finest(field))
	}
	return f.start(field)
}

func (f *Parquet) start(field *Field) *Column {
	return &Column{spelling: field.spelling, file: f.file, field: field, buffer: make([]Value, 256)}
}

// finest is the longest of a day, a second and its thousandths of which all the field's times are multiples.
func (f *Parquet) finest(field *Field) time.Duration {
	step, c := day, f.start(field)
	// reading the cells reports any fault
	for values, err := c.Next(len(c.buffer)); err == nil; values, err = c.Next(len(c.buffer)) {
		for _, v := range values {
			if v.IsNull() {
				continue
			}
			t := c.instant(v)
			if t.Unix()%int64(day/time.Second) != 0 || t.Nanosecond() != 0 {
				step = min(step, time.Second)
			}
			for time.Duration(t.Nanosecond())%step != 0 {
				step /= 1000
			}
		}
	}
	return step
}

// Next returns from one to most values, which hold until the next call.
func (c *Column) Next(most int) ([]Value, error) {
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
	case c.field.made != nil:
		for i := range c.buffer {
			c.buffer[i] = c.field.made(c.row + i)
		}
		c.left, c.row = c.buffer, c.row+len(c.buffer)
	case c.padded != nil:
		c.left, err = c.padded.next()
		if errors.Is(err, io.EOF) {
			c.padded, err = nil, nil
		}
	case c.values != nil:
		var n int
		n, err = c.values.ReadValues(c.buffer)
		c.left = c.buffer[:n]
		if errors.Is(err, io.EOF) {
			c.values, err = nil, nil
		}
	case c.pages != nil:
		return c.nextPage()
	case c.group < len(c.file.RowGroups()):
		return c.nextGroup()
	default:
		return ErrEnd
	}
	return err
}

func (c *Column) nextPage() (err error) {
	parquet.Release(c.page)
	c.page, err = c.pages.ReadPage()
	switch {
	case errors.Is(err, io.EOF):
		err, c.pages = c.pages.Close(), nil
	case err == nil:
		c.values = c.page.Values()
	}
	return err
}

func (c *Column) nextGroup() error {
	leaf := c.field.leaf
	chunk := &c.file.Metadata().RowGroups[c.group].Columns[leaf.ColumnIndex].MetaData
	if err := checkPages(c.file, chunk); err != nil {
		return err
	}
	if strings.HasPrefix(c.file.Metadata().CreatedBy, "fastparquet") &&
		c.kind == parquet.ByteArray && leaf.MaxRepetitionLevel == 0 {
		c.padded = newPaddedPages(c.file, chunk, leaf.MaxDefinitionLevel)
	}
	if c.padded == nil {
		c.pages = c.file.RowGroups()[c.group].ColumnChunks()[leaf.ColumnIndex].Pages()
	}
	c.group++
	return nil
}
