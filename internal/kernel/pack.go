package kernel

import "unsafe"

// packPanels copies alpha times a depth x cols piece of b into panels, gap cells apart, whose rows
// are one cache line. Where it can it goes along b's rows, which the CPU reads ahead.
func packPanels[T Float](panels []T, gap int, alpha T, b strided[T], depth, cols int) {
	width, whole := lineBytes/SizeOf[T](), 0
	if b.colGap == 1 && cols >= width {
		whole = cols / width
		for k := range depth {
			row, to := b.data[k*b.rowGap:][:whole*width], panels[k*width:]
			for p := range whole {
				line := *(*[lineBytes]byte)(unsafe.Pointer(&row[p*width]))
				*(*[lineBytes]byte)(unsafe.Pointer(&to[p*gap])) = line
			}
		}
		for p := 0; p < whole && alpha != 1; p++ {
			scale(panels[p*gap:][:depth*width], alpha)
		}
	}
	for j := whole * width; j < cols; j += width {
		pack(panels[j/width*gap:], alpha, b.from(0, j), depth, min(width, cols-j), width)
	}
}

// packSlivers copies count times six rows of a transposed a into slivers, gap cells apart.
func packSlivers[T Float](slivers []T, gap int, a strided[T], depth, count int) {
	for k := range depth {
		column, to := a.data[k*a.colGap:][:count*tileRows], slivers[k*tileRows:]
		for s := range count {
			cells := *(*[tileRows]T)(unsafe.Pointer(&column[s*tileRows]))
			*(*[tileRows]T)(unsafe.Pointer(&to[s*gap])) = cells
		}
	}
}

func scale[T Float](x []T, alpha T) {
	for i := range x {
		x[i] *= alpha
	}
}

// pack copies alpha times a depth x cols piece of b into rows of the given width, zero-padded.
func pack[T Float](panel []T, alpha T, b strided[T], depth, cols, width int) {
	if cols < width {
		clear(panel[:depth*width])
	}
	if b.rowGap == 1 {
		transpose(Dense[T]{depth, cols, width, panel}, Dense[T]{cols, depth, b.colGap, b.data})
		if alpha != 1 {
			scale(panel[:depth*width], alpha)
		}
		return
	}
	for k := range depth {
		row, source := panel[k*width:][:cols], b.data[k*b.rowGap:]
		for j := range row {
			row[j] = alpha * source[j*b.colGap]
		}
	}
}
