package memory

import (
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

const (
	programBytes = 64 << 20 // the code, the runtime, and buffers of fixed size
	usableShare  = 0.9      // the rest of a limit is for garbage that waits for the collector
	lineBytes    = 32       // a streamed row's offsets and place in the shuffle, or a column's statistics
	labelBytes   = 32       // a label's header and the rounding of its allocation
)

// Budget is the memory that work on one matrix may use. The zero Budget is what the machine has free.
type Budget struct {
	// Limit is the user's limit for the whole process, or 0.
	Limit int64
	held  float64
}

// NewBudget returns what a limit leaves beside a streamed matrix of that shape, with those labels.
func NewBudget(limit int64, rows, columns int, labels ...[]string) Budget {
	b := Budget{Limit: limit}
	if limit == 0 {
		return b
	}
	b.held = lineBytes * float64(rows+columns)
	for _, side := range labels {
		for _, label := range side {
			b.held += LabelBytes(label)
		}
	}
	return b
}

// ShapeBytes is the least memory that reading and training keep for a matrix of that shape.
func ShapeBytes(rows, columns int) float64 { return 2 * lineBytes * (float64(rows) + float64(columns)) }

// LabelBytes is the memory that one label takes.
func LabelBytes(label string) float64 { return labelBytes + 1.125*float64(len(label)) }

// Check returns a *Shortage if the job's bytes do not fit. Under a limit it looks at sizes alone,
// so that a run repeats on any machine that has that much.
func (b Budget) Check(job string, bytes float64) error {
	if b.Limit > 0 && b.need(bytes) > float64(b.Limit) {
		return &Shortage{job, b.need(bytes), float64(b.Limit), ByLimit}
	}
	return Check(job, bytes)
}

// CheckReading is Check for what reading holds. Even a limit too small for any other job allows a little.
func (b Budget) CheckReading(job string, bytes float64) error {
	if b.held+bytes <= min(float64(b.Limit), programBytes/8) {
		return nil
	}
	return b.Check(job, bytes)
}

func (b Budget) need(bytes float64) float64 { return (programBytes + b.held + bytes) / usableShare }

// HeapTarget is what the collector should keep the heap under, for a process to stay within a limit.
func HeapTarget(limit int64) int64 {
	const uncollected = programBytes / 2
	return max(limit/16*15-uncollected, uncollected)
}

// Check returns a *Shortage if the machine has no room for that many more bytes.
func Check(job string, bytes float64) error {
	const fragmented = 1.5 // freed addresses serve again only for an array that fits between the others
	return checkMachine(job, bytes, fragmented)
}

// Bound names what memory is bounded by.
type Bound string

// The bounds.
const (
	ByLimit     Bound = "the memory limit"
	ByMachine   Bound = "this machine"
	ByContainer Bound = "this container"
	ByAddresses Bound = "the limit on address space (ulimit)"
)

// Shortage is a job that does not fit. Under ByLimit, Need is the limit that would do.
type Shortage struct {
	Job        string
	Need, Have float64
	Bound      Bound
}

func (s *Shortage) Error() string {
	if s.Bound == ByLimit {
		return wording.Sprintf("%s needs Options.MemoryLimit=%.0fMiB or more, not %s",
			s.Job, math.Ceil(s.Need/(1<<20)), Format(s.Have))
	}
	return fmt.Sprintf("%s would need %s of memory, and %s leaves %s", s.Job, Format(s.Need), s.Bound, Format(s.Have))
}
