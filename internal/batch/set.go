package batch

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// Set is a Source cut into batches, once. The last batch may be short. Every process has a part
// of each batch, and its parts of the last ones may be empty.
type Set[T kernel.Float] struct {
	Size      int // this process's rows in a full batch
	steps     int
	processes *processes.Communicator
	batches   []*Batch[T]
	large     bool
	shelf     *shelf[T] // holds the batches instead, under a memory limit
}

// NewSet packs the rows, times scale, in batches of the given size. rng deals them out at
// random; nil keeps their order.
func NewSet[T kernel.Float](ctx context.Context, s *Source, size int, scale float64, rng *rand.Rand) (*Set[T], error) {
	size = s.OwnRows(min(size, s.Rows))
	set := &Set[T]{Size: size, processes: s.Processes, batches: make([]*Batch[T], (s.Own+size-1)/size),
		large: s.Matrix.NonZeros() > 1<<22}
	counts, err := processes.Gather(s.Processes, len(set.batches))
	if err != nil {
		return nil, err
	}
	set.steps = slices.Max(counts)
	order, workers := s.deal(size, rng), min(parallel.Threads(), len(set.batches))
	if s.Matrix.MemoryLimit() > 0 {
		if set.shelf, err = newShelf[T](); err != nil {
			return nil, err
		}
		workers = 1
	}
	var whole data.Block
	if set.shelf == nil {
		whole, _ = s.Matrix.Gather(indices.Range(0, s.Own)) // in memory, so only a view
	}
	failures := make([]error, workers)
	threads := parallel.Threads() / max(1, workers)
	parallel.For(workers, func(worker int) {
		p := newPacker[T](s, scale)
		p.threads = threads
		for i := worker; i < len(set.batches) && failures[worker] == nil && ctx.Err() == nil; i += workers {
			rows := order[i*size : min((i+1)*size, s.Own)]
			slices.Sort(rows) // order within a batch changes nothing, and this reads fastest
			if set.shelf != nil {
				failures[worker] = set.shelve(p, rows)
				continue
			}
			set.batches[i] = p.pack(whole, rows)
			p.transpose(set.batches[i])
		}
	})
	if err := errors.Join(append(failures, ctx.Err())...); err != nil {
		set.Close()
		return nil, err
	}
	return set, nil
}

func (set *Set[T]) shelve(p *packer[T], rows []int) error {
	block, err := p.source.Matrix.Gather(rows)
	if err != nil {
		return err
	}
	x := p.pack(block, indices.Range(0, block.Rows))
	p.transpose(x)
	return set.shelf.put(x)
}

// deal shuffles single rows in memory, and on disk runs of rows that are worth a read.
func (s *Source) deal(size int, rng *rand.Rand) []int {
	const readEntries = 1 << 12
	order, run := indices.Range(0, s.Own), 1
	if s.Matrix.MemoryLimit() > 0 {
		run = max(1, min(size/256, readEntries*s.Own/(s.Matrix.NonZeros()+1)))
	}
	if rng != nil {
		rng.Shuffle(s.Own/run, func(a, b int) {
			for i := range run {
				order[a*run+i], order[b*run+i] = order[b*run+i], order[a*run+i]
			}
		})
	}
	return order
}

// Len is the number of batches.
func (set *Set[T]) Len() int { return set.steps }

// Room is this process's number of rows, padded to whole batches.
func (set *Set[T]) Room() int { return len(set.batches) * set.Size }

// At returns batch i. A batch from disk is valid until the next call.
func (set *Set[T]) At(i int) (*Batch[T], error) {
	if i >= len(set.batches) {
		return &Batch[T]{}, nil
	}
	if set.shelf != nil {
		return set.shelf.get(i)
	}
	return set.batches[i], nil
}

// Sum lets add add to dst for each batch, as Each does, in all processes. dst starts and ends the same in each.
func (set *Set[T]) Sum(ctx context.Context, dst kernel.Dense[T], add func(first int, x *Batch[T])) error {
	if !set.processes.Leads() {
		dst.Zero()
	}
	if err := set.Each(ctx, add); err != nil {
		return err
	}
	return Sum(set.processes, dst)
}

// Each visits this process's batches in order; first is the number of its rows in those before.
func (set *Set[T]) Each(ctx context.Context, visit func(first int, x *Batch[T])) error {
	for i := range set.batches {
		x, err := set.At(i)
		if err != nil {
			return err
		}
		visit(i*set.Size, x)
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the batches, at once if they are large, so that the next stage reuses their memory.
func (set *Set[T]) Close() {
	set.batches = nil
	if set.large {
		runtime.GC()
	}
	if set.shelf != nil {
		set.shelf.file.Close()
	}
}
