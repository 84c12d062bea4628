package train

import (
	"cmp"
	"math"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train/internal/stage"
)

const descentEpochs, defaultMomentum = 100, 0.9

// newPlan fills in every default but the batch size, which depends on memory.
func (s *Settings) newPlan(rank, rows, columns int) stage.Plan {
	p := stage.Plan{
		Rank: rank, Activation: cmp.Or(s.Activation, model.Linear), WatchAngle: s.Tolerance <= stage.DefaultTolerance,
		AskedBatchSize: s.BatchSize, AskedRate: s.LearningRate,
	}
	p.Training = model.Training{
		Method: string(cmp.Or(s.Method, Autoencoder)), Preparation: s.Preparation,
		Tolerance: s.Tolerance, L2: s.L2, Seed: s.Seed, WarmStart: s.Init != nil,
		Architecture: s.Architecture, InitScale: s.InitScale, RawWeights: s.RawWeights,
	}
	p.Preparation.Weighting = cmp.Or(s.Preparation.Weighting, data.Raw)
	if s.Method == SVD {
		return p
	}
	switch {
	case s.Network != nil:
		p.Activation = model.Custom
	case s.Loss == Observed:
		p.Activation = model.Observed
	case s.Loss == Denoising:
		p.Denoising = new(*cmp.Or(s.Denoising, new(DefaultDenoising())))
	}
	if !s.squared() {
		p.Loss = cmp.Or(string(s.Loss), own)
	}
	p.Tolerance, p.ExtraUnits = cmp.Or(s.Tolerance, losses[s.Loss].tolerance, stage.DefaultTolerance), max(s.ExtraUnits, 0)
	switch {
	case s.alternates():
		p.Optimizer, p.Epochs = stage.Alternating, cmp.Or(s.Epochs, losses[s.Loss].epochs)
	case s.Solver != nil:
		p.Optimizer, p.Epochs = own, cmp.Or(s.Epochs, descentEpochs)
	case s.UsesLearningRate():
		p.Optimizer, p.Epochs = string(s.rule()), cmp.Or(s.Epochs, descentEpochs)
		p.LearningRate = cmp.Or(s.LearningRate, rules[s.rule()].Rate(columns, !s.linear() || s.Init != nil))
		if s.Optimizer == SGD {
			p.Momentum = new(*cmp.Or(s.Momentum, new(defaultMomentum)))
		}
	default:
		p.Optimizer, p.Epochs = string(Newton), cmp.Or(s.Epochs, stage.NewtonEpochs)
	}
	if s.ExtraUnits == 0 && s.usesNewton() {
		// A quarter more, rounded up to whole cache lines of float32, which cost no more than part lines.
		p.ExtraUnits, p.Widen = (rank+max(8, rank/4)+15)&^15-rank, s.linear()
	}
	p.ExtraUnits = min(p.ExtraUnits, min(rows, columns)-rank)
	return p
}

// scaling suits a built-in network that is not plain to the matrix. Its unit gives a typical row the length
// at which a random first layer's output is a few tenths, whatever the width.
func (j *job) scaling() (s model.Scaling, err error) {
	settings := &j.settings
	if settings.Network != nil || settings.plain() || !settings.UsesLearningRate() {
		return s, nil
	}
	init := cmp.Or(settings.Init, &model.Autoencoder{})
	s.Unit = cmp.Or(init.Scaling.Unit, 1) // which its biases are in
	if init.Scaling.Unit != 0 && init.Activation == cmp.Or(settings.Activation, model.Linear) {
		return init.Scaling, nil
	}
	if init.Scaling.Unit == 0 && settings.squared() && settings.Solver == nil {
		s.Unit = math.Exp2(math.Round(math.Log2(3 * math.Sqrt(j.source.Norm/float64(j.source.Rows)/float64(j.source.Cols)))))
	}
	if settings.Activation != model.Sigmoid {
		return s, nil
	}
	summary, err := j.source.Matrix.Summarize()
	if s.Low, s.High = summary.Min/s.Unit, summary.Max/s.Unit; s.Low == s.High {
		s.Low, s.High = min(0, 2*s.Low), max(0, 2*s.High)
	}
	return s, err
}
