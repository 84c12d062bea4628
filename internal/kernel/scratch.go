package kernel

import (
	"sync"
	"unsafe"
)

var scratch = sync.Pool{New: func() any { return new([]float64) }}

// Borrow lends n aligned elements that hold leftovers of earlier use.
func Borrow[T Float](n int) (buffer []T, release func()) {
	held := scratch.Get().(*[]float64)
	if need := n*SizeOf[T]()/8 + 1; len(*held) < need {
		*held = NewDense[float64](1, need).Data
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&(*held)[0])), n), func() { scratch.Put(held) }
}
