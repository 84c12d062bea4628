package experiments

import (
	"cmp"
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/ranking"
	"github.com/lowrank-go/lowrank/internal/batch"
	"github.com/lowrank-go/lowrank/internal/holdout"
	"github.com/lowrank-go/lowrank/internal/weigh"
	"github.com/lowrank-go/lowrank/model"
	"github.com/lowrank-go/lowrank/train"
)

// Recall says how well the 20 best empty cells of a row find its hidden entries, averaged over the
// rows that have some. Recall is the hits over the lesser of 20 and the row's hidden entries. A row with
// no visible entry gets the popular columns, and a negative entry is not one to find.
type Recall struct {
	Recall           float64 `json:"recall_at_20"`
	NDCG             float64 `json:"ndcg_at_20"`
	PopularityRecall float64 `json:"popularity_recall_at_20"`
	PopularityNDCG   float64 `json:"popularity_ndcg_at_20"`
}

// measureRecall scores a network that was fitted to visible, beside ranking columns by their entries.
func measureRecall(ctx context.Context, visible, hidden *data.Matrix, network *model.Autoencoder) (r Recall, err error) {
	popularity, err := weigh.Popularity(visible)
	if err != nil {
		return r, err
	}
	var asked []int
	var wanted [][]int32
	err = hidden.EachRow(func(i int, columns []int32, values []float64) {
		var liked []int32
		for p, j := range columns {
			if values[p] > 0 {
				liked = append(liked, j)
			}
		}
		if liked != nil {
			asked, wanted = append(asked, i), append(wanted, liked)
		}
	})
	if asked == nil {
		return r, cmp.Or(err, errors.New("no entry was hidden that is above zero; raise the holdout"))
	}
	rows, failed := visible.SelectRows(asked)
	if err = cmp.Or(err, failed); err != nil {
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

// BestByRecall hides that share of the entries, and trains on the others at each rank. It returns the
// network that finds the hidden ones best, by NDCG, and the recall of each.
func BestByRecall(ctx context.Context, x *data.Matrix, ranks []int, share float64, settings train.Settings) (best *model.Autoencoder, all []Recall, err error) {
	visible, hidden, err := holdout.Entries(x, share, settings.Seed)
	if err = cmp.Or(batch.CheckKnown(x), err); err != nil {
		return nil, nil, err
	}
	settings.Inherit()
	if form := settings.Form(); form.Plain && cmp.Or(settings.Optimizer, train.Newton) == train.Newton {
		settings.Tolerance = cmp.Or(settings.Tolerance, ranking.Tolerance)
	}
	most := -1.0
	for _, rank := range ranks {
		network, err := train.Fit(ctx, visible, rank, &settings)
		if err != nil {
			return nil, nil, err
		}
		recall, err := measureRecall(ctx, visible, hidden, network)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, recall)
		if recall.NDCG > most {
			best, most = network, recall.NDCG
		}
	}
	return best, all, nil
}
