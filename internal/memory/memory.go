// Package memory allocates large arrays, and refuses jobs that cannot fit before they allocate.
package memory

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
	system "github.com/pbnjay/memory"

	"github.com/lowrank-go/lowrank/internal/raw"
)

// Make is make for an array of numbers that may be large.
func Make[E any](n int) []E {
	const hugeBytes = 4 << 20
	s := make([]E, n)
	if bytes := raw.Bytes(s); len(bytes) >= hugeBytes {
		adviseHugePages(bytes)
	}
	return s
}

// Check returns an error if the job needs more bytes than the machine has.
func Check(job string, bytes float64) error {
	if total := float64(system.TotalMemory()); total > 0 && bytes > total {
		return fmt.Errorf("%s would need %s of memory, and this machine has %s", job, Format(bytes), Format(total))
	}
	return nil
}

// Format writes a number of bytes for people.
func Format(bytes float64) string { return humanize.IBytes(uint64(min(bytes, math.MaxInt64))) }
