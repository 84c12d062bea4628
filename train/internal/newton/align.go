package newton

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// refit computes T = M'H anew, which clears its rounding.
func (n *optimizer[T]) refit(ctx context.Context) error {
	sums, codes := n.moving(n.sums), n.moving(n.codes)
	sums.Zero()
	return n.set.Sum(ctx, sums, func(first int, x *batch.Batch[T]) { x.AddTransposed(sums, codes.RowRange(first, first+x.Rows)) })
}

// measureGrams computes the small matrices anew.
func (n *optimizer[T]) measureGrams() error {
	sums := n.moving(n.sums)
	n.codeGram, n.sumGram, n.overlaps = kernel.Gram(n.moving(n.codes)), kernel.Gram(sums), kernel.Cross(n.sums.ColRange(0, n.state.Frozen), sums)
	return batch.Sum(n.run.Source.Processes, n.codeGram)
}

// assumeGrams sets the small matrices to what the rotation has made them, but for rounding.
func (n *optimizer[T]) assumeGrams(rotation linalg.Matrix) {
	n.overlaps = kernel.Mul(n.overlaps, rotation)
	n.sumGram = kernel.Gram(n.overlaps)
	n.codeGram.Zero()
	for j, energy := range n.state.Energies[n.state.Frozen:] {
		n.codeGram.Row(j)[j] = 1
		n.sumGram.Row(j)[j] += energy
	}
}

// freeSumGram is T'T for the part of T that is outside the frozen units.
func (n *optimizer[T]) freeSumGram() linalg.Matrix {
	if n.state.Frozen == 0 {
		return n.sumGram
	}
	gram := kernel.Gram(n.overlaps)
	kernel.AddScaled(gram, -1, gram, n.sumGram)
	return gram
}

// realign starts from the codes alone.
func (n *optimizer[T]) realign(ctx context.Context) error {
	if err := n.refit(ctx); err != nil {
		return err
	}
	if err := n.measureGrams(); err != nil {
		return err
	}
	n.state.Drift = 1
	return n.align(ctx, toSolve)
}

// How much of the weakest energies rounding may change, for the two uses of an alignment.
const toSolve, toJudge = 3e-2, 1e-3

// align mixes the moving units so that their codes are orthonormal and lie along the principal axes,
// largest first. That leaves the network's output as it was, and keeps large and small directions
// in separate units, where rounding in one cannot swamp another.
func (n *optimizer[T]) align(ctx context.Context, accuracy float64) error {
	const (
		attempts = 4
		maxDrift = 30
	)
	epsilon, sums := kernel.Epsilon[T](), n.moving(n.sums)
	for range attempts {
		rotation, cancellation := n.principalAxes()
		n.passOnMotion(rotation)
		rounded := kernel.Convert[T](rotation)
		kernel.MulInPlace(n.moving(n.codes), rounded)
		n.state.Drift = math.Hypot(n.state.Drift*cancellation, 1)
		// What T has lost moves the codes, by steps that T loses again. That feeds on itself once the true steps are small.
		drifted := !(n.state.Drift <= maxDrift) || n.delicate() || n.state.Idle > 0
		if !drifted && sums.Rows*sums.Cols < n.sparseCost() {
			kernel.MulInPlace(sums, rounded)
		} else if err := n.refit(ctx); err != nil {
			return err
		}
		if !drifted && n.state.Idle == 0 && n.estimator().plain {
			n.assumeGrams(rotation)
		} else if err := n.measureGrams(); err != nil {
			return err
		} else if err := n.dropEmptyUnits(); err != nil {
			return err
		}
		if drifted {
			n.state.Drift = 1
		}
		if cancellation*cancellation*epsilon < accuracy { // or else the axes came from too few digits
			break
		}
	}
	if last := n.state.Energies[n.sums.Cols-1]; kernel.SizeOf[T]() == 4 && !(last > 1e-7*n.state.Energies[0]) {
		return stage.ErrNeedsDouble
	}
	return nil
}

// passOnMotion gives a kept unit the steps of the extra ones that the rotation makes it from. A direction that
// has just risen past the rank is far from settled, however still the unit was whose place it takes.
func (n *optimizer[T]) passOnMotion(rotation linalg.Matrix) {
	const leastShare = 0.01
	motion, kept := n.state.Motion[n.state.Frozen:], n.run.Plan.Rank-n.state.Frozen
	for i := kept; i < len(motion); i++ {
		for j, r := range rotation.Row(i)[:kept] {
			if share := r * r * n.codeGram.Row(i)[i]; share > leastShare {
				motion[j] += min(1, share) * motion[i]
			}
		}
	}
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
	energies, axes := linalg.Eigen(linalg.Congruent(n.freeSumGram(), whitening), whitening.Rows)
	rotation, cancellation = kernel.NewDense[float64](axes.Rows, axes.Cols), 1
	kernel.Gemm(rotation, 1, whitening, axes, kernel.UpperA)

	codeParts, sumParts := make([]float64, rotation.Cols), make([]float64, rotation.Cols)
	for i := range rotation.Rows {
		code, sum := n.codeGram.Row(i)[i], n.sumGram.Row(i)[i]
		for j, r := range rotation.Row(i) {
			codeParts[j] += r * r * code
			sumParts[j] += r * r * sum
		}
	}
	for j, energy := range energies {
		energies[j] = max(energy, 0)
		if sumParts[j] > 0 {
			cancellation = max(cancellation, codeParts[j], sumParts[j]/max(energy, 1e-32*sumParts[j]))
		}
	}
	n.state.Energies = slices.Concat(n.state.Energies[:n.state.Frozen], energies)
	return rotation, math.Sqrt(cancellation)
}

// dropEmptyUnits zeroes the units that hold only rounding, as those past the matrix's rank do.
func (n *optimizer[T]) dropEmptyUnits() error {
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
			keep[j], n.state.Energies[n.state.Frozen+j] = 0, 0
			dropped = dropped || n.codeGram.Row(j)[j] > 0 || size > 0
		}
	}
	if !dropped {
		return nil
	}
	n.moving(n.codes).ScaleColumns(keep)
	n.moving(n.sums).ScaleColumns(keep)
	return n.measureGrams()
}
