package kernel

import "math"

// Logistic sets dst = 1 / (1 + exp(-gain x)) over the length of dst, to the precision of T.
func Logistic[T Float](dst []T, gain T, x []T) {
	x = x[:len(dst)]
	if SizeOf[T]() == 8 {
		for i, v := range x {
			dst[i] = T(1 / (1 + math.Exp(float64(-gain*v))))
		}
		return
	}
	// The result stays clear of denormal numbers, which are slow, even when it is squared.
	const bound, rounder = 28, 3 << 22
	scale := float32(-gain * math.Log2E)
	for i, v := range x {
		power := scale * float32(v)
		if power > bound {
			power = bound
		}
		if power < -bound {
			power = -bound
		}
		shifted := float32(power + rounder) // its last bits are the nearest whole number
		r := (power - (shifted - rounder)) * math.Ln2
		fraction := 1 + r + r*r*(1.0/2+r*(1.0/6)+r*r*(1.0/24+r*(1.0/120)+r*r*(1.0/720)))
		dst[i] = T(1 / (1 + fraction*math.Float32frombits((math.Float32bits(shifted)+127)<<23)))
	}
}

// WherePositive sets dst to values where x is positive, and to zero elsewhere. It masks bits, since a
// branch on the signs of a layer would be mispredicted half the time.
func WherePositive[T Float](dst, x, values []T) {
	x, values = x[:len(dst)], values[:len(dst)]
	for i, v := range x {
		if SizeOf[T]() == 4 {
			bits := int32(math.Float32bits(float32(v)))
			dst[i] = T(math.Float32frombits(math.Float32bits(float32(values[i])) & uint32((-bits&^bits)>>31)))
		} else {
			bits := int64(math.Float64bits(float64(v)))
			dst[i] = T(math.Float64frombits(math.Float64bits(float64(values[i])) & uint64((-bits&^bits)>>63)))
		}
	}
}
