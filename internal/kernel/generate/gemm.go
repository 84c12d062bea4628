package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tile multiplies six strided rows of a by a packed panel, two vectors wide. Strides are in bytes.
func tile(p precision) {
	function(p, "tile")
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
	storeTile(p, sums, 2, vectorBytes, c, cRow)
}

// wideTile is tile in AVX-512, for that many panels at once; a panel's row is one vector. Each cell
// is summed in the same order as by tile, so the two give the same bits.
func wideTile(p precision, panels int) {
	TEXT(fmt.Sprintf("tile%sx%d", p.bits, panels), NOSPLIT, p.signature("tile"))
	Pragma("noescape")
	depth, upper, aRow, aColumn := argument("depth"), argument("a"), argument("aRow"), argument("aColumn")
	panel, gap, c, cRow := argument("panel"), argument("panelGap"), argument("c"), argument("cRow")
	lower, farPanel := GP64(), GP64()
	LEAQ(Mem{Base: upper, Index: aRow, Scale: 2}, lower)
	ADDQ(aRow, lower)
	LEAQ(Mem{Base: panel, Index: gap, Scale: 2}, farPanel)
	sums := make([]reg.VecVirtual, 6*panels)
	for i := range sums {
		sums[i] = ZMM()
		VPXORD(sums[i], sums[i], sums[i])
	}

	Label("step")
	lines := make([]reg.VecVirtual, panels)
	for i, at := range []Mem{{Base: panel}, {Base: panel, Index: gap, Scale: 1}, {Base: farPanel}, {Base: farPanel, Index: gap, Scale: 1}}[:panels] {
		lines[i] = ZMM()
		VMOVUPS(at, lines[i])
	}
	for row := range 6 {
		at, value := Mem{Base: []reg.Register{upper, lower}[row/3]}, ZMM()
		if row%3 > 0 {
			at = at.Idx(aRow, uint8(row%3))
		}
		p.broadcast(at, value)
		for i, line := range lines {
			p.fma(line, value, sums[panels*row+i])
		}
	}
	ADDQ(aColumn, upper)
	ADDQ(aColumn, lower)
	ADDQ(U8(lineBytes), panel)
	ADDQ(U8(lineBytes), farPanel)
	DECQ(depth)
	JNZ(LabelRef("step"))
	storeTile(p, sums, panels, lineBytes, c, cRow)
}

// storeTile writes or adds the sums, that many vectors of those bytes to a row, and returns.
func storeTile(p precision, sums []reg.VecVirtual, across, bytes int, c, cRow reg.Register) {
	store := func(accumulate bool) {
		for i, sum := range sums {
			at := Mem{Base: c, Disp: i % across * bytes}
			if accumulate {
				p.add(at, sum, sum)
			}
			VMOVUPS(sum, at)
			if i%across == across-1 {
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
