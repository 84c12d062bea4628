package model

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// Vectors gives each word, or other label, a vector.
type Vectors struct {
	Words      []string
	Dimensions int
	Values     []float32 // word by word
}

// At views the vector of word number i.
func (v *Vectors) At(i int) []float32 { return v.Values[i*v.Dimensions:][:v.Dimensions] }

// NewVectors gives each row of m to its label. Without labels, rows are numbered from 1.
func NewVectors(m mat.Matrix, labels []string) *Vectors {
	rows := kernel.Convert[float32](kernel.FromGonum(mat.DenseCopyOf(m)))
	return &Vectors{label.All(labels, rows.Rows), rows.Cols, rows.Data}
}

// ColumnVectors returns V Σ^power: a vector for each column.
func (a *Autoencoder) ColumnVectors(power float64) *Vectors {
	return a.vectors(kernel.FromGonum(a.Decoder).Transposed(), a.ColumnLabels, power)
}

// RowVectors returns U Σ^power: a vector for each remembered row.
func (a *Autoencoder) RowVectors(power float64) (*Vectors, error) {
	switch {
	case a.Codes == nil:
		return nil, errNoCodes
	case a.Form().Code.Active > 0:
		return nil, errors.New("the model's codes are sparse, and give no dense vectors; use those of the rows that it was trained on")
	}
	codes, err := a.denseCodes()
	return a.vectors(codes, a.rowLabels(), power-1), err
}

func (a *Autoencoder) vectors(rows linalg.Matrix, labels []string, power float64) *Vectors {
	scales := make([]float64, a.Rank())
	for i, sigma := range a.SingularValues {
		if sigma > 0 {
			scales[i] = math.Pow(sigma, power)
		}
	}
	rows.ScaleColumns(scales)
	return NewVectors(kernel.ToGonum(rows), labels)
}
