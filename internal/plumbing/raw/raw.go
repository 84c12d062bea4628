// Package raw views slices of numbers as bytes and back, in the machine's byte order.
// Every supported platform is little-endian, as the saved formats are.
package raw

import "unsafe"

// Bytes views s, whose elements must hold no pointers.
func Bytes[T any](s []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(element)))
}

// Numbers views b as numbers, or copies it where it is not aligned for them.
func Numbers[T float32 | float64 | int32 | int](b []byte) []T {
	size := unsafe.Sizeof(T(0))
	first, n := unsafe.Pointer(unsafe.SliceData(b)), len(b)/int(size)
	if uintptr(first)%size == 0 {
		return unsafe.Slice((*T)(first), n)
	}
	out := make([]T, n)
	copy(Bytes(out), b)
	return out
}
