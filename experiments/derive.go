package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/indices"
	"github.com/lowrank-go/lowrank/internal/kernel"
	"github.com/lowrank-go/lowrank/internal/label"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/loss"
	"github.com/lowrank-go/lowrank/model"
)

// Cell is an empty cell and its reconstructed value. Without labels, rows and columns are numbered from 1.
type Cell struct {
	Row    string  `json:"row"`
	Column string  `json:"column"`
	Score  float64 `json:"score"`
}

// DeriveOptions choose among the derived cells. The zero value takes every positive one.
type DeriveOptions struct {
	Top      int // 0 for no limit
	MinScore float64
	Row      string // if not empty, only the row with this label
}

// maxCells bounds the memory of an unlimited list.
const maxCells = 20_000_000

// Derive returns the cells that are empty in x and positive in the network's reconstruction, best
// first. It works in blocks, never holding the dense reconstruction. Nil options mean the zero value.
func Derive(ctx context.Context, x *data.Matrix, network *model.Autoencoder, options *DeriveOptions) ([]Cell, error) {
	return DeriveUnknown(ctx, x, x, network, options)
}

// DeriveUnknown is Derive for the cells that are empty in known. That has the rows of x, and may
// have further entries, such as those that were too low to train on.
func DeriveUnknown(ctx context.Context, x, known *data.Matrix, network *model.Autoencoder, options *DeriveOptions) ([]Cell, error) {
	options = cmp.Or(options, &DeriveOptions{})
	if rowCount(known) != rowCount(x) {
		return nil, fmt.Errorf("the known cells have %d rows and the matrix %d", rowCount(known), rowCount(x))
	}
	var err error
	if options.Row != "" {
		if x, known, err = selectRow(x, known, options.Row); err != nil {
			return nil, err
		}
	}
	aligned, _, err := network.Align(known)
	if err != nil {
		return nil, err
	}
	defer batch.CloseCopy(aligned, known)
	s, err := networkScorer(ctx, x, aligned, network)
	if err != nil {
		return nil, err
	}
	rounding := 1e-10 * network.SingularValues[0]
	for _, sigma := range network.SingularValues {
		if sigma > 0 { // a dominant value must not hide the cells that the others fill
			rounding = min(rounding, 1e-6*sigma)
		}
	}
	return s.best(ctx, options.Top, max(options.MinScore, rounding, math.SmallestNonzeroFloat64))
}

func rowCount(x *data.Matrix) int {
	rows, _ := x.Dims()
	return rows
}

// selectRow returns the row that x has under that label, of both matrices.
func selectRow(x, known *data.Matrix, wanted string) (_, _ *data.Matrix, err error) {
	rows := rowCount(x)
	labels, _ := x.Labels()
	i := slices.IndexFunc(indices.Range(0, rows), func(i int) bool { return label.At(labels, i) == wanted })
	if i < 0 {
		return nil, nil, fmt.Errorf("no row is labelled %q; the labels run from %q to %q", wanted, label.At(labels, 0), label.At(labels, rows-1))
	}
	if x, err = x.SelectRows([]int{i}); err != nil {
		return nil, nil, err
	}
	if known, err = known.SelectRows([]int{i}); err != nil {
		return nil, nil, err
	}
	_, columnLabels := known.Labels()
	known, err = known.WithLabels([]string{wanted}, columnLabels)
	return x, known, err
}

// scorer gives each cell of a matrix the value codes Basis' + mean.
type scorer struct {
	x       *data.Matrix
	codes   linalg.Matrix
	weights loss.Weights
	mean    []float64
}

// networkScorer scores the rows of x. known has their filled cells, in the network's columns.
func networkScorer(ctx context.Context, x, known *data.Matrix, network *model.Autoencoder) (scorer, error) {
	codes, err := network.Encode(ctx, x)
	if err != nil {
		return scorer{}, err
	}
	return scorer{known, kernel.FromGonum(codes), loss.FromGonum(network.Encoder, network.Decoder, false, false), network.Transform.Mean}, nil
}

// popularityScorer is the baseline that needs no model: the row's entries times the column's.
func popularityScorer(x *data.Matrix) (scorer, error) {
	rows, columns := x.Dims()
	s := scorer{x: x, codes: kernel.NewDense[float64](rows, 1)}
	s.weights.Basis = kernel.NewDense[float64](columns, 1)
	return s, x.EachRow(func(i int, columns []int32, values []float64) {
		for p, j := range columns {
			if values[p] != 0 {
				s.codes.Data[i]++
				s.weights.Basis.Data[j]++
			}
		}
		s.codes.Data[i] = max(s.codes.Data[i], 0.5) // an empty row still prefers popular columns
	})
}

// eachRow visits every row's scores, with -Inf in the cells that are not empty.
func (s scorer) eachRow(ctx context.Context, visit func(i int, scores []float64)) error {
	return s.x.EachBlock(func(first int, b data.Block) error {
		return s.weights.EachOutput(ctx, s.codes.RowRange(first, first+b.Rows), func(offset int, block linalg.Matrix) {
			for i := range block.Rows {
				scores := block.Row(i)
				kernel.Axpy(scores[:len(s.mean)], 1, s.mean, scores)
				columns, values := b.Row(offset + i)
				for p, j := range columns {
					if values[p] != 0 {
						scores[j] = math.Inf(-1)
					}
				}
				visit(first+offset+i, scores)
			}
		})
	})
}

func (s scorer) best(ctx context.Context, top int, least float64) ([]Cell, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	list := ranking{limit: top, least: least}
	err := s.eachRow(ctx, func(i int, scores []float64) {
		if list.offer(i, scores); len(list.cells) > maxCells && (top == 0 || top > maxCells) {
			stop(fmt.Errorf("more than %d cells qualify; set --top or raise --min-score", maxCells))
		}
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	rowLabels, columnLabels := s.x.Labels()
	cells := []Cell{}
	for _, c := range list.sorted() {
		cells = append(cells, Cell{label.At(rowLabels, int(c.row)), label.At(columnLabels, int(c.column)), c.score})
	}
	return cells, nil
}

// ranking keeps the best cells offered; of equal ones, the first.
type ranking struct {
	limit int // 0 for all
	least float64
	cells []scoredCell
}

type scoredCell struct {
	row, column int32
	score       float64
}

func (r *ranking) offer(row int, scores []float64) {
	for j, score := range scores {
		if score < r.least {
			continue
		}
		if r.cells = append(r.cells, scoredCell{int32(row), int32(j), score}); r.limit > 0 && len(r.cells)/2 > r.limit {
			r.least = math.Nextafter(r.sorted()[r.limit-1].score, math.Inf(1))
		}
	}
}

func (r *ranking) sorted() []scoredCell {
	slices.SortFunc(r.cells, func(a, b scoredCell) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column))
	})
	if r.limit > 0 && len(r.cells) > r.limit {
		r.cells = r.cells[:r.limit]
	}
	return r.cells
}
