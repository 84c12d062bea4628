package kernel

import (
	"math"
	"math/bits"

	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

const (
	tileRows    = 6
	depthBytes  = 1024 // a packed block of b this deep
	columnBlock = 256  // and this wide stays in L2,
	rowBlock    = 48   // beside that many packed rows of a
	streams     = 24
	pageBytes   = 4096
	slabRows    = 256     // the fewest in a slab of a tall product
	taskFlops   = 1 << 20 // the least work worth another thread
	maxSlabs    = 32
	slabCells   = 1 << 20 // in the products of all slabs together
)

// Form says how Gemm reads its operands and treats dst.
type Form uint8

// Forms combine with |. The zero Form is dst = alpha a b.
const (
	TransposeA Form = 1 << iota
	TransposeB
	Accumulate
	UpperOnly // cells of dst below the diagonal may be left as they are
	UpperA    // a, before any transposition, is zero below its diagonal
	UpperB    // and so is b, which is not transposed
	narrow    // the whole dst is one panel wide
)

// strided is an operand with its transposition folded into two strides.
type strided[T Float] struct {
	data           []T
	rowGap, colGap int
}

func stride[T Float](d Dense[T], transpose bool) (s strided[T], rows, cols int) {
	if transpose {
		return strided[T]{d.Data, 1, d.Stride}, d.Cols, d.Rows
	}
	return strided[T]{d.Data, d.Stride, 1}, d.Rows, d.Cols
}

func (s strided[T]) from(i, j int) strided[T] {
	s.data = s.data[i*s.rowGap+j*s.colGap:]
	return s
}

func (s strided[T]) transposed() strided[T] { return strided[T]{s.data, s.colGap, s.rowGap} }

// Mul returns a b.
func Mul[T Float](a, b Dense[T]) Dense[T] {
	dst := NewDense[T](a.Rows, b.Cols)
	Gemm(dst, 1, a, b, 0)
	return dst
}

// MulInPlace replaces the first b.Cols columns of a by a b, with little extra memory.
func MulInPlace[T Float](a, b Dense[T]) {
	rows := over(parallel.Grain(a.Rows, tileRows*64), tileRows) * tileRows
	parallel.Ranges(a.Rows, rows, func(from, to int) {
		part := a.RowRange(from, to)
		buffer, release := Borrow[T](part.Rows * b.Cols)
		defer release()
		product := Shape(buffer, part.Rows, b.Cols)
		left, _, _ := stride(part, false)
		right, _, _ := stride(b, false)
		multiply(product, 1, left, right, a.Cols, 0, 0)
		for i := range part.Rows {
			copy(part.Row(i), product.Row(i))
		}
	})
}

// Gemm sets dst to alpha a b, as modified by form. dst must not overlap a or b.
func Gemm[T Float](dst Dense[T], alpha T, a, b Dense[T], form Form) {
	gemm(dst, alpha, a, b, form, parallel.Threads())
}

func gemm[T Float](dst Dense[T], alpha T, a, b Dense[T], form Form, threads int) {
	left, rows, depth := stride(a, form&TransposeA != 0)
	right, inner, cols := stride(b, form&TransposeB != 0)
	if rows != dst.Rows || cols != dst.Cols || depth != inner {
		panic("kernel: shapes do not match")
	}
	if depth == 0 && form&Accumulate == 0 {
		dst.Zero()
	}
	if rows == 0 || cols == 0 || depth == 0 {
		return
	}
	height, width := blockShape(rows, depth, cols)
	switch blocks := over(rows, height) * over(cols, width); {
	case form&(UpperA|UpperB) != 0: // only the others' sums have one order, however the blocks lie
	case threads == 1:
		height, width = rows, cols
	case threads > 2 && blocks < 4*threads:
		height, width = blocksFor[T](threads, rows, depth, cols)
	}
	if cols <= lineBytes/SizeOf[T]() {
		form |= narrow
	}
	across := (cols + width - 1) / width
	parallel.For(across*((rows+height-1)/height), func(task int) {
		i, j := task/across*height, task%across*width
		block := dst.view(i, j, min(height, rows-i), min(width, cols-j))
		first, last := 0, depth
		if form&UpperB != 0 {
			last = min(last, j+block.Cols)
		}
		switch form & (UpperA | TransposeA) {
		case UpperA:
			first = min(i, last-1)
		case UpperA | TransposeA:
			last = min(last, i+block.Rows)
		}
		if form&UpperOnly == 0 || i < j+block.Cols {
			multiply(block, alpha, left.from(i, first), right.from(first, j), last-first, form, j-i)
		}
	})
}

// blockShape cuts a product into blocks of about one size, so that the cores end together. A block packs
// its own part of b, so it needs enough rows to pay for that, and a small product is cut by its columns first.
func blockShape(rows, depth, cols int) (height, width int) {
	const fewBlocks, leastWidth, leastHeight, alignment = 16, 64, 8 * tileRows, 16
	across := over(cols, columnBlock)
	down := max(1, rows/(tileRows*max(32, taskFlops/(2*depth*min(cols, columnBlock)*tileRows))))
	for {
		blocks := across * down
		wanted := blocks < fewBlocks && blocks%4 != 0 && 2*rows*depth*cols >= (blocks+1)*taskFlops/2
		switch {
		case wanted && cols >= (across+1)*leastWidth:
			across++
		case wanted && rows >= (down+1)*leastHeight:
			down++
		default:
			return over(over(rows, down), tileRows) * tileRows, over(over(cols, across), alignment) * alignment
		}
	}
}

func over(n, parts int) int { return (n + parts - 1) / parts }

// blocksFor gives many threads a block each, in the shape that takes least time. A low block packs b for few rows,
// and a narrow one cannot use the widest kernel.
func blocksFor[T Float](threads, rows, depth, cols int) (height, width int) {
	const packingRows, leastFlops = 16, taskFlops / 8 // packing b costs as much as multiplying so many rows by it
	threads = max(1, min(threads, 2*rows*depth*cols/leastFlops))
	widest, least := lineBytes/SizeOf[T]()<<max(0, len(routinesFor[T]().tiles)-1), math.MaxInt
	for across := 1; across <= min(threads, over(cols, 16)); across++ {
		w := over(over(cols, across), 16) * 16
		h := over(over(rows, threads/over(cols, w)), tileRows) * tileRows
		if cost := (h+packingRows)*w + h*max(0, widest-w)/4; cost < least {
			height, width, least = h, w, cost
		}
	}
	return height, width
}

// multiply is Gemm on one goroutine. Column j of dst meets the diagonal at row j + diagonal.
func multiply[T Float](dst Dense[T], alpha T, a, b strided[T], depth int, form Form, diagonal int) {
	width, deepest := lineBytes/SizeOf[T](), depthBytes/SizeOf[T]()
	if a.rowGap == 1 && form&narrow != 0 {
		deepest = streams // a is read once, and the CPU reads ahead in only so many rows
	}
	// One row more keeps the panels off the same sets of the cache.
	panelCells, sliverCells := (min(depth, deepest)+1)*width, (min(depth, deepest)+8)*tileRows
	packedCells := panelCells * ((min(dst.Cols, columnBlock) + width - 1) / width)
	buffer, release := Borrow[T](packedCells + tileRows*width + rowBlock/tileRows*sliverCells)
	defer release()
	edge, slivers := buffer[packedCells:][:tileRows*width], buffer[packedCells+tileRows*width:]

	for first := 0; first < dst.Cols; first += columnBlock {
		cols, height := min(columnBlock, dst.Cols-first), dst.Rows
		if form&UpperOnly != 0 {
			height = min(height, (first+cols+diagonal+tileRows-1)/tileRows*tileRows)
		}
		// Columns of a transposed a that lie a page apart are worth packing too.
		packA := a.colGap*SizeOf[T]() >= pageBytes && cols > 2*width
		for k := 0; k < depth; k += deepest {
			deep, add := min(deepest, depth-k), k > 0 || form&Accumulate != 0
			packPanels(buffer, panelCells, alpha, b.from(k, first), deep, cols)
			for i := 0; i < height; i += tileRows {
				left, rows := a.from(i, k), min(tileRows, height-i)
				switch {
				case rows < tileRows:
					pack(slivers, 1, left.transposed(), deep, rows, tileRows)
					left = strided[T]{slivers, 1, tileRows}
				case packA:
					if i%rowBlock == 0 {
						packSlivers(slivers, sliverCells, left, deep, min(rowBlock, height-i)/tileRows)
					}
					left = strided[T]{slivers[i%rowBlock/tileRows*sliverCells:], 1, tileRows}
				}
				for j := 0; j < cols; j += width {
					if form&UpperOnly != 0 && first+j+width+diagonal <= i {
						continue
					}
					panel, out := buffer[j/width*panelCells:], dst.Data[i*dst.Stride+first+j:]
					if rows == tileRows && j+width <= cols {
						j += width * (tiles(deep, left, panel, panelCells, (cols-j)/width, out, dst.Stride, add) - 1)
						continue
					}
					tiles(deep, left, panel, panelCells, 1, edge, width, false)
					storeEdge(Dense[T]{rows, min(width, cols-j), dst.Stride, out}, edge, width, add)
				}
			}
		}
	}
}

func storeEdge[T Float](dst Dense[T], edge []T, width int, add bool) {
	for i := range dst.Rows {
		if row := dst.Row(i); add {
			Axpy(row, 1, edge[i*width:], row)
		} else {
			copy(row, edge[i*width:])
		}
	}
}

// tiles multiplies six rows of a into c, by as many of the whole packed panels as the CPU takes at
// once, which it returns. The panels lie gap cells apart.
func tiles[T Float](depth int, a strided[T], panels []T, gap, whole int, c []T, cStride int, add bool) int {
	size, routines := SizeOf[T](), routinesFor[T]().tiles
	if routines == nil {
		tileGo(depth, a, panels, c, cStride, add)
		return 1
	}
	power := min(len(routines), bits.Len(uint(whole))) - 1
	routines[power](depth, &a.data[0], a.rowGap*size, a.colGap*size, &panels[0], gap*size, &c[0], cStride*size, bit(add))
	return 1 << power
}

// tileGo keeps a 2 x 4 piece of the tile in registers.
func tileGo[T Float](depth int, a strided[T], panel, c []T, cStride int, add bool) {
	width := lineBytes / SizeOf[T]()
	for i := 0; i < tileRows; i += 2 {
		for j := 0; j < width; j += 4 {
			var s0, s1, s2, s3, t0, t1, t2, t3 T
			at := i * a.rowGap
			for k := j; k < depth*width; k += width {
				x, y, b := a.data[at], a.data[at+a.rowGap], panel[k:k+4:k+4]
				s0 += x * b[0]
				t0 += y * b[0]
				s1 += x * b[1]
				t1 += y * b[1]
				s2 += x * b[2]
				t2 += y * b[2]
				s3 += x * b[3]
				t3 += y * b[3]
				at += a.colGap
			}
			store4(c[i*cStride+j:], s0, s1, s2, s3, add)
			store4(c[(i+1)*cStride+j:], t0, t1, t2, t3, add)
		}
	}
}

func store4[T Float](out []T, a, b, c, d T, add bool) {
	if add {
		a, b, c, d = a+out[0], b+out[1], c+out[2], d+out[3]
	}
	out[0], out[1], out[2], out[3] = a, b, c, d
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
