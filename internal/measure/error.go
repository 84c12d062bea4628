package measure

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/processes"
)

// Amount is a measured sum of squares, and by how much rounding may have changed it.
type Amount struct{ Value, ErrorBound float64 }

// Known reports whether the amount stands clear of its rounding, or is zero.
func (a Amount) Known() bool { return a.Value >= 100*a.ErrorBound }

// Reported is the value, or NaN where rounding hides it.
func (a Amount) Reported() float64 {
	if !a.Known() {
		return math.NaN()
	}
	return a.Value
}

// Plus adds squares that are known to the last digits.
func (a Amount) Plus(squares float64) Amount {
	return Amount{a.Value + squares, a.ErrorBound + normRounding*squares}
}

// normRounding bounds the rounding in a difference of sums of squares, as a share of them.
const normRounding = 1e-14

// Error returns the sum of squared differences between the source and its reconstruction.
func Error(ctx context.Context, s *batch.Source, n Network) (Amount, error) {
	basis, linear := n.LastLayer()
	if !linear {
		return cellByCell(ctx, s, n)
	}
	codeGram, agreement, err := moments(ctx, s, n, basis)
	if err != nil {
		return Amount{}, err
	}
	return refine(ctx, s, n, basis, s.Norm-2*agreement+kernel.Inner(codeGram, kernel.Gram(basis)))
}

// moments returns H'H and <H, X basis> for the codes H.
func moments(ctx context.Context, s *batch.Source, n Network, basis linalg.Matrix) (codeGram linalg.Matrix, agreement float64, err error) {
	codeGram = kernel.NewDense[float64](basis.Cols, basis.Cols)
	err = EachCodes(ctx, s, n, func(_ int, x *batch.Batch[float64], codes linalg.Matrix) error {
		gram := kernel.Gram(codes)
		kernel.AddScaled(codeGram, 1, gram, codeGram)
		if w, plain := n.(Weights); plain && w.tied() {
			agreement += floats.Sum(linalg.Diagonal(gram))
		} else {
			agreement += kernel.Inner(codes, project(x, basis))
		}
		return nil
	})
	if err != nil {
		return codeGram, 0, err
	}
	err = cmp.Or(batch.Sum(s.Processes, codeGram), s.Processes.Add(&agreement))
	return codeGram, agreement, err
}

// refine measures again an error that, as a difference of norms, has lost too many digits: cell by
// cell where that takes no more than seconds, and otherwise so in the heaviest columns.
func refine(ctx context.Context, s *batch.Source, n Network, basis linalg.Matrix, estimate float64) (Amount, error) {
	rank := basis.Cols
	if estimate < 1e-5*s.Bulk() {
		if float64(s.Rows)*float64(s.Cols)*float64(rank+50) < 1e11 {
			return cellByCell(ctx, s, n)
		}
		if heavy := heavyColumns(s, min(2*rank, 32)); len(heavy) > 0 {
			return byColumns(ctx, s, n, basis, heavy)
		}
	}
	return settle(s, rank, estimate, normRounding*s.Bulk()), nil
}

// settle adds the rounding that every reconstruction has. An error that is both rounding and negligible is zero.
func settle(s *batch.Source, rank int, value, bound float64) Amount {
	noise, floor, grain := s.Noise(rank), s.Floor(rank), s.Grain()
	if value <= floor*floor+bound && value+bound <= grain*grain {
		return Amount{}
	}
	return Amount{max(value, 0), bound + noise*noise}
}

// cellByCell sums the dense residual. A cell's rounding is as likely to lower its residual as to
// raise it, so their products add up as a random walk does. The size of a cell, as a share of the
// norm, is judged by its row or by its column, whichever shows the residual to lie in lighter cells.
func cellByCell(ctx context.Context, s *batch.Source, n Network) (Amount, error) {
	var total, byRow, byColumn float64
	var rank int
	err := EachCodes(ctx, s, n, func(_ int, x *batch.Batch[float64], codes linalg.Matrix) error {
		rank = codes.Cols
		return EachOutput(ctx, s.Budget, n, codes, s.Cols, func(first int, residual linalg.Matrix) {
			products := make([]float64, residual.Rows)
			residual.EachRange(func(from, to int) {
				for i := from; i < to; i++ {
					row := residual.Row(i)
					share := kernel.Dot(row, row) / s.Norm
					x.AddRow(row, -1, first+i)
					products[i] = share * kernel.Dot(row, row)
				}
			})
			byRow += floats.Sum(products) / float64(s.Cols)
			for j, squares := range residual.ColumnSquares() {
				total, byColumn = total+squares, byColumn+squares*(s.ColumnNorms[j]/s.Norm)/float64(s.Rows)
			}
		})
	})
	if err != nil {
		return Amount{}, err
	}
	ranks, err := processes.Gather(s.Processes, rank) // a process with no rows has seen no codes
	if err = cmp.Or(err, s.Processes.Add(&total, &byRow, &byColumn)); err != nil {
		return Amount{}, err
	}
	rank = slices.Max(ranks)
	return settle(s, rank, total, 10*normRounding*total+2*s.Noise(rank)*math.Sqrt(min(byRow, byColumn))), nil
}

// heavyColumns returns up to most columns that have nearly all the norm, or none if it is more evenly spread.
func heavyColumns(s *batch.Source, most int) []int {
	order := indices.Descending(s.RawColumnNorms)
	n, rest := min(most, len(order)), 0.0
	for _, j := range order[n:] {
		rest += s.RawColumnNorms[j]
	}
	for n > 0 && s.RawColumnNorms[order[n-1]] <= rest {
		n--
		rest += s.RawColumnNorms[order[n]]
	}
	if rest > s.RawNorm/100 {
		return nil
	}
	return order[:n]
}

// byColumns takes the heavy columns cell by cell, and the light ones by a difference of their own norms.
func byColumns(ctx context.Context, s *batch.Source, n Network, basis linalg.Matrix, heavy []int) (Amount, error) {
	light, picker := basis.Clone(), kernel.NewDense[float64](s.Cols, len(heavy))
	heavyBasis, isHeavy := kernel.NewDense[float64](len(heavy), light.Cols), make([]bool, s.Cols)
	for place, j := range heavy {
		copy(heavyBasis.Row(place), light.Row(j))
		clear(light.Row(j))
		picker.Row(j)[place], isHeavy[j] = 1, true
	}
	var total, bulk float64
	for j, squares := range s.ColumnNorms {
		if !isHeavy[j] {
			total, bulk = total+squares, bulk+s.RawColumnNorms[j]
		}
	}
	lightGram := kernel.Gram(light)
	if !s.Processes.Leads() {
		total = 0
	}
	err := EachCodes(ctx, s, n, func(_ int, x *batch.Batch[float64], codes linalg.Matrix) error {
		residual := project(x, picker)
		kernel.Gemm(residual, -1, codes, heavyBasis, kernel.TransposeB|kernel.Accumulate)
		agreement := kernel.Inner(codes, project(x, light))
		total += kernel.Inner(residual, residual) - 2*agreement + kernel.Inner(kernel.Gram(codes), lightGram)
		return nil
	})
	if err == nil {
		err = s.Processes.Add(&total)
	}
	// These norms are plain sums, of as many terms as there are columns.
	return settle(s, light.Cols, total, 100*normRounding*max(bulk, total)), err
}
