package corpus

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data/format"
	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// places returns those of the text columns, followed by that of any id.
func (r *reader) places(header []string, width int) ([]int, error) {
	places, err := sheet.Find(r.options.TextColumn, header, width)
	if err != nil || r.options.IDColumn == "" {
		return places, err
	}
	id, err := sheet.Find(r.options.IDColumn, header, width)
	if err == nil && len(id) > 1 {
		err = fault.Settingf("Options.IDColumn takes one column")
	}
	return append(places, id...), err
}

// addRow makes a document of a row, even one without words, so that the matrix has the file's rows.
func (r *reader) addRow(ctx context.Context, row sheet.Record, places []int) error {
	if last := len(places) - 1; r.options.IDColumn != "" {
		if row.Cell(places[last]) == "" {
			return errors.New("the id is empty")
		}
		r.ids, places = append(r.ids, strings.Clone(row.Cell(places[last]))), places[:last]
	}
	for _, place := range places {
		if err := r.feed(ctx, []byte(row.Cell(place))); err != nil {
			return err
		}
	}
	r.open = true
	r.endDocument(int32(row.Line))
	return nil
}

func (r *reader) readParquet(ctx context.Context, file, plain io.Reader) error {
	whole, size, err := textfile.AnyPlace(file, plain, "PAR1")
	if err != nil {
		return err
	}
	table, err := sheet.OpenParquet(whole, size, pathOf(file))
	if err != nil {
		return err
	}
	if r.options.TextColumn == "" {
		return fault.Mark(errBinary,
			fault.Settingf("this is a Parquet file; name one of its columns %.40q with Options.TextColumn", table.Names()))
	}
	places, err := r.places(table.Names(), len(table.Names()))
	if err != nil {
		return err
	}
	return table.Each(places, func(row sheet.Record) error { return r.addRow(ctx, row, places) })
}

// pathOf is empty for a stream.
func pathOf(r io.Reader) string {
	if file, ok := r.(*os.File); ok {
		return file.Name()
	}
	return ""
}

var isJSON = regexp.MustCompile(`^\s*\[?\s*\{\s*"`).Match

func (r *reader) readRows(ctx context.Context, head []byte, text io.Reader) error {
	if isJSON(head) {
		return r.readJSON(ctx, text)
	}
	splitter, width := chooseDelimiter(head)
	named := strings.Trim(r.options.TextColumn+r.options.IDColumn, "0123456789, ") != ""
	wantsHeader := r.options.Header == format.Yes || r.options.Header == "" && named
	var places []int
	var refusal error
	var short sheet.Tally
	err := splitter.Each(text, func(row sheet.Record) (err error) {
		switch {
		case places != nil && row.Filled() > width:
			return fmt.Errorf("it has %d cells where the other rows have %d; quote any that holds the delimiter", row.Filled(), width)
		case places != nil && len(row.Cells) <= slices.Max(places), places == nil && (len(row.Cells) < width || width > 1 && row.Filled() == 1 && wantsHeader):
			short.Add(row.Line, 1)
			return nil
		case places == nil && wantsHeader:
			places, refusal = r.places(row.Cells, width)
			return refusal
		case places == nil:
			if places, refusal = r.places(nil, width); refusal != nil {
				return refusal
			}
			if cell := row.Cell(places[0]); r.options.Header == "" && !strings.Contains(cell, " ") {
				r.note("%s: line %d, with the text %.40q, was read as a document; Options.Header=yes says otherwise",
					r.names[len(r.names)-1], row.Line, cell)
			}
		}
		return r.addRow(ctx, row, places)
	})
	if short.Lines > 0 {
		r.note("%s: skipped %s for too few cells", r.names[len(r.names)-1], short)
	}
	if splitter.Strays.Lines > 0 {
		r.note("%s: in %s, a quote mark that starts a cell was taken for text", r.names[len(r.names)-1], splitter.Strays)
	}
	return cmp.Or(refusal, err)
}

// chooseDelimiter takes the one that gives the most rows of one width, and that width.
func chooseDelimiter(head []byte) (_ *sheet.Splitter, width int) {
	best, most, width := ",", 0, 1
	if end := bytes.LastIndexByte(head, '\n'); len(head) == headBytes && end > 0 {
		head = head[:end]
	}
	for _, delimiter := range []string{"\t", ",", ";", "|"} {
		rows, total := map[int]int{}, 0
		// reading the file reports any fault
		_ = (&sheet.Splitter{Delimiter: delimiter}).Each(bytes.NewReader(head), func(row sheet.Record) error {
			rows[len(row.Cells)]++
			total++
			return nil
		})
		for _, cells := range slices.Sorted(maps.Keys(rows)) {
			if cells > 1 && rows[cells] > most && 2*rows[cells] >= total {
				best, most, width = delimiter, rows[cells], cells
			}
		}
	}
	return &sheet.Splitter{Delimiter: best}, width
}
