package format

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// tableColumns says what each cell of a table's row is for.
type tableColumns struct {
	width        int // without the empty cells that a spreadsheet pads rows with
	label, class int // -1 if the rows have none
	values       []int
}

func (p *parser) table(l *layout) error {
	p.info.Format = Table
	c, err := p.sortColumns(l)
	if err != nil {
		return err
	}
	for _, place := range c.values {
		if l.header != nil {
			p.columnLabels = append(p.columnLabels, tidyLabel(l.header[place]))
		}
	}
	p.columns, p.info.frame = len(c.values), p.newFrame(l, c)
	l.settleDecimal(c.values)

	blank, row, sums := 0, make([]float64, p.columns), make([]float64, p.columns)
	err = l.eachRow(func(r record) error {
		if len(r.Cells) < c.width || r.Filled() > c.width {
			return fmt.Errorf("it has %d cells where the other rows have %d", len(r.Cells), c.width)
		}
		for j, place := range c.values {
			var err error
			if cell := r.Cells[place]; cell == "" && !p.Partial {
				row[j], blank = 0, blank+1
			} else if row[j], err = l.numbers.read(cell); err != nil && place == 0 && isText(cell) {
				return cellError(p.rows, j, wording.Errorf("%w, or use Options.RowLabels=yes", err))
			} else if err != nil {
				return cellError(p.rows, j, wording.Errorf("%w; Options.Drop=%s leaves out the column", err, l.toDrop(p.Drop, place)))
			}
		}
		if label := r.Cell(c.label); totalName(label) && p.isTotal("row", label, p.rows > 1 && slices.EqualFunc(row, sums, rounds)) {
			return nil
		} else if c.label >= 0 {
			if err := p.keep(label); err != nil {
				return err
			}
			p.rowLabels = append(p.rowLabels, tidyLabel(label))
		}
		if c.class >= 0 {
			p.info.Classes = append(p.info.Classes, strings.Clone(tidyID(r.Cell(c.class))))
		}
		for j, value := range row {
			p.add(p.rows, j, value)
			sums[j] += value
		}
		p.rows++
		p.info.frame.add(r)
		return nil
	})
	if blank > 0 {
		p.note("%d empty cells were read as 0", blank)
	}
	return err
}

// toDrop adds a column to those that are dropped already.
func (l *layout) toDrop(dropped string, place int) string {
	return strings.TrimPrefix(dropped+","+l.nameOf(place), ",")
}

func rounds(a, b float64) bool { return math.Abs(a-b) <= 1e-4*math.Abs(b)+1e-12 }

// isTotal tells what became of a row or column whose label speaks of a total.
func (p *parser) isTotal(side, label string, addsUp bool) bool {
	switch {
	case p.Strict:
		return false
	case addsUp:
		p.note("the %s %s sums the others and was left out"+unlessStrict, side, quote(label))
	case !strings.EqualFold(label, "all") && label != "sum" && label != "total": // these are also plain words
		p.note("the %s %s is not the sum of the others, so it was kept", side, quote(label))
	}
	return addsUp
}

// sortColumns takes the first column of text, or a first column of ids, for the row labels.
// Further text, and a last column of totals, are left out.
func (p *parser) sortColumns(l *layout) (c tableColumns, err error) {
	if len(l.header) > 2 && len(l.body) > 1 && l.header[1] == l.header[2] && l.body[1].Filled() == 1 && isText(l.body[1].Cells[0]) {
		return c, errors.New("the header takes several lines, as that of a pandas pivot table may; keep only the one that names the columns")
	}
	if l.header == nil && l.body[0].Filled() == 2 && l.width > 2 && l.body[0].Cells[1] == strconv.Itoa(l.width-1) && l.column(0).kind == text {
		return c, wording.Errorf("these look like word vectors; Options.Format=vectors reads those")
	}
	var dropped, places []int
	if p.Drop != "" {
		if dropped, err = sheet.Find(p.Drop, l.header, l.width); err != nil {
			return c, err
		}
	}
	c = tableColumns{width: record{Cells: l.header}.Filled(), label: -1}
	if c.class, err = p.classPlace(l); err != nil {
		return c, err
	}
	for place, column := range l.columns {
		if filled := column.distinct > 0 || column.name != ""; filled {
			c.width = max(c.width, place+1)
		} else if len(places) == 0 { // a margin at the left
			continue
		}
		if !slices.Contains(dropped, place) && place != c.class {
			places = append(places, place)
		}
	}
	if l.header != nil && (len(l.header) < c.width || c.width > l.width) {
		return c, fmt.Errorf("the header has %d cells and the rows below it %d", len(l.header), l.width)
	}
	var texts []string
	for i, place := range places {
		switch column := l.columns[place]; {
		case place >= c.width:
		case i == 0 && p.hasRowLabels(l, place):
			c.label = place
		case strings.HasPrefix(column.name, "Unnamed: ") && column.kind == whole && !column.repeats && !p.Strict:
			p.note("column %d is an old index of pandas, and was left out"+unlessStrict, place+1)
		case len(l.body) < 2 || column.kind != text:
			c.values = append(c.values, place)
		case c.label < 0 && p.RowLabels != No:
			c.label = place
			p.note("column %s holds text and was read as the row labels; Options.RowLabels=no leaves it out", l.nameOf(place))
		default:
			texts = append(texts, l.nameOf(place))
		}
	}
	if len(texts) > 0 {
		p.note("columns that hold text were left out: %s", strings.Join(texts, ", "))
	}
	if n := len(c.values); n > 2 && totalName(l.columns[c.values[n-1]].name) && p.isTotal("column", l.columns[c.values[n-1]].name, l.lastIsSum(c.values)) {
		c.values = c.values[:n-1]
	}
	return c, nil
}

func (l *layout) lastIsSum(places []int) bool {
	l.settleDecimal(places)
	return !slices.ContainsFunc(l.body, func(r record) bool {
		var sum, last float64
		for _, place := range places {
			sum += last
			last, _ = readNumber(r.Cell(place), cmp.Or(l.numbers.mark, '.')) // reading the row reports a bad value
		}
		return !rounds(last, sum)
	})
}
