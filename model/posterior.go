package model

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/network"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/safetensors"
)

// Posterior is what the Observed network has beside its Decoder. A known cell of column j is
//
//	Offsets[j] + code·Decoder[:, j] + bias RowBias[j]
//
// plus noise of the variance Noise[j]. A row's code and bias have the prior N(0, I), and are found from its known cells.
type Posterior struct {
	Offsets, RowBias, Noise []float64  // for each column
	Variances               *mat.Dense // of the Decoder's cells
	// Low and High bound the output. They are infinite unless many known values sit on the bound, as
	// ratings do, or none is negative.
	Low, High float64
	// Lows and Highs, if not nil, bound each column too, near its known values. Columns that share a scale have none.
	Lows, Highs []float64
}

func (a *Autoencoder) solved() *network.Solved {
	p, rank := a.Posterior, a.Rank()
	n := &network.Solved{Offsets: p.Offsets, Noise: p.Noise, Low: p.Low, High: p.High, Lows: p.Lows, Highs: p.Highs}
	n.Loadings, n.Variances = kernel.NewDense[float64](len(p.Noise), rank+1), kernel.NewDense[float64](len(p.Noise), rank+1)
	n.Loadings.ColRange(0, rank).CopyFrom(kernel.FromGonum(a.Decoder).Transposed())
	n.Loadings.ColRange(rank, rank+1).CopyFrom(kernel.Shape(p.RowBias, len(p.RowBias), 1))
	n.Variances.ColRange(0, rank).CopyFrom(kernel.FromGonum(p.Variances).Transposed())
	return n
}

func posteriorOf(n *network.Solved) *Posterior {
	rank := n.Loadings.Cols - 1
	return &Posterior{
		Offsets: n.Offsets, RowBias: n.Loadings.ColRange(rank, rank+1).Clone().Data, Noise: n.Noise,
		Variances: kernel.ToGonum(n.Variances.ColRange(0, rank).Transposed()), Low: n.Low, High: n.High,
		Lows: n.Lows, Highs: n.Highs,
	}
}

func (p *Posterior) fits(rank, columns int) bool {
	if p == nil || p.Variances == nil || len(p.Offsets) != columns || len(p.RowBias) != columns || len(p.Noise) != columns {
		return false
	}
	if len(p.Lows) != len(p.Highs) || p.Lows != nil && len(p.Lows) != columns {
		return false
	}
	r, c := p.Variances.Dims()
	return r == rank && c == columns && floats.Min(p.Noise) > 0 && mat.Min(p.Variances) >= 0 && p.Low <= p.High
}

func (p *Posterior) put(f *safetensors.File) {
	safetensors.PutVector(f, "offsets", p.Offsets)
	safetensors.PutVector(f, "row_bias", p.RowBias)
	safetensors.PutVector(f, "noise", p.Noise)
	safetensors.PutMatrix(f, "decoder_variances", kernel.FromGonum(p.Variances))
	safetensors.PutVector(f, "bounds", []float64{max(p.Low, -math.MaxFloat64), min(p.High, math.MaxFloat64)})
	safetensors.PutVector(f, "column_lows", p.Lows)
	safetensors.PutVector(f, "column_highs", p.Highs)
	if p.Lows != nil {
		f.NeedsVersion(3)
	}
}

func getPosterior(f *safetensors.File) *Posterior {
	bounds := safetensors.GetVector(f, "bounds")
	if len(bounds) != 2 {
		return nil
	}
	for i, bound := range bounds {
		if math.Abs(bound) == math.MaxFloat64 {
			bounds[i] *= math.Inf(1)
		}
	}
	vector := func(name string) []float64 { return safetensors.GetVector(f, name) }
	return &Posterior{
		Offsets: vector("offsets"), RowBias: vector("row_bias"), Noise: vector("noise"),
		Variances: kernel.ToGonum(safetensors.GetMatrix[float64](f, "decoder_variances")),
		Low:       bounds[0], High: bounds[1], Lows: vector("column_lows"), Highs: vector("column_highs"),
	}
}

// Predict returns the output in single cells of x, each a row and one of the network's columns. A row of -1 stands
// for one with no known cell, and a column of -1 for one that the network has never seen. It needs the Observed network.
func (a *Autoencoder) Predict(ctx context.Context, x mat.Matrix, cells [][2]int) ([]float64, error) {
	if a.Activation != Observed {
		return nil, fault.Settingf("predicting needs a model of the observed loss; in this one an absent cell counts as zero")
	}
	codes, err := on(ctx, a, x, (*network.Network).Encode)
	if err != nil {
		return nil, err
	}
	n, none := a.solved(), make([]float64, codes.Cols)
	typical := *n
	typical.Offsets, typical.Loadings = []float64{stat.Mean(n.Offsets, nil)}, kernel.NewDense[float64](1, codes.Cols)
	typical.Lows, typical.Highs = nil, nil
	floats.AddScaled(typical.Loadings.Data, 1/float64(len(n.Offsets)), n.Loadings.ColumnSums())
	values := make([]float64, len(cells))
	for p, cell := range cells {
		i, j, code := cell[0], cell[1], none
		switch {
		case min(i, j) < -1 || i >= codes.Rows || j >= len(n.Offsets):
			return nil, fault.Errorf(data.ErrInvalid, "there is no cell with the indices %d and %d", i, j)
		case i >= 0:
			code = codes.Row(i)
		}
		values[p] = typical.Cell(code, 0)
		if j >= 0 {
			values[p] = n.Cell(code, j)
		}
	}
	return values, nil
}

// heldShare is the part of a row's squares about the offsets that the code of an Observed network accounts for.
func (a *Autoencoder) heldShare() float64 {
	p := a.Posterior
	held, left := math.Pow(mat.Norm(a.Decoder, 2), 2), floats.Sum(p.Noise)
	if a.ColumnEntries != nil {
		left = a.Training.Error / stat.Mean(a.ColumnEntries, nil)
	}
	return held / (held + floats.Dot(p.RowBias, p.RowBias) + left)
}
