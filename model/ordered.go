package model

import (
	"cmp"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/model/graph"
)

// ordered is nested dropout (Rippel, Gelbart and Adams, 2014). Each number of units from 1 to the rank is as likely to be kept.
var ordered = relative{
	name: "ordered units", fixedAxes: true,
	draw: func(_ *layers, g *graph.Graph, _, codes *gorgonia.Node) *gorgonia.Node {
		// Unit u is kept where last + 1 - u is positive.
		last := g.Noise(g.Rows(), 1, func(rng *rand.Rand) float64 { return float64(rng.IntN(g.Rank())) })
		lasts := g.Mul(last, fixed(g, 1, g.Rank(), func(_, _ int) float64 { return 1 }))
		from := func(offset int) *gorgonia.Node {
			return g.ReLU(addRow(g, lasts, fixed(g, 1, g.Rank(), func(_, u int) float64 { return float64(offset - u) })))
		}
		return times(codes, gorgonia.Must(gorgonia.Sub(from(1), from(0))))
	},
	expect: func(_ *layers, g *graph.Graph, codes *gorgonia.Node) (mean, covariance *gorgonia.Node) {
		rank := g.Rank()
		chance := func(unit int) float64 { return 1 - float64(unit)/float64(rank) }
		ofMask := fixed(g, rank, rank, func(a, b int) float64 { return chance(max(a, b)) - chance(a)*chance(b) })
		return g.Mul(codes, diagonal(g, chance)), times(gram(g, codes), ofMask)
	},
}

// Prefix returns the network of the first units alone, for one with Ordered units or the plain linear one.
// It remembers no rows, and its record of training is that of the whole.
func (a *Autoencoder) Prefix(units int) (*Autoencoder, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	// An ordered network was trained to do without its last units. In any other, the bias has to take over their means.
	name := flow.Bias(flow.Decoder)
	shiftsBias := !a.held.Ordered && a.Weights[name] != nil
	switch {
	case !a.held.Ordered && (!a.Form().Plain || a.held.RawWeights):
		return nil, fault.Settingf("the first units of this network are no code by themselves; train it with Settings.Ordered")
	case units < 1 || units > a.rank:
		return nil, fault.Settingf("the network has %d units, so it cannot give the first %d", a.rank, units)
	case shiftsBias && a.Spread == nil:
		return nil, fault.Errorf(data.ErrInvalid, "the model does not hold the means of its codes; Autoencoder.Calibrate adds those")
	}
	b := *a
	b.Weights, b.rank = flow.ToGonum(a.pickUnits(indices.Range(0, units))), units
	if shiftsBias {
		bias, decoder := mat.DenseCopyOf(a.Weights[name]), cmp.Or(a.Weights[flow.Decoder], a.Weights[flow.Encoder])
		for j := range a.columns {
			bias.RawRowView(0)[j] += floats.Dot(decoder.RawRowView(j)[units:], a.Spread.Mean[units:])
		}
		b.Weights[name] = bias
	}
	b.Decoder = mat.DenseCopyOf(a.Decoder.Slice(0, units, 0, a.columns))
	b.SingularValues, b.TrainedDecoder, b.Codes, b.RowTexts = a.SingularValues[:units], nil, nil, nil
	b.Spread = a.Spread.first(units)
	if a.Encoder != nil {
		b.Encoder = b.Weights[flow.Encoder]
	}
	return &b, nil
}
