package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/weigh"
)

// stack puts one process's shards on top of each other.
type stack struct {
	Options
	processes *processes.Communicator
	builder   *data.Builder
	shards    []shard
	waiting   []placed // read, but not in the builder yet

	rows         int
	rowLabels    []string
	classes      []string
	labelBytes   float64
	columns      labeller
	columnPlaces []int32 // of those in all processes' columns, or nil if they are the same
	// cutAnyhow marks the parts of one table of triplets, in which a row may be in several.
	cutAnyhow bool
	holders   []float64 // how many shards have each of those columns
	tables    [][]int32 // the columns of each shard that is a table
	// fullness is by how many each column's entries exceed half of the rows that have it. That of a category's value is 0.
	fullness []float64
	reading  data.Reading
}

// shard is what the other processes learn of one.
type shard struct {
	Path                    string
	Format                  Format
	Notes                   []string
	Picture                 [2]int
	Rows, Columns           int
	RowLabels, ColumnLabels bool
	Heading                 uint64 // a digest of the column labels
	Repeated                string // a label that two of its columns have
}

// placed is a shard's matrix and where it goes.
type placed struct {
	*data.Matrix
	firstRow int
	columns  []int32
}

// apart is put between a repeated label and its place, to tell it from the first.
const apart = "\x00#"

func newStack(t *processes.Communicator, options Options) *stack {
	s := &stack{Options: options, processes: t, builder: data.NewBuilder(options.MemoryLimit), cutAnyhow: t == nil}
	s.builder.MergeBy(options.merge())
	processes.Give(s.builder, t)
	if s.Partial {
		s.builder.MakePartial()
	}
	return s
}

// read takes in the files. In memory they wait for each other, so that the builder grows only once.
func (s *stack) read(ctx context.Context, files []shardFile) (err error) {
	for len(files) > 0 && err == nil {
		files, err = s.readNext(ctx, files)
		if err == nil && (s.MemoryLimit > 0 || len(files) == 0) {
			err = s.flush()
		}
		err = cmp.Or(err, ctx.Err())
	}
	if err != nil {
		s.builder.Discard()
	}
	return err
}

// readNext takes in one shard, which is one file or all pictures.
func (s *stack) readNext(ctx context.Context, files []shardFile) (rest []shardFile, err error) {
	var m *data.Matrix
	var info Info
	if s.Format == Pictures {
		m, info, err = newParser(&s.Options).readPictures(ctx, files)
	} else {
		alone := s.Options
		alone.Symmetric = No // which only all shards together show
		m, info, err = Read(files[0].Path, &alone)
		rest = files[1:]
	}
	if errors.Is(err, errNoRows) {
		return rest, nil
	}
	if err != nil {
		return nil, err
	}
	s.Repeats = cmp.Or(info.repeats, s.Repeats)
	s.builder.MergeBy(s.merge())
	s.cutAnyhow = s.cutAnyhow && info.parquet && info.Format == Triplets
	return rest, s.place(files[0].Path, m, info)
}

// joinRows gives the rows that share a label one place, and returns the places, or nil if no two do.
func (s *stack) joinRows() []int32 {
	var union labeller
	places := make([]int32, len(s.rowLabels))
	for i, label := range s.rowLabels {
		places[i] = int32(union.number(label))
	}
	if len(union.labels) == len(places) {
		return nil
	}
	labels, order := union.sorted()
	for i := 0; order != nil && i < len(places); i++ {
		places[i] = order[places[i]]
	}
	s.rowLabels, s.rows = labels, len(labels)
	return places
}

