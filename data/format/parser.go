package format

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/data/internal/sheet"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// parser gathers what the reader of one format finds.
type parser struct {
	Options
	info                         Info
	builder                      *data.Builder
	file                         *os.File // if the source is one that can be read at any place
	fileBytes                    int64
	uncompressed                 bool // whether the contents are just that file's bytes
	rows, columns                int
	rowLabels, columnLabels      []string
	rowPlaces, columnPlaces      []int32
	labelBytes, nextCheck        float64
	missing                      codes
	like                         data.Reading // Options.Like, or zero
	reading                      data.Reading
	mergeIsOpen, mergeIsDoubtful bool   // whether Repeats was not given, and whether the values may then be counts or ratings
	outOfTime                    bool   // whether some row has a rating below a later one
	frame                        *frame // nil unless Refill may need it
	skipped                      []skipped
	flattened                    bool                          // whether the file was an array of three dimensions
	listOnly                     bool                          // whether only an array is wanted, which may then have one dimension
	events                       bool                          // whether triplets keep their zeros, and MinCount is left to the caller
	pairs                        bool                          // whether the file names cells and has no values
	onEntry                      func(i, j int, value float64) // if not nil, takes the entries instead of the builder
}

func newParser(options *Options) *parser {
	p := &parser{Options: *cmp.Or(options, &Options{})}
	if p.Like != nil {
		p.like = *p.Like
	}
	p.Missing, p.Blanks = cmp.Or(p.Missing, p.like.Missing), cmp.Or(p.Blanks, Blanks(p.like.Blanks))
	p.mergeIsOpen = p.Repeats == "" && !p.Partial
	p.builder, p.info.Format = data.NewBuilder(p.MemoryLimit), p.Format
	p.missing, p.frame = newCodes(p.Missing), p.newFrame()
	if p.Partial {
		p.builder.MakePartial()
	}
	p.Repeats = p.merge()
	p.builder.MergeBy(p.Repeats)
	return p
}

func (p *parser) note(format string, arguments ...any) {
	p.info.Notes = append(p.info.Notes, wording.Sprintf(format, arguments...))
}

// skipped is the lines that were left out for one reason.
type skipped struct {
	message string // with a %s for the lines
	sheet.Tally
}

func (p *parser) skip(message string, line int) {
	at := slices.IndexFunc(p.skipped, func(s skipped) bool { return s.message == message })
	if at < 0 {
		at, p.skipped = len(p.skipped), append(p.skipped, skipped{message: message})
	}
	p.skipped[at].Add(line, 1)
}

func (p *parser) add(i, j int, value float64) {
	if p.Transpose {
		i, j = j, i
	}
	if p.missing.numbers != nil {
		value = p.missing.unknown(value)
	}
	if math.IsNaN(value) && (p.Blanks == Zero || p.Symmetric == Yes && p.Blanks == "") {
		value = 0
	}
	if p.onEntry != nil {
		p.onEntry(i, j, value)
		return
	}
	p.builder.Add(i, j, value)
}

func (p *parser) build() (*data.Matrix, error) {
	if p.Transpose {
		p.rows, p.columns = p.columns, p.rows
		p.rowLabels, p.columnLabels = p.columnLabels, p.rowLabels
		p.rowPlaces, p.columnPlaces = p.columnPlaces, p.rowPlaces
	}
	p.builder.Renumber(p.rowPlaces, p.columnPlaces)
	m, err := p.builder.Build(p.rows, p.columns)
	if err != nil {
		return nil, err
	}
	p.info.repeats = p.Repeats
	if repeats := p.builder.Repeats(); repeats > 0 && p.mergeIsDoubtful {
		m.Close()
		return nil, fault.Errorf(ErrAmbiguous, "%d entries repeat a cell, and the values may be counts or ratings; "+
			"use Options.Repeats=sum or Options.Repeats=last", repeats)
	} else if repeats > 0 && p.outOfTime {
		m.Close()
		return nil, fault.Errorf(ErrAmbiguous, "%d entries rate a cell again, and the lines are not in order of time; "+
			"sort them by it, or use Options.Repeats=last for the last line", repeats)
	} else if repeats > 0 {
		p.note("repeated cells %s (%d extra entries)", merged(p.Repeats), repeats)
	}
	if p.events && p.spellsOutTable(m.NonZeros()) {
		if m, err = counted(m, 0); err != nil {
			return nil, err
		}
	}
	out, err := m.WithReading(p.howRead()).WithLabels(p.rowLabels, p.columnLabels)
	if err == nil {
		out, err = settleSymmetry(out, p.Symmetric, p.events)
	}
	if p.info.frame != nil {
		p.info.frame.known = out
	}
	if err == nil && p.MinCount > 0 && !p.events && p.info.Format != Dictionary {
		whole := out
		out, err = whole.Filter(func(_, _ int, value float64) bool { return value >= p.MinCount })
		if err == nil && out.NonZeros() < whole.NonZeros() {
			p.info.Unfiltered = whole
		}
	}
	if err != nil {
		m.Close()
	}
	return out, err
}

func (p *parser) howRead() data.Reading {
	r := p.reading
	r.Entries, r.Missing = slices.Contains([]Format{Triplets, Lists, SVMLight, Dictionary, MatrixMarket, NPZ}, p.info.Format), p.Missing
	if p.Blanks == Zero || p.Blanks == Unknown {
		r.Blanks = string(p.Blanks)
	}
	return r
}

// spellsOutTable reports whether that many triplets name every cell of a table, whose zeros are then no events.
// The events of a single row or column do so too, and are no table.
func (p *parser) spellsOutTable(entries int) bool {
	const leastSide = 2
	return entries >= p.rows*p.columns && min(p.rows, p.columns) >= leastSide
}

// merged says what became of repeated cells.
func merged(repeats data.Merge) string {
	switch repeats {
	case data.Mean:
		return "were averaged"
	case data.Last:
		return "kept their last value"
	}
	return "were summed"
}

// path is empty for a stream.
func (p *parser) path() string {
	if p.file == nil {
		return ""
	}
	return p.file.Name()
}

func repeatsInFiles(repeats data.Merge, count int) string {
	return fmt.Sprintf("cells that are in several files %s (%d extra entries)", merged(repeats), count)
}
