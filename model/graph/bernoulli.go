package graph

import (
	"math"

	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/wording"
)

// bernoulli takes each cell for a coin, whose chance is the sigmoid of the output: the loss is the cross-entropy.
var bernoulli = LossDefinition{
	Name: "bernoulli",
	Graph: func(g *Graph, _, logits *gorgonia.Node) *gorgonia.Node {
		return g.builder().RowLoss(logits,
			flow.RowLoss{Single: bernoulliRow[float32], Double: bernoulliRow[float64]})
	},
	Link: func(g *Graph, logits *gorgonia.Node) *gorgonia.Node { return g.Sigmoid(logits, 0, 1) },
	Bias: logOdds, Measure: bernoulliCells, Check: checkChance,
}

// bernoulliRow uses log(1 + exp y) = max(y, 0) - log max(p, 1 - p). No factor is below a half, so many can share one logarithm.
func bernoulliRow[T kernel.Float](cells, logits, chances []T) (loss float64) {
	const factorsInAProduct = 512
	kernel.Logistic(chances, 1, logits)
	product := 1.0
	for j, chance := range chances {
		logit := float64(logits[j])
		loss += max(logit, 0) - float64(cells[j])*logit
		product *= 0.5 + math.Abs(float64(chance)-0.5)
		cells[j] = chance - cells[j]
		if (j+1)%factorsInAProduct == 0 {
			loss -= math.Log(product)
			product = 1
		}
	}
	return loss - math.Log(product)
}

// leastChance is how near to 1 a float64 can come. It keeps the loss of a cell below 37.
const leastChance = 0x1p-53

func logOdds(means []float64) {
	const margin = 1e-6
	for j, mean := range means {
		chance := min(1-margin, max(leastChance, mean))
		means[j] = math.Log(chance / (1 - chance))
	}
}

func bernoulliCells(cells, prediction []float64) {
	for j, cell := range cells {
		chance := min(1-leastChance, max(leastChance, prediction[j]))
		switch cell {
		case 0:
			prediction[j] = -math.Log1p(-chance)
		case 1:
			prediction[j] = -math.Log(chance)
		default:
			prediction[j] = -cell*math.Log(chance) - (1-cell)*math.Log1p(-chance)
		}
	}
}

func checkChance(value float64) error {
	if value < 0 || value > 1 {
		return wording.Errorf("it needs values from 0 to 1, such as those of Settings.Weighting=binary")
	}
	return nil
}
