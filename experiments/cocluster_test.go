package experiments

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	. "github.com/lowrank-go/lowrank/internal/testkit"
	. "github.com/lowrank-go/lowrank/internal/testkit/matrices"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

func TestEmptyRowsAndColumnsAreReported(t *testing.T) {
	x := Rows(row{5, 5, 0, 0, 0}, row{5, 5, 0, 0, 0}, row{0, 0, 0, 0, 0}, row{0, 0, 3, 3, 0}, row{0, 0, 3, 3, 0})
	for _, criterion := range []Criterion{"", Level, Profile} {
		c := Must(Cocluster(t.Context(), Stored(x, 0), 2, 2, &CoclusterOptions{Criterion: criterion}))
		Same(t, "P", Rows(c.Matching...), Rows(row{5, 0}, row{0, 3}), 0)
		if !slices.Equal(c.RowClusters, []int{0, 0, -1, 1, 1}) || !slices.Equal(c.ColumnClusters, []int{0, 0, 1, 1, -1}) || c.Error != 0 {
			t.Fatalf("%+v", c)
		}
	}
	_, err := Cocluster(t.Context(), Stored(x, 0), 5, 2, nil)
	Fails(t, err, "has 4 rows that are not all zeros")
}

func checkPlanted(t *testing.T, x *mat.Dense, rowClusters, columnClusters int, options CoclusterOptions, want Criterion) {
	t.Helper()
	c := Must(Cocluster(t.Context(), Stored(x, 0), rowClusters, columnClusters, &options))
	var blocks mat.Dense
	blocks.Apply(func(i, j int, _ float64) float64 {
		if c.RowClusters[i] != i%rowClusters || c.ColumnClusters[j] != j%columnClusters || c.Criterion != want {
			t.Fatalf("by %s, row %d is in cluster %d and column %d in %d", c.Criterion, i, c.RowClusters[i], j, c.ColumnClusters[j])
		}
		return c.Matching[i%rowClusters][j%columnClusters]
	}, x)
	Near(t, "error", c.Error/SquaredDistance(x, &blocks), 1, 1e-9)
}

func TestAPlantedCheckerboardIsRecovered(t *testing.T) {
	// The last row of means is twice the first, so only their levels tell them apart.
	means := Rows(row{2, 5, 3, 9, 6}, row{8, 2, 7, 4, 11}, row{4, 10, 6, 18, 12})
	for seed := range uint64(6) {
		x := Random(Seeded(seed), 90, 100, 1)
		x.Apply(func(i, j int, noise float64) float64 { return math.Abs(means.At(i%3, j%5) + noise) }, x)
		method := []model.Method{train.Autoencoder, train.SVD}[seed%2]
		checkPlanted(t, x, 3, 5, CoclusterOptions{Settings: train.Settings{Method: method, Seed: seed}}, Level)
	}
}

func TestCountsOfVeryDifferentTotalsAreGroupedByProfile(t *testing.T) {
	x := Random(Seeded(1), 90, 60, 1)
	x.Apply(func(i, j int, noise float64) float64 {
		rate := math.Pow(3, float64(i%5)) * math.Pow(2, float64(j%4))
		if i%3 == j%3 {
			rate *= 6
		}
		return math.Round(rate * math.Exp(noise/4))
	}, x)
	checkPlanted(t, x, 3, 3, CoclusterOptions{}, Profile)
}

func TestSmallPiecesCaptureNoCluster(t *testing.T) {
	const rows, columns = 2000, 800
	for _, value := range []float64{1, 500} {
		rng := Seeded(1)
		x := Cells(rows+3, columns+3, func(i, j int) float64 {
			if i >= rows || j >= columns {
				return value * Indicator(i-rows == j-columns)
			}
			return Indicator(rng.Float64() < 0.005+0.06*Indicator(i%4 == j%4))
		})
		c := Must(Cocluster(t.Context(), Stored(x, 0), 4, 4, nil))
		for _, clusters := range [][]int{c.RowClusters[:rows], c.ColumnClusters[:columns]} {
			misplaced := 0.0
			for i, cluster := range clusters {
				misplaced += Indicator(cluster != i%4)
			}
			Near(t, "misplaced members", misplaced, 0, 5)
		}
		if !c.Training.Converged {
			t.Error("the factors did not converge")
		}
	}
}
