package experiments

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/ranking"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
	"github.com/lowrank-go/lowrank/internal/plumbing/shortlist"
	"github.com/lowrank-go/lowrank/model"
)

// Cell is an empty cell and its reconstructed value. Without labels, rows and columns are numbered from 1.
type Cell struct {
	Row    string  `json:"row"`
	Column string  `json:"column"`
	Score  float64 `json:"score"`
}

// DeriveOptions choose among the derived cells. A zero field means its default.
type DeriveOptions struct {
	Top      int // default 20; negative for all
	MinScore float64
	Row      string // if not empty, only the row with this label
	// Known has the cells that are not to be listed, by default those of the matrix. It has the same rows,
	// and may have further entries, such as those that were too low to train on.
	Known *data.Matrix
}

// Derive returns the cells that are empty in x and positive in the network's reconstruction, best first. It works in
// blocks, never holding the dense reconstruction. A nil network is the baseline: the best cells by the popularity of their row and column.
func Derive(ctx context.Context, x *data.Matrix, network *model.Autoencoder, options *DeriveOptions) ([]Cell, error) {
	options = cmp.Or(options, &DeriveOptions{})
	known, top := cmp.Or(options.Known, x), max(0, cmp.Or(options.Top, 20))
	if err := cmp.Or(batch.CheckKnown(x), batch.CheckKnown(known)); err != nil {
		return nil, err
	}
	if network == nil {
		found, err := ranking.BestByPopularity(ctx, x, top)
		return labelled(found, x), err
	}
	if rowCount(known) != rowCount(x) {
		return nil, fault.Errorf(data.ErrMismatch, "the known cells have %d rows and the matrix %d", rowCount(known), rowCount(x))
	}
	var err error
	if options.Row != "" {
		if x, known, err = selectRow(x, known, options.Row); err != nil {
			return nil, err
		}
	}
	entries, _, err := ranking.Align(network, x)
	if err != nil {
		return nil, err
	}
	defer batch.CloseCopy(entries, x)
	seen := entries
	if known != x {
		if seen, _, err = ranking.Align(network, known); err != nil {
			return nil, err
		}
		defer batch.CloseCopy(seen, known)
	}
	rounding := 1e-10 * network.SingularValues[0]
	for _, sigma := range network.SingularValues {
		if sigma > 0 { // a dominant value must not hide the cells that the others fill
			rounding = min(rounding, 1e-6*sigma)
		}
	}
	least := max(options.MinScore, rounding, math.SmallestNonzeroFloat64)
	ranker := ranking.New(network, ranking.Options{Exact: true})
	found, err := ranker.Best(ctx, ranking.Rows{Entries: entries, Seen: seen}, top, least)
	if err != nil {
		return nil, err
	}
	return labelled(found, seen), nil
}

func rowCount(x *data.Matrix) int {
	rows, _ := x.Dims()
	return rows
}

// selectRow returns the row that x has under that label, of both matrices.
func selectRow(x, known *data.Matrix, wanted string) (_, _ *data.Matrix, err error) {
	labels := label.Of(x)[0]
	i := slices.Index(labels, wanted)
	if i < 0 {
		return nil, nil, fault.Errorf(data.ErrMismatch, "no row is labelled %q; the labels run from %q to %q", wanted, labels[0], labels[len(labels)-1])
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

// labelled names the cells as x does.
func labelled(found []shortlist.Pick, x *data.Matrix) []Cell {
	rowLabels, columnLabels := x.Labels()
	_, columns := x.Dims()
	cells := make([]Cell, len(found))
	for i, pick := range found {
		cells[i] = Cell{label.At(rowLabels, pick.Index/columns), label.At(columnLabels, pick.Index%columns), pick.Score}
	}
	return cells
}
