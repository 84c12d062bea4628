// Package memory knows how much memory a job may use, and refuses one that cannot fit before it allocates.
package memory

import (
	"math"
	"unsafe"

	"github.com/dustin/go-humanize"

	"github.com/lowrank-go/lowrank/internal/plumbing/raw"
)

// OnExhausted is told, if it is set, of an array that the machine has no room for, before the attempt
// that Go would answer with a trace. Jobs check their needs first, so this is the last resort of a command.
var OnExhausted func(error)

// Make is make for an array of numbers that may be large.
func Make[E any](n int) []E {
	const hugeBytes = 4 << 20
	var element E
	bytes := float64(n) * float64(unsafe.Sizeof(element))
	if bytes < hugeBytes {
		return make([]E, n)
	}
	if OnExhausted != nil {
		if err := checkMachine("the next step", bytes, 1); err != nil {
			OnExhausted(err)
		}
	}
	s := make([]E, n)
	adviseHugePages(raw.Bytes(s))
	return s
}

// Format writes a number of bytes for people.
func Format(bytes float64) string { return humanize.IBytes(uint64(max(0, min(bytes, math.MaxInt64)))) }
