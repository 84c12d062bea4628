package format

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// field is a named part of a record that holds an embedding. A list is as JSON, Python or NumPy prints it.
type field struct{ name, text string }

var (
	listStart = regexp.MustCompile(`^\[\s*(?i:[-+]?\.?\d|nan|null|np\.float)`)
	// listInACell has the delimiter before a list that holds a fraction, or else any after it.
	listInACell = regexp.MustCompile(`(?m)(?:^|([,;\t|]))"?\[(?:[-+\d\s,e]*\.[-+\d\s,.e]*|np\.float[^\]\n]*)(?:\]"?([,;\t|])|\]|\z)`)
)

func (f field) isList() bool { return listStart.MatchString(f.text) }

// embeddingReader takes one list of each record for a row. The first record says which, and what labels it.
type embeddingReader struct {
	*parser
	list, label string
	hasLabel    bool
	mayBeTable  bool
}

func (e *embeddingReader) choose(first []field) error {
	var lists, numbers, others []string
	for _, f := range first {
		switch {
		case f.isList():
			lists = append(lists, f.name)
		case f.name == e.ClassColumn && f.name != "":
		case isNumber(f.text) && f.name != "" && !namesLabels(f.name):
			numbers = append(numbers, f.name)
		default:
			others = append(others, f.name)
		}
	}
	switch {
	case e.Array != "" && !slices.Contains(lists, e.Array):
		return fault.Settingf("there is no %s with a list of numbers; the file has %.40q", quote(e.Array), lists)
	case lists == nil:
		return wording.Errorf("no field holds a list of numbers; save a table as CSV or Parquet, and make counts of text with package corpus")
	case e.Array == "" && len(lists) > 1:
		return fault.Errorf(ErrAmbiguous, "%.40q each hold lists of numbers; choose one with Options.Array", lists)
	case e.Array == "" && e.mayBeTable && numbers != nil:
		return listsOrColumns(lists[0], numbers[0])
	}
	e.list = cmp.Or(e.Array, lists[0])
	named := slices.IndexFunc(others, func(name string) bool { return name != "" && namesLabels(name) })
	if others != nil && e.RowLabels != No {
		e.label, e.hasLabel = others[max(0, named)], true
		others = slices.Delete(others, max(0, named), max(0, named)+1)
	}
	if others = append(others, numbers...); len(others) > 0 && e.Array == "" {
		e.note("the rows are the lists in %s, and %.40q were left out", quote(e.list), others)
	}
	return nil
}

func listsOrColumns(list, column string) error {
	return fault.Errorf(ErrAmbiguous, "the rows may be the lists in %s, or columns such as %s; use Options.Array=%s, or Options.Drop=%s",
		quote(list), quote(column), quote(list), quote(list))
}

func (e *embeddingReader) readRow(fields []field) error {
	if e.rows == 0 {
		if err := e.choose(fields); err != nil {
			return err
		}
	}
	find := func(name string) (string, bool) {
		at := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
		return fields[max(0, at)].text, at >= 0
	}
	list, found := find(e.list)
	if !found || !strings.HasPrefix(list, "[") || !strings.HasSuffix(list, "]") {
		return fmt.Errorf("it has no list in %s", quote(e.list))
	}
	if err := e.addList(list[1 : len(list)-1]); err != nil {
		return err
	}
	if class, found := find(e.ClassColumn); e.ClassColumn != "" {
		if !found {
			return fault.Settingf("it has no %s", quote(e.ClassColumn))
		}
		e.info.Classes = append(e.info.Classes, e.missing.class(class))
	}
	if e.rows++; !e.hasLabel {
		return e.builder.Err()
	}
	name, found := find(e.label)
	if !found {
		return fmt.Errorf("it has no %s, which labels the other rows", quote(e.label))
	}
	return e.addRowLabel(record{Cells: []string{name}}, []int{0})
}

func (e *embeddingReader) addList(numbers string) error {
	length := 0
	for cell := range strings.FieldsFuncSeq(numbers, func(c rune) bool { return c == ',' || unicode.IsSpace(c) }) {
		if cell == "..." {
			return errors.New("its list was cut short when it was printed; save the lists as Parquet, or with .tolist()")
		}
		if _, inner, wrapped := strings.Cut(cell, "("); wrapped && strings.HasPrefix(cell, "np.") { // as NumPy 2 prints a scalar
			cell = strings.TrimSuffix(inner, ")")
		}
		value, err := strconv.ParseFloat(strings.Replace(cell, "null", "nan", 1), 64)
		if err != nil {
			return fmt.Errorf("its list has %s, which is no number", quote(cell))
		}
		e.add(e.rows, length, value)
		length++
	}
	if e.rows > 0 && length != e.columns {
		return fmt.Errorf("it has %d numbers, and the first row has %d", length, e.columns)
	}
	e.columns = length
	return nil
}

// holdsLists reports whether delimited text is to be read by listsInCells.
func (p *parser) holdsLists(sample []byte) bool {
	return p.Format != Triplets && p.Columns+p.Drop+p.Keep+p.Categories == "" && (p.Array != "" || listInACell.Match(sample))
}

// listsInCells reads a table in which one column holds a list in each cell.
func (p *parser) listsInCells(sample []byte, text io.Reader) error {
	delimiter := p.Delimiter
	if around := listInACell.FindSubmatch(sample); around != nil {
		delimiter = cmp.Or(delimiter, string(around[1]), string(around[2]), "\t")
	}
	p.info.Format, p.info.hasArrays, p.frame = Table, true, nil
	e := &embeddingReader{parser: p, mayBeTable: true}
	var names []string
	return p.splitter(cmp.Or(delimiter, ",")).Each(text, func(r record) error {
		if isAboveTheRows := e.rows == 0 && r.Count(listStart.MatchString) == 0; isAboveTheRows || r.Filled() == 0 {
			if r.Filled() > 0 {
				names = r.Clone().Cells
			}
			return nil
		}
		fields := make([]field, len(r.Cells))
		for place, cell := range r.Cells {
			fields[place] = field{strconv.Itoa(place + 1), cell}
			if place < len(names) {
				fields[place].name = names[place]
			}
		}
		return e.readRow(fields)
	})
}