func (s *stack) place(path string, m *data.Matrix, info Info) error {
	rows, columns := m.Dims()
	rowLabels, columnLabels := m.Labels()
	own := shard{path, info.Format, info.Notes, info.Picture, rows, columns, rowLabels != nil,
		columnLabels != nil, digest(columnLabels...), ""}
	at, known, seen := placed{Matrix: m, firstRow: s.rows}, len(s.columns.labels), map[int]bool{}
	for j, label := range columnLabels {
		place := s.columns.number(label)
		if seen[place] {
			own.Repeated, place = label, s.columns.number(fmt.Sprint(label, apart, j))
		}
		seen[place], at.columns = true, append(at.columns, int32(place))
		if place == len(s.holders) {
			s.holders, s.fullness = append(s.holders, 0), append(s.fullness, 0)
		}
		s.holders[place]++
	}
	s.tables = append(s.tables, nil)
	if info.Format == Table {
		s.tables[len(s.shards)] = at.columns
		if err := s.addFullness(at); err != nil {
			return err
		}
	}
	if m.Reading().Units != nil || s.reading.Units != nil {
		shared := indices.Lacking(s.columns.labels[known:], columnLabels)
		if err := checkUnits(shared, m.Reading().Units, s.reading.Units, "in the files before it"); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	s.addReading(m.Reading())
	s.shards, s.waiting = append(s.shards, own), append(s.waiting, at)
	s.classes = append(s.classes, info.Classes...)
	s.rows, s.rowLabels = s.rows+rows, append(s.rowLabels, rowLabels...)
	for _, label := range slices.Concat(rowLabels, s.columns.labels[known:]) {
		s.labelBytes += memory.LabelBytes(label) + 32 // and its places in the lists
	}
	if s.MemoryLimit == 0 {
		return nil
	}
	err := memory.Budget{Limit: s.MemoryLimit}.CheckReading("holding the labels up to "+path, s.labelBytes)
	if err != nil {
		m.Close()
	}
	return err
}

func (s *stack) addFullness(at placed) error {
	rows, columns := at.Dims()
	for _, category := range at.Reading().Categories { // which come last
		columns -= len(category.Values)
	}
	if at.columns == nil {
		return nil
	}
	entries, err := weigh.ColumnEntries(at.Matrix)
	for j := 0; j < columns && err == nil; j++ {
		s.fullness[at.columns[j]] += entries[j] - float64(rows)/2
	}
	return err
}

// addReading keeps that of the first shard, with the units and the categories' values of all.
func (s *stack) addReading(r data.Reading) {
	if len(s.shards) == 0 {
		s.reading = r
	}
	for _, unit := range r.Units {
		if !slices.Contains(s.reading.Units, unit) {
			s.reading.Units = append(s.reading.Units, unit)
		}
	}
	for i, own := range s.reading.Categories {
		if at := slices.IndexFunc(r.Categories, func(c data.Category) bool { return c.Name == own.Name }); at >= 0 {
			s.reading.Categories[i].Values = slices.Concat(own.Values, indices.Lacking(own.Values, r.Categories[at].Values))
		}
	}
}

func (s *stack) flush() error {
	entries := 0
	for _, at := range s.waiting {
		entries += at.NonZeros()
	}
	s.builder.Grow(entries)
	for i, at := range s.waiting {
		err := at.EachRow(func(i int, columns []int32, values []float64) {
			for p, j := range columns {
				if at.columns != nil {
					j = at.columns[j]
				}
				if values[p] != 0 || s.Partial {
					s.builder.Add(at.firstRow+i, int(j), values[p])
				}
			}
		})
		at.Close()
		s.waiting[i].Matrix = nil
		if err != nil {
			return err
		}
	}
	s.waiting = nil
	return s.builder.Err()
}

// build checks the shards of all processes against each other, and returns this one's rows in the columns of all.
func (s *stack) build() (*data.Matrix, Info, error) {
	defer s.builder.Discard()
	byProcess, err := processes.Gather(s.processes, s.shards)
	if err != nil {
		return nil, Info{}, err
	}
	all := slices.Concat(byProcess...)
	if len(all) == 0 {
		return nil, Info{}, fault.Errorf(ErrContents, "no file has any rows")
	}
	if err := checkAlike(all); err != nil {
		return nil, Info{}, err
	}
	info, columns := Info{Format: all[0].Format, Picture: all[0].Picture, Classes: s.classes, Notes: mergeNotes(all)}, all[0].Columns
	var labels []string
	if all[0].ColumnLabels {
		if labels, err = s.joinColumns(all, &info); err != nil {
			return nil, Info{}, err
		}
		columns = len(labels)
	}
	var rowPlaces []int32
	if s.cutAnyhow {
		rowPlaces = s.joinRows()
	} else if all[0].RowLabels && len(all) > 1 {
		if err := s.checkRowsApart(); err != nil {
			return nil, Info{}, err
		}
	}
	s.builder.Renumber(rowPlaces, s.columnPlaces)
	m, err := s.builder.Build(s.rows, columns)
	if err != nil {
		return nil, Info{}, err
	}
	if s.builder.Repeats() > 0 {
		info.Notes = append(info.Notes, repeatsInFiles(s.merge(), s.builder.Repeats()))
	}
	if m, err = m.WithReading(s.reading).WithLabels(s.rowLabels, labels); err == nil && s.processes == nil {
		m, err = settleSymmetry(m, s.Symmetric, false)
	}
	return m, info, err
}

// joinColumns returns the labels of all shards as they first appear or, if they are integers and the shards differ, ascending.
func (s *stack) joinColumns(all []shard, info *Info) ([]string, error) {
	var union labeller
	places := make([]int32, len(s.columns.labels))
	for turn := range s.processes.Size() { // in turns, so that each label travels once
		var fresh []string
		if known := len(union.labels); turn == s.processes.Index() {
			for j, label := range s.columns.labels {
				places[j] = int32(union.number(label))
			}
			fresh = union.labels[known:]
		}
		lists, err := processes.Gather(s.processes, fresh)
		if err != nil {
			return nil, err
		}
		for _, label := range lists[turn] {
			union.number(label)
		}
	}
	if !slices.ContainsFunc(all, func(other shard) bool { return other.Heading != all[0].Heading }) {
		for j, label := range union.labels {
			union.labels[j], _, _ = strings.Cut(label, apart)
		}
		return union.labels, nil
	}
	if a, b, found := union.lookAlikes(); found && all[0].Format == Table {
		return nil, fault.Errorf(data.ErrMismatch, "%s: the shards have the columns %s and %s; spell them alike if they are one, or else further apart",
			label.AndMore(all[0].Path, len(all)), quote(a), quote(b))
	} else if found {
		info.Notes = append(info.Notes, fmt.Sprintf("%s: columns such as %s and %s look alike but were kept apart",
			label.AndMore(all[0].Path, len(all)), quote(a), quote(b)))
	}
	if err := s.checkTables(union.labels, places, info); err != nil {
		return nil, err
	}
	labels, order := union.sorted()
	for j := 0; order != nil && j < len(places); j++ {
		places[j] = order[places[j]]
	}
	s.columnPlaces = places
	return labels, nil
}
