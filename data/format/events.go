package format

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

// ReadEvents reads files of what rows did with columns, such as a day's ratings each, as one matrix in
// memory. Unlike ReadShards it merges the rows that share a label; Options.Repeats says what becomes of a
// cell that several files have. Info.Unfiltered has all that the rows have seen, if that is more: the entries
// below Options.MinCount, and triplets with a value of 0. Each of the Notes starts with the name of its file.
func ReadEvents(ctx context.Context, paths []string, options *Options) (m *data.Matrix, info Info, err error) {
	o := *cmp.Or(options, &Options{})
	if o.MemoryLimit > 0 || o.Partial {
		return nil, info, fault.Settingf("events are read into memory, and an absent one is not unknown")
	}
	o.Blanks = cmp.Or(o.Blanks, Zero)
	files, notes, err := listShards(paths, nil, o.Format)
	if err != nil {
		return nil, info, err
	}
	var parts []*data.Matrix
	var shards []shard
	for _, file := range files {
		p := newParser(&o)
		p.events = true
		part, read, err := p.readFile(ctx, file.Path)
		if errors.Is(err, errNoRows) {
			continue
		}
		if err != nil {
			return nil, info, err
		}
		parts, shards = append(parts, part), append(shards, shard{Path: file.Path, Format: read.Format, Notes: read.Notes})
		if len(parts) == 1 {
			info = read
		}
		if info.Format == Triplets && !info.parquet { // a short day's file shows too little to be told by itself
			o.Format = Triplets
		}
	}
	if parts == nil {
		return nil, info, fault.Errorf(ErrContents, "%s: %w", paths[0], errNoRows)
	}
	info.Notes = slices.Concat(notes, mergeNotes(shards))
	seen := parts[0]
	if len(parts) > 1 {
		if seen, err = mergeRows(parts, shards, info.repeats, &info); err != nil {
			return nil, info, err
		}
	}
	if info.Format == Dictionary {
		o.MinCount = 0
	}
	if m, err = counted(seen, o.MinCount); err != nil {
		return nil, info, err
	}
	if m.NonZeros() < seen.NonZeros() {
		info.Unfiltered = seen
	}
	reading := m.Reading()
	reading.Missing = o.Missing
	return m.WithReading(reading), info, nil
}

// readFile gives up when the context ends.
func (p *parser) readFile(ctx context.Context, path string) (*data.Matrix, Info, error) {
	var m *data.Matrix
	var info Info
	err := parallel.Await(ctx, func() (err error) {
		m, info, err = p.readPath(path)
		return err
	})
	if err != nil {
		return nil, Info{}, err
	}
	return m, info, nil
}

// mergeRows returns a partial matrix, whose zeros are those that a partial part has.
func mergeRows(parts []*data.Matrix, shards []shard, repeats data.Merge, info *Info) (*data.Matrix, error) {
	b := data.NewBuilder(0)
	b.MakePartial()
	b.MergeBy(repeats)
	var sides [2]labeller
	for n, part := range parts {
		var places [2][]int
		known := len(sides[1].labels)
		for side, labels := range label.Of(part) {
			for _, name := range labels {
				places[side] = append(places[side], sides[side].number(name))
			}
		}
		if n > 0 && len(sides[1].labels)-known == len(places[1]) {
			info.Notes = append(info.Notes, textfile.Name(shards[n].Path)+": none of its columns is in the files before it")
		}
		err := part.EachRow(func(i int, columns []int32, values []float64) {
			for p, j := range columns {
				if values[p] != 0 || part.Partial() {
					b.Add(places[0][i], places[1][j], values[p])
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	rowLabels, rowPlaces := sides[0].sorted()
	columnLabels, columnPlaces := sides[1].sorted()
	b.Renumber(rowPlaces, columnPlaces)
	m, err := b.Build(len(rowLabels), len(columnLabels))
	if err != nil {
		return nil, err
	}
	if b.Repeats() > 0 {
		info.Notes = append(info.Notes, repeatsInFiles(repeats, b.Repeats()))
	}
	return m.WithLabels(rowLabels, columnLabels)
}

// counted returns the entries that are not zero and, if there is a least count, not below it.
func counted(m *data.Matrix, least float64) (*data.Matrix, error) {
	if !m.Partial() && least == 0 {
		return m, nil
	}
	b := data.NewBuilder(0)
	b.Grow(m.NonZeros())
	err := m.EachRow(func(i int, columns []int32, values []float64) {
		for p, value := range values {
			if least == 0 || !(value < least) {
				b.Add(i, int(columns[p]), value)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	kept, err := b.Build(m.Dims())
	if err != nil {
		return nil, err
	}
	return kept.WithLabels(m.Labels())
}
