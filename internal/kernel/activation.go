package kernel

import "math"

// powerConstants are the bounds of a power of two, a number whose last bits round it when it is
// added, and the series of 2^r, highest term first. The bounds keep even a squared result clear of
// denormal numbers, which are slow.
var powerConstants = [...]float32{
	28, -28, 3 << 22,
	1.5403530393e-4, 1.3333558146e-3, 9.6181291076e-3, 5.5504108665e-2, 2.4022650696e-1, math.Ln2, 1,
}

// Logistic sets dst = 1 / (1 + exp(-gain x)) over the length of dst, to the precision of T.
func Logistic[T Float](dst []T, gain T, x []T) {
	x = x[:len(dst)]
	if SizeOf[T]() == 8 {
		exponentials(dst, -gain, x, 0)
		for i, v := range dst {
			dst[i] = 1 / (1 + v)
		}
		return
	}
	c, scale, i := &powerConstants, float32(-gain*math.Log2E), singles[T](cpu.logistic != nil, len(dst))
	if i > 0 {
		cpu.logistic(i, single(dst), single(x), scale, &c[0])
	}
	for ; i < len(dst); i++ {
		dst[i] = T(1 / (1 + powerOfTwo(scale*float32(x[i]))))
	}
}

func powerOfTwo(power float32) float32 {
	c := &powerConstants
	power = max(c[1], min(c[0], power))
	shifted := float32(power + c[2])
	r := power - (shifted - c[2])
	fraction := c[9] + r*(c[8]+r*(c[7]+r*(c[6]+r*(c[5]+r*(c[4]+r*c[3])))))
	return fraction * math.Float32frombits((math.Float32bits(shifted)+127)<<23)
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

// lanes is the number of interleaved parts whose maxima are found at once.
const lanes = 64

// laneMaxima returns the largest of x[l], x[l+lanes] and so on, for each lane l that x reaches. They take the start
// of room. It may miss a NaN.
func laneMaxima[T Float](room, x []T) []T {
	largest := room[:copy(room, x[:min(lanes, len(x))])]
	i := singles[T](cpu.maxima != nil, len(x)) &^ (lanes - 1)
	if i > 0 {
		cpu.maxima(i, single(largest), single(x))
	}
	for ; i < len(x); i++ {
		if x[i] > room[i&(lanes-1)] {
			room[i&(lanes-1)] = x[i]
		}
	}
	return largest
}

// Exponential sets dst to exp(x - shift), where shift is the largest of x, so that none is too large. It also returns the sum.
// dst must not overlap x.
func Exponential[T Float](dst, x []T) (shift T, sum float64) {
	shift, dst = x[0], dst[:len(x)]
	for _, v := range laneMaxima(dst, x) {
		if v > shift {
			shift = v
		}
	}
	if SizeOf[T]() == 8 {
		exponentials(dst, 1, x, shift)
		return shift, Sum(dst)
	}
	i := singles[T](cpu.exponential != nil, len(x))
	if i > 0 {
		sum = float64(cpu.exponential(i, single(dst), single(x), math.Log2E, float32(shift), &powerConstants[0]))
	}
	for ; i < len(x); i++ {
		dst[i] = T(powerOfTwo(math.Log2E * float32(x[i]-shift)))
		sum += float64(dst[i])
	}
	return shift, sum
}

// Softmax sets dst to exp(x) over its sum.
func Softmax[T Float](dst, x []T) {
	_, sum := Exponential(dst, x)
	scale(dst, T(1/sum))
}
