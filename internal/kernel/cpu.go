package kernel

import "unsafe"

// instructionSet describes the assembly for one kind of CPU. Where a routine is nil, its plain Go
// twin does the work. Strides are in bytes, and each n is a positive number of whole vectors.
type instructionSet struct {
	name         string
	vectorBytes  int
	panelVectors int  // of one row of a sparse product, held in registers
	masksTails   bool // whether sparse takes a part of a vector

	single routines[float32]
	double routines[float64]

	rotate           func(n int, rows, cosineSine *float64)
	adam             func(n int, weights, gradient, mean, variance *float32, rate, gain1, gain2, epsilon float32)
	scaledDifference func(n int, dst, a, b, scales, squares *float32)
	clippedSlope     func(n int, x, y *float32) float32
	logistic         func(n int, dst, x *float32, scale float32, constants *float32)
	exponential      func(n int, dst, x *float32, scale, shift float32, constants *float32) float32
	maxima           func(n int, dst, x *float32) // n is a multiple of lanes
	product          func(n int, dst *float32, alpha float32, x, y *float32, beta float32, z *float32)
	transpose        func(n int, dst *float32, dstRow int, src *float32, srcRow int) // of eight rows; n is a multiple of four
	wherePositive    func(n int, dst, x, values *float32)

	scores      func(n int, inputs *float32, stride int, ids *int32, count int, outputs *float32, targets *int32, scores *float32)
	exchange    func(n int, inputs *float32, stride int, ids *int32, count int, outputs *float32, targets *int32, gains, changes *float32)
	adagradPair func(n int, x, y, xSquares, ySquares *float32, gain float32)
	prefetch    func(n int, table *float32, stride int, ids *int32, count int)
}

// routines are those that come in both precisions.
type routines[T Float] struct {
	// tiles multiply tileRows rows of a by 1, 2, 4... packed panels.
	tiles  []tileRoutine[T]
	sparse func(vectors, rows int, start *int, index, ahead *int32, values, b *T, bRow int, dst *T, dstRow int, targets, targetsAhead *int32, accumulate int, mask *int32)
	dot    func(n int, x, y *T) T // n is a multiple of four vectors
	axpy   func(n int, dst *T, alpha T, x, y *T)
}

type tileRoutine[T Float] func(depth int, a *T, aRow, aColumn int, panel *T, panelGap int, c *T, cRow, accumulate int)

var plainGo = instructionSet{name: "plain Go", vectorBytes: 32, panelVectors: 8}

// cpu is the set in use: the best that this processor has.
var cpu = append(supported(), plainGo)[0]

func routinesFor[T Float]() *routines[T] {
	if SizeOf[T]() == 4 {
		return (*routines[T])(unsafe.Pointer(&cpu.single))
	}
	return (*routines[T])(unsafe.Pointer(&cpu.double))
}

// inVectors is how many of n elements fill whole groups of that many vectors.
func inVectors[T Float](n, group int) int { return n &^ (group*cpu.vectorBytes/SizeOf[T]() - 1) }

// singles is how many of n elements a routine for float32 takes, if the CPU has it.
func singles[T Float](has bool, n int) int {
	if !has || SizeOf[T]() != 4 {
		return 0
	}
	return inVectors[T](n, 1)
}

// single is the start of x, which singles has found to be float32.
func single[T Float](x []T) *float32 { return (*float32)(unsafe.Pointer(&x[0])) }

// Instructions names the set in use. Two sets may round differently.
func Instructions() string { return cpu.name }
