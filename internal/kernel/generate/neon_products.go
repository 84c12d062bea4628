package main

import "fmt"

// tile keeps six rows of four vectors in V0 to V23.
func (a *neon) tile() {
	const panelLine, values = 24, 28
	a.function("tile")
	depth, aRow, aColumn, panel := a.argument("depth"), a.argument("aRow"), a.argument("aColumn"), a.argument("panel")
	rows, offset := []string{a.argument("a")}, a.register()
	for i := range 5 {
		rows = append(rows, a.register())
		a.op("ADD", aRow, rows[i], rows[i+1])
	}
	a.op("MOVD", "ZR", offset)
	a.zeroBelow(24)
	a.repeat("step", depth, 1, func() {
		a.take(panel, panelLine, 4)
		for i, row := range rows {
			a.scalar(at(row)+at(offset), values+i%4)
			for j := range 4 {
				a.math(fmlaFirstLane, 4*i+j, panelLine+j, values+i%4)
			}
		}
		a.op("ADD", aColumn, offset)
	})
	c, cRow, accumulate := a.argument("c"), a.argument("cRow"), a.argument("accumulate")
	for i := range rows {
		store := fmt.Sprintf("store%d", i)
		a.op("CBZ", accumulate, store)
		a.peek(c, panelLine, 4)
		for j := range 4 {
			a.math(fadd, 4*i+j, 4*i+j, panelLine+j)
		}
		a.label(store)
		a.op("VST1", a.list(4*i, 4), at(c))
		a.op("ADD", cRow, c)
	}
	a.op("RET")
}

// sparse keeps a row's panel of 1 to 16 vectors in V0 to V15.
func (a *neon) sparse() {
	const widest, loaded, value = 16, 16, 31
	a.function("sparse")
	vectors, rows, start := a.argument("vectors"), a.argument("rows"), a.argument("start")
	index, ahead, values, b, bRow := a.argument("index"), a.argument("ahead"), a.argument("values"), a.argument("b"), a.argument("bRow")
	dst, dstRow, targets, accumulate := a.argument("dst"), a.argument("dstRow"), a.argument("targets"), a.argument("accumulate")
	row, entry, end, pointer := a.register(), a.register(), a.register(), a.register()
	a.op("MOVD", "ZR", row)
	for n := 1; n <= widest; n++ {
		label := func(name string) string { return fmt.Sprintf("%s%d", name, n) }
		inFours := func(visit func(first, count int)) {
			for first := 0; first < n; first += 4 {
				visit(first, min(4, n-first))
			}
		}
		a.op("CMP", constant(n), vectors)
		a.op("BNE", label("wider"))
		a.repeat(label("row"), rows, 1, func() {
			a.zeroBelow(n)
			a.op("MOVD.P", "8"+at(start), entry)
			a.op("MOVD", at(start), end)
			a.op("SUBS", entry, end)
			a.op("BLE", label("place"))
			a.repeat(label("entry"), end, 1, func() {
				a.rowAddress(pointer, b, indexed(ahead, entry, 2), bRow)
				inFours(func(first, _ int) { a.op("PRFM", fmt.Sprint(first*neonBytes, at(pointer)), "PLDL1KEEP") })
				a.rowAddress(pointer, b, indexed(index, entry, 2), bRow)
				a.scalar(indexed(values, entry, a.shift()), value)
				inFours(func(first, count int) {
					a.take(pointer, loaded+first%8, count)
					for j := range count {
						a.math(fmlaFirstLane, first+j, loaded+first%8+j, value)
					}
				})
				a.op("ADD", "$1", entry)
			})
			a.label(label("place"))
			a.op("MOVD", row, pointer)
			a.op("CBZ", targets, label("address"))
			a.op("MOVW", indexed(targets, row, 2), pointer)
			a.label(label("address"))
			a.op("MADD", dstRow, dst, pointer, pointer)
			a.op("CBZ", accumulate, label("store"))
			a.op("MOVD", pointer, end)
			inFours(func(first, count int) {
				a.take(end, loaded, count)
				for j := range count {
					a.math(fadd, first+j, first+j, loaded+j)
				}
			})
			a.label(label("store"))
			inFours(func(first, count int) { a.put(pointer, first, count) })
			a.op("ADD", "$1", row)
		})
		a.op("RET")
		a.label(label("wider"))
	}
	a.op("RET")
}

