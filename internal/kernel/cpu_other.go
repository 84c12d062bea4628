//go:build !amd64 || purego

package kernel

var useAssembly, useWideTiles = false, false

// These stand in for the assembly routines so that their callers compile. None is reached.

func tile32(int, *byte, int, int, *byte, *byte, int, int) {}
func tile64(int, *byte, int, int, *byte, *byte, int, int) {}
func sparse32(int, int, *int, *int32, *int32, *byte, *byte, int, *byte, int, *int32, *int32, int, *int32) {
}
func sparse64(int, int, *int, *int32, *int32, *byte, *byte, int, *byte, int, *int32, *int32, int, *int32) {
}
func dot32(int, *byte, *byte) float32                                                        { return 0 }
func dot64(int, *byte, *byte) float64                                                        { return 0 }
func axpy32(int, *byte, float32, *byte, *byte)                                               {}
func axpy64(int, *byte, float64, *byte, *byte)                                               {}
func rotate64(int, *float64, *float64)                                                       {}
func adam32(int, *float32, *float32, *float32, *float32, float32, float32, float32, float32) {}
func rowDots32(int, *float32, *float32, int, *int32, int, *float32)                          {}
func exchange32(int, *float32, *float32, int, *int32, int, *float32, *float32)               {}
func adagradPair32(int, *float32, *float32, *float32, *float32, float32)                     {}
func prefetch32(int, *float32, int, *int32, int)                                             {}
func clippedSlope32(int, *byte, *byte) float32                                               { return 0 }
func scaledDifference32(int, *byte, *byte, *byte, *byte, *byte)                              {}
func tile32x2(int, *byte, int, int, *byte, int, *byte, int, int)                             {}
func tile32x4(int, *byte, int, int, *byte, int, *byte, int, int)                             {}
func tile64x2(int, *byte, int, int, *byte, int, *byte, int, int)                             {}
func tile64x4(int, *byte, int, int, *byte, int, *byte, int, int)                             {}
func logistic32(int, *byte, *byte, float32, *float32)                                        {}
func wherePositive32(int, *byte, *byte, *byte)                                               {}
