package newton

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/kernel/linalg"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// refit computes T = M'H and both Gram matrices anew, which clears their rounding.
func (n *optimizer[T]) refit(ctx context.Context) error {
	n.sums.Zero()
	err := n.set.Each(ctx, func(first int, x *batch.Batch[T]) {
		x.AddTransposed(n.sums, n.codes.RowRange(first, first+x.Rows))
	})
	n.codeGram, n.sumGram, n.state.Drift = kernel.Gram(n.codes), kernel.Gram(n.sums), 1
	return err
}

// align mixes the units so that their codes are orthonormal and lie along the principal axes,
// largest first. That leaves the network's output as it was, and keeps large and small directions
// in separate units, where rounding in one cannot swamp another.
func (n *optimizer[T]) align(ctx context.Context) error {
	const (
		attempts = 4
		maxDrift = 30
	)
	epsilon := kernel.Epsilon[T]()
	for range attempts {
		rotation, cancellation := n.principalAxes()
		kernel.MulInPlace(n.codes, kernel.Convert[T](rotation))
		if n.state.Drift = math.Hypot(n.state.Drift*cancellation, 1); n.state.Drift <= maxDrift && !n.delicate() {
			kernel.MulInPlace(n.sums, kernel.Convert[T](rotation))
			n.codeGram, n.sumGram = kernel.Gram(n.codes), kernel.Gram(n.sums)
		} else if err := n.refit(ctx); err != nil {
			return err
		}
		n.dropEmptyUnits()
		if cancellation*cancellation*epsilon < 1e-3 { // or else the axes came from too few digits
			break
		}
	}
	if last := n.state.Energies[n.sums.Cols-1]; kernel.SizeOf[T]() == 4 && !(last > 1e-7*n.state.Energies[0]) {
		return stage.ErrNeedsDouble
	}
	return nil
}

// delicate reports whether the weaker units are so far below the matrix's norm that a few roundings of T matter even in float64.
func (n *optimizer[T]) delicate() bool {
	energies := n.state.Energies
	next := energies[min(n.run.Plan.Rank, len(energies)-1)]
	return kernel.SizeOf[T]() == 8 && next > 0 && next < 1e-12*n.run.Source.Bulk()*n.scale*n.scale
}

// principalAxes returns the rotation that aligns the units, and the most by which it magnifies
// their rounding. It sets the energies.
func (n *optimizer[T]) principalAxes() (rotation linalg.Matrix, cancellation float64) {
	whitening, _ := linalg.Whiten(n.codeGram)
	energies, axes := linalg.Eigen(kernel.Cross(whitening, kernel.Mul(n.sumGram, whitening)), whitening.Rows)
	rotation, cancellation = kernel.Mul(whitening, axes), 1
	n.state.Energies = energies

	codeParts, sumParts := make([]float64, rotation.Cols), make([]float64, rotation.Cols)
	for i := range rotation.Rows {
		for j, r := range rotation.Row(i) {
			codeParts[j] += r * r * n.codeGram.Row(i)[i]
			sumParts[j] += r * r * n.sumGram.Row(i)[i]
		}
	}
	for j, energy := range energies {
		if energies[j] = max(energy, 0); sumParts[j] > 0 {
			cancellation = max(cancellation, codeParts[j], sumParts[j]/max(energy, 1e-32*sumParts[j]))
		}
	}
	return rotation, math.Sqrt(cancellation)
}

// dropEmptyUnits zeroes the units that hold only rounding, as those past the matrix's rank do.
func (n *optimizer[T]) dropEmptyUnits() {
	sizes, source := linalg.Diagonal(n.sumGram), n.run.Source
	rounding := math.Pow(32*kernel.Epsilon[T](), 2) * floats.Sum(sizes)
	if !source.Dense() {
		rounding *= source.RawNorm / source.Norm
	}
	rounding = min(rounding, math.Pow(source.Grain()*n.scale, 2))
	keep := slices.Repeat([]float64{1}, len(sizes))
	dropped := false
	for j, size := range sizes {
		if j > 0 && size <= rounding {
			keep[j], n.state.Energies[j] = 0, 0
			dropped = dropped || n.codeGram.Row(j)[j] > 0 || size > 0
		}
	}
	if dropped {
		n.codes.ScaleColumns(keep)
		n.sums.ScaleColumns(keep)
		n.codeGram, n.sumGram = kernel.Gram(n.codes), kernel.Gram(n.sums)
	}
}
