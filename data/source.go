package data

import (
	"fmt"
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
)

// Source is rows that a program serves itself, as from a database or a generator. A *Matrix is one.
type Source interface {
	Dims() (rows, columns int)
	// Gather returns the given rows, in that order, and the same values every time. It is never called
	// concurrently, and may reuse the block's memory in the next call.
	Gather(rows []int) (Block, error)
}

// FromSource returns the rows of s as a matrix. With a positive memoryLimit, in bytes, the matrix
// keeps no entries: it asks s whenever it needs some, and work on it keeps within the limit.
// Otherwise they are read into memory once.
func FromSource(s Source, memoryLimit int64) (*Matrix, error) {
	rows, columns := s.Dims()
	if err := checkShape(rows, columns); err != nil {
		return nil, err
	}
	served, builder := &served{source: s, columns: columns, streams: memoryLimit > 0}, NewBuilder(0)
	start := make([]int, 1, rows+1)
	// The rows' sizes are not known yet, so the blocks start small and follow them.
	for from, count := 0, 1; from < rows; {
		b, err := served.gather(indices.Range(from, min(rows, from+count)))
		if err != nil {
			return nil, err
		}
		for i := range b.Rows {
			index, values := b.Row(i)
			start = append(start, start[from+i]+len(values))
			for p := 0; memoryLimit <= 0 && p < len(values); p++ {
				builder.Add(from+i, int(index[p]), values[p])
			}
		}
		from, count = from+b.Rows, max(1, min(2*count, blockRows, count*diskBlockEntries/(len(b.Values)+1)))
	}
	if memoryLimit <= 0 {
		return builder.Build(rows, columns)
	}
	served.start = start
	shape := Block{Rows: rows, Columns: columns, Start: start}
	return &Matrix{block: shape, disk: &disk{nil, memoryLimit, served.gather}, tally: tally{nonzeros: start[rows]}}, nil
}

// served checks and copies what a Source returns, since the kernels trust every index.
type served struct {
	sync.Mutex
	source  Source
	columns int
	streams bool
	start   []int // of the rows' entries, once they are known
}

func (s *served) gather(rows []int) (Block, error) {
	if len(rows) == 0 {
		return Block{Columns: s.columns, Start: []int{0}}, nil
	}
	s.Lock()
	defer s.Unlock()
	b, err := s.source.Gather(slices.Clone(rows))
	if err != nil {
		return Block{}, err
	}
	if b.Rows != len(rows) || b.Columns != s.columns {
		return Block{}, fault.Errorf(ErrInvalid, "the source was asked for %d rows of %d columns, and gave %d of %d", len(rows), s.columns, b.Rows, b.Columns)
	}
	given, err := New(b)
	if err == nil && given.unknown > 0 && s.streams {
		err = errNotFillable
	}
	if err != nil {
		return Block{}, fmt.Errorf("the source, counting from row %d: %w", rows[0]+1, err)
	}
	out := Block{Rows: b.Rows, Columns: b.Columns, Start: make([]int, 1, b.Rows+1),
		Index: make([]int32, 0, given.nonzeros), Values: make([]float64, 0, given.nonzeros)}
	for i, row := range rows {
		index, values := given.block.Row(i)
		for p, v := range values {
			if v != 0 {
				out.Index, out.Values = append(out.Index, index[p]), append(out.Values, v)
			}
		}
		out.Start = append(out.Start, len(out.Values))
		if s.start != nil && out.Start[i+1]-out.Start[i] != s.start[row+1]-s.start[row] {
			return Block{}, fault.Errorf(ErrInvalid, "the source's row %d has changed since it was first read", row+1)
		}
	}
	return out, nil
}
