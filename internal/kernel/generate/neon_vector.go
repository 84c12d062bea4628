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

func (a *neon) logistic() {
	const high, low, rounder, series, one, scale, power, shifted, sum, next = 0, 1, 2, 3, 9, 10, 11, 12, 13, 14
	a.function("logistic")
	dst, x, constants := a.argument("dst"), a.argument("x"), a.argument("constants")
	for v := range one + 1 {
		a.splat(fmt.Sprint(4*v, at(constants)), v)
	}
	a.splatArgument("scale", scale)
	a.eachVector(1, func() {
		a.take(x, power, 1)
		a.math(fmul, power, power, scale)
		a.math(fmin, power, power, high)
		a.math(fmax, power, power, low)
		a.math(fadd, shifted, power, rounder)
		a.math(fsub, sum, shifted, rounder)
		a.math(fsub, power, power, sum)
		from, to := series, sum
		for coefficient := series + 1; coefficient <= one; coefficient++ {
			a.op("VMOV", bytesOf(coefficient), bytesOf(to))
			a.math(fmla, to, from, power)
			from, to = to, sum+next-to
		}
		a.op("VSHL", "$23", a.vector(shifted), a.vector(shifted))
		a.op("VADD", a.vector(one), a.vector(shifted), a.vector(shifted))
		a.op("VMOV", bytesOf(one), bytesOf(to))
		a.math(fmla, to, from, shifted)
		a.math(fdiv, to, one, to)
		a.put(dst, to, 1)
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
