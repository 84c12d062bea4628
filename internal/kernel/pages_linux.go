package kernel

import "golang.org/x/sys/unix"

// adviseHugePages spares the random row reads of a sparse product most of their TLB misses.
func adviseHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // a hint: refusal costs only speed
}
