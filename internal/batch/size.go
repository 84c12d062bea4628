package batch

import (
	"math"
	"math/rand/v2"

	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
)

// Need is the memory that a job takes beside its batches, in bytes.
type Need struct {
	Job    string
	Fixed  float64
	PerRow float64 // for each row of one batch
	// Precision is the bytes of one value in a batch.
	Precision int
	// Dealer, if not nil, makes the generator that will deal the rows into batches.
	Dealer func() *rand.Rand
}

// OwnRows is this process's part of a batch of that size. All take the same share of their rows, and so about as many batches.
func (s *Source) OwnRows(size int) int {
	if s.Processes == nil {
		return size
	}
	return max(1, int(math.Ceil(float64(size)*float64(s.Own)/float64(s.Rows))))
}

// Check returns an error in all processes if a job's bytes do not fit the budget of one.
func (s *Source) Check(job string, bytes float64) error {
	return s.Processes.Agree(s.Budget.Check(job, bytes))
}

// Fit returns a batch size from least to most, as large as the budget allows, or else an error
// with the amount needed.
func (s *Source) Fit(n Need, least, most int) (int, error) {
	least, most = min(least, s.Rows), min(most, s.Rows)
	if s.Budget.Limit == 0 {
		return most, s.Check(n.Job, n.Fixed+n.PerRow*float64(s.OwnRows(most))+s.packedBytes(n.Precision))
	}
	for size := most; ; size = max(least, size*3/4) {
		if err := s.CheckBatch(n, size); err == nil || size == least {
			return size, err
		}
	}
}

// CheckBatch returns an error if a job does not fit the budget while it works on one batch of that size.
func (s *Source) CheckBatch(n Need, size int) error {
	const entryBytes = 64 // a batch while it is packed, with the garbage of the one before
	size = s.OwnRows(size)
	bytes := n.Fixed + n.PerRow*float64(size)
	if s.Budget.Limit > 0 {
		bytes += entryBytes * float64(s.heaviestBatch(size, n.Dealer))
	}
	return s.Check(n.Job, bytes)
}

// packedBytes is the size of all batches: every cell, or every entry by row and by column.
func (s *Source) packedBytes(precision int) float64 {
	if s.Dense() {
		return float64(precision) * float64(s.Own) * float64(s.Cols)
	}
	return float64(2*(4+precision)) * float64(s.Matrix.NonZeros())
}

// heaviestBatch counts the entries of the batch that has the most.
func (s *Source) heaviestBatch(size int, dealer func() *rand.Rand) (most int) {
	var rng *rand.Rand
	if dealer != nil {
		rng = dealer()
	}
	entries := 0
	for place, row := range s.deal(size, rng) {
		if place%size == 0 {
			entries = 0
		}
		entries += int(s.rowEntries[row])
		if s.Dense() {
			entries += max(0, s.Cols/4-int(s.rowEntries[row])) // its empty cells are stored too
		}
		most = max(most, entries)
	}
	return most
}

func (s *Source) budget() memory.Budget {
	rowLabels, columnLabels := s.Matrix.Labels()
	return memory.NewBudget(s.Matrix.MemoryLimit(), s.Own, s.Cols, rowLabels, columnLabels)
}
