package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// tableColumns says what each cell of a table's row is for.
type tableColumns struct {
	width      int   // without the empty cells that a spreadsheet pads rows with
	labels     []int // one, or the levels of an index, or none
	class      int   // -1 if the rows have none
	values     []int
	categories []*category
}

// role is what a column has been asked to be. The zero value leaves it to the rules.
type role int

const (
	dropped role = iota + 1
	kept
	categorical
)

// listWith adds a column to a list of them.
func (l *layout) listWith(list string, place int) string {
	return strings.TrimPrefix(list+","+l.nameOf(place), ",")
}

// labelOf is a column's name or, with no header, its number.
func (l *layout) labelOf(place int) string {
	if l.header == nil {
		return strconv.Itoa(place + 1)
	}
	return tidyLabel(l.column(place).name)
}

// roles takes those of the options, and for other columns those that Options.Like records.
func (p *parser) roles(l *layout) (roles map[int]role, known map[int]data.Category, err error) {
	roles, known = map[int]role{}, map[int]data.Category{}
	for i, list := range []string{p.Drop, p.Keep, p.Categories} {
		places, err := sheet.Find(list, l.header, l.width)
		if err != nil {
			return nil, nil, err
		}
		for _, place := range places {
			if roles[place] != 0 {
				return nil, nil, fault.Settingf("the column %s is in two of Options.Drop, Options.Keep and Options.Categories", l.nameOf(place))
			}
			roles[place] = dropped + role(i)
		}
	}
	if !p.isLike(l) {
		return roles, known, nil
	}
	earlier := map[string]role{}
	for _, name := range p.like.Drop {
		earlier[label.Plain(name)] = dropped
	}
	for _, name := range p.like.Columns {
		earlier[label.Plain(name)] = kept
	}
	for place := range l.columns {
		name := label.Plain(l.labelOf(place))
		if at := slices.IndexFunc(p.like.Categories, func(c data.Category) bool { return label.Plain(c.Name) == name }); at >= 0 {
			earlier[name], known[place] = categorical, p.like.Categories[at]
		}
		isCorner := place == 0 && l.columns[0].kind == text && earlier[name] == kept // a table of words may well have one called "word"
		if !isCorner && (l.header != nil || earlier[name] != kept) {
			roles[place] = cmp.Or(roles[place], earlier[name])
		}
	}
	return roles, known, nil
}

// isLike reports whether the columns of Options.Like can be found: by name, or with no header by place.
func (p *parser) isLike(l *layout) bool {
	if l.header == nil {
		return p.like.Width == l.width
	}
	return p.Like != nil && p.like.Width == 0
}

// sortColumns takes the first column of text, or a first column of ids, for the row labels.
// Further text, ids, times, and a last column of totals are left out.
func (p *parser) sortColumns(l *layout) (c tableColumns, err error) {
	if len(l.header) > 2 && len(l.body) > 1 && l.header[1] == l.header[2] && l.body[1].Filled() == 1 && isText(l.body[1].Cells[0]) {
		return c, errors.New("the header takes several lines, as that of a pandas pivot table may; keep only the one that names the columns")
	}
	if l.header == nil && l.body[0].Filled() == 2 && l.width > 2 &&
		l.body[0].Cells[1] == strconv.Itoa(l.width-1) && l.column(0).kind == text {
		return c, wording.Errorf("these look like word vectors; Options.Format=vectors reads those")
	}
	roles, known, err := p.roles(l)
	if err != nil {
		return c, err
	}
	c = tableColumns{width: record{Cells: l.header}.Filled()}
	if c.class, err = p.classPlace(l); err != nil {
		return c, err
	}
	if roles[c.class] == categorical && p.Like == nil {
		return c, fault.Settingf("the column %s has the classes, which training must not see, so it cannot be in Options.Categories", l.nameOf(c.class))
	}
	var places []int
	for place, column := range l.columns {
		if filled := column.distinct > 0 || column.name != ""; filled {
			c.width = max(c.width, place+1)
		} else if len(places) == 0 { // a margin at the left
			continue
		}
		switch {
		case roles[place] == dropped || place == c.class:
		case roles[place] == categorical:
			c.categories = append(c.categories, newCategory(place, l.labelOf(place), known))
		default:
			places = append(places, place)
		}
	}
	if l.header != nil && (len(l.header) < c.width || c.width > l.width) {
		return c, fmt.Errorf("the header has %d cells and the rows below it %d", len(l.header), l.width)
	}
	p.assignColumns(l, &c, places, roles)
	if n := len(c.values); n > 2 && roles[c.values[n-1]] != kept && totalName(l.columns[c.values[n-1]].name) &&
		p.isTotal("column", l.columns[c.values[n-1]].name, p.lastIsSum(l, c.values)) {
		c.values = c.values[:n-1]
	}
	if c.values == nil && c.categories == nil {
		return c, p.noValues(l)
	}
	p.record(l, c)
	return c, nil
}

