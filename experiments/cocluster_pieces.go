package experiments

import "github.com/lowrank-go/lowrank/internal/plumbing/indices"

// markSmallPieces finds the rows and columns that no chain of entries joins to a cluster's worth of
// others. Each such piece has a singular vector to itself, which k-means would spend a cluster on.
// None is marked unless the other pieces have most of the members, and enough for the clusters.
func (b *blocks) markSmallPieces() error {
	const smallShare = 0.05 // of the members of an average cluster
	rows, columns := &b.sides[0], &b.sides[1]
	offsets := [2]int{0, len(rows.mass)}
	parents := indices.Range(0, len(rows.mass)+len(columns.mass))
	root := func(i int) int {
		for parents[i] != i {
			parents[i] = parents[parents[i]]
			i = parents[i]
		}
		return i
	}
	err := b.x.EachRow(func(i int, index []int32, values []float64) {
		for p, j := range index {
			if values[p] != 0 {
				parents[root(offsets[1]+int(j))] = root(i)
			}
		}
	})
	// The size of a piece is in average clusters, on the side where it is larger.
	sizes := make([][2]float64, len(parents))
	for s, side := range b.sides {
		for _, member := range side.members {
			sizes[root(offsets[s]+member)][s] += float64(side.count) / float64(len(side.members))
		}
	}
	worthwhile := true
	for s := range b.sides {
		side, kept := &b.sides[s], 0
		side.outlying = make([]bool, len(side.mass))
		for _, member := range side.members {
			size := sizes[root(offsets[s]+member)]
			side.outlying[member] = max(size[0], size[1]) < smallShare
			if !side.outlying[member] {
				kept++
			}
		}
		worthwhile = worthwhile && 2*kept > len(side.members) && kept >= side.count
	}
	if !worthwhile {
		clear(rows.outlying)
		clear(columns.outlying)
	}
	return err
}

// meanMass is that of the members that the factors see.
func (s *side) meanMass() float64 {
	total, count := 0.0, 0.0
	for _, member := range s.members {
		if !s.outlying[member] {
			total, count = total+s.mass[member], count+1
		}
	}
	return total / count
}
