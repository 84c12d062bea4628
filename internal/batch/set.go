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
)

// Set is a Source cut into batches, once. The last batch may be short.
type Set[T kernel.Float] struct {
	Size    int // rows in a full batch
	batches []*Batch[T]
	large   bool
	shelf   *shelf[T] // holds the batches instead, under a memory limit
}

// NewSet packs the rows, times scale, in batches of the given size. rng deals them out at
// random; nil keeps their order.
func NewSet[T kernel.Float](ctx context.Context, s *Source, size int, scale float64, rng *rand.Rand) (*Set[T], error) {
	size = min(size, s.Rows)
	set := &Set[T]{Size: size, batches: make([]*Batch[T], (s.Rows+size-1)/size), large: s.Matrix.NonZeros() > 1<<22}
	order, workers := s.deal(size, rng), min(runtime.GOMAXPROCS(0), len(set.batches))
	if s.Matrix.MemoryLimit() > 0 {
		var err error
		if set.shelf, err = newShelf[T](); err != nil {
			return nil, err
		}
		workers = 1
	}
	var whole data.Block
	if set.shelf == nil {
		whole, _ = s.Matrix.Gather(indices.Range(0, s.Rows)) // in memory, so only a view
	}
	failures := make([]error, workers)
	parallel.For(workers, func(worker int) {
		p := newPacker[T](s, scale)
		for i := worker; i < len(set.batches) && failures[worker] == nil && ctx.Err() == nil; i += workers {
			rows := order[i*size : min((i+1)*size, s.Rows)]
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
	order, run := indices.Range(0, s.Rows), 1
	if s.Matrix.MemoryLimit() > 0 {
		run = max(1, min(size/256, readEntries*s.Rows/(s.Matrix.NonZeros()+1)))
	}
	if rng != nil {
		rng.Shuffle(s.Rows/run, func(a, b int) {
			for i := range run {
				order[a*run+i], order[b*run+i] = order[b*run+i], order[a*run+i]
			}
		})
	}
	return order
}

// Len is the number of batches.
func (set *Set[T]) Len() int { return len(set.batches) }

// At returns batch i. A batch from disk is valid until the next call.
func (set *Set[T]) At(i int) (*Batch[T], error) {
	if set.shelf != nil {
		return set.shelf.get(i)
	}
	return set.batches[i], nil
}

// Each visits the batches in order; first is the number of rows in those before.
func (set *Set[T]) Each(ctx context.Context, visit func(first int, x *Batch[T])) error {
	for i := range set.Len() {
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
	if set.batches = nil; set.large {
		runtime.GC()
	}
	if set.shelf != nil {
		set.shelf.file.Close()
	}
}
