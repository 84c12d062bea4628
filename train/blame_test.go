package train_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/train"
)

// factorRows have three factors in eight columns, and some noise.
func factorRows(rows int) *mat.Dense {
	rng := Seeded(5)
	normal := func(rows, columns int) *mat.Dense {
		m := mat.NewDense(rows, columns, nil)
		m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
		return m
	}
	var x mat.Dense
	x.Mul(normal(rows, 3), normal(3, 8))
	x.Apply(func(_, _ int, v float64) float64 { return v + 0.2*rng.NormFloat64() }, &x)
	return &x
}

// A typo among the training rows takes a unit for itself, and leaves its residual in other columns.
func TestAnOddRowBlamesItsMistypedCell(t *testing.T) {
	for column := range 8 {
		x := factorRows(300)
		x.Set(17, column, 40)
		network := Must(train.Fit(t.Context(), x, 4, &train.Settings{Center: true, Scale: true}))
		OK(t, network.Calibrate(t.Context(), x))
		if m := Must(network.Misfits(t.Context(), x))[17]; !m.Odd || m.WorstColumn != column {
			t.Errorf("a typo in column %d gives %+v", column, m)
		}
	}
}

func TestVariationalLoadingsAreThoseOfProbabilisticPCA(t *testing.T) {
	const rows, rank = 300, 2
	x := factorRows(rows)
	network := Must(train.Fit(t.Context(), x, rank, &train.Settings{Variational: true}))
	OK(t, network.Calibrate(t.Context(), x))
	var pca stat.PC
	pca.PrincipalComponents(x, nil)
	variances, loadings := pca.VarsTo(nil), Must(network.Loadings())
	for unit := range rank {
		want := math.Sqrt((variances[unit] - stat.Mean(variances[rank:], nil)) * (rows - 1) / rows)
		Near(t, "the length of a unit's loadings", mat.Norm(loadings.ColView(unit), 2), want, 1e-3)
	}
}

func TestTheFirstUnitsOfANetworkWithBiasesKeepTheMeans(t *testing.T) {
	x := factorRows(300)
	x.Apply(func(_, j int, v float64) float64 { return v + float64(j) }, x)
	network := Must(train.Fit(t.Context(), x, 3, &train.Settings{Bias: true, Optimizer: train.Muon}))
	OK(t, network.Calibrate(t.Context(), x))
	whole, first := Must(network.Reconstruct(t.Context(), x)), Must(Must(network.Prefix(1)).Reconstruct(t.Context(), x))
	for j := range 8 {
		Near(t, "a column's mean", stat.Mean(mat.Col(nil, j, first), nil), stat.Mean(mat.Col(nil, j, whole), nil), 1e-9)
	}
}
