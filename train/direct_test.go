package train_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func withNeighbors(count int) *train.Settings {
	return &train.Settings{Loss: train.Denoising, Tolerance: 1e-14, Epochs: 4, Dropout: new(0.2), Penalty: new(0.5), Neighbors: count}
}

// The first matrix has its Gram matrix held whole, and the second has not.
func TestEachColumnIsARidgeRegressionOnItsCodeAndItsNeighbors(t *testing.T) {
	const rank, neighbors = 3, 4
	for _, x := range []*mat.Dense{Random(Seeded(1), 40, 12, 0.5), Random(Seeded(2), 25, 130, 0.1)} {
		rows, columns := x.Dims()
		fitted := Must(train.Fit(t.Context(), x, rank, withNeighbors(neighbors)))
		var gram mat.Dense
		gram.Mul(x.T(), x)
		penalty := func(i int) float64 { return 0.25*gram.At(i, i) + 0.5*mat.Trace(&gram)/float64(columns) }
		for j := range columns {
			closeness := make([]float64, columns)
			for i := range closeness {
				closeness[i] = Indicator(i != j) * math.Abs(gram.At(i, j)) / math.Sqrt(gram.At(i, i)+penalty(i))
			}
			nearest := slices.DeleteFunc(indices.Descending(closeness)[:neighbors], func(i int) bool { return closeness[i] == 0 })
			// The unknowns are the column's decoder weights, and then its direct ones.
			encoder := mat.DenseCopyOf(fitted.Encoder)
			encoder.SetRow(j, make([]float64, rank))
			design := Cells(rows+columns+neighbors, rank+len(nearest), func(i, u int) float64 {
				switch {
				case i < rows && u < rank:
					return mat.Dot(x.RowView(i), encoder.ColView(u))
				case i < rows:
					return x.At(i, nearest[u-rank])
				case i < rows+columns && u < rank:
					return math.Sqrt(penalty(i-rows)) * encoder.At(i-rows, u)
				case u >= rank && i-rows-columns == u-rank:
					return math.Sqrt(penalty(nearest[u-rank]))
				}
				return 0
			})
			var best mat.VecDense
			target := append(mat.Col(nil, j, x), make([]float64, columns+neighbors)...)
			OK(t, best.SolveVec(design, mat.NewVecDense(rows+columns+neighbors, target)))
			want := make([]float64, columns)
			for p, i := range nearest {
				want[i] = best.AtVec(rank + p)
			}
			for i, weight := range want {
				Near(t, "a direct weight", fitted.Direct.At(i, j), weight, 1e-6)
			}
			for u := range rank {
				Near(t, "a decoder weight", fitted.Decoder.At(u, j), best.AtVec(u), 1e-5)
			}
		}
	}
}

func TestADirectTermCountsInEveryMeasure(t *testing.T) {
	for _, x := range []*mat.Dense{Random(Seeded(3), 30, 10, 0.8), Random(Seeded(4), 60, 300, 0.02)} {
		fitted := Must(train.Fit(t.Context(), x, 2, withNeighbors(5)))
		file := saved(t, fitted)
		loaded := Must(model.Read(strings.NewReader(file)))
		var weights, output mat.Dense
		weights.Mul(fitted.Encoder, fitted.Decoder)
		weights.Add(&weights, fitted.Direct)
		output.Mul(x, &weights)
		Same(t, "the reconstruction", Must(loaded.Reconstruct(t.Context(), Stored(x, 0))), &output, 1e-10)
		Near(t, "the error", loaded.Training.Error/SquaredDistance(x, &output), 1, 1e-9)
		for j := range weights.RawMatrix().Rows {
			weights.Set(j, j, 0)
		}
		output.Mul(x, &weights)
		Near(t, "the loss", Must(loaded.Loss(t.Context(), Stored(x, 0)))/SquaredDistance(x, &output), 1, 1e-9)
		Near(t, "a row's loss", Must(loaded.Misfits(t.Context(), x))[1].Loss, SquaredDistance(x.RowView(1), output.RowView(1)), 1e-9)
	}
}

// At full rank and with no penalty, the regressions are singular.
func TestADirectTermNeverRaisesTheLoss(t *testing.T) {
	x := Counts(Seeded(5), 30, 8, 4)
	for _, rank := range []int{1, 7, 8} {
		s := withNeighbors(0)
		s.Dropout, s.Penalty = new(0.0), new(0.0)
		without := Must(Must(train.Fit(t.Context(), x, rank, s)).Loss(t.Context(), x))
		s.Neighbors = 100
		if with := Must(Must(train.Fit(t.Context(), x, rank, s)).Loss(t.Context(), x)); with > without*(1+1e-6) {
			t.Errorf("rank %d: the loss rose from %g to %g", rank, without, with)
		}
	}
	s := withNeighbors(3)
	s.Center = true
	Fails(t, train.Validate(nil, 0, s), "Center")
}
