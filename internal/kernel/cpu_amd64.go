//go:build !purego

package kernel

import features "golang.org/x/sys/cpu"

// supported lists the sets that this processor runs, best first.
func supported() []instructionSet {
	if !features.X86.HasAVX2 || !features.X86.HasFMA {
		return nil
	}
	avx2 := instructionSet{
		name: "AVX2", vectorBytes: 32, panelVectors: 8, masksTails: true,
		single: routines[float32]{[]tileRoutine[float32]{tile32}, sparse32, dot32, axpy32},
		double: routines[float64]{[]tileRoutine[float64]{tile64}, sparse64, dot64, axpy64},
		rotate: rotate64, adam: adam32, scaledDifference: scaledDifference32,
		clippedSlope: clippedSlope32, logistic: logistic32, wherePositive: wherePositive32,
		exponential: exponential32, maxima: maxima32, product: product32, transpose: transpose32,
		scores: scores32, exchange: exchange32, adagradPair: adagradPair32, prefetch: prefetch32,
	}
	if !features.X86.HasAVX512F || !features.X86.HasAVX512DQ {
		return []instructionSet{avx2}
	}
	// Only Gemm has routines of its own: the others wait for memory.
	avx512 := avx2
	avx512.name = "AVX-512"
	avx512.single.tiles = []tileRoutine[float32]{tile32, tile32x2, tile32x4}
	avx512.double.tiles = []tileRoutine[float64]{tile64, tile64x2, tile64x4}
	return []instructionSet{avx512, avx2}
}
