package model

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/seeds"
	"github.com/lowrank-go/lowrank/model/graph"
)

// variational is Kingma and Welling's autoencoder: a row's code is a Gaussian, which pays for its divergence from N(0, I).
// Encode gives its mean.
var variational = relative{
	name: "variational", fixedAxes: true,
	draw: func(l *layers, g *graph.Graph, hidden, means *gorgonia.Node) *gorgonia.Node {
		logs := logDeviations(g, hidden)
		l.addDivergence(g, g.Sum(times(means, means)), logs)
		return plus(means, times(exp(logs), g.Noise(g.Rows(), g.Rank(), (*rand.Rand).NormFloat64)))
	},
	// The linear network also learns a scale for each unit's prior, so that its layers can stay of one size whatever the variance
	// along them. Its standard form has that folded into the weights.
	expect: func(l *layers, g *graph.Graph, means *gorgonia.Node) (mean, covariance *gorgonia.Node) {
		logs, shrinking := learnedLogs(g, flow.Posterior, 1), g.Scale(-1, learnedLogs(g, prior, 1))
		variances := func(logs *gorgonia.Node) *gorgonia.Node { // on a diagonal
			return times(gram(g, exp(logs)), diagonal(g, func(int) float64 { return 1 }))
		}
		l.addDivergence(g, g.Sum(times(gram(g, means), variances(shrinking))), plus(logs, shrinking))
		return means, g.Scale(float64(g.Rows()), variances(logs))
	},
}

// These weights, like flow.Posterior, only the loss needs.
const prior, noiseLevel = "prior", "noise"

// A logarithm that is learned for all rows at once is logGain times its weight. It has far to go, in steps that suit the other weights.
const logGain = 5

// logDeviations are those of the codes, Rows x Rank. With no hidden layer they are the same for all rows, as those of probabilistic PCA are.
func logDeviations(g *graph.Graph, hidden *gorgonia.Node) *gorgonia.Node {
	if hidden == nil {
		return learnedLogs(g, flow.Posterior, g.Rows())
	}
	return g.Dense(flow.Posterior, hidden, g.Rank())
}

// learnedLogs has one for each unit, in that many equal rows.
func learnedLogs(g *graph.Graph, name string, rows int) *gorgonia.Node {
	return g.Scale(logGain, g.AddBias(flow.Bias(name), fixed(g, rows, g.Rank(), func(_, _ int) float64 { return 0 })))
}

// addDivergence adds beta times (m² + s² - 1)/2 - log s for each cell of the codes, given the sum of the m². One row of logs stands for all.
func (l *layers) addDivergence(g *graph.Graph, squaredMeans, logs *gorgonia.Node) {
	beta, repeats := cmp.Or(l.Beta, 1), float64(g.Rows()/logs.Shape()[0])
	g.AddLoss(g.Scale(beta/2, plus(squaredMeans, number(-float64(g.Rows()*g.Rank())))))
	g.AddLoss(g.Scale(beta*repeats/2, g.Sum(exp(g.Scale(2, logs)))))
	g.AddLoss(g.Scale(-beta*repeats, g.Sum(logs)))
}

func exp(a *gorgonia.Node) *gorgonia.Node { return gorgonia.Must(gorgonia.Exp(a)) }

// number is a float64 in any graph, as sums are.
func number(value float64) *gorgonia.Node {
	return gorgonia.NewConstant(value, gorgonia.WithName(fmt.Sprint("float64 ", value)))
}

// noiseStart is the log of the noise's variance at a weight of zero, in the network's unit.
const noiseStart = -3

func (l *layers) logNoise(g *graph.Graph) *gorgonia.Node {
	return plus(g.Scale(logGain, g.Sum(g.Scalar(noiseLevel))), number(noiseStart+2*math.Log(l.unit())))
}

// inNats divides a sum of squares by twice the noise's variance.
func (l *layers) inNats(g *graph.Graph, squares *gorgonia.Node) *gorgonia.Node {
	return gorgonia.Must(gorgonia.Mul(g.Scale(0.5, squares), exp(g.Scale(-1, l.logNoise(g)))))
}

