package train

import (
	"cmp"
	"math"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/plumbing/seeds"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/descent"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

// draft is the part of a plan that needs no matrix: the network, its trainer, its start and its centring.
func draft(s *Settings) *stage.Plan {
	p := &stage.Plan{Recipe: *s, Asked: *s, Form: s.Form()}
	p.Trainer = trainerFor(s, p.Form)
	p.LinearStart = startsLinear(p)
	p.Precise = p.Trainer.Rule != nil && p.Trainer.Rule.Precise != nil && p.HasOptimum()
	p.Weighting = cmp.Or(p.Weighting, data.Raw)
	p.Bias = p.Form.Biases
	p.Center = p.Center || centersForBiases(p)
	return p
}

const linearStart, randomStart = "linear", "random"

// startsLinear reports whether gradient descent begins from newton's solution, at a low enough rank.
func startsLinear(p *stage.Plan) bool {
	improvesOnSVD := p.Trainer.Takes.Gradients && p.Form.Quadratic && !p.Form.Linear && !p.Nonnegative
	randomIsImplied := p.Start == "" && (p.Solver != nil || p.Rule != nil || p.InitScale != 0)
	layersCan := p.Start != randomStart && !randomIsImplied && descent.HoldLinear(p, 0)
	return improvesOnSVD && (p.Form.TwoMatrices || layersCan)
}

// validationShare is the one asked for, or the default for that many rows.
func validationShare(s *Settings, rows int) float64 {
	if s.Validation == nil && len(s.Layers) > 0 && s.Monitor == nil && rows >= holdout.LeastRows {
		return holdout.ValidationShare
	}
	return *cmp.Or(s.Validation, new(0.0))
}

// centersForBiases reports whether a network with biases gets centred rows, which changes nothing that it can express.
// Newton and scaling need that, and without it the mean swamps the first steps of deep layers.
func centersForBiases(p *stage.Plan) bool {
	deep := (len(p.Layers) > 0 || p.Sparse()) && p.Form.FreeOutput
	solved := !p.Trainer.Takes.Gradients
	return p.Form.Biases && (p.Scale || p.Form.Gaussian || p.Form.Quadratic && (deep || solved))
}

// centersForCode is the same for a clipped or squashed code with biases, whose units the mean would kill or saturate.
func centersForCode(p *stage.Plan) bool {
	return p.Form.Biases && p.Form.Quadratic && p.Form.LowRank && !p.Form.Linear && !p.Nonnegative
}

// plan fills in every default but the batch size, which depends on memory.
func (j *job) plan(rank int) (*stage.Plan, error) {
	p, largest := draft(&j.settings), min(j.source.Rows, j.source.Cols)
	if err := checkRank(p, rank, j.source.Rows, j.source.Cols); err != nil {
		return nil, err
	}
	p.Rank = rank
	holdsLinear := p.Form.TwoMatrices || descent.HoldLinear(p, rank)
	p.LinearStart = p.LinearStart && holdsLinear && rank <= largest

	if len(p.Layers) > 0 && p.Init == nil {
		p.Start = randomStart
		if p.LinearStart {
			p.Start = linearStart
		}
	}
	p.Validation, p.SplitSeed = nil, 0
	if j.share > 0 {
		p.Validation, p.SplitSeed = &j.share, seeds.Of(j.settings.SplitSeed)
	}

	p.Method = cmp.Or(p.Method, Autoencoder)
	p.Optimizer = p.Trainer.Name
	p.Activation = cmp.Or(p.Trainer.Activation, p.Form.Activation)
	p.Loss = model.Loss(p.Form.Loss.Name)
	p.Form = p.Recipe.Form()
	p.Seed = seeds.Of(p.Seed)
	p.ExtraUnits, p.Widen = extraUnits(p, largest)
	if p.Variational {
		p.Beta = cmp.Or(p.Beta, 1)
	}
	if p.Trainer.Takes.Denoising {
		p.Dropout, p.Penalty = cmp.Or(p.Dropout, new(0.75)), cmp.Or(p.Penalty, new(20.0))
	}
	if p.Trainer.Takes.Gradients {
		if err := j.planDescent(p); err != nil {
			return nil, err
		}
	}
	p.Epochs = cmp.Or(p.Epochs, p.Trainer.Epochs)
	p.Tolerance = cmp.Or(p.Tolerance, p.Trainer.Tolerance)
	return p, nil
}

func (j *job) planDescent(p *stage.Plan) (err error) {
	// A precise rule aims at the limit of equivalence, from a small start.
	const preciseTolerance, preciseScale = 1e-6, 0.01
	p.OnTable = p.Precise && descent.IsTable(j.source) && !j.resumesOld
	p.Epochs = cmp.Or(p.Epochs, descent.DefaultEpochs(p, j.source.Rows))
	if p.Precise {
		p.Tolerance = cmp.Or(p.Tolerance, preciseTolerance)
	}
	if p.Precise && p.Init == nil && !p.Variational { // whose small units would collapse
		p.InitScale = cmp.Or(p.InitScale, preciseScale)
	}
	if rule := p.Trainer.Rule; rule != nil {
		p.LearningRate = cmp.Or(p.LearningRate, descent.DefaultRate(p, j.source.Cols))
		p.Schedule = cmp.Or(p.Schedule, "cosine")
		p.VarianceReduction = cmp.Or(p.VarianceReduction, new(p.Precise))
		if rule.Momentum != 0 {
			p.Momentum = cmp.Or(p.Momentum, new(descent.DefaultMomentum(p)))
		}
	}
	dropout, err := j.usualDropout(p)
	if dropout > 0 {
		p.Dropout = cmp.Or(p.Dropout, &dropout)
	}
	if err == nil && p.Form.Stacked && !p.Form.TwoMatrices {
		p.Scaling, err = j.scaling(p)
	}
	return err
}

// extraUnits is the oversampling, and whether newton may add to it.
func extraUnits(p *stage.Plan, largestRank int) (units int, widen bool) {
	gradients := p.Trainer.Takes.Gradients
	canDropUnits := !gradients || p.LinearStart || p.Form.TwoMatrices
	if !canDropUnits || p.Form.FixedAxes && !p.LinearStart {
		return 0, false
	}
	byNewton := p.LinearStart || p.Trainer.Takes.ExtraUnits && !gradients
	gainsByThem := byNewton || p.Precise && !p.RawWeights
	units = p.ExtraUnits
	if units == 0 && gainsByThem {
		// A quarter more, rounded up to whole cache lines of float32, which cost no more than part lines.
		const line = 16
		width := p.Rank + max(8, p.Rank/4)
		units = (width+line-1)/line*line - p.Rank
		widen = !gradients
	}
	return max(0, min(units, largestRank-p.Rank)), widen
}

// usualDropout is none where a row has so few cells that none can be spared. A code's holds for any other
// matrix, and a loss's only for one that is mostly zeros.
func (j *job) usualDropout(p *stage.Plan) (float64, error) {
	const leastColumns, mostFilled = 32, 0.2
	byCode, byLoss := p.Form.Code.Defaults.Dropout, p.Form.Loss.Defaults.Dropout
	switch {
	case j.source.Cols < leastColumns:
		return 0, nil
	case byCode > 0 || byLoss == 0:
		return byCode, nil
	}
	rows, columns, entries, err := processes.Shape(j.source.Matrix)
	if float64(entries) > mostFilled*float64(rows)*float64(columns) {
		return 0, err
	}
	return byLoss, err
}

// scaling suits a network to the matrix.
func (j *job) scaling(p *stage.Plan) (model.Scaling, error) {
	var inherited model.Scaling
	if p.Init != nil {
		inherited = p.Init.Scaling
	}
	if (p.Form.Quadratic || p.Form.Gaussian) && inherited.Unit != 0 && p.Init.Training.Activation == p.Activation {
		return inherited, nil
	}
	s := model.Scaling{Unit: j.unit(p, inherited.Unit)}
	if !p.Form.Spanning {
		return s, nil
	}
	summary, err := weigh.Summarize(j.source.Matrix)
	s.Low, s.High = summary.Min/s.Unit, summary.Max/s.Unit
	if s.Low == s.High {
		s.Low, s.High = min(0, 2*s.Low), max(0, 2*s.High)
	}
	return s, err
}

// unit gives a typical row the length at which a random first layer's output is a few tenths, whatever the width.
// Only the squared error of built-in parts may be rescaled.
func (j *job) unit(p *stage.Plan, inherited float64) float64 {
	squaredLength := j.source.Norm / float64(j.source.Rows)
	switch {
	case !p.Form.Quadratic && !p.Form.Gaussian || p.OwnGraph():
		return 1
	case p.Sparse(): // its units start as rows of length one
		return math.Sqrt(squaredLength)
	case inherited != 0: // which its biases are in
		return inherited
	case p.Solver != nil:
		return 1
	}
	typicalCell := math.Sqrt(squaredLength / float64(j.source.Cols))
	return math.Exp2(math.Round(math.Log2(3 * typicalCell)))
}
