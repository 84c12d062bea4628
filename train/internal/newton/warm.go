package newton

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/measure"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// warm gives the first units the codes that the run's starting decoder gives the rows. The others are random.
func (n *optimizer[T]) warm(ctx context.Context, rng *rand.Rand) error {
	basis, found := n.run.Start[flow.Decoder]
	if !found || n.state.Cold {
		return nil
	}
	units, codes := min(basis.Cols, n.run.Plan.Rank), n.codes.RowRange(0, n.run.Source.Own)
	start, known := kernel.Convert[T](measure.Orthonormal(basis.ColRange(0, units))), codes.ColRange(0, units)
	encode := func(first int, x *batch.Batch[T]) { x.Mul(known.RowRange(first, first+x.Rows), start) }
	if err := n.set.Each(ctx, encode); err != nil {
		return err
	}
	energies := known.ColumnSquares()
	if err := cmp.Or(processes.Sum(n.run.Source.Processes, energies), n.whiten(known)); err != nil {
		return err
	}
	if units < codes.Cols {
		if err := n.sharpen(ctx, codes.ColRange(units, codes.Cols), known, floats.Min(energies)); err != nil {
			return err
		}
	}
	// A little noise keeps a unit alive that the start gave nothing new. A start may also lie exactly
	// in lesser directions, and with no extra units to find the greater, only much noise moves it.
	noise := 1e-5
	if blind(n.run) {
		noise = 1
	}
	for first := 0; first < codes.Rows; first += n.set.Size {
		part := codes.RowRange(first, min(first+n.set.Size, codes.Rows))
		kernel.AddScaled(part, T(noise*math.Sqrt(3/float64(n.run.Source.Rows))), linalg.Uniform[T](part.Rows, part.Cols, rng), part)
	}
	return nil
}

// sharpen turns random codes towards the strongest directions that the known ones leave. It is these,
// just past the rank, that new rows mix into the known units, and a direction that new rows have
// brought is among them. The filter is a Chebyshev polynomial of M M' that damps all well below the
// weakest known energy; on so few units its passes together cost two or three epochs.
func (n *optimizer[T]) sharpen(ctx context.Context, codes, known kernel.Dense[T], weakest float64) error {
	const passes, damped = 8, 0.8
	sums, image := n.sums.ColRange(0, codes.Cols), kernel.NewDense[T](n.set.Size, codes.Cols)
	for pass := 0; ; pass++ {
		along := kernel.Cross(known, codes)
		if err := batch.Sum(n.run.Source.Processes, along); err != nil {
			return err
		}
		kernel.Gemm(codes, -1, known, kernel.Convert[T](along), kernel.Accumulate)
		if err := n.whiten(codes); err != nil || pass == passes {
			return err
		}
		root := damped * weakest * (1 + math.Cos(math.Pi*(float64(3*pass%passes)+0.5)/passes)) / 2
		sums.Zero()
		err := n.set.Sum(ctx, sums, func(first int, x *batch.Batch[T]) { x.AddTransposed(sums, codes.RowRange(first, first+x.Rows)) })
		err = cmp.Or(err, n.set.Each(ctx, func(first int, x *batch.Batch[T]) {
			part, product := codes.RowRange(first, first+x.Rows), image.RowRange(0, x.Rows)
			x.Mul(product, sums)
			kernel.AddScaled(part, T(-root), part, product)
		}))
		if err != nil {
			return err
		}
	}
}

// whiten makes the columns orthonormal, or zero where they depend on those before.
func (n *optimizer[T]) whiten(codes kernel.Dense[T]) error {
	gram := kernel.Gram(codes)
	if err := batch.Sum(n.run.Source.Processes, gram); err != nil {
		return err
	}
	k, _ := linalg.Whiten(gram)
	kernel.MulInPlace(codes, kernel.Convert[T](k))
	return nil
}
