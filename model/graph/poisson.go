package graph

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
)

// poisson takes each cell for a count at the rate exp y: the loss is exp y - x y + log x!.
var poisson = LossDefinition{
	Name: "poisson",
	Graph: func(g *Graph, _, logRates *gorgonia.Node) *gorgonia.Node {
		return g.builder().RowLoss(logRates, flow.RowLoss{Single: poissonRow[float32], Double: poissonRow[float64]})
	},
	Input: logCounts, InputGraph: loggedCounts, Link: rates, Bias: logMeans, Measure: poissonCells, Check: checkRate,
	Defaults: Defaults{Dropout: 0.5, Epochs: 40},
}

// Past highestLogRate the loss goes on as a line and the rate is constant, so that neither they nor a squared slope overflow float32.
const highestLogRate, highestCount = 30, 1e12

func poissonRow[T kernel.Float](counts, logRates, rates []T) (loss float64) {
	shift, sum := kernel.Exponential(rates, logRates)
	factor := math.Exp(float64(shift))
	if shift > highestLogRate {
		factor, sum = 1, 0
		for j, y := range logRates {
			rates[j] = T(math.Exp(min(highestLogRate, float64(y))))
			sum += float64(rates[j]) * (1 + max(0, float64(y)-highestLogRate))
		}
	}
	for j, count := range counts {
		if count != 0 {
			loss += logFactorial(float64(count)) - float64(count)*float64(logRates[j])
		}
	}
	kernel.Combine(counts, T(factor), rates, -1, counts)
	return loss + factor*sum
}

func logFactorial(count float64) float64 {
	value, _ := math.Lgamma(count + 1)
	return value
}

// logCounts keeps a row's size, which its rates have to follow.
func logCounts(row []float64) {
	for j, count := range row {
		row[j] = math.Log1p(count)
	}
}

func loggedCounts(_ *Graph, counts *gorgonia.Node) *gorgonia.Node {
	return gorgonia.Must(gorgonia.Log1p(counts))
}

func rates(g *Graph, logRates *gorgonia.Node) *gorgonia.Node {
	lowering := mat.NewDense(1, g.Columns(), nil)
	lowering.Apply(func(int, int, float64) float64 { return -highestLogRate }, lowering)
	excess := g.ReLU(g.builder().AddRow(logRates, g.Matrix(lowering)))
	return gorgonia.Must(gorgonia.Exp(gorgonia.Must(gorgonia.Sub(logRates, excess))))
}

const leastRate = 1e-300

func logMeans(means []float64) {
	for j, mean := range means {
		means[j] = math.Log(max(leastRate, mean))
	}
}

func poissonCells(counts, rates []float64) {
	for j, count := range counts {
		if count != 0 {
			rates[j] += logFactorial(count) - count*math.Log(max(leastRate, rates[j]))
		}
	}
}

func checkRate(value float64) error {
	if value > highestCount {
		return errors.New("a count may be at most 1e12")
	}
	return checkCount(value)
}
