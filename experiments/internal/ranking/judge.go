package ranking

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/shortlist"
)

// Tolerance is the excess error to train to under the squared error. Past it, lists change only among scores that are rounding.
const Tolerance = 1e-6

// Marks say how well a list of some length finds a row's wanted columns.
type Marks struct {
	// Recall is the hits over all that are wanted, and CappedRecall over as many as the list could hold.
	Recall, CappedRecall, NDCG float64
}

// Judge gives the mean marks of the rows' lists at each length. Each row has some wanted columns, which ascend.
func (r *Ranker) Judge(ctx context.Context, rows Rows, wanted [][]int32, lengths []int) ([]Marks, error) {
	means, count := make([]Marks, len(lengths)), float64(len(wanted))
	err := r.Each(ctx, rows, slices.Max(lengths), func(i int, top []shortlist.Pick) error {
		for k, length := range lengths {
			own := judge(top, wanted[i], length)
			means[k].Recall += own.Recall / count
			means[k].CappedRecall += own.CappedRecall / count
			means[k].NDCG += own.NDCG / count
		}
		return nil
	})
	return means, err
}

func judge(list []shortlist.Pick, wanted []int32, length int) Marks {
	worth := func(place int) float64 { return 1 / math.Log2(float64(place+2)) }
	var hits, gain, ideal float64
	for place, pick := range list[:min(length, len(list))] {
		if _, found := slices.BinarySearch(wanted, int32(pick.Index)); found {
			hits++
			gain += worth(place)
		}
	}
	possible := min(length, len(wanted))
	for place := range possible {
		ideal += worth(place)
	}
	return Marks{hits / float64(len(wanted)), hits / float64(possible), gain / ideal}
}
