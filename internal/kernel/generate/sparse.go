package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const widestPanel = 8 // vectors

// sparse multiplies CSR rows by a panel of b that is 1 to 8 vectors wide, or by the lanes in
// mask when vectors is 0. ahead and targetsAhead are index and targets, shifted for prefetching.
func sparse(p precision) {
	function(p, "sparse")
	for vectors := 0; vectors <= widestPanel; vectors++ {
		next := fmt.Sprintf("wider%d", vectors)
		CMPQ(onStack("vectors"), U8(uint8(vectors)))
		JNE(LabelRef(next))
		sparsePanel(p, vectors)
		Label(next)
	}
	RET()
}

func sparsePanel(p precision, vectors int) {
	label := func(name string) string { return fmt.Sprintf("%s%d", name, vectors) }
	start, index, ahead, values := argument("start"), argument("index"), argument("ahead"), argument("values")
	b, bRow := argument("b"), argument("bRow")
	var mask reg.VecVirtual
	if vectors == 0 {
		mask = load(Mem{Base: argument("mask")})
	}
	operand := func(at Mem) Op {
		if mask == nil {
			return at
		}
		v := YMM()
		p.maskMove(at, mask, v)
		return v
	}
	fetch := func(at Mem) {
		for offset := 0; offset < max(vectors, 1)*vectorBytes; offset += lineBytes {
			PREFETCHT0(at.Offset(offset))
		}
	}
	rowOffset := func(ids, i reg.Register, stride Op) reg.Register {
		offset := GP64()
		MOVLQSX(Mem{Base: ids, Index: i, Scale: 4}, offset)
		IMULQ(stride, offset)
		return offset
	}

	loop(label("row"), onStack("rows"), 1, func(row reg.Register) {
		sums := zeros(max(vectors, 1))
		entry, end := GP64(), GP64()
		MOVQ(Mem{Base: start, Index: row, Scale: 8}, entry)
		MOVQ(Mem{Base: start, Index: row, Scale: 8, Disp: 8}, end)
		CMPQ(entry, end)
		JGE(LabelRef(label("place")))

		Label(label("entry"))
		fetch(Mem{Base: b, Index: rowOffset(ahead, entry, bRow), Scale: 1})
		source := rowOffset(index, entry, bRow)
		ADDQ(b, source)
		value := splat(p, element(values, entry, p))
		for i, sum := range sums {
			p.fma(operand(Mem{Base: source, Disp: i * vectorBytes}), value, sum)
		}
		INCQ(entry)
		CMPQ(entry, end)
		JL(LabelRef(label("entry")))

		Label(label("place"))
		out, targets := GP64(), argument("targets")
		MOVQ(row, out)
		TESTQ(targets, targets)
		JZ(LabelRef(label("address")))
		MOVLQSX(Mem{Base: targets, Index: row, Scale: 4}, out)
		later := rowOffset(argument("targetsAhead"), row, onStack("dstRow"))
		ADDQ(onStack("dst"), later)
		fetch(Mem{Base: later})
		Label(label("address"))
		IMULQ(onStack("dstRow"), out)
		ADDQ(onStack("dst"), out)
		CMPQ(onStack("accumulate"), U8(0))
		JE(LabelRef(label("store")))
		for i, sum := range sums {
			p.add(operand(Mem{Base: out, Disp: i * vectorBytes}), sum, sum)
		}
		Label(label("store"))
		for i, sum := range sums {
			if mask == nil {
				VMOVUPS(sum, Mem{Base: out, Disp: i * vectorBytes})
			} else {
				p.maskMove(sum, mask, Mem{Base: out})
			}
		}
	})
	finish()
}
