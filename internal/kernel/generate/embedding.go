package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// In these routines n is a positive multiple of eight, count is positive, and stride is in bytes.

func tableRow(table, ids, i, stride reg.Register) reg.Register {
	row := GP64()
	MOVLQSX(Mem{Base: ids, Index: i, Scale: 4}, row)
	IMULQ(stride, row)
	ADDQ(table, row)
	return row
}

func rowDots() {
	function("rowDots32", "func(n int, x, table *float32, stride int, ids *int32, count int, dots *float32)")
	n, x, table, stride := argument("n"), argument("x"), argument("table"), argument("stride")
	ids, dots := argument("ids"), argument("dots")
	loop("row", argument("count"), 1, func(r reg.Register) {
		row, sum := tableRow(table, ids, r, stride), zeros(1)[0]
		loop("step", n, 8, func(i reg.Register) {
			VFMADD231PS(element(row, i, single), load(element(x, i, single)), sum)
		})
		VMOVSS(sumLanes(single, sum), element(dots, r, single))
	})
	finish()
}

func exchange() {
	function("exchange32", "func(n int, x, table *float32, stride int, ids *int32, count int, gains, sum *float32)")
	n, x, table, stride := argument("n"), argument("x"), argument("table"), argument("stride")
	ids, gains, sum := argument("ids"), argument("gains"), argument("sum")
	loop("row", argument("count"), 1, func(r reg.Register) {
		row, gain := tableRow(table, ids, r, stride), splat(single, element(gains, r, single))
		loop("step", n, 8, func(i reg.Register) {
			value, total := load(element(row, i, single)), load(element(sum, i, single))
			VFMADD231PS(value, gain, total)
			VFMADD231PS(element(x, i, single), gain, value)
			VMOVUPS(total, element(sum, i, single))
			VMOVUPS(value, element(row, i, single))
		})
	})
	finish()
}

func adagradPair() {
	function("adagradPair32", "func(n int, x, y, xSquares, ySquares *float32, gain float32)")
	vectors := []reg.Register{argument("x"), argument("y")}
	squares := []reg.Register{argument("xSquares"), argument("ySquares")}
	gain := splat(single, onStack("gain"))
	loop("step", argument("n"), 8, func(i reg.Register) {
		old := []reg.VecVirtual{load(element(vectors[0], i, single)), load(element(vectors[1], i, single))}
		for side := range 2 {
			step, root, sum := YMM(), YMM(), load(element(squares[side], i, single))
			VMULPS(old[1-side], gain, step)
			VSQRTPS(sum, root)
			VFMADD231PS(step, step, sum)
			VMOVUPS(sum, element(squares[side], i, single))
			VDIVPS(root, step, step)
			VSUBPS(step, old[side], step)
			VMOVUPS(step, element(vectors[side], i, single))
		}
	})
	finish()
}

func prefetch() {
	function("prefetch32", "func(n int, table *float32, stride int, ids *int32, count int)")
	n, table, stride, ids := argument("n"), argument("table"), argument("stride"), argument("ids")
	loop("row", argument("count"), 1, func(r reg.Register) {
		row := tableRow(table, ids, r, stride)
		loop("line", n, lineBytes/4, func(i reg.Register) {
			LEAQ(element(row, i, single), reg.RAX)
			prefetchForWriting()
		})
	})
	RET()
}

// prefetchForWriting emits PREFETCHW (AX), which Go's assembler has no name for. It takes the line
// from the other cores at once, instead of sharing it first.
func prefetchForWriting() {
	for _, b := range []uint8{0x0f, 0x0d, 0x08} {
		Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []Op{U8(b)}, Inputs: []Op{reg.RAX}})
	}
}
