package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// powersOfTwo loads kernel's powerConstants. Its function turns a power into the two factors of 2 to
// that power, and overwrites it.
func powersOfTwo() (one reg.VecVirtual, factors func(power reg.VecVirtual) (fraction, whole reg.VecVirtual)) {
	constants := argument("constants")
	var values [10]reg.VecVirtual
	for i := range values {
		values[i] = splat(single, Mem{Base: constants, Disp: 4 * i})
	}
	high, low, rounder, series, one := values[0], values[1], values[2], values[3:], values[9]
	return one, func(power reg.VecVirtual) (fraction, whole reg.VecVirtual) {
		fraction, whole = YMM(), YMM()
		VMINPS(power, high, power) // in this order NaN stays NaN
		VMAXPS(power, low, power)
		VADDPS(rounder, power, whole)
		VSUBPS(rounder, whole, fraction)
		VSUBPS(fraction, power, power)
		VMOVAPS(series[0], fraction)
		for _, coefficient := range series[1:] {
			VFMADD213PS(coefficient, power, fraction)
		}
		VPSLLD(U8(23), whole, whole)
		VPADDD(one, whole, whole)
		return fraction, whole
	}
}

// logistic is kernel.Logistic for n a positive multiple of eight.
func logistic() {
	function(single, "logistic")
	dst, x, scale := argument("dst"), argument("x"), splat(single, onStack("scale"))
	one, factors := powersOfTwo()
	loop("step", argument("n"), 8, func(i reg.Register) {
		power := YMM()
		VMULPS(element(x, i, single), scale, power)
		sum, whole := factors(power)
		VFMADD213PS(one, whole, sum)
		VDIVPS(sum, one, sum)
		VMOVUPS(sum, element(dst, i, single))
	})
	finish()
}

// exponential sets dst to 2 to the power scale (x - shift), and returns its sum, for n a positive multiple of eight.
func exponential() {
	function(single, "exponential")
	dst, x, sum := argument("dst"), argument("x"), zeros(1)[0]
	scale, shift := splat(single, onStack("scale")), splat(single, onStack("shift"))
	_, factors := powersOfTwo()
	loop("step", argument("n"), 8, func(i reg.Register) {
		power := load(element(x, i, single))
		VSUBPS(shift, power, power)
		VMULPS(scale, power, power)
		value, whole := factors(power)
		VMULPS(whole, value, value)
		VADDPS(value, sum, sum)
		VMOVUPS(value, element(dst, i, single))
	})
	total := sumLanes(single, sum)
	VZEROUPPER()
	Store(total, ReturnIndex(0))
	RET()
}

// maxima sets each of the 64 numbers of dst to the largest of every 64th of x, for n a positive multiple of that.
func maxima() {
	function(single, "maxima")
	dst, x := argument("dst"), argument("x")
	largest := make([]reg.VecVirtual, 8)
	for j := range largest {
		largest[j] = load(Mem{Base: x, Disp: j * vectorBytes})
	}
	loop("step", argument("n"), 64, func(i reg.Register) {
		for j, v := range largest {
			VMAXPS(element(x, i, single).Offset(j*vectorBytes), v, v)
		}
	})
	for j, v := range largest {
		VMOVUPS(v, Mem{Base: dst, Disp: j * vectorBytes})
	}
	finish()
}

// wherePositive is kernel.WherePositive for n a positive multiple of eight.
func wherePositive() {
	const lessThan = 0x11
	function(single, "wherePositive")
	dst, x, values, zero := argument("dst"), argument("x"), argument("values"), zeros(1)[0]
	loop("step", argument("n"), 8, func(i reg.Register) {
		kept := YMM()
		VCMPPS(U8(lessThan), element(x, i, single), zero, kept)
		VANDPS(element(values, i, single), kept, kept)
		VMOVUPS(kept, element(dst, i, single))
	})
	finish()
}
