package main

import "fmt"

// These do what their namesakes for AVX2 do.

// eachVector runs body over the argument n, that many vectors at a time.
func (a *neon) eachVector(group int, body func()) {
	a.repeat("step", a.argument("n"), group*a.lanes(), body)
}

func (a *neon) dot() {
	a.function("dot")
	x, y := a.argument("x"), a.argument("y")
	a.zeroBelow(4)
	a.eachVector(4, func() {
		a.take(x, 4, 4)
		a.take(y, 8, 4)
		for j := range 4 {
			a.math(fmla, j, 4+j, 8+j)
		}
	})
	a.math(fadd, 0, 0, 1)
	a.math(fadd, 2, 2, 3)
	a.math(fadd, 0, 0, 2)
	a.returnSum(0)
}

func (a *neon) axpy() {
	const alpha, value, sum = 0, 1, 2
	a.function("axpy")
	dst, x, y := a.argument("dst"), a.argument("x"), a.argument("y")
	a.splatArgument("alpha", alpha)
	a.eachVector(1, func() {
		a.take(x, value, 1)
		a.take(y, sum, 1)
		a.math(fmla, sum, value, alpha)
		a.put(dst, sum, 1)
	})
	a.op("RET")
}

func (a *neon) rotate() {
	const carried, lower, done, cosine, sine, next = 0, 8, 16, 24, 25, 26
	a.function("rotate")
	from, to, angles := a.argument("rows"), a.argument("rows"), a.argument("cosineSine")
	a.take(from, carried, 4)
	a.take(from, carried+4, 4)
	a.repeat("step", a.argument("n"), 1, func() {
		a.op("VLD2R.P", "16"+at(angles), a.list(cosine, 2))
		a.take(from, lower, 4)
		a.take(from, lower+4, 4)
		for j := range 8 {
			a.math(fmul, done+j, lower+j, sine)
			a.math(fmla, done+j, carried+j, cosine)
			a.math(fmul, next, lower+j, cosine)
			a.math(fmls, next, carried+j, sine)
			a.op("VMOV", bytesOf(next), bytesOf(carried+j))
		}
		a.put(to, done, 4)
		a.put(to, done+4, 4)
	})
	a.put(to, carried, 4)
	a.put(to, carried+4, 4)
	a.op("RET")
}

func (a *neon) adam() {
	const rate, gain1, gain2, epsilon, w, g, m, v, change = 0, 1, 2, 3, 4, 5, 6, 7, 8
	a.function("adam")
	weights, gradient, mean, variance := a.argument("weights"), a.argument("gradient"), a.argument("mean"), a.argument("variance")
	for i, name := range []string{"rate", "gain1", "gain2", "epsilon"} {
		a.splatArgument(name, rate+i)
	}
	a.eachVector(1, func() {
		a.peek(weights, w, 1)
		a.take(gradient, g, 1)
		a.peek(mean, m, 1)
		a.peek(variance, v, 1)
		a.math(fsub, change, g, m)
		a.math(fmla, m, change, gain1)
		a.math(fmul, g, g, g)
		a.math(fsub, g, g, v)
		a.math(fmla, v, g, gain2)
		a.put(mean, m, 1)
		a.put(variance, v, 1)
		a.math(fsqrt, v, v, 0)
		a.math(fadd, v, v, epsilon)
		a.math(fdiv, m, m, v)
		a.math(fmls, w, m, rate)
		a.put(weights, w, 1)
	})
	a.op("RET")
}

func (a *neon) scaledDifference() {
	const value, other, scale, sum = 0, 1, 2, 3
	a.function("scaledDifference")
	dst, squares, inputs := a.argument("dst"), a.argument("squares"), a.arguments("a", "b", "scales")
	a.eachVector(1, func() {
		for i, input := range inputs {
			a.take(input, value+i, 1)
		}
		a.peek(squares, sum, 1)
		a.math(fsub, value, value, other)
		a.math(fmul, value, value, scale)
		a.math(fmla, sum, value, value)
		a.put(dst, value, 1)
		a.put(squares, sum, 1)
	})
	a.op("RET")
}

func (a *neon) clippedSlope() {
	const sum, target, output, mask, gap = 0, 1, 2, 3, 4
	a.function("clippedSlope")
	x, y := a.argument("x"), a.argument("y")
	a.zeroBelow(sum + 1)
	a.eachVector(1, func() {
		a.peek(x, target, 1)
		a.take(y, output, 1)
		a.math(positive, mask, output, 0)
		a.and(target, target, mask)
		a.and(output, output, mask)
		a.math(fsub, gap, output, target)
		a.math(fsub, target, gap, target)
		a.math(fmla, sum, target, output)
		a.math(fadd, gap, gap, gap)
		a.put(x, gap, 1)
	})
	a.returnSum(sum)
}

// The registers of powerOfTwo, whose constants take the first ten.
const oneRegister, scaleRegister, powerRegister, wholeRegister = 9, 10, 11, 12

func (a *neon) loadPowerConstants() {
	constants := a.argument("constants")
	for v := range oneRegister + 1 {
		a.splat(fmt.Sprint(4*v, at(constants)), v)
	}
	a.splatArgument("scale", scaleRegister)
}

