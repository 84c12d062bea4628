package measure

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/flow"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
)

// Solved is the network of the observed loss, whose encoder is each row's own least-squares solve.
//
// A known cell is Offsets[j] + Loadings[j]·code plus noise. The loadings are uncertain, and a code has
// the prior N(0, I). Its last unit is the row's bias.
type Solved struct {
	Loadings, Variances linalg.Matrix // columns x units
	Offsets, Noise      []float64
	Low, High           float64   // the output is kept between these
	Lows, Highs         []float64 // and, if they are not nil, between its column's
}

// The vectors of a Solved network among a model's weights, each a matrix of one row.
const (
	offsetsName, rowBiasName, noiseName = "offsets", "row_bias", "noise"
	lowsName, highsName                 = "column_lows", "column_highs"
	// Bounds has Low and High.
	Bounds = "bounds"
	// Variances is the one matrix beside the decoder, rank x columns.
	Variances = "decoder_variances"
)

// SolvedVectors names those vectors.
var SolvedVectors = []string{offsetsName, rowBiasName, noiseName, lowsName, highsName, Bounds}

// Weights returns the network as a model holds it.
func (n Solved) Weights() flow.Weights[float64] {
	rank := n.Loadings.Cols - 1
	weights := flow.Weights[float64]{flow.Decoder: n.Loadings.ColRange(0, rank).Clone(), Variances: n.Variances.ColRange(0, rank).Transposed()}
	bounds := []float64{max(n.Low, -math.MaxFloat64), min(n.High, math.MaxFloat64)} // a file holds no infinity
	for name, vector := range map[string][]float64{
		offsetsName: n.Offsets, rowBiasName: n.Loadings.ColRange(rank, rank+1).Clone().Data, noiseName: n.Noise,
		lowsName: n.Lows, highsName: n.Highs, Bounds: bounds,
	} {
		if vector != nil {
			weights[name] = kernel.Shape(vector, 1, len(vector))
		}
	}
	return weights
}

// NewSolved undoes Weights.
func NewSolved(weights flow.Weights[float64]) (n Solved, err error) {
	decoder, variances, rowBias, bounds := weights[flow.Decoder], weights[Variances], weights[rowBiasName].Data, weights[Bounds].Data
	columns, rank := decoder.Rows, decoder.Cols
	n = Solved{Offsets: weights[offsetsName].Data, Noise: weights[noiseName].Data, Lows: weights[lowsName].Data, Highs: weights[highsName].Data}

	hasVectors := len(n.Offsets) == columns && len(rowBias) == columns && len(n.Noise) == columns
	hasBounds := len(bounds) == 2 && len(n.Lows) == len(n.Highs) && (n.Lows == nil || len(n.Lows) == columns)
	if !hasVectors || !hasBounds || variances.Rows != rank || variances.Cols != columns || columns == 0 {
		return n, errors.New("the weights of the observed loss differ in shape")
	}
	if !(floats.Min(n.Noise) > 0 && floats.Min(variances.Data) >= 0 && bounds[0] <= bounds[1]) {
		return n, errors.New("a variance is negative, or the bounds are crossed")
	}
	n.Low, n.High = bounds[0], bounds[1]
	n.Loadings, n.Variances = kernel.NewDense[float64](columns, rank+1), kernel.NewDense[float64](columns, rank+1)
	n.Loadings.ColRange(0, rank).CopyFrom(decoder)
	n.Loadings.ColRange(rank, rank+1).CopyFrom(kernel.Shape(rowBias, columns, 1))
	n.Variances.ColRange(0, rank).CopyFrom(variances.Transposed())
	return n, nil
}

// RowSolver finds the codes of single rows. It is for one goroutine.
type RowSolver struct {
	Solved
	// Precision has in its lower triangle the Cholesky factor of the last code's inverse covariance.
	Precision linalg.Matrix
	gathered  linalg.Matrix // some entries' loadings over their noise, as columns, and below them their values
}

// NewRowSolver allocates all that solving needs.
func (n Solved) NewRowSolver() *RowSolver {
	units := n.Loadings.Cols
	return &RowSolver{n, kernel.NewDense[float64](units, units), kernel.NewDense[float64](units+1, 128)}
}

// Solve sets code to its posterior mean, given a row's known cells.
func (s *RowSolver) Solve(code []float64, columns []int32, values []float64) {
	units, a, g := len(code), s.Precision, s.gathered
	clear(code)
	clear(a.Data)
	for first := 0; first < len(columns); first += g.Cols {
		part := columns[first:min(first+g.Cols, len(columns))]
		for p, j := range part {
			weight := 1 / s.Noise[j]
			root, variances := math.Sqrt(weight), s.Variances.Row(int(j))
			for u, loading := range s.Loadings.Row(int(j)) {
				g.Data[u*g.Stride+p] = root * loading
				a.Data[u*a.Stride+u] += weight * variances[u]
			}
			g.Data[units*g.Stride+p] = root * (values[first+p] - s.Offsets[j])
		}
		for u := range units {
			own, row := g.Row(u)[:len(part)], a.Row(u)[:u+1]
			for v := range row {
				row[v] += kernel.Dot(own, g.Row(v))
			}
			code[u] += kernel.Dot(own, g.Row(units))
		}
	}
	for u := range units {
		a.Row(u)[u]++
	}
	linalg.Cholesky(a)
	linalg.SolveCholesky(a, code)
}

// EachCode solves the rows of a batch of a partial matrix into codes, on all cores, and then calls visit, if that is not nil.
func (n Solved) EachCode(x *batch.Batch[float64], codes linalg.Matrix, visit func(i int, s *RowSolver)) {
	parallel.Ranges(x.Rows, 32, func(from, to int) {
		s := n.NewRowSolver()
		for i := from; i < to; i++ {
			columns, values := x.Row(i)
			s.Solve(codes.Row(i), columns, values)
			if visit != nil {
				visit(i, s)
			}
		}
	})
}

// Encode returns the codes of a batch of a partial matrix.
func (n Solved) Encode(x *batch.Batch[float64]) (linalg.Matrix, error) {
	codes := kernel.NewDense[float64](x.Rows, n.Loadings.Cols)
	n.EachCode(x, codes, nil)
	return codes, nil
}

// Cell is the output in column j.
func (n Solved) Cell(code []float64, j int) float64 {
	return n.bounded(n.Offsets[j]+kernel.Dot(code, n.Loadings.Row(j)), j)
}

func (n *Solved) bounded(output float64, j int) float64 {
	if n.Lows != nil {
		output = min(n.Highs[j], max(n.Lows[j], output))
	}
	return min(n.High, max(n.Low, output))
}

// Decode sets dst to the output in every cell. Codes may lack the row's bias.
func (n Solved) Decode(dst, codes linalg.Matrix) error {
	kernel.Gemm(dst, 1, codes, n.Loadings.ColRange(0, codes.Cols), kernel.TransposeB)
	for i := range dst.Rows {
		row := dst.Row(i)
		for j, v := range row {
			row[j] = n.bounded(v+n.Offsets[j], j)
		}
	}
	return nil
}

// LastLayer reports that the output is no plain product.
func (Solved) LastLayer() (linalg.Matrix, bool) { return linalg.Matrix{}, false }

// RowCells is none.
func (Solved) RowCells() (encoding, decoding int) { return 0, 0 }
