package experiments

import (
	"cmp"
	"slices"

	"github.com/lowrank-go/lowrank/internal/plumbing/label"
)

func (b *blocks) result(criterion Criterion) *Coclusters {
	rows, columns := &b.sides[0], &b.sides[1]
	rowOrder, columnOrder := rows.order(), columns.order()
	rowSizes, columnSizes := rows.sizes(), columns.sizes()
	rowLabels, columnLabels := b.x.Labels()
	c := &Coclusters{Error: b.squaredNorm, SquaredNorm: b.squaredNorm, Criterion: criterion, Training: b.training, Weighted: b.x}
	c.RowClusters, c.TopRows = rows.describe(rowOrder, rowLabels)
	c.ColumnClusters, c.TopColumns = columns.describe(columnOrder, columnLabels)
	for _, k := range rowOrder {
		means := make([]float64, len(columnOrder))
		for place, l := range columnOrder {
			sum := b.sums.Row(k)[l]
			means[place] = sum / max(1, rowSizes[k]*columnSizes[l])
			c.Error -= sum * means[place]
		}
		c.Matching = append(c.Matching, means)
	}
	if c.Error < 1e-13*c.SquaredNorm {
		c.Error = 0
	}
	return c
}

// order lists the clusters by their first members, with empty ones last.
func (s *side) order() []int {
	var order []int
	seen := make([]bool, s.count)
	for _, member := range s.members {
		if c := s.clusters[member]; !seen[c] {
			order, seen[c] = append(order, c), true
		}
	}
	for c, used := range seen {
		if !used {
			order = append(order, c)
		}
	}
	return order
}

func (s *side) describe(order []int, labels []string) (clusters []int, top [][]string) {
	const topMembers = 10
	places := make([]int, s.count)
	for place, c := range order {
		places[c], top = place, append(top, []string{})
	}
	clusters = slices.Clone(s.clusters)
	heaviestFirst := func(a, b int) int { return cmp.Compare(s.mass[b], s.mass[a]) }
	for _, member := range slices.SortedStableFunc(slices.Values(s.members), heaviestFirst) {
		place := places[s.clusters[member]]
		clusters[member] = place
		if len(top[place]) < topMembers {
			top[place] = append(top[place], label.At(labels, member))
		}
	}
	return clusters, top
}
