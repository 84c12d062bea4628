package kernel

import "math"

// logisticConstants are the bounds of a power of two, a number whose last bits round it when it is
// added, and the series of 2^r, highest term first. The bounds keep even a squared result clear of
// denormal numbers, which are slow.
var logisticConstants = [...]float32{
	28, -28, 3 << 22,
	1.5403530393e-4, 1.3333558146e-3, 9.6181291076e-3, 5.5504108665e-2, 2.4022650696e-1, math.Ln2, 1,
}

// Logistic sets dst = 1 / (1 + exp(-gain x)) over the length of dst, to the precision of T.
func Logistic[T Float](dst []T, gain T, x []T) {
	x = x[:len(dst)]
	if SizeOf[T]() == 8 {
		for i, v := range x {
			dst[i] = T(1 / (1 + math.Exp(float64(-gain*v))))
		}
		return
	}
	c, scale, i := &logisticConstants, float32(-gain*math.Log2E), singles[T](cpu.logistic != nil, len(dst))
	if i > 0 {
		cpu.logistic(i, single(dst), single(x), scale, &c[0])
	}
	for ; i < len(dst); i++ {
		power := max(c[1], min(c[0], scale*float32(x[i])))
		shifted := float32(power + c[2])
		r := power - (shifted - c[2])
		fraction := c[9] + r*(c[8]+r*(c[7]+r*(c[6]+r*(c[5]+r*(c[4]+r*c[3])))))
		dst[i] = T(1 / (1 + fraction*math.Float32frombits((math.Float32bits(shifted)+127)<<23)))
	}
}

// WherePositive sets dst to values where x is positive, and to zero elsewhere.
func WherePositive[T Float](dst, x, values []T) {
	x, values = x[:len(dst)], values[:len(dst)]
	i := singles[T](cpu.wherePositive != nil, len(dst))
	if i > 0 {
		cpu.wherePositive(i, single(dst), single(x), single(values))
	}
	for ; i < len(dst); i++ {
		if x[i] > 0 {
			dst[i] = values[i]
		} else {
			dst[i] = 0
		}
	}
}

// Softmax sets dst to exp(x) over its sum, and returns the logarithm of that sum. No x is too large.
func Softmax[T Float](dst, x []T) (logSum float64) {
	largest := x[0]
	for _, v := range x {
		if v > largest {
			largest = v
		}
	}
	for i, v := range x {
		dst[i] = v - largest
	}
	// exp is s / (1 - s) of the logistic s, which is at most a half here.
	Logistic(dst, 1, dst)
	sum := 0.0
	for i, s := range dst {
		dst[i] = s / (1 - s)
		sum += float64(dst[i])
	}
	factor := T(1 / sum)
	for i := range dst {
		dst[i] *= factor
	}
	return float64(largest) + math.Log(sum)
}
