package kernel

import (
	"unsafe"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// Float is a precision that the kernels support.
type Float interface{ float32 | float64 }

const (
	lineBytes = 64
	taskCells = 1 << 14 // elements in one task of an element-wise pass
)

// SizeOf is the bytes in one T.
func SizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// Epsilon is the spacing of T at 1.
func Epsilon[T Float]() float64 {
	if SizeOf[T]() == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}

// Dense is a row-major matrix, or a view of part of one.
type Dense[T Float] struct {
	Rows, Cols, Stride int
	Data               []T
}

// NewDense returns a zero matrix that starts on a cache line.
func NewDense[T Float](rows, cols int) Dense[T] {
	n, size := rows*cols, SizeOf[T]()
	data := memory.Make[T](n + lineBytes/size)
	skip := int(-uintptr(unsafe.Pointer(&data[0]))%lineBytes) / size
	return Shape(data[skip:skip+n], rows, cols)
}

// Shape views data as a rows x cols matrix.
func Shape[T Float](data []T, rows, cols int) Dense[T] {
	return Dense[T]{rows, cols, cols, data[:rows*cols]}
}

// FromGonum views m without copying.
func FromGonum(m *mat.Dense) Dense[float64] {
	raw := m.RawMatrix()
	return Dense[float64]{raw.Rows, raw.Cols, raw.Stride, raw.Data}
}

// ToGonum views d without copying.
func ToGonum(d Dense[float64]) *mat.Dense {
	var m mat.Dense
	m.SetRawMatrix(blas64.General{Rows: d.Rows, Cols: d.Cols, Stride: d.Stride, Data: d.Data})
	return &m
}

// Row views row i.
func (d Dense[T]) Row(i int) []T { return d.Data[i*d.Stride:][:d.Cols] }

// RowRange views rows [from, to).
func (d Dense[T]) RowRange(from, to int) Dense[T] { return d.view(from, 0, to-from, d.Cols) }

// ColRange views columns [from, to).
func (d Dense[T]) ColRange(from, to int) Dense[T] { return d.view(0, from, d.Rows, to-from) }

func (d Dense[T]) view(row, col, rows, cols int) Dense[T] {
	if rows == 0 {
		return Dense[T]{0, cols, d.Stride, nil}
	}
	return Dense[T]{rows, cols, d.Stride, d.Data[row*d.Stride+col:][:(rows-1)*d.Stride+cols]}
}

// EachRange runs task over ranges of rows, on all cores. The ranges depend on the number of those, so the task takes each row alone.
func (d Dense[T]) EachRange(task func(from, to int)) {
	parallel.Share(d.Rows, d.rangeRows(), task)
}

// EachPiece runs task over pieces of n numbers in a line, on all cores. They start on cache lines, so
// that however many there are, the same numbers fall to a vector routine's tail.
func EachPiece(n int, task func(from, to int)) {
	parallel.Ranges(n, inLines(parallel.Grain(n, taskCells)), task)
}

func inLines(n int) int { return over(n, 16) * 16 }

func (d Dense[T]) rangeRows() int { return max(1, taskCells/max(d.Cols, 1)) }

// Zero clears d.
func (d Dense[T]) Zero() {
	if d.Stride == d.Cols {
		EachPiece(d.Rows*d.Cols, func(from, to int) { clear(d.Data[from:to]) })
		return
	}
	d.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			clear(d.Row(i))
		}
	})
}

// CopyFrom fills d from a matrix of its shape.
func (d Dense[T]) CopyFrom(src Dense[T]) {
	if d.Stride == d.Cols && src.Stride == d.Cols {
		EachPiece(d.Rows*d.Cols, func(from, to int) { copy(d.Data[from:to], src.Data[from:to]) })
		return
	}
	d.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			copy(d.Row(i), src.Row(i))
		}
	})
}

// Clone returns a contiguous copy.
func (d Dense[T]) Clone() Dense[T] {
	out := NewDense[T](d.Rows, d.Cols)
	out.CopyFrom(d)
	return out
}

// Contiguous returns d itself if its rows follow each other in memory, and otherwise a copy.
func (d Dense[T]) Contiguous() Dense[T] {
	if d.Stride == d.Cols {
		return d
	}
	return d.Clone()
}

// Transposed returns a transposed copy.
func (d Dense[T]) Transposed() Dense[T] {
	out := NewDense[T](d.Cols, d.Rows)
	if len(out.Data) > slabCells { // or the first block would take the faults of all its rows' pages
		out.Zero()
	}
	d.TransposeInto(out)
	return out
}

