package batch

import (
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
	"github.com/lowrank-go/lowrank/internal/plumbing/scratch"
)

// shelf keeps packed batches in a temporary file, and maps one at a time.
type shelf[T kernel.Float] struct {
	file  *scratch.File
	end   int64
	slots []slot
	mean  []T
}

const batchArrays = 9

// slot is where a batch lies in the file.
type slot struct {
	rows     int
	offset   int64
	from, to [batchArrays]int // of each array, in bytes past the offset
}

func newShelf[T kernel.Float]() (*shelf[T], error) {
	file, err := scratch.New()
	return &shelf[T]{file: file}, err
}

func (s *shelf[T]) put(x *Batch[T]) error {
	at, used := slot{rows: x.Rows, offset: s.end}, 0
	for i, array := range [batchArrays][]byte{
		raw.Bytes(x.byRow.Start), raw.Bytes(x.byRow.Index), raw.Bytes(x.byRow.Values),
		raw.Bytes(x.byColumn.Start), raw.Bytes(x.byColumn.Index), raw.Bytes(x.byColumn.Values),
		raw.Bytes(x.byColumn.Targets), raw.Bytes(x.dense.Data), raw.Bytes(x.bands),
	} {
		at.from[i], at.to[i] = used, used
		if len(array) == 0 {
			continue
		}
		at.from[i] = (used + 7) &^ 7 // aligned for any of the types
		used = at.from[i] + len(array)
		at.to[i] = used
		if err := s.file.Store(array, s.end+int64(at.from[i])); err != nil {
			return err
		}
	}
	s.slots, s.end, s.mean = append(s.slots, at), s.end+int64((used+7)&^7), x.mean
	return nil
}

func (s *shelf[T]) get(i int) (*Batch[T], error) {
	at := s.slots[i]
	view, err := s.file.View(at.offset, at.to[batchArrays-1])
	if err != nil {
		return nil, err
	}
	array := func(i int) []byte { return view[at.from[i]:at.to[i]] }
	if cells := raw.Numbers[T](array(7)); len(cells) > 0 {
		return &Batch[T]{Rows: at.rows, dense: kernel.Shape(cells, at.rows, len(cells)/at.rows)}, nil
	}
	sparse := func(first int) kernel.Sparse[T] {
		return kernel.Sparse[T]{
			Start: raw.Numbers[int](array(first)), Index: raw.Numbers[int32](array(first + 1)), Values: raw.Numbers[T](array(first + 2)),
		}
	}
	x := &Batch[T]{Rows: at.rows, byRow: sparse(0), byColumn: sparse(3), bands: raw.Numbers[int](array(8)), mean: s.mean}
	x.byColumn.Targets = raw.Numbers[int32](array(6))
	return x, nil
}
