package memory

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// adviseHugePages spares most page faults, and the random row reads of a sparse product most TLB misses.
func adviseHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // a hint: refusal costs only speed
}

// freeAddresses is how many more bytes ulimit -v and ulimit -d let the process map.
func freeAddresses() float64 {
	var all, data unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &all) != nil || unix.Getrlimit(unix.RLIMIT_DATA, &data) != nil ||
		min(all.Cur, data.Cur) == unix.RLIM_INFINITY {
		return math.Inf(1)
	}
	var pages, dataPages, other float64
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(text), &pages, &other, &other, &other, &other, &dataPages) // unread counts stay 0
	}
	page := float64(os.Getpagesize())
	return min(float64(all.Cur)-pages*page, float64(data.Cur)-dataPages*page)
}
