package format

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/lowrank-go/lowrank/data"
)

// tripletReader numbers the labels of triplets, and adds their entries.
type tripletReader struct {
	*parser
	*layout
	places         [3]int // of the row, the column and the value, which is -1 for bare pairs
	rows, columns  labeller
	entries, zeros int
	clock          int       // the place of the ratings' times, or -1
	times          []float64 // of each row's last line
}

var errIncomplete = errors.New("a triplet needs a row, a column and a value")

func (p *parser) newTripletReader(l *layout, places [3]int) *tripletReader {
	p.frame = nil
	return &tripletReader{parser: p, layout: l, places: places, clock: -1, rows: labeller{tidy: tidyID}, columns: labeller{tidy: tidyID}}
}

func (p *parser) triplets(l *layout, places [3]int) error {
	p.info.Format = Triplets
	p.pairs = places[2] < 0
	if p.pairs && p.onEntry == nil && p.Columns == "" {
		p.note("no column holds values, so each pair counts as 1")
	}
	if p.events {
		p.builder.MakePartial()
	}
	if p.mergeIsOpen && !p.pairs {
		p.settleRepeats(l, places[2])
	}
	l.settleDecimal(places[2:])
	t := p.newTripletReader(l, places)
	if p.mergeIsOpen && p.Repeats == data.Last {
		t.clock = l.find(0, places, func(c column) bool { return timeName(c.name) })
	}
	var err error
	if l.parquet != nil {
		err = t.readColumns()
	} else {
		err = l.eachRow(t.readRow)
	}
	if err == nil {
		t.finish()
	}
	return err
}

// settleRepeats keeps the last of several ratings. A few values with no name, before a time, may be ratings or counts.
func (p *parser) settleRepeats(l *layout, place int) {
	const mostGrades = 11
	values := l.column(place)
	if ratingName(values.name) {
		p.Repeats = data.Last
		p.builder.MergeBy(data.Last)
	}
	timed := l.column(place+1).late && l.column(place+1).numeric()
	p.mergeIsDoubtful = l.header == nil && timed && values.distinct > 1 && values.distinct <= mostGrades
}

// finish puts the labels in order, and tells of any that may be a mistake.
func (t *tripletReader) finish() {
	p := t.parser
	p.rowLabels, p.rowPlaces = t.rows.sorted()
	p.columnLabels, p.columnPlaces = t.columns.sorted()
	p.rows, p.columns = len(p.rowLabels), len(p.columnLabels)
	switch {
	case t.zeros == 0 || p.Partial:
	case p.events && !p.spellsOutTable(t.entries):
		p.note("%d values are 0; their rows have seen those columns, and did not like them", t.zeros)
	default:
		p.note("%d values are 0, which is the same as an absent cell", t.zeros)
	}
	for _, l := range []*labeller{&t.rows, &t.columns} {
		if a, b, found := l.lookAlikes(); found {
			p.note("labels such as %s and %s look alike but were kept apart; correct the file if they are one", quote(a), quote(b))
		}
		if at := slices.IndexFunc(l.labels, noLabel); at >= 0 && !p.Strict {
			p.note("%s was read as a label; if it stands for a missing one, Options.Missing=%[1]s leaves out those entries",
				quote(l.labels[at]))
		}
	}
}

var noLabel = regexp.MustCompile(`^(#?[Nn]/[Aa]|NA|<NA>|NaN|nan|NULL|None)$`).MatchString

func (t *tripletReader) readRow(r record) (err error) {
	row, column, value := r.Cell(t.places[0]), r.Cell(t.places[1]), 1.0
	switch {
	case (row == "" || column == "") && totalName(r.Cells[0]):
		t.skip("skipped %s as a total", r.Line)
		return nil
	case (row == "" || column == "") && t.missing.texts != nil:
		t.skip("skipped %s, where a label is missing", r.Line)
		return nil
	case row == "" || column == "", len(r.Cells) <= t.places[2] && !t.Partial:
		return errIncomplete
	case r.Filled() > max(t.width, len(t.header)):
		return fmt.Errorf("it has %d cells where the other rows have %d; quote any that holds the delimiter", r.Filled(), t.width)
	case !t.pairs:
		if value, err = t.readCell(t.places[2], r.Cell(t.places[2])); err != nil {
			return fmt.Errorf("row %s, column %s: %w", quote(row), quote(column), err)
		}
	}
	knownRows, knownColumns := len(t.rows.labels), len(t.columns.labels)
	i := t.rows.number(row)
	t.enter(i, t.columns.number(column), value)
	if t.clock >= 0 {
		t.checkTime(i, r.Cell(t.clock))
	}
	return cmp.Or(t.keepAll(t.rows.labels[knownRows:]), t.keepAll(t.columns.labels[knownColumns:]))
}

// checkTime looks for a row whose lines go back in time, so that its last rating need not be its latest.
func (t *tripletReader) checkTime(i int, cell string) {
	var time float64
	for _, c := range cell { // which orders seconds, and dates that start with their year
		if '0' <= c && c <= '9' {
			time = 10*time + float64(c-'0')
		}
	}
	if i >= len(t.times) {
		t.times = append(t.times, make([]float64, i+1-len(t.times))...)
	}
	t.outOfTime = t.outOfTime || time < t.times[i]
	t.times[i] = time
}

func (t *tripletReader) enter(i, j int, value float64) {
	t.add(i, j, value)
	t.entries++
	if value == 0 {
		t.zeros++
	}
}
