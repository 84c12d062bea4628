package experiments

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/ranking"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// HideEntries splits the entries of x at random: hidden gets about the given share, visible the rest.
func HideEntries(x *data.Matrix, share float64, seed uint64) (visible, hidden *data.Matrix, err error) {
	return holdout.Entries(x, share, seed)
}

// Recall says how well the 20 best empty cells of a row find its hidden entries, averaged over the
// rows that have some. Recall is the hits over the lesser of 20 and the row's hidden entries. A row with
// no visible entry gets the popular columns, and a negative entry is not one to find.
type Recall struct {
	Recall           float64 `json:"recall_at_20"`
	NDCG             float64 `json:"ndcg_at_20"`
	PopularityRecall float64 `json:"popularity_recall_at_20"`
	PopularityNDCG   float64 `json:"popularity_ndcg_at_20"`
}

// MeasureRecall scores a network that was fitted to visible, beside ranking columns by their entries.
// Columns are matched to the network's as Align does, and the rows of the two matrices by label if both have labels.
func MeasureRecall(ctx context.Context, visible, hidden *data.Matrix, network *model.Autoencoder) (r Recall, err error) {
	places, err := matchRows(visible, hidden)
	if err != nil {
		return r, err
	}
	for _, m := range []**data.Matrix{&visible, &hidden} {
		given := *m
		if *m, _, err = network.Align(given); err != nil {
			return r, err
		}
		defer batch.CloseCopy(*m, given)
	}
	asked, wanted, err := wantedIn(hidden, places, rowCount(visible))
	if err != nil {
		return r, err
	}
	popularity, err := weigh.Popularity(visible)
	if err != nil {
		return r, err
	}
	rows, err := visible.SelectRows(asked)
	if err != nil {
		return r, err
	}
	judge := func(network *model.Autoencoder) (recall, ndcg float64, err error) {
		ranker := ranking.New(network, ranking.Options{Popularity: popularity})
		marks, err := ranker.Judge(ctx, ranking.Rows{Entries: rows, Seen: rows}, wanted, []int{20})
		return marks[0].CappedRecall, marks[0].NDCG, err
	}
	if r.Recall, r.NDCG, err = judge(network); err != nil {
		return r, err
	}
	r.PopularityRecall, r.PopularityNDCG, err = judge(nil)
	return r, err
}

// wantedIn returns the visible rows that have positive entries in hidden, and those entries' columns.
func wantedIn(hidden *data.Matrix, places []int, visibleRows int) (rows []int, wanted [][]int32, err error) {
	all := make([][]int32, visibleRows)
	err = hidden.EachRow(func(i int, columns []int32, values []float64) {
		for p, j := range columns {
			if values[p] > 0 {
				all[places[i]] = append(all[places[i]], j)
			}
		}
	})
	for i, columns := range all {
		if columns != nil {
			slices.Sort(columns) // a label may stand for several rows
			rows, wanted = append(rows, i), append(wanted, columns)
		}
	}
	if err == nil && rows == nil {
		err = errors.New("no entry was hidden that is above zero; raise the holdout")
	}
	return rows, wanted, err
}

// RankRecall is the Recall of a network of that rank.
type RankRecall struct {
	Rank    int    `json:"rank"`
	Holdout Recall `json:"holdout"`
}

// BestByRecall hides that share of the entries, and trains on the others at each rank. It returns the
// network that finds the hidden ones best, by NDCG, and the recall of each.
func BestByRecall(ctx context.Context, x *data.Matrix, ranks []int, share float64, settings train.Settings) (best *model.Autoencoder, all []RankRecall, err error) {
	visible, hidden, err := holdout.Entries(x, share, settings.Seed)
	if err != nil {
		return nil, nil, err
	}
	if cmp.Or(settings.Loss, train.Squared) == train.Squared && !settings.UsesLearningRate() {
		settings.Tolerance = cmp.Or(settings.Tolerance, ranking.Tolerance)
	}
	most := -1.0
	for _, rank := range ranks {
		network, err := train.Fit(ctx, visible, rank, &settings)
		if err != nil {
			return nil, nil, err
		}
		recall, err := MeasureRecall(ctx, visible, hidden, network)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, RankRecall{rank, recall})
		if recall.NDCG > most {
			best, most = network, recall.NDCG
		}
	}
	return best, all, nil
}

// matchRows returns the place in visible of each row of hidden.
func matchRows(visible, hidden *data.Matrix) ([]int, error) {
	known, _ := visible.Labels()
	labels, _ := hidden.Labels()
	if known == nil || labels == nil || slices.Equal(known, labels) {
		if rowCount(visible) != rowCount(hidden) {
			return nil, fault.Errorf(data.ErrMismatch, "%d visible and %d hidden rows cannot be matched without labels", rowCount(visible), rowCount(hidden))
		}
		return indices.Range(0, rowCount(hidden)), nil
	}
	places := indices.Find(known, labels)
	if i := slices.Index(places, -1); i >= 0 {
		return nil, fault.Errorf(data.ErrMismatch, "the hidden row %q is not among the visible ones", labels[i])
	}
	return places, nil
}