// targetRows returns the addresses of the targets' rows in the outputs.
func (a *neon) targetRows(stride string) (rows []string) {
	outputs, ids := a.argument("outputs"), a.argument("targets")
	for j := range targets {
		rows = append(rows, a.register())
		a.rowAddress(rows[j], outputs, fmt.Sprint(4*j, at(ids)), stride)
	}
	return rows
}

func (a *neon) scores() {
	const x, output = 8, 10
	a.function("scores")
	n, inputs, stride, ids, out := a.argument("n"), a.argument("inputs"), a.argument("stride"), a.argument("ids"), a.argument("scores")
	rows, input, left := a.targetRows(stride), a.register(), a.register()
	a.repeat("input", a.argument("count"), 1, func() {
		a.rowAddress(input, inputs, at(ids), stride)
		a.op("ADD", "$4", ids)
		a.op("MOVD", n, left)
		a.zeroBelow(targets + 1)
		a.repeat("step", left, 8, func() {
			a.take(input, x, 2)
			for j, row := range rows {
				a.take(row, output+2*j, 2)
			}
			for half := range 2 {
				for j := range rows {
					a.math(fmla, j, output+2*j+half, x+half)
				}
			}
		})
		for _, row := range rows {
			a.op("SUB", n+"<<2", row)
		}
		for j := 0; j < targets; j += 2 {
			a.math(faddp, j, j, j+1)
		}
		a.math(faddp, 0, 0, 2)
		a.math(faddp, 1, 4, targets)
		a.put(out, 0, 2)
	})
	a.op("RET")
}

// exchange goes through the vectors eight cells at a time, with the targets and their moves in registers.
func (a *neon) exchange() {
	const moves, old, x, sum, gain = 0, 12, 24, 26, 28
	a.function("exchange")
	inputs, changes, stride, ids, count := a.argument("inputs"), a.argument("changes"), a.argument("stride"), a.argument("ids"), a.argument("count")
	allGains, rows := a.argument("gains"), a.targetRows(stride)
	left, id, gains, pointer := a.register(), a.register(), a.register(), a.register()
	a.repeat("step", a.argument("n"), 8, func() {
		a.zeroBelow(moves + 2*targets)
		for j, row := range rows {
			a.peek(row, old+2*j, 2)
		}
		a.op("MOVD", count, left)
		a.op("MOVD", ids, id)
		a.op("MOVD", allGains, gains)
		a.repeat("input", left, 1, func() {
			a.rowAddress(pointer, inputs, at(id), stride)
			a.peek(pointer, x, 2)
			a.rowAddress(pointer, changes, at(id), stride)
			a.peek(pointer, sum, 2)
			for j := range targets {
				a.scalar(fmt.Sprint(4*j, at(gains)), gain+j%4)
				for half := range 2 {
					a.math(fmlaFirstLane, sum+half, old+2*j+half, gain+j%4)
					a.math(fmlaFirstLane, moves+2*j+half, x+half, gain+j%4)
				}
			}
			a.put(pointer, sum, 2)
			a.op("ADD", "$4", id)
			a.op("ADD", "$32", gains)
		})
		for j, row := range rows {
			a.peek(row, x, 2)
			a.math(fadd, x, x, moves+2*j)
			a.math(fadd, x+1, x+1, moves+2*j+1)
			a.put(row, x, 2)
		}
		a.op("ADD", "$32", inputs)
		a.op("ADD", "$32", changes)
	})
	a.op("RET")
}

func (a *neon) prefetch() {
	a.function("prefetch")
	n, table, stride, ids, row, left := a.argument("n"), a.argument("table"), a.argument("stride"), a.argument("ids"), a.register(), a.register()
	a.repeat("row", a.argument("count"), 1, func() {
		a.rowAddress(row, table, at(ids), stride)
		a.op("ADD", "$4", ids)
		a.op("MOVD", n, left)
		a.repeat("line", left, lineBytes/4, func() {
			a.op("PRFM", at(row), "PSTL1KEEP")
			a.op("ADD", constant(lineBytes), row)
		})
	})
	a.op("RET")
}