// TransposeInto fills dst, which must not overlap d.
func (d Dense[T]) TransposeInto(dst Dense[T]) {
	side := 128 // of a block that stays in the cache
	if d.Rows*d.Cols < side*side*parallel.Threads() && parallel.Threads() > 2 {
		side /= 2
	}
	across := (d.Cols + side - 1) / side
	parallel.Share(across*((d.Rows+side-1)/side), 1+taskCells/(1+min(side, d.Rows)*min(side, d.Cols)), func(from, to int) {
		for block := from; block < to; block++ {
			i, j := block/across*side, block%across*side
			rows, cols := min(side, d.Rows-i), min(side, d.Cols-j)
			transpose(dst.view(j, i, cols, rows), d.view(i, j, rows, cols))
		}
	})
}

// transpose is TransposeInto on one goroutine.
func transpose[T Float](dst, src Dense[T]) {
	i, whole := 0, src.Cols&^3
	if cpu.transpose != nil && SizeOf[T]() == 4 {
		i = src.Rows &^ 7
	}
	// Rows of dst that lie a multiple of a page apart share the few ways of the cache, so then only a few are written at a time.
	step := whole
	if dst.Stride*SizeOf[T]()%(pageBytes/2) == 0 {
		step = 8
	}
	for j := 0; j < whole; j += step {
		for first := 0; first < i; first += 8 {
			cpu.transpose(min(step, whole-j), single(dst.Data[j*dst.Stride+first:]), 4*dst.Stride,
				single(src.Data[first*src.Stride+j:]), 4*src.Stride)
		}
	}
	for j := 0; j < whole && i < src.Rows; j += 4 { // four columns share each read
		first, at := dst.Row(j)[i:], i*src.Stride+j
		second, third, fourth := dst.Row(j + 1)[i:][:len(first)], dst.Row(j + 2)[i:][:len(first)], dst.Row(j + 3)[i:][:len(first)]
		for p := range first {
			cells := src.Data[at : at+4 : at+4]
			first[p], second[p], third[p], fourth[p] = cells[0], cells[1], cells[2], cells[3]
			at += src.Stride
		}
	}
	for j := whole; j < src.Cols; j++ {
		for i := range src.Rows {
			dst.Data[j*dst.Stride+i] = src.Data[i*src.Stride+j]
		}
	}
}

// MirrorUpper copies the upper triangle of a square matrix to the lower.
func (d Dense[T]) MirrorUpper() {
	const band = 16 // rows at a time, so that each line read is used whole
	parallel.Ranges(d.Rows, band*(1+d.rangeRows()/band), func(from, to int) {
		for top := from; top < to; top += band {
			bottom := min(top+band, to)
			for j := range bottom {
				for i := max(top, j+1); i < bottom; i++ {
					d.Data[i*d.Stride+j] = d.Data[j*d.Stride+i]
				}
			}
		}
	})
}

// ScaleColumns multiplies column j by factors[j].
func (d Dense[T]) ScaleColumns(factors []float64) {
	rounded := Convert[T](Shape(factors, 1, d.Cols)).Data
	d.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			row := d.Row(i)
			Product(row, 1, row, rounded, 0, rounded)
		}
	})
}

// Rectify sets negative elements to zero.
func (d Dense[T]) Rectify() {
	d.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			row := d.Row(i)
			for j, v := range row {
				row[j] = max(v, 0)
			}
		}
	})
}

// AddScaled sets dst = alpha x + y. Either may be dst.
func AddScaled[T Float](dst Dense[T], alpha T, x, y Dense[T]) {
	if n := dst.Cols; dst.Stride == n && x.Stride == n && y.Stride == n {
		EachPiece(dst.Rows*n, func(from, to int) { Axpy(dst.Data[from:to], alpha, x.Data[from:], y.Data[from:]) })
		return
	}
	dst.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			Axpy(dst.Row(i), alpha, x.Row(i), y.Row(i))
		}
	})
}

// Convert returns a contiguous copy in precision U.
func Convert[U, T Float](d Dense[T]) Dense[U] {
	out := NewDense[U](d.Rows, d.Cols)
	ConvertInto(out, d)
	return out
}

// ConvertInto fills dst from a matrix of its shape and any precision.
func ConvertInto[U, T Float](dst Dense[U], src Dense[T]) {
	src.EachRange(func(from, to int) {
		for i := from; i < to; i++ {
			row := dst.Row(i)
			for j, v := range src.Row(i) {
				row[j] = U(v)
			}
		}
	})
}
