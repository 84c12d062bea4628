package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// logistic is kernel.Logistic for n a positive multiple of eight. constants is its logisticConstants.
func logistic() {
	function(single, "logistic")
	dst, x, scale, constants := argument("dst"), argument("x"), splat(single, onStack("scale")), argument("constants")
	var values [10]reg.VecVirtual
	for i := range values {
		values[i] = splat(single, Mem{Base: constants, Disp: 4 * i})
	}
	high, low, rounder, series, one := values[0], values[1], values[2], values[3:], values[9]
	loop("step", argument("n"), 8, func(i reg.Register) {
		power, shifted, sum := YMM(), YMM(), YMM()
		VMULPS(element(x, i, single), scale, power)
		VMINPS(power, high, power) // in this order NaN stays NaN
		VMAXPS(power, low, power)
		VADDPS(rounder, power, shifted)
		VSUBPS(rounder, shifted, sum)
		VSUBPS(sum, power, power)
		VMOVAPS(series[0], sum)
		for _, coefficient := range series[1:] {
			VFMADD213PS(coefficient, power, sum)
		}
		VPSLLD(U8(23), shifted, shifted)
		VPADDD(one, shifted, shifted)
		VFMADD213PS(one, shifted, sum)
		VDIVPS(sum, one, sum)
		VMOVUPS(sum, element(dst, i, single))
	})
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
