package format

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
)

// lists reads lines of a row's label and then its columns' labels, each of which counts as 1.
func (p *parser) lists(sample []byte, text io.Reader) error {
	delimiter, err := p.listDelimiter(sample)
	if err != nil {
		return err
	}
	t := p.newTripletReader(nil, [3]int{})
	splitter, header := p.splitter(delimiter), p.Header == Yes
	err = splitter.Each(text, func(r record) error {
		switch {
		case header:
			header = false
		case isComment(r) && !p.Strict:
			p.skip(skippedComments, r.Line)
		case r.Cells[0] == "":
			return fault.Errorf(ErrContents, "the row has no label")
		default:
			return t.readList(r)
		}
		return nil
	})
	p.info.Notes = append(p.info.Notes, splitter.Notes()...)
	if err == nil {
		t.finish()
	}
	return err
}

func (t *tripletReader) readList(r record) error {
	knownRows, knownColumns := len(t.rows.labels), len(t.columns.labels)
	i := t.rows.number(r.Cells[0])
	for _, cell := range r.Cells[1:] {
		if cell != "" {
			t.enter(i, t.columns.number(cell), 1)
		}
	}
	return cmp.Or(t.keepAll(t.rows.labels[knownRows:]), t.keepAll(t.columns.labels[knownColumns:]))
}

// listDelimiter is the first that the text has. It refuses one that only sets each row's label off from a list with another.
func (p *parser) listDelimiter(sample []byte) (string, error) {
	if p.Delimiter != "" {
		return p.Delimiter, nil
	}
	found := slices.IndexFunc(delimiters, func(delimiter string) bool { return bytes.Contains(sample, []byte(delimiter)) })
	if found < 0 || delimiters[found] == sheet.Blanks {
		return sheet.Blanks, nil
	}
	s, err := p.cutBy(sample, delimiters[found])
	longer := func(r record) bool { return r.Filled() > 2 }
	hidesList := func(r record) bool { return strings.ContainsAny(r.Cell(r.Filled()-1), " ,;|") }
	if err == nil && !slices.ContainsFunc(s.records, longer) && slices.ContainsFunc(s.records, hidesList) {
		err = fault.Errorf(ErrAmbiguous, "%q cuts no line into more than two cells, and some cells may be lists; "+
			"name the one separator with Options.Delimiter, where space takes tabs too", s.delimiter)
	}
	return s.delimiter, err
}
