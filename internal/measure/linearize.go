package measure

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// Linearizer describes any network by the Basis with which the codes times Basis' come nearest to its output. It is
// that network, and takes note of all that it decodes, so that one pass over the rows can serve another measure too.
type Linearizer struct {
	Network
	centered bool
	// The sums are of codes less shift, which is near their mean.
	rows                 float64
	shift, sums, outputs []float64
	codeGram, products   linalg.Matrix
}

// NewLinearizer takes the codes and the output less their means if centered.
func NewLinearizer(n Network, columns, rank int, centered bool) *Linearizer {
	return &Linearizer{
		Network: n, centered: centered,
		shift: make([]float64, rank), sums: make([]float64, rank), outputs: make([]float64, columns),
		codeGram: kernel.NewDense[float64](rank, rank), products: kernel.NewDense[float64](columns, rank),
	}
}

// Decode is the network's.
func (l *Linearizer) Decode(dst, codes linalg.Matrix) error {
	if err := l.Network.Decode(dst, codes); err != nil {
		return err
	}
	kernel.Gemm(l.products, 1, dst, l.addCodes(codes), kernel.TransposeA|kernel.Accumulate)
	floats.Add(l.outputs, dst.ColumnSums())
	return nil
}

// addCodes returns them less the shift.
func (l *Linearizer) addCodes(codes linalg.Matrix) linalg.Matrix {
	if l.centered && l.rows == 0 {
		floats.ScaleTo(l.shift, 1/float64(codes.Rows), codes.ColumnSums())
	}
	shifted := codes.Clone()
	for i := range shifted.Rows {
		floats.Sub(shifted.Row(i), l.shift)
	}
	l.rows += float64(codes.Rows)
	floats.Add(l.sums, shifted.ColumnSums())
	kernel.AddScaled(l.codeGram, 1, kernel.Gram(shifted), l.codeGram)
	return shifted
}

// Visit passes over the rows, if no other measure has decoded them.
func (l *Linearizer) Visit(ctx context.Context, s *batch.Source) error {
	_, linear := l.LastLayer()
	return EachCodes(ctx, s, l, func(_ int, _ *batch.Batch[float64], codes linalg.Matrix) error {
		if linear {
			l.addCodes(codes.ColRange(0, len(l.shift))) // without a row's bias
			return nil
		}
		return EachOutput(ctx, s.Budget, l, codes, s.Cols, func(int, linalg.Matrix) {})
	})
}

// Result returns the Basis and the Gram matrix of the codes, over all processes. It is called once.
func (l *Linearizer) Result(s *batch.Source) (basis, codeGram linalg.Matrix, err error) {
	if l.centered {
		err = l.center(s)
	}
	if err == nil {
		err = batch.Sum(s.Processes, l.codeGram, l.products)
	}
	if err == nil && (!kernel.Finite(l.codeGram.Data) || !kernel.Finite(l.products.Data)) {
		err = ErrNotFinite
	}
	if basis, linear := l.LastLayer(); err != nil || linear {
		return basis.Clone(), l.codeGram, err
	}
	whitening, _ := linalg.Whiten(l.codeGram)
	return kernel.Mul(kernel.Mul(l.products, whitening), whitening.Transposed()), l.codeGram, nil
}

// center moves the sums from the shift to the mean of all processes' codes.
func (l *Linearizer) center(s *batch.Source) error {
	totals := floats.AddScaledTo(make([]float64, len(l.sums)), l.sums, l.rows, l.shift)
	if err := processes.Sum(s.Processes, totals); err != nil {
		return err
	}
	move := floats.AddScaledTo(totals, l.shift, -1/float64(s.Rows), totals)
	for u, step := range move {
		floats.AddScaled(l.codeGram.Row(u), l.sums[u]+l.rows*step, move)
		floats.AddScaled(l.codeGram.Row(u), step, l.sums)
	}
	for j, total := range l.outputs {
		floats.AddScaled(l.products.Row(j), total, move)
	}
	return nil
}

// WithBasis takes a network's output for its codes times basis', plus a bias that centring takes away.
func WithBasis(n Network, basis linalg.Matrix) Network { return knownBasis{n, basis} }

type knownBasis struct {
	Network
	basis linalg.Matrix
}

func (k knownBasis) LastLayer() (linalg.Matrix, bool) { return k.basis, true }
