package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

var errEnough = errors.New("the sample is complete")

func (p *parser) readParquet(contents io.Reader) error {
	if p.Delimiter != "" || p.Header != "" || p.Quotes != "" || p.Skip != 0 || p.Comment != "" {
		return fault.Settingf("it is a Parquet file, to which the options for cutting text into cells do not apply")
	}
	whole, size, err := textfile.AnyPlace(p.file, contents, "PAR1")
	if err != nil {
		return err
	}
	file, err := sheet.OpenParquet(whole, size)
	if err != nil {
		return err
	}
	if len(file.Lists) > 0 {
		p.note("columns that hold lists were left out: %.40q", file.Lists)
	}
	l := &layout{width: len(file.Names), header: file.Names, parquet: file, numbers: numbers{mark: '.'}}
	l.eachRow = func(visit func(record) error) error { return file.Each(nil, visit) }
	text := 0
	err = l.eachRow(func(r record) error {
		l.body = append(l.body, r.Clone())
		for _, cell := range r.Cells {
			text += len(cell)
		}
		if len(l.body) == sampleLines || len(l.body) > 12 && (len(l.body)*l.width > sampleBytes/8 || text > 16*sampleBytes) {
			return errEnough
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, errEnough):
		return err
	case len(l.body) == 0 || l.width == 0:
		return errors.New("the file has no rows of plain values, so the matrix has no rows")
	}
	if p.frame != nil {
		p.frame.addLine(record{Cells: file.Names})
		l.eachRow = func(visit func(record) error) error {
			return file.Each(nil, func(r record) error {
				p.frame.addLine(r)
				return visit(r)
			})
		}
	}
	return p.tableOrTriplets(l)
}

// readColumns is readRow for all of a Parquet file, whose three columns are decoded side by side.
func (t *tripletReader) readColumns() error {
	const chunk = 1 << 16
	rows, columns := idColumn{Column: t.parquet.Column(t.places[0]), labeller: &t.rows}, idColumn{Column: t.parquet.Column(t.places[1]), labeller: &t.columns}
	is, js, values := make([]int32, chunk), make([]int32, chunk), slices.Repeat([]float64{1}, chunk)
	valueColumn := t.parquet.Column(max(0, t.places[2]))
	for first := 0; first < t.parquet.Rows; first += chunk {
		n, knownRows, knownColumns := min(chunk, t.parquet.Rows-first), len(t.rows.labels), len(t.columns.labels)
		var errs [3]error
		parallel.For(3, func(part int) {
			switch {
			case part == 0:
				errs[part] = fill(rows.Column, first, is[:n], rows.read)
			case part == 1:
				errs[part] = fill(columns.Column, first, js[:n], columns.read)
			case !t.pairs:
				errs[part] = fill(valueColumn, first, values[:n], func(out []float64, values []sheet.Value) (int, error) {
					return t.numbers.readColumn(valueColumn, out, values)
				})
			}
		})
		if err := cmp.Or(errs[0], errs[1], errs[2], t.keepAll(t.rows.labels[knownRows:]), t.keepAll(t.columns.labels[knownColumns:]), t.builder.Err()); err != nil {
			return err
		}
		if first == chunk { // the count in the footer is credible by now
			t.builder.Grow(min(t.parquet.Rows-first, 16*int(t.fileBytes)))
		}
		for e := range n {
			t.enter(int(is[e]), int(js[e]), values[e])
		}
	}
	return nil
}

// fill converts the next values of a column, of which that many were read before. convert returns how many it has done.
func fill[V int32 | float64](c *sheet.Column, before int, out []V, convert func([]V, []sheet.Value) (int, error)) error {
	for done := 0; done < len(out); {
		values, err := c.Next(len(out) - done)
		if err != nil {
			return err
		}
		n, err := convert(out[done:], values)
		done += n
		if err != nil {
			return fmt.Errorf("row %d: %w", before+done+1, err)
		}
	}
	return nil
}

func (n *numbers) readColumn(c *sheet.Column, out []float64, values []sheet.Value) (done int, err error) {
	for i, v := range values {
		var plain bool
		out[i], plain = c.Number(v)
		if !plain || out[i]-out[i] != 0 {
			if out[i], err = n.read(string(bytes.TrimSpace(c.AppendText(nil, v)))); err != nil {
				return i, err
			}
		}
	}
	return len(values), nil
}
