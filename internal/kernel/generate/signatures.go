package main

import "strings"

// signatures are the same on every CPU. T is the precision's type.
var signatures = map[string]string{
	"tile":             "func(depth int, a *T, aRow, aColumn int, panel *T, panelGap int, c *T, cRow, accumulate int)",
	"sparse":           "func(vectors, rows int, start *int, index, ahead *int32, values, b *T, bRow int, dst *T, dstRow int, targets, targetsAhead *int32, accumulate int, mask *int32)",
	"dot":              "func(n int, x, y *T) T",
	"axpy":             "func(n int, dst *T, alpha T, x, y *T)",
	"rotate":           "func(n int, rows, cosineSine *float64)",
	"adam":             "func(n int, weights, gradient, mean, variance *float32, rate, gain1, gain2, epsilon float32)",
	"clippedSlope":     "func(n int, x, y *float32) float32",
	"scaledDifference": "func(n int, dst, a, b, scales, squares *float32)",
	"logistic":         "func(n int, dst, x *float32, scale float32, constants *float32)",
	"wherePositive":    "func(n int, dst, x, values *float32)",
	"exponential":      "func(n int, dst, x *float32, scale, shift float32, constants *float32) float32",
	"maxima":           "func(n int, dst, x *float32)",
	"product":          "func(n int, dst *float32, alpha float32, x, y *float32, beta float32, z *float32)",
	"transpose":        "func(n int, dst *float32, dstRow int, src *float32, srcRow int)",
	"scores":           "func(n int, inputs *float32, stride int, ids *int32, count int, outputs *float32, targets *int32, scores *float32)",
	"exchange":         "func(n int, inputs *float32, stride int, ids *int32, count int, outputs *float32, targets *int32, gains, changes *float32)",
	"adagradPair":      "func(n int, x, y, xSquares, ySquares *float32, gain float32)",
	"prefetch":         "func(n int, table *float32, stride int, ids *int32, count int)",
}

func (p precision) signature(routine string) string {
	return strings.ReplaceAll(signatures[routine], "T", "float"+p.bits)
}
