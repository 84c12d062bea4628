//go:build !purego

package kernel

// supported lists NEON, which every arm64 processor has.
func supported() []instructionSet {
	return []instructionSet{{
		name: "NEON", vectorBytes: 16, panelVectors: 16,
		single: routines[float32]{[]tileRoutine[float32]{tile32}, sparse32, dot32, axpy32},
		double: routines[float64]{[]tileRoutine[float64]{tile64}, sparse64, dot64, axpy64},
		rotate: rotate64, adam: adam32, scaledDifference: scaledDifference32,
		clippedSlope: clippedSlope32, logistic: logistic32, wherePositive: wherePositive32,
		exponential: exponential32, maxima: maxima32, product: product32, transpose: transpose32,
		scores: scores32, exchange: exchange32, adagradPair: adagradPair32, prefetch: prefetch32,
	}}
}
