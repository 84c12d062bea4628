package kernel

// These routines serve the word-vector trainers. ids must be valid rows of table, and the
// assembly is used for vectors whose length is a multiple of Lanes.

// Lanes is the number of float32 in a vector register.
const Lanes = vectorBytes / 4

func vectorised(x []float32) bool { return useAssembly && len(x)%Lanes == 0 }

// RowDots sets dots[i] to the product of x and row ids[i].
func RowDots(dots, x []float32, table *Dense[float32], ids []int32) {
	if vectorised(x) {
		rowDots32(len(x), &x[0], &table.Data[0], table.Stride*4, &ids[0], len(ids), &dots[:len(ids)][0])
		return
	}
	for i, id := range ids {
		dots[i] = Dot(x, table.Row(int(id)))
	}
}

// Exchange takes each i in turn: it adds gains[i] times row ids[i] to sum and then gains[i] x to the row.
func Exchange(sum, x []float32, table *Dense[float32], ids []int32, gains []float32) {
	sum = sum[:len(x)]
	if vectorised(x) {
		exchange32(len(x), &x[0], &table.Data[0], table.Stride*4, &ids[0], len(ids), &gains[:len(ids)][0], &sum[0])
		return
	}
	for i, id := range ids {
		gain, row := gains[i], table.Row(int(id))[:len(x)]
		for j, v := range row {
			sum[j] += gain * v
			row[j] = v + gain*x[j]
		}
	}
}

// AdagradPair takes an AdaGrad step on x with gradient gain y, and on y with gradient gain x.
func AdagradPair(x, y, xSquares, ySquares []float32, gain float32) {
	y, xSquares, ySquares = y[:len(x)], xSquares[:len(x)], ySquares[:len(x)]
	if vectorised(x) {
		adagradPair32(len(x), &x[0], &y[0], &xSquares[0], &ySquares[0], gain)
		return
	}
	for i := range x {
		dx, dy := gain*y[i], gain*x[i]
		x[i] -= dx / sqrt32(xSquares[i])
		y[i] -= dy / sqrt32(ySquares[i])
		xSquares[i] += dx * dx
		ySquares[i] += dy * dy
	}
}

// Prefetch starts loading the given rows into the cache, where the CPU allows.
func Prefetch(table *Dense[float32], ids []int32) {
	if useAssembly && len(ids) > 0 {
		prefetch32(table.Cols, &table.Data[0], table.Stride*4, &ids[0], len(ids))
	}
}
