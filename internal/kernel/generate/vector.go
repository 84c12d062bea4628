package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// dot needs n to be a positive multiple of four vectors.
func dot(p precision) {
	function(p, "dot")
	x, y, sums := argument("x"), argument("y"), zeros(4)
	loop("step", argument("n"), 4*vectorBytes/p.size, func(i reg.Register) {
		for j, sum := range sums {
			p.fma(element(y, i, p).Offset(j*vectorBytes), load(element(x, i, p).Offset(j*vectorBytes)), sum)
		}
	})
	p.add(sums[1], sums[0], sums[0])
	p.add(sums[3], sums[2], sums[2])
	p.add(sums[2], sums[0], sums[0])
	total := sumLanes(p, sums[0])
	VZEROUPPER()
	Store(total, ReturnIndex(0))
	RET()
}

// axpy sets dst = alpha x + y, for n a positive multiple of one vector.
func axpy(p precision) {
	function(p, "axpy")
	dst, x, y, alpha := argument("dst"), argument("x"), argument("y"), splat(p, onStack("alpha"))
	loop("step", argument("n"), vectorBytes/p.size, func(i reg.Register) {
		sum := load(element(y, i, p))
		p.fma(element(x, i, p), alpha, sum)
		VMOVUPS(sum, element(dst, i, p))
	})
	finish()
}

// rotate applies n Givens rotations to successive pairs of 16-column rows, carrying the shared
// row in registers.
func rotate() {
	function(double, "rotate")
	rows, angles := argument("rows"), argument("cosineSine")
	carried := make([]reg.VecVirtual, 4)
	for j := range carried {
		carried[j] = load(Mem{Base: rows, Disp: j * vectorBytes})
	}
	loop("step", argument("n"), 1, func(reg.Register) {
		cosine, sine := splat(double, Mem{Base: angles}), splat(double, Mem{Base: angles, Disp: 8})
		for j, upper := range carried {
			lower, done := load(Mem{Base: rows, Disp: (4 + j) * vectorBytes}), YMM()
			VMULPD(lower, sine, done)
			VFMADD231PD(upper, cosine, done)
			VMOVUPD(done, Mem{Base: rows, Disp: j * vectorBytes})
			VMULPD(lower, cosine, lower)
			VFNMADD213PD(lower, sine, upper)
		}
		ADDQ(U32(4*vectorBytes), rows)
		ADDQ(U8(16), angles)
	})
	for j, last := range carried {
		VMOVUPD(last, Mem{Base: rows, Disp: j * vectorBytes})
	}
	finish()
}

// adam takes one Adam step, for n a positive multiple of eight.
func adam() {
	function(single, "adam")
	weights, gradient, mean, variance := argument("weights"), argument("gradient"), argument("mean"), argument("variance")
	rate, epsilon := splat(single, onStack("rate")), splat(single, onStack("epsilon"))
	gain1, gain2 := splat(single, onStack("gain1")), splat(single, onStack("gain2"))
	loop("step", argument("n"), 8, func(i reg.Register) {
		g, m, v := load(element(gradient, i, single)), load(element(mean, i, single)), load(element(variance, i, single))
		change := YMM()
		VSUBPS(m, g, change)
		VFMADD231PS(change, gain1, m)
		VFMSUB213PS(v, g, g)
		VFMADD231PS(g, gain2, v)
		VMOVUPS(m, element(mean, i, single))
		VMOVUPS(v, element(variance, i, single))
		VSQRTPS(v, v)
		VADDPS(epsilon, v, v)
		VDIVPS(v, m, m)
		VFNMADD213PS(element(weights, i, single), rate, m)
		VMOVUPS(m, element(weights, i, single))
	})
	finish()
}

// clippedSlope sums y (y - 2x) and sets x = 2 (y - x) where y is positive, and x = 0 elsewhere.
// n is a positive multiple of eight.
func clippedSlope() {
	const greaterThan = 0x1e
	function(single, "clippedSlope")
	x, y, registers := argument("x"), argument("y"), zeros(2)
	zero, sum := registers[0], registers[1]
	loop("step", argument("n"), 8, func(i reg.Register) {
		target, output, positive, gap := load(element(x, i, single)), load(element(y, i, single)), YMM(), YMM()
		VCMPPS(U8(greaterThan), zero, output, positive)
		VANDPS(positive, target, target)
		VANDPS(positive, output, output)
		VSUBPS(target, output, gap)
		VSUBPS(target, gap, target)
		VFMADD231PS(target, output, sum)
		VADDPS(gap, gap, gap)
		VMOVUPS(gap, element(x, i, single))
	})
	total := sumLanes(single, sum)
	VZEROUPPER()
	Store(total, ReturnIndex(0))
	RET()
}

// scaledDifference sets dst = (a - b) scales and adds its squares to squares, for n a positive multiple of eight.
func scaledDifference() {
	function(single, "scaledDifference")
	dst, a, b, scales, squares := argument("dst"), argument("a"), argument("b"), argument("scales"), argument("squares")
	loop("step", argument("n"), 8, func(i reg.Register) {
		value, sum := load(element(a, i, single)), load(element(squares, i, single))
		VSUBPS(element(b, i, single), value, value)
		VMULPS(element(scales, i, single), value, value)
		VFMADD231PS(value, value, sum)
		VMOVUPS(value, element(dst, i, single))
		VMOVUPS(sum, element(squares, i, single))
	})
	finish()
}

// product sets dst = alpha x y + beta z, for n a positive multiple of eight.
func product() {
	function(single, "product")
	dst, x, y, z := argument("dst"), argument("x"), argument("y"), argument("z")
	alpha, beta := splat(single, onStack("alpha")), splat(single, onStack("beta"))
	loop("step", argument("n"), 8, func(i reg.Register) {
		factor, sum := YMM(), YMM()
		VMULPS(element(x, i, single), alpha, factor)
		VMULPS(element(z, i, single), beta, sum)
		VFMADD231PS(element(y, i, single), factor, sum)
		VMOVUPS(sum, element(dst, i, single))
	})
	finish()
}

// transpose turns eight rows of n columns into n rows of eight, for n a positive multiple of four. Strides are in bytes.
func transpose() {
	function(single, "transpose")
	dst, dstRow, src, srcRow := argument("dst"), argument("dstRow"), argument("src"), argument("srcRow")
	rows := []reg.Register{src}
	for len(rows) < 8 {
		next := GP64()
		LEAQ(Mem{Base: rows[len(rows)-1], Index: srcRow, Scale: 1}, next)
		rows = append(rows, next)
	}
	loop("step", argument("n"), 4, func(i reg.Register) {
		// Each half of a vector is a 4 x 4 block: of the upper rows, and of the lower ones.
		var in, pairs [4]reg.VecVirtual
		for r := range in {
			in[r], pairs[r] = YMM(), YMM()
			VMOVUPS(element(rows[r], i, single), in[r].AsX())
			VINSERTF128(U8(1), element(rows[r+4], i, single), in[r], in[r])
		}
		VUNPCKLPS(in[1], in[0], pairs[0])
		VUNPCKLPS(in[3], in[2], pairs[1])
		VUNPCKHPS(in[1], in[0], pairs[2])
		VUNPCKHPS(in[3], in[2], pairs[3])
		for c, half := range []func(...Op){VUNPCKLPD, VUNPCKHPD, VUNPCKLPD, VUNPCKHPD} {
			column := YMM()
			half(pairs[c&^1+1], pairs[c&^1], column)
			VMOVUPS(column, Mem{Base: dst})
			ADDQ(dstRow, dst)
		}
	})
	finish()
}
