package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tile multiplies six strided rows of a by a packed panel, two vectors wide. Strides are in bytes.
func tile(p precision) {
	function("tile"+p.bits, "func(depth int, a *byte, aRow, aColumn int, panel, c *byte, cRow, accumulate int)")
	depth, upper, aRow, aColumn := argument("depth"), argument("a"), argument("aRow"), argument("aColumn")
	panel, c, cRow := argument("panel"), argument("c"), argument("cRow")
	lower := GP64()
	LEAQ(Mem{Base: upper, Index: aRow, Scale: 2}, lower)
	ADDQ(aRow, lower)
	sums := zeros(12)

	Label("step")
	left, right := load(Mem{Base: panel}), load(Mem{Base: panel, Disp: vectorBytes})
	for row := range 6 {
		at := Mem{Base: []reg.Register{upper, lower}[row/3]}
		if row%3 > 0 {
			at = at.Idx(aRow, uint8(row%3))
		}
		value := splat(p, at)
		p.fma(left, value, sums[2*row])
		p.fma(right, value, sums[2*row+1])
	}
	ADDQ(aColumn, upper)
	ADDQ(aColumn, lower)
	ADDQ(U8(2*vectorBytes), panel)
	DECQ(depth)
	JNZ(LabelRef("step"))

	store := func(accumulate bool) {
		for i, sum := range sums {
			at := Mem{Base: c, Disp: i % 2 * vectorBytes}
			if accumulate {
				p.add(at, sum, sum)
			}
			VMOVUPS(sum, at)
			if i%2 == 1 {
				ADDQ(cRow, c)
			}
		}
		finish()
	}
	CMPQ(onStack("accumulate"), U8(0))
	JE(LabelRef("overwrite"))
	store(true)
	Label("overwrite")
	store(false)
}
