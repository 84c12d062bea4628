package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// tableColumns says what each cell of a table's row is for.
type tableColumns struct {
	width  int // without the empty cells that a spreadsheet pads rows with
	label  int // -1 if the rows have none
	values []int
}

func (p *parser) table(l *layout, text io.Reader) error {
	p.info.Format = Table
	c, err := p.sortColumns(l)
	if err != nil {
		return err
	}
	for _, column := range c.values {
		if l.header != nil {
			p.columnLabels = append(p.columnLabels, tidyLabel(l.header[column]))
		}
	}
	p.columns = len(c.values)
	l.settleDecimal(c.values)

	empty, row, sums := 0, make([]float64, p.columns), make([]float64, p.columns)
	err = p.eachRow(l, text, func(r record) error {
		if len(r.cells) < c.width || r.filled() > c.width {
			return fmt.Errorf("it has %d cells where the other rows have %d", len(r.cells), c.width)
		}
		for j, column := range c.values {
			var err error
			if cell := r.cells[column]; cell == "" && !p.Partial {
				row[j], empty = 0, empty+1
			} else if row[j], err = l.numbers.read(cell); err != nil && column == 0 && isText(cell) {
				return cellError(p.rows, j, fmt.Errorf("%w, or use Options.RowLabels=yes", err))
			} else if err != nil {
				return cellError(p.rows, j, err)
			}
		}
		if label := r.cell(c.label); totalPattern.MatchString(label) && p.isTotal("row", label, p.rows > 1 && slices.EqualFunc(row, sums, rounds)) {
			return nil
		} else if c.label >= 0 {
			if err := p.keep(label); err != nil {
				return err
			}
			p.rowLabels = append(p.rowLabels, tidyLabel(label))
		}
		for j, value := range row {
			p.add(p.rows, j, value)
			sums[j] += value
		}
		p.rows++
		return nil
	})
	if empty > 0 {
		p.note("%d empty cells were read as 0", empty)
	}
	return err
}

func rounds(a, b float64) bool { return math.Abs(a-b) <= 1e-4*math.Abs(b)+1e-12 }

// isTotal tells what became of a row or column whose label speaks of a total.
func (p *parser) isTotal(side, label string, addsUp bool) bool {
	if addsUp {
		p.note("the %s %s sums the others and was left out", side, quote(label))
	} else if !strings.EqualFold(label, "all") && label != "sum" && label != "total" { // these are also plain words
		p.note("the %s %s is not the sum of the others, so it was kept", side, quote(label))
	}
	return addsUp
}

// sortColumns takes the first column of text, or a first column of ids, for the row labels.
// Further text, and a last column of totals, are left out.
func (p *parser) sortColumns(l *layout) (tableColumns, error) {
	header := record{cells: l.header}
	if len(l.header) > 2 && len(l.body) > 1 && l.header[1] == l.header[2] && l.body[1].filled() == 1 && isText(l.body[1].cells[0]) {
		return tableColumns{}, errors.New("the header takes several lines, as that of a pandas pivot table may; keep only the one that names the columns")
	}
	if l.header == nil && l.body[0].filled() == 2 && l.width > 2 && l.body[0].cells[1] == strconv.Itoa(l.width-1) {
		return tableColumns{}, errors.New("these look like word vectors, not a matrix; model.LoadVectors reads those")
	}
	c, left := tableColumns{width: header.filled(), label: -1}, l.width
	for _, r := range append(slices.Clip(l.body), header) {
		if first := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" }); first >= 0 {
			left = min(left, first)
		}
		if len(r.cells) == l.width {
			c.width = max(c.width, r.filled())
		}
	}
	if l.header != nil && (len(l.header) < c.width || c.width > l.width) {
		return c, fmt.Errorf("the header has %d cells and the rows below it %d", len(l.header), l.width)
	}
	if p.hasRowLabels(l, left) {
		c.label, left = left, left+1
	}
	for column := left; column < c.width; column++ {
		switch {
		case strings.HasPrefix(header.cell(column), "Unnamed: ") && all(l.body, column, isWhole) && !repeats(l.body, column):
			p.note("column %d is an old index of pandas, and was left out", column+1)
		case len(l.body) < 2 || !all(l.body, column, func(cell string) bool { return cell == "" || isText(cell) }) || !mostly(l.body, column, isText):
			c.values = append(c.values, column)
		case c.label < 0 && p.RowLabels != No:
			c.label = column
			p.note("column %d holds text and was read as the row labels", column+1)
		default:
			p.note("column %d holds text, such as %s, and was left out", column+1, quote(l.body[0].cell(column)))
		}
	}
	if n := len(c.values); n > 2 && totalPattern.MatchString(header.cell(c.values[n-1])) && p.isTotal("column", header.cell(c.values[n-1]), l.lastIsSum(c.values)) {
		c.values = c.values[:n-1]
	}
	return c, nil
}

func (l *layout) lastIsSum(columns []int) bool {
	l.settleDecimal(columns)
	return !slices.ContainsFunc(l.body, func(r record) bool {
		var sum, last float64
		for _, column := range columns {
			sum += last
			last, _ = readNumber(r.cell(column), cmp.Or(l.numbers.mark, '.')) // reading the row reports a bad value
		}
		return !rounds(last, sum)
	})
}

func (p *parser) hasRowLabels(l *layout, column int) bool {
	if p.RowLabels != "" {
		return p.RowLabels == Yes
	}
	name := record{cells: l.header}.cell(column)
	switch {
	case mostly(l.body, column, isText), l.header != nil && name == "", namesLabels(name) && !mostly(l.body, column, isNumber) && l.header != nil:
		return true
	case l.header == nil || !all(l.body, column, isWhole) || repeats(l.body, column):
		return false
	case namesLabels(name):
		p.note("the column %s was read as row labels; Options.RowLabels=no says otherwise", quote(name))
		return true
	case len(l.body) > 3 && slices.IsSortedFunc(l.body, func(a, b record) int {
		return wholeNumber([]byte(a.cell(column))) - wholeNumber([]byte(b.cell(column)))
	}):
		p.note("the column %s was read as values; if it labels the rows, use Options.RowLabels=yes", quote(name))
	}
	return false
}
