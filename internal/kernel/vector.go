package kernel

import (
	"math"
	"slices"
)

// Dot returns x'y over the length of x.
func Dot[T Float](x, y []T) T {
	y = y[:len(x)]
	var even, odd T
	i := 0
	if dot, n := routinesFor[T]().dot, inVectors[T](len(x), 4); dot != nil && n > 0 {
		even, i = dot(n, &x[0], &y[0]), n
	}
	for ; i+8 <= len(x); i += 8 {
		a, b := (*[8]T)(x[i:]), (*[8]T)(y[i:])
		even += (a[0]*b[0] + a[1]*b[1]) + (a[2]*b[2] + a[3]*b[3])
		odd += (a[4]*b[4] + a[5]*b[5]) + (a[6]*b[6] + a[7]*b[7])
	}
	for ; i+1 < len(x); i += 2 {
		even += x[i] * y[i]
		odd += x[i+1] * y[i+1]
	}
	if i < len(x) {
		even += x[i] * y[i]
	}
	return even + odd
}

// Axpy sets dst = alpha x + y over the length of dst. Either may be dst.
func Axpy[T Float](dst []T, alpha T, x, y []T) {
	x, y = x[:len(dst)], y[:len(dst)]
	i := 0
	if axpy, n := routinesFor[T]().axpy, inVectors[T](len(dst), 1); axpy != nil && n > 0 {
		axpy(n, &dst[0], alpha, &x[0], &y[0])
		i = n
	}
	for ; i < len(dst); i++ {
		dst[i] = alpha*x[i] + y[i]
	}
}

// Product sets dst = alpha x y + beta z, cell by cell, over the length of dst. Any of them may be dst.
func Product[T Float](dst []T, alpha T, x, y []T, beta T, z []T) {
	x, y, z = x[:len(dst)], y[:len(dst)], z[:len(dst)]
	i := singles[T](cpu.product != nil, len(dst))
	if i > 0 {
		cpu.product(i, single(dst), float32(alpha), single(x), single(y), float32(beta), single(z))
	}
	for ; i < len(dst); i++ {
		dst[i] = alpha*x[i]*y[i] + beta*z[i]
	}
}

// ones stand in for a factor that is not wanted, a piece at a time.
var singleOnes, doubleOnes = slices.Repeat([]float32{1}, onesLength), slices.Repeat([]float64{1}, onesLength)

const onesLength = 1024

func ones[T Float]() []T {
	if SizeOf[T]() == 4 {
		return any(singleOnes).([]T)
	}
	return any(doubleOnes).([]T)
}

// Sum adds up x.
func Sum[T Float](x []T) (sum float64) {
	for piece := range slices.Chunk(x, onesLength) {
		sum += float64(Dot(piece, ones[T]()))
	}
	return sum
}

// Combine sets dst = alpha x + beta y over the length of dst. Either may be dst.
func Combine[T Float](dst []T, alpha T, x []T, beta T, y []T) {
	for from := 0; from < len(dst); from += onesLength {
		Product(dst[from:min(from+onesLength, len(dst))], alpha, x[from:], ones[T](), beta, y[from:])
	}
}

// Affine sets dst = alpha x + constant over the length of dst, which may be x.
func Affine[T Float](dst []T, alpha T, x []T, constant T) {
	for from := 0; from < len(dst); from += onesLength {
		Product(dst[from:min(from+onesLength, len(dst))], alpha, x[from:], ones[T](), constant, ones[T]())
	}
}

// RotateWidth is the length of the rows that Rotate takes.
const RotateWidth = 16

// Rotate applies Givens rotations to rows 0 and 1, then 1 and 2, and so on.
// With (c, s) the next pair in cosineSine, (x, y) becomes (c x + s y, c y - s x).
func Rotate(rows, cosineSine []float64) {
	n := len(cosineSine) / 2
	rows = rows[:(n+1)*RotateWidth]
	if cpu.rotate != nil && n > 0 {
		cpu.rotate(n, &rows[0], &cosineSine[0])
		return
	}
	for i := range n {
		c, s := cosineSine[2*i], cosineSine[2*i+1]
		pair := (*[2 * RotateWidth]float64)(rows[i*RotateWidth:])
		for j := range RotateWidth {
			x, y := pair[j], pair[RotateWidth+j]
			pair[j], pair[RotateWidth+j] = c*x+s*y, c*y-s*x
		}
	}
}

// Adam moves mean and variance towards the gradient and its square by gain1 and gain2,
// then the weights by -rate mean / (sqrt(variance) + epsilon).
func Adam(weights, gradient, mean, variance []float32, rate, gain1, gain2, epsilon float32) {
	EachPiece(len(weights), func(from, to int) {
		w, g, m, v := weights[from:to], gradient[from:to], mean[from:to], variance[from:to]
		i := singles[float32](cpu.adam != nil, len(w))
		if i > 0 {
			cpu.adam(i, &w[0], &g[0], &m[0], &v[0], rate, gain1, gain2, epsilon)
		}
		for ; i < len(w); i++ {
			m[i] += gain1 * (g[i] - m[i])
			v[i] += gain2 * (g[i]*g[i] - v[i])
			w[i] -= rate * m[i] / (sqrt32(v[i]) + epsilon)
		}
	})
}

func sqrt32(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// ClippedSlope returns |x - max(0, y)|² - |x|², and replaces x by the slope of that by y.
func ClippedSlope[T Float](x, y []T) float64 {
	y = y[:len(x)]
	total, i := 0.0, singles[T](cpu.clippedSlope != nil, len(x))
	if i > 0 {
		total = float64(cpu.clippedSlope(i, single(x), single(y)))
	}
	for ; i < len(x); i++ {
		if y[i] > 0 {
			total += float64(y[i] * (y[i] - 2*x[i]))
			x[i] = 2 * (y[i] - x[i])
		} else {
			x[i] = 0
		}
	}
	return total
}

func scaledDifference[T Float](dst, a, b, scales, squares []T) {
	a, b, scales, squares = a[:len(dst)], b[:len(dst)], scales[:len(dst)], squares[:len(dst)]
	i := singles[T](cpu.scaledDifference != nil, len(dst))
	if i > 0 {
		cpu.scaledDifference(i, single(dst), single(a), single(b), single(scales), single(squares))
	}
	for ; i < len(dst); i++ {
		dst[i] = (a[i] - b[i]) * scales[i]
		squares[i] += dst[i] * dst[i]
	}
}

// Finite reports whether x is free of NaN and infinity.
func Finite[T Float](x []T) bool {
	return !slices.ContainsFunc(x, func(v T) bool { return !(math.Abs(float64(v)) <= math.MaxFloat64) })
}
