package memory

import "golang.org/x/sys/unix"

// adviseHugePages spares most page faults, and the random row reads of a sparse product most TLB misses.
func adviseHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // a hint: refusal costs only speed
}
