//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var useAssembly = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// useWideTiles lets Gemm take several panels at once.
var useWideTiles = useAssembly && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
