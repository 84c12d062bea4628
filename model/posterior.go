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
	// Low and High bound the output. They are infinite unless many known values sit on the bound, as ratings do.
	Low, High float64
}

func (a *Autoencoder) solved() *network.Solved {
	p, rank := a.Posterior, a.Rank()
	n := &network.Solved{Offsets: p.Offsets, Noise: p.Noise, Low: p.Low, High: p.High}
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
	}
}

func (p *Posterior) fits(rank, columns int) bool {
	if p == nil || p.Variances == nil || len(p.Offsets) != columns || len(p.RowBias) != columns || len(p.Noise) != columns {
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
	return &Posterior{
		safetensors.GetVector(f, "offsets"), safetensors.GetVector(f, "row_bias"), safetensors.GetVector(f, "noise"),
		kernel.ToGonum(safetensors.GetMatrix[float64](f, "decoder_variances")), bounds[0], bounds[1],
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
	typical.Loadings.Data[a.Rank()] = stat.Mean(a.Posterior.RowBias, nil)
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
