package train_test

import (
	"math"
	"testing"

	"github.com/lowrank-go/lowrank/data"
	. "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/train"
)

func TestADeepNetworkDoesNotLearnAFewRowsByHeart(t *testing.T) {
	all := planted(1, 400, 12, 2)
	seen, unseen := Cells(80, 12, all.At), Cells(320, 12, func(i, j int) float64 { return all.At(80+i, j) })
	ratio := func(validation *float64) float64 {
		deep := Must(train.Fit(t.Context(), seen, 2, &train.Settings{Bias: true, Layers: []int{128}, Epochs: 300, Validation: validation}))
		pca := Must(train.Fit(t.Context(), seen, 2, &train.Settings{Center: true}))
		return Must(deep.SquaredError(t.Context(), unseen)) / Must(pca.SquaredError(t.Context(), unseen))
	}
	if with, without := ratio(nil), ratio(new(0.0)); with > 1.1 || without < 1.1 {
		t.Errorf("it has %g of PCA's error on new rows, and with no validation %g", with, without)
	}
}

func TestLogNormScalesRowsToTheTrainingMedian(t *testing.T) {
	x := Rows(row{1, 1}, row{0, 0}, row{4, 2}, row{0, 100})
	network := Must(train.Fit(t.Context(), x, 2, &train.Settings{Weighting: data.LogNorm}))
	Same(t, "a new row", Must(network.Reconstruct(t.Context(), Vector(10, 20))), Vector(math.Log(3), math.Log(5)), 1e-9)
}
