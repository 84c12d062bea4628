package kernel

import (
	"math/bits"

	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// Cross returns a'b in float64.
func Cross[T Float](a, b Dense[T]) Dense[float64] { return cross(a, b, 0) }

// CrossInto sets dst = a'b.
func CrossInto[T Float](dst, a, b Dense[T]) {
	if a.Rows < 2*slabRows { // too short to cut into slabs
		Gemm(dst, 1, a, b, TransposeA)
		return
	}
	ConvertInto(dst, Cross(a, b))
}

// AddCross adds a'b to dst. Gemm would round dst after every few rows of a, and so lose most of a change that is small
// beside it. That is many times over for a tall a, whose product is therefore summed apart.
func AddCross[T Float](dst, a, b Dense[T]) {
	if tall := a.Rows > 4*a.Cols; !tall || a.Cols*b.Cols > slabCells {
		Gemm(dst, 1, a, b, TransposeA|Accumulate)
		return
	}
	AddScaled(dst, 1, Convert[T](Cross(a, b)), dst)
}

// Gram returns a'a in float64.
func Gram[T Float](a Dense[T]) Dense[float64] {
	g := cross(a, a, UpperOnly)
	g.MirrorUpper()
	return g
}

// cross cuts the long dimension into slabs, which gives a small result work for every core
// and keeps float32 sums short.
func cross[T Float](a, b Dense[T], form Form) Dense[float64] {
	total := NewDense[float64](a.Cols, b.Cols)
	cells := len(total.Data)
	if cells == 0 || a.Rows == 0 {
		return total
	}
	slabs := min(maxSlabs, a.Rows/slabRows, 2*a.Rows*cells/taskFlops, slabCells/cells)
	slabs = 1 << bits.Len(uint(slabs)) / 2 // which the cores share evenly
	if slabs < 2 {
		part := NewDense[T](a.Cols, b.Cols)
		Gemm(part, 1, a, b, form|TransposeA)
		ConvertInto(total, part)
		return total
	}
	buffer, release := Borrow[T](slabs * cells)
	defer release()
	threads := max(1, parallel.Threads()/slabs)
	parallel.For(slabs, func(s int) {
		from, to := s*a.Rows/slabs, (s+1)*a.Rows/slabs
		part := Shape(buffer[s*cells:], a.Cols, b.Cols)
		gemm(part, 1, a.RowRange(from, to), b.RowRange(from, to), form|TransposeA, threads)
	})
	total.EachRange(func(from, to int) {
		sums := total.Data[from*b.Cols : to*b.Cols]
		for s := range slabs {
			for i, v := range buffer[s*cells+from*b.Cols:][:len(sums)] {
				sums[i] += float64(v)
			}
		}
	})
	return total
}
