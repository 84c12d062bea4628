package model

import (
	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
)

// blamer finds the cell whose correction would lower a row's score most, in a network with orthonormal axes. The residual alone
// misses a gross cell that the code follows. The score is x'Px, so that cell j can take (Px)_j² / P_jj off it.
type blamer struct {
	axes      linalg.Matrix // columns x rank
	spread    *Spread
	precision func(dst, code []float64)
	diagonal  []float64 // of P
}

func newBlamer(axes linalg.Matrix, spread *Spread) *blamer {
	const rounding = 1e-12
	b := &blamer{axes: axes, spread: spread, precision: spread.precision()}
	weighted := make([]float64, axes.Cols)
	for j := range axes.Rows {
		axis := axes.Row(j)
		b.precision(weighted, axis)
		free := max(rounding, 1-kernel.Dot(axis, axis))
		b.diagonal = append(b.diagonal, kernel.Dot(axis, weighted)+free/spread.Noise)
	}
	return b
}

// drops turns a prepared row into what each cell can take off its score.
func (b *blamer) drops(row, code []float64) {
	pull := floats.SubTo(make([]float64, len(code)), code, b.spread.Mean)
	b.precision(pull, pull)
	for j, value := range row {
		axis := b.axes.Row(j)
		slope := kernel.Dot(axis, pull) + (value-kernel.Dot(axis, code))/b.spread.Noise
		row[j] = slope * slope / b.diagonal[j]
	}
}