// gaussianLoss is the negative log density of the batch about the output.
func (l *layers) gaussianLoss(g *graph.Graph, codes, output *gorgonia.Node) *gorgonia.Node {
	normalizer := g.Scale(float64(g.Rows()*g.Columns())/2, plus(l.logNoise(g), number(math.Log(2*math.Pi))))
	return plus(l.inNats(g, graph.SquaredError(g, codes, output)), normalizer)
}

// NoiseVariance is what a Variational network has learned under the squared error, in the units of the prepared matrix, or else 0.
func (a *Autoencoder) NoiseVariance() float64 {
	if level := a.Weights[noiseLevel]; level != nil && a.Form().Gaussian {
		return math.Exp(logGain*level.At(0, 0)+noiseStart) * math.Pow(cmp.Or(a.Scaling.Unit, 1), 2)
	}
	return 0
}

// NegativeELBO is the Loss of a Variational network at a Beta of one: a bound on the negative log likelihood, in nats.
func (a *Autoencoder) NegativeELBO(ctx context.Context, x mat.Matrix) (float64, error) {
	if !a.held.Variational {
		return 0, errNotVariational()
	}
	b := *a
	b.held.Beta = 1
	return b.Loss(ctx, x)
}

func errNotVariational() error {
	return fault.Settingf("only a variational network is a distribution of rows; train it with Settings.Variational")
}

// CollapsedUnits counts those whose mean has a variance below 0.01 over the rows (Burda, Grosse and Salakhutdinov, 2016).
// They tell the decoder nothing.
func (a *Autoencoder) CollapsedUnits(ctx context.Context, x mat.Matrix) (int, error) {
	spread, err := on(ctx, a, x, batch.Unmeasured, a.codeSpread)
	if err != nil {
		return 0, err
	}
	return floats.Count(func(variance float64) bool { return variance < 0.01 }, spread.variances()), nil
}

// byVariance returns the same network under the prior N(0, I), with the units that vary most first.
func (a *Autoencoder) byVariance(ctx context.Context, s *batch.Source) (*Autoencoder, error) {
	b, weights := *a, a.pickUnits(indices.Range(0, a.rank))
	if logs, found := weights[flow.Bias(prior)]; found {
		scales, inverses := make([]float64, a.rank), make([]float64, a.rank)
		for unit, log := range logs.Row(0) {
			scales[unit], inverses[unit] = math.Exp(logGain*log), math.Exp(-logGain*log)
		}
		weights[flow.Decoder].ScaleColumns(scales)
		weights[flow.Encoder].ScaleColumns(inverses)
		weights[flow.Bias(flow.Encoder)].ScaleColumns(inverses)
		floats.Sub(weights[flow.Bias(flow.Posterior)].Row(0), logs.Row(0))
		logs.Zero()
	}
	b.Weights = flow.ToGonum(weights)
	spread, err := b.codeSpread(ctx, s)
	if err == nil {
		b.Weights = flow.ToGonum(b.pickUnits(indices.Descending(spread.variances())))
	}
	return &b, err
}

// Sample draws new rows from a Variational network, in the units of Reconstruct. Under the squared error they have the
// learned noise; under another loss they are chances, shares or rates. The seed is as in a Recipe.
func (a *Autoencoder) Sample(ctx context.Context, rows int, seed uint64) (*mat.Dense, error) {
	err := cmp.Or(a.check(), memory.Check(fmt.Sprint(rows, " samples"), 8*float64(rows)*float64(a.rank+a.columns)))
	switch {
	case err != nil:
		return nil, err
	case !a.held.Variational:
		return nil, errNotVariational()
	case rows < 1:
		return nil, fault.Settingf("cannot draw %d rows", rows)
	}
	rng, codes := rand.New(rand.NewPCG(seeds.Of(seed), 0)), kernel.NewDense[float64](rows, a.rank)
	for p := range codes.Data {
		codes.Data[p] = rng.NormFloat64()
	}
	out, err := a.decode(ctx, codes, nil)
	if _, scale := a.MeansAndScales(); err == nil {
		deviation := math.Sqrt(a.NoiseVariance())
		out.Apply(func(_, j int, v float64) float64 { return v + deviation*scale[j]*rng.NormFloat64() }, out)
	}
	return out, err
}
