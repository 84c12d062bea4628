package ranking

import (
	"context"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/model"
)

// reconstructing scores any network, by its dense prediction of the rows.
type reconstructing struct {
	fitted  *model.Autoencoder
	offered []int32
	partial bool
}

func (s reconstructing) score(ctx context.Context, rows []*Row) error {
	entries := data.NewBuilder(0)
	if s.partial {
		entries.MakePartial()
	}
	for i, q := range rows {
		for p, j := range q.Columns {
			entries.Add(i, int(j), q.Values[p])
		}
	}
	_, columns := s.fitted.Decoder.Dims()
	x, err := entries.Build(len(rows), columns)
	if err != nil {
		return err
	}
	predictions, err := s.fitted.Reconstruct(ctx, x)
	if err != nil {
		return err
	}
	for i, q := range rows {
		scores := predictions.RawRowView(i)
		for _, j := range s.offered {
			if scores[j] >= q.best.Least && q.open(j) {
				q.best.Offer(int(j), scores[j])
			}
		}
	}
	return nil
}
