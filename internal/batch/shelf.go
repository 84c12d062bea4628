package batch

import (
	"errors"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/raw"
	"github.com/lowrank-go/lowrank/internal/scratch"
)

// shelf keeps packed batches in a temporary file, and reads them back into one set of buffers.
type shelf[T kernel.Float] struct {
	file    *scratch.File
	end     int64
	slots   []slot
	current Batch[T]
}

// slot is where a batch lies in the file, and its sizes.
type slot struct {
	offset                       int64
	rows, cols, entries, touched int
}

func newShelf[T kernel.Float]() (*shelf[T], error) {
	file, err := scratch.New()
	return &shelf[T]{file: file}, err
}

// arrays lists the memory of a batch in the order of the file.
func (x *Batch[T]) arrays() [][]byte {
	return [][]byte{
		raw.Bytes(x.dense.Data), raw.Bytes(x.byRow.Index), raw.Bytes(x.byRow.Values),
		raw.Bytes(x.byColumn.Index), raw.Bytes(x.byColumn.Values),
		raw.Bytes(x.byRow.Start), raw.Bytes(x.byColumn.Start), raw.Bytes(x.byColumn.Targets),
	}
}

func (s *shelf[T]) put(x *Batch[T]) error {
	s.slots = append(s.slots, slot{s.end, x.Rows, x.dense.Cols, x.Entries(), len(x.byColumn.Targets)})
	s.current.mean = x.mean
	for _, array := range x.arrays() {
		if err := s.file.Store(array, s.end); err != nil {
			return err
		}
		s.end += int64(len(array))
	}
	return nil
}

func (s *shelf[T]) get(i int) (*Batch[T], error) {
	at, x := s.slots[i], &s.current
	x.Rows = at.rows
	if at.cols > 0 {
		resize(&x.dense.Data, at.entries)
		x.dense = kernel.Shape(x.dense.Data, at.rows, at.cols)
	} else {
		resizeSparse(&x.byRow, at.rows, at.entries)
		resizeSparse(&x.byColumn, at.touched, at.entries)
		resize(&x.byColumn.Targets, at.touched)
	}
	arrays := x.arrays()
	offsets, failures := []int64{at.offset}, make([]error, len(arrays))
	for a, array := range arrays {
		offsets = append(offsets, offsets[a]+int64(len(array)))
	}
	parallel.For(len(arrays), func(a int) { failures[a] = s.file.Load(arrays[a], offsets[a]) })
	return x, errors.Join(failures...)
}

func resizeSparse[T kernel.Float](s *kernel.Sparse[T], rows, entries int) {
	resize(&s.Start, rows+1)
	resize(&s.Index, entries)
	resize(&s.Values, entries)
}

func resize[E any](s *[]E, n int) {
	if cap(*s) < n {
		*s = make([]E, n, n+n/8)
	}
	*s = (*s)[:n]
}
