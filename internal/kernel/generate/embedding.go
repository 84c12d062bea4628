package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// In these routines n is a positive multiple of eight, count is positive, and stride is in bytes.

func tableRow(table Op, ids, i reg.Register, stride Op) reg.Register {
	row := GP64()
	MOVLQSX(Mem{Base: ids, Index: i, Scale: 4}, row)
	IMULQ(stride, row)
	ADDQ(table, row)
	return row
}

const targets = 6

// targetRows returns the addresses of the targets' rows in the outputs.
func targetRows() []reg.Register {
	outputs, ids, rows := argument("outputs"), argument("targets"), make([]reg.Register, targets)
	for j := range rows {
		rows[j] = GP64()
		MOVLQSX(Mem{Base: ids, Disp: 4 * j}, rows[j])
		IMULQ(onStack("stride"), rows[j])
		ADDQ(outputs, rows[j])
	}
	return rows
}

func scores() {
	function(single, "scores")
	rows, ids, out := targetRows(), argument("ids"), argument("scores")
	loop("input", onStack("count"), 1, func(r reg.Register) {
		input, sums := tableRow(onStack("inputs"), ids, r, onStack("stride")), zeros(targets+1)
		loop("step", onStack("n"), 8, func(i reg.Register) {
			x := load(element(input, i, single))
			for j, row := range rows {
				VFMADD231PS(element(row, i, single), x, sums[j])
			}
		})
		// Pairwise sums leave each half of the first and the fifth with a part of four scores.
		for j := 0; j < targets; j += 2 {
			VHADDPS(sums[j+1], sums[j], sums[j])
		}
		VHADDPS(sums[2], sums[0], sums[0])
		VHADDPS(sums[targets], sums[4], sums[4])
		VPERM2F128(U8(0x21), sums[4], sums[0], sums[1])
		VBLENDPS(U8(0xf0), sums[4], sums[0], sums[0])
		VADDPS(sums[1], sums[0], sums[0])
		VMOVUPS(sums[0], Mem{Base: out})
		ADDQ(U8(vectorBytes), out)
	})
	finish()
}

// exchange goes through the vectors eight cells at a time, with the targets and their moves in registers.
func exchange() {
	function(single, "exchange")
	rows, ids, inputs, changes := targetRows(), argument("ids"), argument("inputs"), argument("changes")
	loop("step", onStack("n"), 8, func(i reg.Register) {
		old, moves, gains := make([]reg.VecVirtual, targets), zeros(targets), argument("gains")
		for j, row := range rows {
			old[j] = load(element(row, i, single))
		}
		loop("input", onStack("count"), 1, func(r reg.Register) {
			offset := GP64()
			MOVLQSX(Mem{Base: ids, Index: r, Scale: 4}, offset)
			IMULQ(onStack("stride"), offset)
			LEAQ(element(offset, i, single), offset)
			changed := Mem{Base: changes, Index: offset, Scale: 1}
			x, sum := load(Mem{Base: inputs, Index: offset, Scale: 1}), load(changed)
			for j := range targets {
				gain := splat(single, Mem{Base: gains, Disp: 4 * j})
				VFMADD231PS(old[j], gain, sum)
				VFMADD231PS(x, gain, moves[j])
			}
			VMOVUPS(sum, changed)
			ADDQ(U8(vectorBytes), gains)
		})
		for j, row := range rows {
			VADDPS(element(row, i, single), moves[j], moves[j])
			VMOVUPS(moves[j], element(row, i, single))
		}
	})
	finish()
}

func adagradPair() {
	function(single, "adagradPair")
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
	function(single, "prefetch")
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
