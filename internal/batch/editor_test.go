package batch_test

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
)

func TestAnEditedBatchHasItsNewValuesInBothProducts(t *testing.T) {
	// The last has so many entries a column that they are stored in several bands.
	for _, x := range []*mat.Dense{Random(Seeded(1), 30, 9, 0.2), Random(Seeded(1), 30, 9, 1), Random(Seeded(1), 20000, 40, 0.3)} {
		rows, columns := x.Dims()
		source, _, err := batch.Prepare(Stored(x, 0), data.Preparation{})
		OK(t, err)
		original := Must(Must(batch.NewSet[float64](t.Context(), source, rows, 1, nil)).At(0))
		edited := new(batch.Editor[float64]).Edit(original, columns, func(i int, values []float64) { floats.Scale(float64(i%3), values) })
		for b, want := range map[*batch.Batch[float64]]*mat.Dense{original: x, edited: Cells(rows, columns, func(i, j int) float64 { return float64(i%3) * x.At(i, j) })} {
			var product, gram mat.Dense
			w, codes, sums := Random(Seeded(2), columns, 3, 1), kernel.NewDense[float64](rows, 3), kernel.NewDense[float64](columns, 3)
			product.Mul(want, w)
			gram.Mul(want.T(), &product)
			b.Mul(codes, kernel.FromGonum(w))
			b.AddTransposed(sums, codes)
			Same(t, "X w", kernel.ToGonum(codes), &product, 1e-10)
			Same(t, "X'X w", kernel.ToGonum(sums), &gram, 1e-10)
		}
	}
}
