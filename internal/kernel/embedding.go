package kernel

// These routines serve the word-vector trainers. Ids must be valid rows, and the tables of one call
// must have one stride. The assembly is used for vectors whose length is a multiple of Lanes.

// Lanes is the number of float32 in the widest vector register that these routines use.
const Lanes = 8

// Targets are the rows of a table that Scores and Exchange hold in registers. They may repeat.
type Targets [6]int32

// Scores sets scores[Lanes i + j] to the product of the inputs' row ids[i] and the outputs' row
// targets[j]. The other lanes become zero.
func Scores(scores []float32, inputs *Dense[float32], ids []int32, outputs *Dense[float32], targets *Targets) {
	scores = scores[:Lanes*len(ids)]
	if cpu.scores != nil && inputs.Cols%Lanes == 0 {
		cpu.scores(inputs.Cols, &inputs.Data[0], inputs.Stride*4, &ids[0], len(ids), &outputs.Data[0], &targets[0], &scores[0])
		return
	}
	clear(scores)
	for i, id := range ids {
		for j, target := range targets {
			scores[Lanes*i+j] = Dot(inputs.Row(int(id)), outputs.Row(int(target)))
		}
	}
}

// Exchange adds gains[Lanes i + j] times the inputs' row ids[i] to the outputs' row targets[j], and
// that gain times the output, as it was, to row ids[i] of changes, which may be the inputs.
func Exchange(changes, inputs *Dense[float32], ids []int32, outputs *Dense[float32], targets *Targets, gains []float32) {
	gains = gains[:Lanes*len(ids)]
	if cpu.exchange != nil && inputs.Cols%Lanes == 0 {
		cpu.exchange(inputs.Cols, &inputs.Data[0], inputs.Stride*4, &ids[0], len(ids),
			&outputs.Data[0], &targets[0], &gains[0], &changes.Data[0])
		return
	}
	for column := range inputs.Cols {
		var old, moves [len(targets)]float32
		for j, target := range targets {
			old[j] = outputs.Data[int(target)*outputs.Stride+column]
		}
		for i, id := range ids {
			at, g := int(id)*inputs.Stride+column, (*[Lanes]float32)(gains[Lanes*i:])
			x := inputs.Data[at]
			changes.Data[at] += g[0]*old[0] + g[1]*old[1] + g[2]*old[2] + g[3]*old[3] + g[4]*old[4] + g[5]*old[5]
			for j := range moves {
				moves[j] += g[j] * x
			}
		}
		for j, target := range targets {
			outputs.Data[int(target)*outputs.Stride+column] += moves[j]
		}
	}
}

// AdagradPair takes an AdaGrad step on x with gradient gain y, and on y with gradient gain x.
func AdagradPair(x, y, xSquares, ySquares []float32, gain float32) {
	y, xSquares, ySquares = y[:len(x)], xSquares[:len(x)], ySquares[:len(x)]
	if cpu.adagradPair != nil && len(x)%Lanes == 0 {
		cpu.adagradPair(len(x), &x[0], &y[0], &xSquares[0], &ySquares[0], gain)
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
	if cpu.prefetch != nil && len(ids) > 0 {
		cpu.prefetch(table.Cols, &table.Data[0], table.Stride*4, &ids[0], len(ids))
	}
}
