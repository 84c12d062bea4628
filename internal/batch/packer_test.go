package batch

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	. "github.com/lowrank-go/lowrank/internal/testkit"
)

func TestBatchesFollowTheDensityAndNotTheStorage(t *testing.T) {
	const rows, columns = 12, 10
	for _, step := range []int{1, 7} { // between cells that are not zero
		for _, center := range []bool{false, true} {
			cells, means := mat.NewDense(rows, columns, nil), make([]float64, columns)
			for cell := 0; cell < rows*columns; cell += step {
				cells.Set(cell/columns, cell%columns, float64(1+cell))
				means[cell%columns] += Indicator(center) * float64(1+cell) / rows
			}
			source, _, err := Prepare(cells, data.Preparation{Center: center})
			OK(t, err)
			picked := []int{1, 2, 6, 11}
			x := newPacker[float64](source, 2).pack(Must(source.Matrix.Gather(indices.Range(0, rows))), picked)
			if x.sparse() != (step > 1) {
				t.Errorf("with one cell in %d, sparse is %v", step, x.sparse())
			}
			got, want := kernel.NewDense[float64](len(picked), columns), mat.NewDense(len(picked), columns, nil)
			x.Expand(got)
			want.Apply(func(i, j int, _ float64) float64 { return 2 * (cells.At(picked[i], j) - means[j]) }, want)
			if !mat.EqualApprox(mat.NewDense(got.Rows, got.Cols, got.Data), want, 1e-12) {
				t.Errorf("with one cell in %d and centring %v, the batch is %v", step, center, got.Data)
			}
		}
	}
}
