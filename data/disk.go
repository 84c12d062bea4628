package data

import (
	"fmt"

	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/internal/plumbing/scratch"
)

// entry is the record of the temporary files.
type entry struct {
	row, column int32
	value       float64
}

const (
	entryBytes    = 16
	bufferEntries = 1 << 16
	sortShare     = 256 // one entry is sorted at a time for this many bytes of the limit
)

// disk serves the rows of a matrix from a temporary file, or from a Source and with no file.
type disk struct {
	file   *scratch.File
	limit  int64
	gather func(rows []int) (Block, error)
}

// view serves the given rows of d, changed by edit if that is not nil.
func (d *disk) view(selected []int, edit func(i int, columns []int32, values []float64), partial bool) *disk {
	return &disk{d.file, d.limit, func(rows []int) (Block, error) {
		source := make([]int, len(rows))
		for i, row := range rows {
			source[i] = selected[row]
		}
		b, err := d.gather(source)
		if err != nil || edit == nil {
			return b, err
		}
		return b.edited(indices.Range(0, b.Rows), func(i int, columns []int32, values []float64) {
			edit(source[i], columns, values)
		}, partial), nil
	}}
}

// spool appends entries to a temporary file.
type spool struct {
	limit   int64
	file    *scratch.File
	buffer  []entry
	written int
}

func (s *spool) add(e entry) error {
	s.buffer = append(s.buffer, e)
	if len(s.buffer) < bufferEntries {
		return nil
	}
	return s.flush()
}

func (s *spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = scratch.New(); err != nil {
			return err
		}
	}
	err = s.file.Store(raw.Bytes(s.buffer), int64(s.written)*entryBytes)
	s.written, s.buffer = s.written+len(s.buffer), s.buffer[:0]
	return err
}

// readEntries visits the entries [from, to) of a file, a bufferful at a time.
func readEntries(file *scratch.File, from, to int, buffer []entry, visit func([]entry) error) error {
	for ; from < to; from += len(buffer) {
		part := buffer[:min(len(buffer), to-from)]
		if err := file.Load(raw.Bytes(part), int64(from)*entryBytes); err != nil {
			return err
		}
		if err := visit(part); err != nil {
			return err
		}
	}
	return nil
}

// buildOnDisk keeps the spool as the matrix if it is in order, and sorts it otherwise.
func (b *Builder) buildOnDisk(rows, columns int) (*Matrix, error) {
	budget := memory.Budget{Limit: b.spool.limit}
	job := fmt.Sprintf("reading a %d x %d matrix", rows, columns)
	if err := budget.CheckReading(job, memory.ShapeBytes(rows, columns)/2); err != nil {
		return nil, err
	}
	if err := b.spool.flush(); err != nil {
		return nil, err
	}
	start := make([]int, rows+1)
	err := b.eachSpooled(func(e entry) error { start[e.row+1]++; return nil })
	if err != nil {
		return nil, err
	}
	for i := range rows {
		start[i+1] += start[i]
	}
	file := b.spool.file
	if !b.unordered {
		b.spool.file = nil
	} else if file, start, err = b.sortOnDisk(start, columns); err != nil {
		return nil, err
	}
	gather := func(rows []int) (Block, error) { return gatherEntries(file, start, columns, rows) }
	return &Matrix{
		block:   Block{Rows: rows, Columns: columns, Start: start},
		disk:    &disk{file, b.spool.limit, gather},
		tally:   tally{nonzeros: start[rows]},
		partial: b.partial,
	}, nil
}

func (b *Builder) eachSpooled(visit func(entry) error) error {
	return readEntries(b.spool.file, 0, b.spool.written, make([]entry, bufferEntries), func(entries []entry) error {
		for _, e := range entries {
			e.row, e.column = b.place(e.row, e.column)
			if err := visit(e); err != nil {
				return err
			}
		}
		return nil
	})
}

func gatherEntries(file *scratch.File, start []int, columns int, rows []int) (Block, error) {
	b := Block{Rows: len(rows), Columns: columns, Start: make([]int, len(rows)+1)}
	for i, row := range rows {
		b.Start[i+1] = b.Start[i] + start[row+1] - start[row]
	}
	total, used := b.Start[b.Rows], 0
	b.Index, b.Values = make([]int32, total), make([]float64, total)
	buffer := make([]entry, min(total, bufferEntries/4))
	for len(rows) > 0 {
		run := consecutive(rows)
		err := readEntries(file, start[rows[0]], start[rows[0]+run], buffer, func(entries []entry) error {
			for p, e := range entries {
				b.Index[used+p], b.Values[used+p] = e.column, e.value
			}
			used += len(entries)
			return nil
		})
		if err != nil {
			return Block{}, err
		}
		rows = rows[run:]
	}
	return b, nil
}
