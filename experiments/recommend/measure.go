package recommend

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/experiments/internal/ranking"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/indices"
	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

// Score says how well lists of one length find a test's entries, as means over the test's rows that have any.
type Score struct {
	At int `json:"at"`
	// Recall is the hits over all of the row's test entries.
	Recall float64 `json:"recall"`
	// NDCG gives a hit in place p the worth 1/log2(p+1), over that of the best possible list.
	NDCG float64 `json:"ndcg"`
}

// Measure scores the lists of each length in at. The test's rows and columns are matched by label, and
// those that share a label in their order. A row that is not among the given ones gets the popular columns,
// and an entry in an unknown column is never found.
func (r *Recommender) Measure(ctx context.Context, rows Requests, test *data.Matrix, at []int) ([]Score, error) {
	if len(at) == 0 || slices.Min(at) < 1 {
		return nil, fault.Settingf("lists must have a length of at least 1")
	}
	given, tested := label.Of(rows.Matrix), label.Of(test)
	rowPlaces, places := indices.Match(given[0], tested[0]), indices.Match(r.labels, tested[1])
	var scored []int
	var labels []string
	var wanted [][]int32
	err := test.EachRow(func(i int, index []int32, values []float64) {
		var columns []int32
		for p, j := range index {
			if values[p] != 0 {
				columns = append(columns, int32(places[j]))
			}
		}
		if columns != nil {
			slices.Sort(columns)
			scored, labels, wanted = append(scored, rowPlaces[i]), append(labels, tested[0][i]), append(wanted, columns)
		}
	})
	if err == nil && wanted == nil {
		err = fault.Errorf(data.ErrValues, "the test has no entries")
	}
	if err != nil {
		return nil, err
	}
	if rows, err = rows.at(scored, labels); err != nil {
		return nil, err
	}
	scores := make([]Score, len(at))
	return scores, r.Each(ctx, rows, slices.Max(at), func(i int, top []Item) error {
		list := make([]int32, len(top))
		for place, item := range top {
			list[place] = item.column
		}
		for k, length := range at {
			hits, ndcg := ranking.Judge(list, wanted[i], length)
			recall := hits / float64(len(wanted[i]))
			scores[k] = Score{length, scores[k].Recall + recall/float64(len(wanted)), scores[k].NDCG + ndcg/float64(len(wanted))}
		}
		return nil
	})
}