// powerOfTwo leaves 2 to the scaled power as wholeRegister times the register that it returns first. The second is free.
func (a *neon) powerOfTwo() (fraction, free int) {
	const high, low, rounder, series, sum, next = 0, 1, 2, 3, 13, 14
	const power, whole = powerRegister, wholeRegister
	a.math(fmul, power, power, scaleRegister)
	a.math(fmin, power, power, high)
	a.math(fmax, power, power, low)
	a.math(fadd, whole, power, rounder)
	a.math(fsub, sum, whole, rounder)
	a.math(fsub, power, power, sum)
	from, to := series, sum
	for coefficient := series + 1; coefficient <= oneRegister; coefficient++ {
		a.op("VMOV", bytesOf(coefficient), bytesOf(to))
		a.math(fmla, to, from, power)
		from, to = to, sum+next-to
	}
	a.op("VSHL", "$23", a.vector(whole), a.vector(whole))
	a.op("VADD", a.vector(oneRegister), a.vector(whole), a.vector(whole))
	return from, to
}

func (a *neon) logistic() {
	a.function("logistic")
	dst, x := a.argument("dst"), a.argument("x")
	a.loadPowerConstants()
	a.eachVector(1, func() {
		a.take(x, powerRegister, 1)
		fraction, sum := a.powerOfTwo()
		a.op("VMOV", bytesOf(oneRegister), bytesOf(sum))
		a.math(fmla, sum, fraction, wholeRegister)
		a.math(fdiv, sum, oneRegister, sum)
		a.put(dst, sum, 1)
	})
	a.op("RET")
}

func (a *neon) exponential() {
	const shift, sum = 15, 16
	a.function("exponential")
	dst, x := a.argument("dst"), a.argument("x")
	a.loadPowerConstants()
	a.splatArgument("shift", shift)
	a.op("VEOR", bytesOf(sum), bytesOf(sum), bytesOf(sum))
	a.eachVector(1, func() {
		a.take(x, powerRegister, 1)
		a.math(fsub, powerRegister, powerRegister, shift)
		fraction, value := a.powerOfTwo()
		a.math(fmul, value, fraction, wholeRegister)
		a.math(fadd, sum, sum, value)
		a.put(dst, value, 1)
	})
	a.returnSum(sum)
}

func (a *neon) maxima() {
	const vectors, next = 16, 16
	a.function("maxima")
	dst, x, start := a.argument("dst"), a.argument("x"), a.argument("x")
	for v := 0; v < vectors; v += 4 {
		a.take(start, v, 4)
	}
	a.eachVector(vectors, func() {
		for v := range vectors {
			if v%4 == 0 {
				a.take(x, next, 4)
			}
			a.math(fmax, v, v, next+v%4)
		}
	})
	for v := 0; v < vectors; v += 4 {
		a.put(dst, v, 4)
	}
	a.op("RET")
}

func (a *neon) product() {
	const alpha, beta, factor, other, sum = 0, 1, 2, 3, 4
	a.function("product")
	dst, x, y, z := a.argument("dst"), a.argument("x"), a.argument("y"), a.argument("z")
	a.splatArgument("alpha", alpha)
	a.splatArgument("beta", beta)
	a.eachVector(1, func() {
		a.take(x, factor, 1)
		a.take(y, other, 1)
		a.take(z, sum, 1)
		a.math(fmul, factor, factor, alpha)
		a.math(fmul, sum, sum, beta)
		a.math(fmla, sum, factor, other)
		a.put(dst, sum, 1)
	})
	a.op("RET")
}

func (a *neon) transpose() {
	const pairs, column = 8, 16
	a.function("transpose")
	dst, dstRow, srcRow, rows := a.argument("dst"), a.argument("dstRow"), a.argument("srcRow"), []string{a.argument("src")}
	for len(rows) < 8 {
		next := a.register()
		a.op("ADD", srcRow, rows[len(rows)-1], next)
		rows = append(rows, next)
	}
	halves := func(v int) string { return fmt.Sprintf("V%d.D2", v) }
	zips := []string{"VZIP1", "VZIP2"}
	a.eachVector(1, func() {
		for r, row := range rows {
			a.take(row, r, 1)
		}
		for r := 0; r < len(rows); r += 2 {
			for high, zip := range zips {
				a.op(zip, a.vector(r+1), a.vector(r), a.vector(pairs+r+high))
			}
		}
		for c := range 4 {
			for block := range 2 {
				first := pairs + 4*block + c/2
				a.op(zips[c%2], halves(first+2), halves(first), halves(column+block))
			}
			a.op("VST1", a.list(column, 2), at(dst))
			a.op("ADD", dstRow, dst)
		}
	})
	a.op("RET")
}

func (a *neon) wherePositive() {
	const mask, value = 0, 1
	a.function("wherePositive")
	dst, x, values := a.argument("dst"), a.argument("x"), a.argument("values")
	a.eachVector(1, func() {
		a.take(x, mask, 1)
		a.take(values, value, 1)
		a.math(positive, mask, mask, 0)
		a.and(value, value, mask)
		a.put(dst, value, 1)
	})
	a.op("RET")
}

func (a *neon) adagradPair() {
	const old, gain, step, sum, root = 0, 2, 3, 4, 5
	a.function("adagradPair")
	vectors, squares := a.arguments("x", "y"), a.arguments("xSquares", "ySquares")
	a.splatArgument("gain", gain)
	a.eachVector(1, func() {
		a.peek(vectors[0], old, 1)
		a.peek(vectors[1], old+1, 1)
		for side := range 2 {
			a.peek(squares[side], sum, 1)
			a.math(fmul, step, old+1-side, gain)
			a.math(fsqrt, root, sum, 0)
			a.math(fmla, sum, step, step)
			a.put(squares[side], sum, 1)
			a.math(fdiv, step, step, root)
			a.math(fsub, step, old+side, step)
			a.put(vectors[side], step, 1)
		}
	})
	a.op("RET")
}