func (p *parser) noValues(l *layout) error {
	if l.parquet != nil {
		return wording.Errorf("no column is declared to hold measures, so the matrix has no columns; " +
			"cast those that do, or use Options.Keep or Options.Categories")
	}
	return wording.Errorf("no column holds measures, so the matrix has no columns; Options.Keep takes ids, and Options.Categories text")
}

// record keeps what it takes to read another table alike.
func (p *parser) record(l *layout, c tableColumns) {
	used := make([]bool, max(c.width, l.width))
	for _, place := range slices.Concat(c.labels, c.values) {
		used[place] = true
	}
	for _, category := range c.categories {
		used[category.place] = true
	}
	for place := range c.width {
		if !used[place] && l.labelOf(place) != "" {
			p.reading.Drop = append(p.reading.Drop, l.labelOf(place))
		}
	}
	p.reading.Labelled = p.RowLabels == Yes
	if l.header == nil && (p.reading.Drop != nil || p.reading.Labelled || c.categories != nil) {
		p.reading.Width = l.width
	}
}

// assignColumns makes labels or values of those columns, and tells of the ones that are neither.
func (p *parser) assignColumns(l *layout, c *tableColumns, places []int, roles map[int]role) {
	var texts []string
	for i, place := range places {
		column, field := l.columns[place], l.field(place)
		wasLabels := place == 0 && p.RowLabels == "" && p.like.Labelled && p.isLike(l)
		// With no header, a model knows its columns by their places alone.
		mayGuess := l.header != nil || p.Like == nil
		switch {
		case place >= c.width:
		case roles[place] == kept:
			c.values = append(c.values, place)
		case field.Partition:
			p.note("the column %s in the folders' names was left out; for triplets, name it in Options.Columns", quote(column.name))
		case wasLabels, i == 0 && p.hasRowLabels(l, place), field.Index && c.labels != nil:
			c.labels = append(c.labels, place)
		case strings.HasPrefix(column.name, "Unnamed: ") && column.kind == whole && !column.repeats && !p.Strict:
			p.note("column %d is an old index of pandas, and was left out"+unlessStrict, place+1)
		case mayGuess && l.noMeasure(place) != "":
			p.note("the column %s holds %s, and was left out; Options.Keep=%s uses it",
				l.nameOf(place), l.noMeasure(place), l.listWith(p.Keep, place))
		case len(l.body) < 2 && !field.Text && l.header == nil, column.kind != text:
			c.values = append(c.values, place)
		case c.labels == nil && p.RowLabels != No && !l.groupsRows(place) && !field.Measure:
			c.labels = []int{place}
			p.note("column %s holds text and was read as the row labels; Options.RowLabels=no leaves it out", l.nameOf(place))
		default:
			texts = append(texts, l.nameOf(place))
		}
	}
	if len(texts) > 0 {
		p.note("columns that hold text were left out: %s; Options.Categories gives each of their values a column", strings.Join(texts, ", "))
	}
}
