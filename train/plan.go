package train

import (
	"cmp"
	"math"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/processes"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/model/graph"
	"github.com/lowrank-go/lowrank/train/internal/descent"
	"github.com/lowrank-go/lowrank/train/internal/newton"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

const (
	defaultMomentum = 0.9
	// Gradient descent in float32 aims at the limit of equivalence, from a small start.
	preciseTolerance, preciseScale = 1e-6, 0.01
)

// parts resolves the network, the loss and the way to train them. It takes names that do not exist for the defaults.
func (s *Settings) parts() (p stage.Plan) {
	p.Loss = cmp.Or(loss.BuiltIn[string(s.Loss)], loss.Squared)
	if own := s.ownLoss(); own != nil {
		p.Loss, p.OwnLoss = loss.Own(*own), true
	}
	p.Network = network.Description{Activation: string(cmp.Or(s.Activation, model.Linear)),
		Architecture: network.Architecture(s.Architecture)}
	p.Network.Bias = p.Network.Bias || p.Loss.Bias != nil || p.Network.Sparse()
	if s.Network != nil {
		p.Network = network.Description{Activation: string(model.Custom), Own: s.Network}
	}

	chosen, found := optimizers[s.Optimizer]
	switch {
	case s.Method == SVD:
		p.Method = exact
	case p.Loss.Solver != "":
		p.Method = solvers[p.Loss.Solver]
	case s.Solver != nil:
		p.Method = descent.By(s.Solver)
	case found && unmet(chosen, p) == nil:
		p.Method = chosen
	case unmet(newton.Method, p) == nil:
		p.Method = newton.Method
	default:
		p.Method = optimizers[Adam]
	}
	// Layers keep a random start if anything says how that is to be trained.
	unasked := cmp.Or(s.Optimizer, Newton) == Newton && s.Solver == nil && s.InitScale == 0
	canStartLinear := p.Network.TwoMatrices() || unasked && p.Network.HoldsLinear(0)
	p.LinearStart = p.Method.Takes.Gradients && p.Loss.Quadratic && !p.Network.Linear() && canStartLinear
	p.Precise = p.Method.Precise && p.Network.Linear() && p.Loss.Quadratic && s.dropout() == 0

	// With biases, centring changes no network that they can express. Newton and scaling need it,
	// and without it the mean swamps the first steps of deep layers.
	p.Preparation = s.Preparation
	p.Preparation.Weighting = cmp.Or(s.Preparation.Weighting, data.Raw)
	deep := (len(p.Network.Layers) > 0 || p.Network.Sparse()) && p.Network.FreeOutput()
	if p.Network.Bias && (s.Preparation.Scale || p.Loss.Quadratic && (deep || !p.Method.Takes.Gradients)) {
		p.Preparation.Center = true
	}
	return p
}

func (s *Settings) ownLoss() *graph.LossDefinition {
	if s.LossFunc != nil {
		return &graph.LossDefinition{Graph: s.LossFunc}
	}
	return s.LossDefinition
}

// plan fills in every default but the batch size, which depends on memory.
func (j *job) plan(rank int) (p stage.Plan, err error) {
	s, largest := &j.settings, min(j.source.Rows, j.source.Cols)
	p = s.parts()
	if err := s.checkRank(rank, j.source.Rows, j.source.Cols); err != nil {
		return p, err
	}
	m := p.Method
	p.Rank = rank
	p.LinearStart = p.LinearStart && rank <= largest && (p.Network.TwoMatrices() || p.Network.HoldsLinear(rank))
	p.Network.Activation = cmp.Or(string(m.Activation), p.Network.Activation)
	p.Asked.Optimizer, p.Asked.BatchSize, p.Asked.Epochs, p.Asked.Rate = string(s.Optimizer), s.BatchSize, s.Epochs, s.LearningRate
	p.Epochs, p.WatchAngle = cmp.Or(s.Epochs, m.Epochs), s.Tolerance <= stage.DefaultTolerance
	p.Training = model.Training{
		Method: string(cmp.Or(s.Method, Autoencoder)), Preparation: p.Preparation, Loss: p.Loss.Name, Optimizer: m.Name,
		Architecture: model.Architecture(p.Network.Architecture), Tolerance: cmp.Or(s.Tolerance, m.Tolerance),
		L2: s.L2, Seed: s.Seed, WarmStart: s.Init != nil, InitScale: s.InitScale, RawWeights: s.RawWeights,
		Descent: s.Descent, LinearStart: p.LinearStart && len(p.Network.Layers) > 0 && s.Init == nil,
	}
	if m.Takes.Gradients {
		p.Epochs = cmp.Or(s.Epochs, descent.DefaultEpochs(p, j.source.Rows))
	}
	share, err := j.usualDropout(p)
	if err != nil {
		return p, err
	}
	if share > 0 {
		p.Dropout = cmp.Or(p.Dropout, &share)
	}
	if p.Precise {
		p.VarianceReduction, p.Tolerance = cmp.Or(p.VarianceReduction, new(true)), cmp.Or(s.Tolerance, preciseTolerance)
	}
	if p.Precise && !p.WarmStart {
		p.InitScale = cmp.Or(p.InitScale, preciseScale)
	}
	if m.Rate != nil {
		p.LearningRate = cmp.Or(s.LearningRate, usualRate(p, j.source.Cols))
	}
	if m.Takes.Momentum {
		p.Momentum = new(*cmp.Or(s.Momentum, new(defaultMomentum)))
	}
	if m.Takes.Denoising {
		p.Denoising = new(*cmp.Or(s.Denoising, new(DefaultDenoising())))
	}
	p.ExtraUnits, p.Widen = s.extraUnits(p, largest)
	if m.Takes.Gradients && p.Network.Stacked() && !p.Network.TwoMatrices() {
		p.Network.Scaling, err = j.scaling(p)
	}
	return p, err
}

// extraUnits is the oversampling, and whether newton may add to it.
func (s *Settings) extraUnits(p stage.Plan, largestRank int) (units int, widen bool) {
	gradients := p.Method.Takes.Gradients
	if gradients && !p.LinearStart && !p.Network.TwoMatrices() { // only a linear start could have used them
		return 0, false
	}
	byNewton := p.LinearStart || p.Method.Takes.ExtraUnits && !gradients
	units = s.ExtraUnits
	if units == 0 && (byNewton || p.Precise && !s.RawWeights) {
		// A quarter more, rounded up to whole cache lines of float32, which cost no more than part lines.
		units, widen = (p.Rank+max(8, p.Rank/4)+15)&^15-p.Rank, !gradients
	}
	return max(0, min(units, largestRank-p.Rank)), widen
}

// usualDropout is none where a row has so few cells that none can be spared. A sparse code gets a little,
// and a loss its own only on a matrix that is mostly zeros, where a row with hidden cells looks like any other.
func (j *job) usualDropout(p stage.Plan) (float64, error) {
	const sparseDropout, leastColumns, mostFilled = 0.05, 32, 0.2
	switch {
	case j.source.Cols < leastColumns:
		return 0, nil
	case p.Network.Sparse():
		return sparseDropout, nil
	case p.Loss.Dropout == 0:
		return 0, nil
	}
	rows, columns, entries, err := processes.Shape(j.source.Matrix)
	if float64(entries) > mostFilled*float64(rows)*float64(columns) {
		return 0, err
	}
	return p.Loss.Dropout, err
}

// usualRate is lower for a sparse code, whose units die of large steps.
func usualRate(p stage.Plan, columns int) float64 {
	const sparseShare = 0.4
	rate := p.Method.Rate(columns, !p.Network.Linear() || p.WarmStart)
	if p.Network.Sparse() {
		return sparseShare * rate
	}
	return rate
}

// scaling suits a network to the matrix. Its unit gives a typical row the length at which a random first
// layer's output is a few tenths, whatever the width. Only the squared error, by a built-in rule, may be rescaled.
func (j *job) scaling(p stage.Plan) (s network.Scaling, err error) {
	init := cmp.Or(j.settings.Init, &model.Autoencoder{})
	switch {
	case !p.Loss.Quadratic:
		s.Unit = 1
	case init.Scaling.Unit != 0 && string(init.Activation) == p.Network.Activation:
		return network.Scaling(init.Scaling), nil
	case p.Network.Sparse(): // its units start as rows of length one
		s.Unit = math.Sqrt(j.source.Norm / float64(j.source.Rows))
	case init.Scaling.Unit != 0 || p.Method.Rate == nil:
		s.Unit = cmp.Or(init.Scaling.Unit, 1) // which its biases are in
	default:
		s.Unit = math.Exp2(math.Round(math.Log2(3 * math.Sqrt(j.source.Norm/float64(j.source.Rows)/float64(j.source.Cols)))))
	}
	if !p.Network.Spanning() {
		return s, nil
	}
	summary, err := j.source.Matrix.Summarize()
	s.Low, s.High = summary.Min/s.Unit, summary.Max/s.Unit
	if s.Low == s.High {
		s.Low, s.High = min(0, 2*s.Low), max(0, 2*s.High)
	}
	return s, err
}
