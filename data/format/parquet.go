package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

var (
	errEnough = errors.New("the sample is complete")
	// errNoRows is for a whole file that holds none, as a part of a data set may.
	errNoRows = errors.New("the file has no rows")
)

func (p *parser) readParquet(contents io.Reader) error {
	if p.Delimiter != "" || p.Header != "" || p.Quotes != "" || p.Skip != 0 || p.Comment != "" {
		return fault.Settingf("it is a Parquet file, to which the options for cutting text into cells do not apply")
	}
	whole, size, err := textfile.AnyPlace(p.file, contents, "PAR1")
	if err != nil {
		return err
	}
	file, err := sheet.OpenParquet(whole, size, p.path())
	if err != nil {
		return err
	}
	p.info.parquet, p.info.hasArrays = true, true
	if file.Rows == 0 {
		return errNoRows
	}
	if slices.ContainsFunc(slices.Concat(file.Fields, file.Lists), (*sheet.Field).IsFloat32) {
		p.missing.addRounded()
	}
	list, err := p.chooseList(file)
	switch {
	case err != nil:
		return err
	case list != nil:
		return p.readList(file, list)
	case len(file.Lists)+len(file.Vectors) > 0:
		p.note("columns that hold lists were left out: %.40q; Options.Array takes one with numbers for the rows",
			append(sheet.NamesOf(file.Lists), file.Vectors...))
	}
	isList := func(name string) bool { return slices.Contains(sheet.NamesOf(file.Lists), name) } // which is left out anyway
	p.Drop = strings.Join(slices.DeleteFunc(strings.Split(p.Drop, ","), isList), ",")
	l := &layout{width: len(file.Fields), header: file.Names(), parquet: file, numbers: numbers{mark: '.'}}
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
		p.frame.addLine(record{Cells: file.Names()})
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
	start := func(place int) *sheet.Column { return t.parquet.Column(t.parquet.Fields[max(0, place)]) }
	rows := idColumn{Column: start(t.places[0]), labeller: &t.rows}
	columns := idColumn{Column: start(t.places[1]), labeller: &t.columns}
	is, js, values := make([]int32, chunk), make([]int32, chunk), slices.Repeat([]float64{1}, chunk)
	valueColumn := start(t.places[2])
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
		tooManyLabels := cmp.Or(t.keepAll(t.rows.labels[knownRows:]), t.keepAll(t.columns.labels[knownColumns:]))
		if err := cmp.Or(errs[0], errs[1], errs[2], tooManyLabels, t.builder.Err()); err != nil {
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

// readColumn converts values, and returns how many it has done.
func (n *numbers) readColumn(c *sheet.Column, out []float64, values []sheet.Value) (done int, err error) {
	for done = c.Numbers(out, values); done < len(values); done += c.Numbers(out[done:], values[done:]) {
		if out[done], err = n.read(string(bytes.TrimSpace(c.AppendText(nil, values[done])))); err != nil {
			return done, err
		}
		done++
	}
	return done, nil
}
