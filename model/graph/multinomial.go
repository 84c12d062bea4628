package graph

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// multinomial takes a row's counts for draws from the softmax of the output: the loss is -sum x log p.
var multinomial = LossDefinition{
	Name: "multinomial",
	Graph: func(g *Graph, _, logits *gorgonia.Node) *gorgonia.Node {
		return g.builder().RowLoss(logits,
			flow.RowLoss{Single: multinomialRow[float32], Double: multinomialRow[float64]})
	},
	Input: tameCounts, InputGraph: tamedCounts, Link: (*Graph).Softmax, Bias: logShares, Measure: multinomialCells, Check: checkCount,
	Shares:   true,
	Defaults: Defaults{Dropout: 0.5, Epochs: 40}, // a row has few counts, and is soon learned by heart
}

// multinomialRow uses -sum x log p = (sum x) log(sum exp y) - sum x y.
func multinomialRow[T kernel.Float](counts, logits, spare []T) float64 {
	total, agreement := kernel.Sum(counts), float64(kernel.Dot(counts, logits))
	shift, sum := kernel.Exponential(spare, logits)
	kernel.Combine(counts, T(total/sum), spare, -1, counts)
	return total*(float64(shift)+math.Log(sum)) - agreement
}

// tameCounts gives log(1 + x) at unit length, so that a code tells what a row is about, and not how long it is.
func tameCounts(row []float64) {
	for j, count := range row {
		row[j] = math.Log1p(count)
	}
	length := floats.Norm(row, 2)
	for j := 0; j < len(row) && length > 0; j++ {
		row[j] /= length
	}
}

func tamedCounts(g *Graph, counts *gorgonia.Node) *gorgonia.Node {
	const tiny = 1e-30 // which leaves an empty row empty
	must, logs := gorgonia.Must, loggedCounts(g, counts)
	ones := g.Matrix(mat.NewDense(1, g.Columns(), slices.Repeat([]float64{1}, g.Columns())))
	lengths := must(gorgonia.Sqrt(must(gorgonia.Add(g.MulTransposed(must(gorgonia.Square(logs)), ones), g.Constant(tiny)))))
	return must(gorgonia.HadamardDiv(logs, g.Mul(lengths, ones)))
}

func logShares(means []float64) {
	total := floats.Sum(means)
	for j, mean := range means {
		means[j] = math.Log(mean / total)
	}
}

// multinomialCells takes a prediction at any scale.
func multinomialCells(counts, prediction []float64) {
	const leastShare = 1e-300
	total := floats.Sum(prediction)
	for j, count := range counts {
		if count == 0 {
			prediction[j] = 0
		} else {
			prediction[j] = -count * math.Log(max(leastShare, prediction[j]/total))
		}
	}
}

func checkCount(value float64) error {
	if value < 0 {
		return errors.New("a count is not negative")
	}
	return nil
}
